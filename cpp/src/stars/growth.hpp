#pragma once

#include <memory>

#include "cluster/calibration.hpp"
#include "stars/field.hpp"
#include "stars/physics.hpp"

namespace starfold::stars {

/// An overdensity that has been fitted, but not yet judged.
struct Candidate {
    Profile profile;
    /// The logarithm of the likelihood ratio against the field alone.
    double evidence;
    /// What is left of it beyond all that a lump of the field could give so many stars.
    double surplus;
    /// Whether it was fitted as most of the stars, with no field to speak of.
    bool dominates;
    std::vector<Id> members;
    double significance = 0;  ///< Once it is judged.
};

/// What every step of the search reads.
struct Search {
    const Field& field;
    Physics physics;
    Calibration calibration;
    double level;
    Index min_size;
    /// For each row, the least log_motion_volume of a candidate that claims it.
    Array<double> coldest = {};

    /// The evidence that is significant.
    double needed() const { return calibration.needed(level); }
};

/// The shape of a seed.
Profile first_profile(const Field& field, const Patch& seed);

/// Fits a cluster and its local field by expectation and maximisation, from the stars of a seed.
/// Returns nothing unless it has the evidence that is needed. The `ignored` rows are ascending.
std::unique_ptr<Candidate> grow(const Search& search, const Patch& seed,
                                const std::vector<Id>& ignored, Job& job);

}  // namespace starfold::stars
