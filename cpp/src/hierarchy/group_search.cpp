// Each group's nearest other group. Unlike the search in neighbors/, it weighs distances by the
// sizes at both ends, and reads the doubles that merging has changed.
#include "hierarchy/center_tree.hpp"
#include "linalg/products.hpp"

namespace starfold {

using simd::Doubles, simd::Mask;

/// Nearby groups that go through the tree together, one a bit of a Mask.
class GroupSearch {
public:
    static constexpr int most = 64;

    GroupSearch(const CenterTree& tree, Job& job) : tree_(tree), job_(job), dims_(tree.dims_) {}

    void run(const Id* queries, int count, CenterTree::Nearest* nearest) {
        queries_ = queries;
        nearest_ = nearest;
        points_.resize(count * (dims_ + 1));
        for (int q = 0; q < count; ++q) {
            nearest[q] = {infinity, -1};
            for (Index axis = 0; axis <= dims_; ++axis) {
                points_[q * (dims_ + 1) + axis] = tree_.leaves_[tree_.at(queries[q], axis)];
            }
        }
        rough_.resize(tree_.screen_ ? count * (dims_ + 2) : 0);
        for (int q = 0; q < count && tree_.screen_; ++q) {
            tree_.screen_->copy(queries[q], &rough_[q * (dims_ + 2)]);
        }
        for (int q = 0; q < count;) {  // Their own leaves give them a short reach to start with.
            const Id leaf = home(q);
            Mask lanes = 0;
            while (q < count && home(q) == leaf) lanes |= simd::bit(q++);
            scan(leaf, lanes);
        }
        visit(0, simd::first_bits(count));
    }

private:
    static constexpr int width = simd::lanes<double>;

    Id home(int q) const { return queries_[q] / leaf_size; }
    /// Its coordinates, and then its lightness.
    const double* point(int q) const { return &points_[q * (dims_ + 1)]; }

    /// The squared distance within which a group this light would be nearer than the best so far.
    template <class V>
    V reach(int q, V lightness) const {
        return nearest_[q].cost * (point(q)[dims_] + lightness);
    }

    void visit(Id number, Mask lanes) {
        constexpr int vectors = fan_size / width;
        const CenterTree::Fan& fan = tree_.fans_[number];
        const double* const boxes = &tree_.boxes_[number * 2 * fan_size * dims_];
        alignas(64) double gaps[most][fan_size], remoteness[fan_size] = {};
        Mask places = 0;
        simd::for_bits(lanes, [&](int q) {
            Doubles sums[vectors] = {};
            for (Index axis = 0; axis < dims_; ++axis) {
                const Doubles x = simd::broadcast(point(q)[axis]);
                STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                    const double* const low = boxes + 2 * fan_size * axis + v * width;
                    const Doubles inside =
                        simd::min(simd::max(x, simd::load(low)), simd::load(low + fan_size));
                    sums[v] = add_square_difference(sums[v], x, inside);
                }
            }
            STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                const int i = v * width;
                simd::store(gaps[q] + i, sums[v]);
                simd::store(remoteness + i, simd::load(remoteness + i) + sums[v]);
                places |= below(sums[v], reach(q, simd::load(fan.lightest + i))) << i;
            }
        });
        for (places &= simd::first_bits(fan.count); places;) {
            int place = simd::lowest(places);
            double least = infinity;
            simd::for_bits(places, [&](int i) {
                place = remoteness[i] < least ? i : place;
                least = simd::min(remoteness[i], least);
            });
            places &= ~simd::bit(place);
            const auto in_reach = [&](Id leaf) {
                Mask near = 0;
                simd::for_bits(lanes, [&](int q) {
                    near |=
                        Mask((gaps[q][place] < reach(q, fan.lightest[place])) & (home(q) != leaf))
                        << q;
                });
                return near;
            };
            if (fan.fans[place] != Fans::none) {
                if (const Mask near = in_reach(-1)) visit(fan.fans[place], near);
                continue;
            }
            // Only a pile has several leaves. Its members look at the next one first, to pair off.
            const Id first = fan.first_leaves[place], end = fan.end_leaves[place];
            Id leaf = std::clamp(home(simd::lowest(lanes)), first, end - 1);
            for (Id left = end - first; left > 0; --left) {
                if (++leaf == end) leaf = first;
                if (!tree_.living_[leaf]) continue;
                const Mask near = in_reach(leaf);
                if (!near && (left == 1 || !in_reach(-1))) break;
                scan(leaf, tree_.screen_ ? screened(leaf, near) : near);
            }
        }
    }

    static Mask below(Doubles a, Doubles b) {
        return simd::at_most(b, a) ^ simd::first_bits(width);
    }

    /// Those of `lanes` that the screen cannot rule out.
    Mask screened(Id leaf, Mask lanes) const {
        Mask passed = 0;
        while (simd::count(lanes) >= 4) passed |= screen_lowest<6>(leaf, lanes);
        while (lanes) passed |= screen_lowest<1>(leaf, lanes);
        return passed;
    }

    template <int Queries>
    Mask screen_lowest(Id leaf, Mask& lanes) const {
        const auto lane = simd::take_bits<Queries>(lanes);
        const float* points[Queries];
        double costs[Queries];
        for (int q = 0; q < Queries; ++q) {
            points[q] = &rough_[lane[q] * (dims_ + 2)];
            costs[q] = nearest_[lane[q]].cost;
        }
        Mask passed = 0;
        simd::for_bits(tree_.screen_->passes(points, costs, leaf),
                       [&](int q) { passed |= simd::bit(lane[q]); });
        return passed;
    }

    void scan(Id leaf, Mask lanes) {
        while (simd::count(lanes) >= 4) scan_lowest<4>(leaf, lanes);
        while (lanes) scan_lowest<1>(leaf, lanes);
        if (++scans_ % 512 == 0) job_.checkpoint();
    }

    /// Takes the lowest `Queries` of `lanes` through a leaf.
    template <int Queries>
    void scan_lowest(Id leaf, Mask& lanes) {
        constexpr int vectors = Queries == 1 ? 8 : tile_vectors;
        const auto lane = simd::take_bits<Queries>(lanes);
        const double* const columns = &tree_.leaves_[tree_.at(leaf * leaf_size, 0)];
        const double* const lightnesses = columns + dims_ * leaf_size;
        const double* points[Queries];
        for (int q = 0; q < Queries; ++q) points[q] = point(lane[q]);
        alignas(64) double squares[Queries][leaf_size];
        Mask near[Queries] = {};
        for (int start = 0; start < leaf_size; start += vectors * width) {
            Doubles sums[Queries][vectors] = {};
            sweep_tile(sums, points, Strided<double>{columns + start, leaf_size}, dims_,
                       add_square_difference);
            STARFOLD_UNROLLED_FOR (int q = 0; q < Queries; ++q) {
                STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                    const int i = start + v * width;
                    simd::store(squares[q] + i, sums[q][v]);
                    near[q] |= below(sums[q][v], reach(lane[q], simd::load(lightnesses + i)));
                }
            }
        }
        for (int q = 0; q < Queries; ++q) {
            if (near[q]) take_nearest(lane[q], leaf, squares[q], lightnesses);
        }
    }

    void take_nearest(int q, Id leaf, double* squares, const double* lightnesses) {
        const int own = queries_[q] % leaf_size;
        if (home(q) == leaf) squares[own] = infinity;
        for (int i = 0; i < leaf_size; i += width) {
            const Doubles costs =
                simd::load(squares + i) / (point(q)[dims_] + simd::load(lightnesses + i));
            simd::store(squares + i, costs);
        }
        const double cost = least_of_64(squares);
        if (cost >= nearest_[q].cost) return;
        // Tied groups each take the next of their number, rather than all the same one.
        const Mask tied = simd::mask_of_64<double>(
            [&](int i) { return simd::at_most(simd::load(squares + i), simd::broadcast(cost)); });
        const Mask later = tied & ~simd::first_bits(own);
        nearest_[q] = {cost, leaf * leaf_size + simd::lowest(later ? later : tied)};
    }

    const CenterTree& tree_;
    Job& job_;
    Index dims_;
    const Id* queries_ = nullptr;
    CenterTree::Nearest* nearest_ = nullptr;
    Array<double> points_;
    Array<float> rough_;
    unsigned scans_ = 0;
};

CenterTree::Nearest CenterTree::nearest(Id query, Job& job) const {
    Nearest found;
    GroupSearch(*this, job).run(&query, 1, &found);
    return found;
}

Array<CenterTree::Nearest> CenterTree::nearest(const Array<Id>& queries, Job& job) const {
    // Queries far apart share few leaves, unless there are too many axes for boxes to matter.
    const Index span = Index{leaf_size} << std::clamp<Index>(2 * dims_ - 10, 0, 30);
    const Index count = queries.size();
    Array<Nearest> found(count);
    job.for_blocks(count, 8 * std::clamp<Index>(count / 64, 1, 32), [&](Index next, Index end) {
        GroupSearch search(*this, job);
        while (next < end) {
            const Index first = next, limit = queries[first] / leaf_size * leaf_size + span;
            while (next < std::min(end, first + search.most) && queries[next] < limit) ++next;
            search.run(&queries[first], next - first, &found[first]);
        }
    });
    return found;
}

}  // namespace starfold
