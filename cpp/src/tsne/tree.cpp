// Barnes-Hut (1986), with one walk of the tree for each group of nearby points.
#include "base/simd.hpp"
#include "tsne/repulsion.hpp"

namespace starfold::sne {
namespace {

using simd::Floats;
using Quad = simd::Vector<float, 4>;
constexpr Id leaf_size = 8, group_size = 64;
/// Added to squared distances in the opening test: the kernel is smooth at its centre.
constexpr float softening = 0.1f;

float squared_length(Quad v) {
    v *= v;
    return v[0] + v[1] + v[2];
}

/// A binary tree over points in Z-order. A node splits where its keys' first differing bit changes,
/// or else in the middle, so the depth is bounded however many points coincide.
template <int Axes>
class Tree {
public:
    Tree(const Layout& positions, const Box& box, Job& job)
        : places_(along_curve(positions, box, job)), bodies_(positions.size) {
        job.for_each(positions.size, light_grain, [&](Index i) {
            const float* const y = positions[places_[i].point];
            bodies_[i] = Quad{y[0], y[1], Axes == 3 ? y[2] : 0, 1};
        });
        nodes_.reserve(positions.size / 2);
        add_node(0, positions.size, false);
    }

    double repel(float angle, Layout& forces, Job& job) const {
        const auto of_block = [&](Index begin, Index end) {
            Array<Quad> sources(bodies_.size() + leaf_size);
            double total = 0;
            for (Index i = begin; i < end; ++i) {
                const Group& group = groups_[i];
                const Index count = list_sources(group, angle, sources.data());
                for (Id first = group.begin; first < group.end; first += float_lanes) {
                    total += push(group, first, {sources.data(), count}, forces);
                }
            }
            return total;
        };
        const Index count = groups_.size();
        return job.reduce(count, std::min<Index>(count / 32 + 1, 64), 0.0, of_block, std::plus<>{});
    }

private:
    struct Node {
        Quad body;          ///< The centre of mass, then the mass.
        float side_square;  ///< Of the longest side of its points' bounds.
        Id begin, end;
        Id next;  ///< The node after its descendants.
    };
    struct Group {
        Quad low, high;
        Id begin, end;
    };

    Group add_node(Id begin, Id end, bool grouped) {
        const Id number = nodes_.size(), count = end - begin;
        nodes_.emplace_back();
        Group bounds{bodies_[begin], bodies_[begin], begin, end};
        Quad sum{};
        const auto include = [&](Quad low, Quad high, Quad body) {
            bounds.low = simd::min(bounds.low, low);
            bounds.high = simd::max(bounds.high, high);
            sum += body * body[3];
        };
        if (count <= leaf_size) {
            for (Id i = begin; i < end; ++i) include(bodies_[i], bodies_[i], bodies_[i]);
        } else {
            const Id cuts[] = {begin, split(begin, end), end};
            for (int side = 0; side < 2; ++side) {
                const Id child = nodes_.size();
                const Group part = add_node(cuts[side], cuts[side + 1], count <= group_size);
                include(part.low, part.high, nodes_[child].body);
            }
        }
        const Quad sides = bounds.high - bounds.low;
        const float side = std::max({sides[0], sides[1], sides[2]});
        Quad body = sum / static_cast<float>(count);
        body[3] = count;
        nodes_[number] = {body, side * side, begin, end, static_cast<Id>(nodes_.size())};
        if (!grouped && count <= group_size) groups_.push_back(bounds);
        return bounds;
    }

    Id split(Id begin, Id end) const {
        const std::uint64_t differing = places_[begin].key ^ places_[end - 1].key;
        if (!differing) return begin + (end - begin) / 2;
        const int bit = 63 - __builtin_clzll(differing);
        const auto is_low = [&](const CurvePlace& place) { return !(place.key >> bit & 1); };
        return std::partition_point(&places_[begin], places_.data() + end, is_low) - places_.data();
    }

    /// Lists the bodies that stand for all the points outside a group, and gives their number.
    Index list_sources(const Group& group, float angle, Quad* sources) const {
        Quad* next = sources;
        for (Id i = 0, last = nodes_.size(); i < last;) {
            const Node& node = nodes_[i];
            if (node.begin <= group.begin && group.end <= node.end) {
                i = node.end - node.begin == group.end - group.begin ? node.next : i + 1;
                continue;
            }
            const Quad gap = node.body - simd::min(simd::max(node.body, group.low), group.high);
            if (node.side_square < angle * angle * (squared_length(gap) + softening)) {
                *next++ = node.body;
                i = node.next;
            } else if (++i == node.next) {
                for (Id j = node.begin; j < node.end; ++j) *next++ = bodies_[j];
            }
        }
        return next - sources;
    }

    /// Sets the forces on a vector of a group's points, and gives their part of Z.
    double push(const Group& group, Id first, VectorView<Quad> sources, Layout& forces) const {
        const int count = std::min(float_lanes, group.end - first);
        Floats own[Axes] = {}, sums[Axes] = {}, kernels{};
        for (int lane = 0; lane < count; ++lane) {
            for (int k = 0; k < Axes; ++k) own[k][lane] = bodies_[first + lane][k];
        }
        const auto add = [&](const Quad& body, Floats masses) {
            const float* const source = reinterpret_cast<const float*>(&body);
            Floats gaps[Axes], squares = simd::broadcast(1.0f);
            STARFOLD_UNROLLED_FOR (int k = 0; k < Axes; ++k) {
                gaps[k] = own[k] - source[k];
                squares = simd::fma(gaps[k], gaps[k], squares);
            }
            const Floats w = 1 / squares, weighted = masses * w, pushes = weighted * w;
            kernels += weighted;
            STARFOLD_UNROLLED_FOR (int k = 0; k < Axes; ++k) {
                sums[k] = simd::fma(pushes, gaps[k], sums[k]);
            }
        };
        for (const Quad& body : sources) add(body, simd::broadcast(body[3]));
        const simd::Ints numbers = simd::lane_numbers() + first;
        for (Id j = group.begin; j < group.end; ++j) {
            add(bodies_[j], numbers == j ? Floats{} : simd::broadcast(1.0f));
        }
        double total = 0;
        for (int lane = 0; lane < count; ++lane) {
            for (int k = 0; k < Axes; ++k) forces[places_[first + lane].point][k] = sums[k][lane];
            total += kernels[lane];
        }
        return total;
    }

    Array<CurvePlace> places_;
    Array<Quad> bodies_;
    Array<Node> nodes_;  ///< Each before its descendants.
    Array<Group> groups_;
};

}  // namespace

double repel_by_tree(const Layout& positions, const Box& box, float angle, Layout& forces,
                     Job& job) {
    if (positions.dims == 3) return Tree<3>(positions, box, job).repel(angle, forces, job);
    return Tree<2>(positions, box, job).repel(angle, forces, job);
}

}  // namespace starfold::sne
