#pragma once

#include <cmath>
#include <memory>
#include <optional>

#include "base/rows.hpp"
#include "neighbors/minkowski.hpp"
#include "starfold/search_options.hpp"

namespace starfold {

/// Points in a Space: the caller's own, or a converted copy. Move-only.
struct Coordinates {
    Rows rows;
    std::unique_ptr<Array<double>> storage = {};
};

/// A metric as a norm on coordinates. Cosine, correlation and haversine distances grow with the
/// chord between unit vectors, so they are Euclidean on the sphere.
class Space {
public:
    /// Checks the options and the points, whose magnitude sets the scale.
    Space(const Rows& points, const SearchOptions& options, Job& job);

    /// The coordinates of the points that the space was made from.
    Coordinates embed(const Rows& points, Job& job) const;
    /// Checks other points, and gives their coordinates.
    Coordinates embed_queries(const Rows& queries, Job& job) const;
    /// A point with these coordinates, which may have left the sphere or the box.
    void unembed(const double* coordinates, double* point) const;

    int dims() const { return dims_; }
    /// Under a Minkowski metric, this norm only bounds the distances from below.
    Norm norm() const { return norm_; }
    const std::optional<Minkowski>& minkowski() const { return minkowski_; }
    /// Whether Geometry::step adds up its distances: it neither wraps nor is Minkowski's.
    bool is_tiled() const { return !periodic_ && !minkowski_; }
    /// One an axis, infinite if it does not wrap; padded to whole vectors.
    const double* periods() const { return periods_.data(); }

    /// Calls body(Geometry<...>{}).
    template <class Body>
    auto with_geometry(const Body& body) const {
        return periodic_ ? with_norm<true>(norm_, body) : with_norm<false>(norm_, body);
    }

    /// Calls body(measure) with one whose `exact` is the reduced distance, under any metric.
    template <class Body>
    auto with_measure(const Body& body) const {
        return minkowski_ ? body(*minkowski_) : with_geometry(body);
    }

    double to_distance(double reduced) const {
        if (metric_ == Metric::euclidean) return std::sqrt(reduced) * unit_;
        if (metric_ == Metric::squared_euclidean) return reduced * unit_ * unit_;
        if (metric_ == Metric::cosine) return std::min(reduced / 2, 2.0);
        if (metric_ != Metric::haversine) return reduced * unit_;
        return 2 * std::asin(std::min(std::sqrt(reduced) / 2, 1.0));
    }

    /// May work in place.
    void to_distances(const double* reduced, Index count, double* distances) const;

    /// The reduced distance between two rows of coordinates.
    double measure(const Rows& coordinates, Index a, Index b) const;

    /// A reduced distance that is at least that of every pair within `distance`.
    double reach_of(double distance) const;
    /// The least such: a pair is in range exactly if its reported distance is within `distance`.
    double limit_of(double distance) const;

private:
    static constexpr double pi = 3.14159265358979323846;

    /// Checks the transform, and returns the most that it can enlarge a value.
    double set_transform(const std::vector<double>& transform);
    void transform_row(const double* point, double* result, Index row) const;
    void embed_row(const double* point, double* coordinates, Index row) const;

    Metric metric_;
    bool centered_;  // A correlation is the cosine of rows less their means.
    Norm norm_;
    std::optional<Minkowski> minkowski_;
    int columns_, dims_;
    bool periodic_ = false;
    double unit_ = 1;  // A power of two that lifts tiny data clear of underflow when squared.
    std::vector<double> periods_, transform_;
};

}  // namespace starfold
