#pragma once

#include "parts/source.hpp"
#include "starfold/pca.hpp"

namespace starfold {

Pca fit_pca(const Source& rows, const PcaOptions&, Job&);

}  // namespace starfold
