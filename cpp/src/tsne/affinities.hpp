#pragma once

#include "manifold/symmetric_graph.hpp"

namespace starfold::sne {

/// p(j|i) + p(i|j), where each p(.|i) is a Gaussian of the distance, as wide as makes its entropy
/// the logarithm of the perplexity. A list too short for that gets half the perplexity it can have.
SymmetricGraph affinities(NearLists lists, double perplexity, Job& job);

}  // namespace starfold::sne
