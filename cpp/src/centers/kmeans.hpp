#pragma once

#include "parts/source.hpp"
#include "starfold/kmeans.hpp"

namespace starfold {

/// The weights are those of the rows, not of the options.
KMeansResult fit_kmeans(const Source& rows, const KMeansOptions&, Job&);

}  // namespace starfold
