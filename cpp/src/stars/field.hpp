#pragma once

#include "neighbors/kd_tree.hpp"
#include "stars/profile.hpp"

namespace starfold::stars {

/// The stars near a cluster, by column. Each column is padded to whole vectors.
struct Patch {
    static constexpr int lanes = simd::lanes<double>;

    Array<Id> rows;
    Array<double> coordinates;

    Index stride() const { return simd::padded<double>(rows.size()); }

    /// Calls body(first, view, real) on each vector of stars, where `real` is 1 for a star and 0
    /// for padding.
    template <class Body>
    void for_views(const Profile& profile, const Body& body) const {
        const Index size = rows.size(), step = stride();
        with_view(profile.sky_dims, profile.dims, [&](View& view) {
            Doubles real = simd::broadcast(1.0);
            for (Index first = 0; first < size; first += lanes) {
                for (Index lane = size - first; lane < lanes; ++lane) real[lane] = 0;
                profile.see(&coordinates[first], step, view);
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

    Patch near(const Profile& profile, Reach reach) const { return gather(within(profile, reach)); }
    /// The stars of any motion within `radius` on the sky. A tiny cluster has hardly a star in line
    /// with it but its own, so the radius doubles until there are `enough`.
    Patch in_line_with(const Profile& profile, double radius, double enough) const {
        return gather(within_widened(profile, radius, enough));
    }

    /// The radius at which that doubling ends.
    double widened(const Profile& profile, double radius, double enough) const {
        within_widened(profile, radius, enough);
        return radius;
    }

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
    /// Some of the stars of some leaves, in the tree's order.
    struct Subset {
        std::vector<std::pair<Id, simd::Mask>> leaves;
        Index size = 0;
    };

    Index place(Id position, int axis) const {
        return (Index{position} / leaf_size * dims() + axis) * leaf_size + position % leaf_size;
    }
    Subset within(const Profile& profile, Reach reach) const;
    Subset within_widened(const Profile& profile, double& radius, double enough) const;
    Patch gather(const Subset& stars) const;
    double least_step(int axis) const;

    int sky_dims_;
    std::vector<Index> columns_;
    Axes resolution_ = {};
    std::unique_ptr<KdTree> tree_;
    Array<double> leaves_;        ///< Each leaf's stars by column.
    Array<Id> rows_, positions_;  ///< By position in the tree, and by row.
};

}  // namespace starfold::stars
