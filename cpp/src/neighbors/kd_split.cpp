#include "neighbors/kd_split.hpp"

#include "neighbors/median_cut.hpp"
#include "neighbors/oblique_keys.hpp"

namespace starfold {
namespace {

using Node = KdTree::Node;

template <class T>
CutAxis most_varied_axis(MatrixView<T> points, const Id* rows, Index size) {
    const int halvings = (size > 1024 ? 8 : 6) - 2 * (points.cols > 256), samples = 1 << halvings;
    Index best = 0;
    double most = 0;
    for (Index first = 0; first < points.cols; first += double_lanes) {
        const int axes = std::min<Index>(double_lanes, points.cols - first);
        const auto point = [&](Index sample) {
            return load_axes(points.row(rows[sample * size >> halvings]) + first, axes);
        };
        simd::Doubles origin = point(0), sums = {}, squares = {};
        for (int i = 1; i < samples; ++i) {
            const simd::Doubles offset = point(i) - origin;
            sums += offset;
            squares += offset * offset;
        }
        const simd::Doubles scatters = squares - sums * (sums / static_cast<double>(samples));
        for (int i = 0; i < axes; ++i) {
            if (scatters[i] > most) most = scatters[i], best = first + i;
        }
    }
    return {int(best), points.row(rows[0])[best], most > 0 ? 1 / std::sqrt(most) : 1};
}

template <class T>
class Splitter {
public:
    Splitter(MatrixView<T> points, Cuts cuts, Array<Node>& nodes, Array<Id>& rows, Job& job)
        : points_(points),
          cuts_(cuts),
          nodes_(nodes),
          rows_(rows),
          job_(job),
          leaves_((points.rows + leaf_size - 1) / leaf_size),
          cutter_(leaves_) {}

    void run() {
        nodes_.resize(2 * leaves_ - 1);
        nodes_[0] = {0, leaves_, 0, 0, false, 0};
        rows_.resize(Index{leaves_} * leaf_size);
        job_.for_each(rows_.size(), 4 * light_grain, [&](Index i) { rows_[i] = i; });

        // Level by level while nodes are large; then whole subtrees, which stay in cache.
        const Index widths = 1 + points_.cols / 32;
        const Id piece = cuts_ == Cuts::oblique ? 64 / widths + 4 : 128;
        std::vector<Id> level{0}, next;
        for (Id leaves = leaves_; leaves > 64 / widths + 1; leaves /= 2, level.swap(next)) {
            if (const Id pieces = std::min<Id>(leaves / piece, 128 / level.size()); pieces >= 4) {
                split_in_pieces(level, pieces);
            } else {
                job_.run(level.size(), [&](Index i) { split(level[i], room_of(level[i])); });
            }
            next.clear();
            for (const Id node : level) next.insert(next.end(), {node + 1, nodes_[node].right});
        }
        job_.run(level.size(), [&](Index i) { split_down(level[i], room_of(level[i])); });
    }

private:
    /// How a node is to be halved.
    struct Plan {
        Id* rows;
        Index size, cut;
        CutAxis axis;
        ObliqueKeys oblique;
    };

    Id room_of(Id node) const { return nodes_[node].first_leaf; }

    void split_down(Id node, Id room) {
        if (nodes_[node].is_leaf()) return;
        split(node, room);
        split_down(node + 1, room);
        split_down(nodes_[node].right, room);
    }

    void split(Id node, Id room) {
        const Plan plan = add_children(node);
        cut_between(plan, 0, plan.size, room);
    }

    Plan add_children(Id number) {
        Node& node = nodes_[number];
        const Id middle = (node.first_leaf + node.end_leaf) / 2;
        node.right = number + 2 * (middle - node.first_leaf);
        nodes_[number + 1] = {node.first_leaf, middle, 0, 0, false, 0};
        nodes_[node.right] = {middle, node.end_leaf, 0, 0, false, 0};

        const Index first = Index{node.first_leaf} * leaf_size;
        const Index size = std::min(points_.rows, Index{node.end_leaf} * leaf_size) - first;
        Plan plan{&rows_[first], size, Index{middle} * leaf_size - first, {}, {}};
        if (cuts_ == Cuts::oblique) {
            plan.oblique = ObliqueKeys(points_, plan.rows, size);
        } else {
            plan.axis = most_varied_axis(points_, plan.rows, size);
            node.axis = plan.axis.number;
        }
        return plan;
    }

    void fill_keys(const Plan& plan, const Id* rows, Index size, Id room) {
        if (cuts_ == Cuts::oblique)
            return plan.oblique.fill(points_, rows, size, cutter_.keys(room));
        plan.axis.fill_keys(points_, rows, size, cutter_.keys(room));
    }

    void cut_between(const Plan& plan, Index begin, Index end, Id room) {
        fill_keys(plan, plan.rows + begin, end - begin, room);
        cutter_.cut(points_, plan.rows + begin, end - begin, plan.cut - begin, plan.axis, room);
    }

    /// Two keys between which the one at the cut nearly always lies: three standard errors to
    /// either side of it in a sample.
    std::pair<float, float> bracket(const Plan& plan, Id room) {
        Array<Id> sample(std::clamp<Index>(plan.size / 32, 64, 4096));
        const Index count = sample.size(), margin = 1.5 * std::sqrt(count);
        for (Index i = 0; i < count; ++i) sample[i] = plan.rows[i * plan.size / count];
        fill_keys(plan, sample.data(), count, room);
        const Index rank = plan.cut * count / plan.size;
        return {cutter_.kth_key(room, count, rank - margin),
                cutter_.kth_key(room, count, rank + margin)};
    }

    /// For levels with too few nodes to occupy the threads. The pieces of a node sort out the rows
    /// below and above its bracket, which leaves few to be cut.
    void split_in_pieces(const std::vector<Id>& level, Id pieces) {
        const Index count = level.size();
        std::vector<Plan> plans(count);
        std::vector<std::pair<float, float>> brackets(count);
        job_.run(count, [&](Index i) {
            plans[i] = add_children(level[i]);
            brackets[i] = bracket(plans[i], room_of(level[i]));
        });
        std::vector<CutSides> sides(count * pieces);
        job_.run(sides.size(), [&](Index task) {
            const Index i = task / pieces, piece = task % pieces;
            const Id first = room_of(level[i]), leaves = nodes_[level[i]].end_leaf - first;
            const Index room = first + piece * leaves / pieces,
                        end = first + (piece + 1) * leaves / pieces;
            const Index size = std::min(end * leaf_size, points_.rows) - room * leaf_size;
            const Id* const rows = &rows_[room * leaf_size];
            fill_keys(plans[i], rows, size, room);
            sides[task] = cutter_.empty_sides(room, size);
            sides[task].add(rows, cutter_.keys(room), size, brackets[i].first, brackets[i].second);
        });
        // The rows that the first so many pieces of a node have on each of the three sides.
        const auto counts_in = [&](Index i, Index some) {
            Index lower = 0, tied = 0, higher = 0;
            for (const CutSides* part = &sides[i * pieces]; some--; ++part) {
                lower += part->lower_count, tied += part->tied_count, higher += part->higher_count;
            }
            return std::array{lower, tied, higher};
        };
        job_.run(sides.size(), [&](Index task) {
            const Index i = task / pieces;
            const auto all = counts_in(i, pieces), before = counts_in(i, task % pieces);
            const CutSides& part = sides[task];
            std::copy_n(part.lower, part.lower_count, plans[i].rows + before[0]);
            std::copy_n(part.tied, part.tied_count, plans[i].rows + all[0] + before[1]);
            std::copy_n(part.higher, part.higher_count,
                        plans[i].rows + all[0] + all[1] + before[2]);
        });
        job_.run(count, [&](Index i) {
            const Plan& plan = plans[i];
            const auto all = counts_in(i, pieces);
            const Index begin = all[0] < plan.cut ? all[0] : 0,
                        end = all[0] + all[1] > plan.cut ? all[0] + all[1] : plan.size;
            // Whole leaves, since cutting writes whole vectors.
            cut_between(plan, begin / leaf_size * leaf_size,
                        std::min(plan.size, (end + leaf_size - 1) / leaf_size * leaf_size),
                        room_of(level[i]));
        });
    }

    MatrixView<T> points_;
    Cuts cuts_;
    Array<Node>& nodes_;
    Array<Id>& rows_;
    Job& job_;
    Id leaves_;
    MedianCutter cutter_;
};

}  // namespace

void split_into_leaves(const Rows& points, Array<Node>& nodes, Array<Id>& rows, Job& job,
                       Cuts cuts) {
    std::visit([&](auto view) { Splitter(view, cuts, nodes, rows, job).run(); }, points);
}

}  // namespace starfold
