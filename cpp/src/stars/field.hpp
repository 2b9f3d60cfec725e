#pragma once

#include "neighbors/kd_tree.hpp"
#include "stars/profile.hpp"

namespace starfold::stars {

/// The stars near a cluster, by column, in whole vectors.
struct Patch {
    static constexpr int lanes = simd::lanes<double>;

    std::vector<Id> rows;
    Array<double> coordinates;

    /// Calls body(first, view, real) on each vector of stars, where `real` is 1 for a star and 0
    /// for padding.
    template <class Body>
    void for_views(const Profile& profile, const Body& body) const {
        const Index size = rows.size();
        with_view(profile.sky_dims, profile.dims, [&](View& view) {
            Doubles real = simd::broadcast(1.0);
            for (Index first = 0; first < size; first += lanes) {
                for (Index lane = size - first; lane < lanes; ++lane) real[lane] = 0;
                profile.see(&coordinates[first * view.dims], lanes, view);
                body(first, view, real);
            }
        });
    }

    /// Calls body(row, view, lane, odds) on each star.
    template <class Body>
    void for_stars(const Profile& profile, const Body& body) const {
        for_views(profile, [&](Index first, const View& view, Doubles real) {
            const Doubles odds = profile.odds(view);
            for (int lane = 0; lane < lanes && real[lane]; ++lane) {
                body(rows[first + lane], view, lane, odds[lane]);
            }
        });
    }
};

/// All the stars, with their positions first, indexed for finding those near a cluster.
class Field {
public:
    /// Sums over a patch do not depend on the order of the rows.
    Field(const Rows& points, VectorView<Index> positions, Job& job);

    int sky_dims() const { return sky_dims_; }
    int dims() const { return tree_->dims(); }
    /// The column of each axis.
    const std::vector<Index>& columns() const { return columns_; }
    Id size() const { return tree_->size(); }

    Patch near(const Profile& profile, Reach reach) const;
    /// The stars of any motion within `radius` on the sky. A tiny cluster has hardly a star in line
    /// with it but its own, so the radius doubles until there are `enough`.
    Patch in_line_with(const Profile& profile, double& radius, double enough) const;

    /// Calls body(row, odds) on each star that is likelier to belong than not.
    template <class Body>
    void for_members(const Profile& profile, const Body& body) const {
        near(profile, member_reach).for_stars(profile, [&](Id row, const View&, int, double odds) {
            if (odds > 1) body(row, odds);
        });
    }

    /// These rows, which are put in an order that depends on their values alone.
    Patch of(std::vector<Id> rows) const;

    /// The step to which each axis seems to have been rounded.
    const Axes& resolution() const { return resolution_; }

private:
    Index place(Id position, int axis) const {
        return (Index{position} / leaf_size * dims() + axis) * leaf_size + position % leaf_size;
    }
    Patch at(std::vector<Id> positions) const;
    double least_step(int axis) const;

    int sky_dims_;
    std::vector<Index> columns_;
    Axes resolution_ = {};
    std::unique_ptr<KdTree> tree_;
    Array<double> leaves_;        ///< Each leaf's stars by column.
    Array<Id> rows_, positions_;  ///< By position in the tree, and by row.
};

}  // namespace starfold::stars
