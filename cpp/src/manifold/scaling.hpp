// Classical scaling, the last step of both classical MDS and Isomap.
#pragma once

#include "base/rows.hpp"
#include "starfold/classical_mds.hpp"

namespace starfold {

void check_options(const ScalingOptions& options);

/// Checks a model that the caller kept.
void check_model(const ScalingView& model, Index references);

/// A power of two near `length`, by which distances are divided so that their squares stay in
/// range.
double unit_near(double length);

/// The axes of a square, symmetric matrix of distances, from the top eigenpairs of -J D^2 J / 2,
/// where J subtracts the mean. The offsets are zero and the embedding empty, until set_embedding.
Scaling find_axes(const Rows& distances, double unit, const ScalingOptions& options, Job& job);

/// Adds axes of zeros, of this length, until there are `count`.
void pad_axes(Scaling& scaling, Index count, Index length);

/// The position of one object. Overwrites its distances to the reference objects.
void place(const ScalingView& model, double* distances, double* position);

/// The positions of all the rows of a table of distances.
Array<double> place_rows(const ScalingView& model, const Rows& distances, Job& job);

/// Takes the positions of the fitted objects under zero offsets, centres them, and turns each
/// coordinate so that its farthest object is on the positive side.
void set_embedding(Scaling& scaling, Array<double> positions);

/// All these steps in turn. Throws if a distance is not finite.
Scaling scale_table(const Rows& distances, const ScalingOptions& options, Job& job);

}  // namespace starfold
