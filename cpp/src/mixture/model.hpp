// Checks of a mixture's parameters, and what follows from them alone.
#pragma once

#include "mixture/shape.hpp"

namespace starfold {

inline Array<double> copied(VectorView<double> values) { return {values.begin(), values.end()}; }

/// Throws unless the mixture has all that rows with this noise need, in the right sizes.
Shape checked_shape(const MixtureView&, Noise);

/// Throws unless `values` are the symmetric, positive definite covariances of that shape.
/// Returns their precision factors.
Array<double> checked_factors(const char* name, VectorView<double> values, Shape, Job&);

/// Sets the precision factors. Throws, as for a fit, if a component has collapsed.
void factorize(Mixture&, Job&);

Array<double> precisions(VectorView<double> factors, Shape, Job&);

/// Half the logarithm of the determinant of a component's precision.
double log_determinant(const MixtureView&, Index component);

/// Finite even where the weight is zero.
double log_weight(const MixtureView&, Index component);

/// The logarithm of the background's weight times its density.
double log_background(const MixtureView&);

/// The components, and the background if there is one.
inline Index class_count(const MixtureView& mixture) {
    return mixture.weights.size + (mixture.background_box.size > 0);
}

}  // namespace starfold
