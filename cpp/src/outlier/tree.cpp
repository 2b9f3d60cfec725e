#include "outlier/tree.hpp"

#include <numeric>

#include "outlier/direction.hpp"
#include "outlier/range.hpp"

namespace starfold::isolation {
namespace {

/// One gap blinds a whole split, so this share of an oblique tree's splits take only one column.
constexpr double plain_share = 0.15;

class Grower {
public:
    Grower(Subsample& sample, Array<Index> columns, int terms, Random random, Job& job)
        : sample_(sample),
          candidates_(std::move(columns)),
          terms_(terms),
          random_(random),
          job_(job),
          places_(sample.size() + float_lanes),
          sides_(2 * places_.size()),
          values_(terms * sample.size() + float_lanes),
          sums_(places_.size()) {
        std::iota(places_.begin(), places_.end(), 0);
        make_room(expected_nodes(sample.size()));
    }

    /// Adds the subtree of `size` places, in which only the first `live` candidates can vary.
    void grow(Index begin, Index size, Index live, int levels) {
        const Index node = node_count_++;
        if (node == Index(nodes_.sizes.size())) make_room(2 * node);
        nodes_.sizes[node] = size;
        if (size < 2 || levels == 0) return;
        Id* const places = &places_[begin];
        const Range range = project({places, size}, live, node);
        if (!range.varies()) return;
        const Index first = split(places, size, range, node);
        grow(begin, first, live, levels - 1);
        grow(begin + first, size - first, live, levels - 1);
    }

    IsolationTrees finish() {
        make_room(node_count_);
        return std::move(nodes_);
    }

private:
    /// New nodes are leaves.
    void make_room(Index count) {
        nodes_.sizes.resize(count);
        nodes_.thresholds.resize(count, 0);
        nodes_.ranges.resize(2 * count, 0);
        nodes_.columns.resize(count * terms_, -1);
        nodes_.weights.resize(count * terms_, 0);
    }

    /// Draws the node's columns and weights, and leaves each row's sum in `sums_`.
    Range project(VectorView<Id> places, Index& live, Index node) {
        Id* const columns = &nodes_.columns[node * terms_];
        float* const weights = &nodes_.weights[node * terms_];
        const bool plain = terms_ == 1 || random_.uniform(draws_++) < plain_share;
        const Range leading = next_column(places, 0, live, plain ? sums_.data() : values_.data());
        if (!leading.varies()) return leading;
        columns[0] = candidates_[0];
        weights[0] = 1;
        if (plain) return leading;

        // Only columns that one random row has, so that each pattern of gaps gets its splits.
        const Index size = places.size;
        Index pilot = random_.below(size, draws_++);
        while (std::isnan(values_[pilot])) pilot = (pilot + 1) % size;
        int taken = 1;
        for (Index tried = 1; taken < terms_ && tried < 4 * terms_; ++tried) {
            if (!next_column(places, tried, live, &values_[taken * size]).varies()) break;
            if (!std::isnan(values_[taken * size + pilot])) columns[taken++] = candidates_[tried];
        }
        std::array<float, max_terms> drawn;
        draw_direction(values_.data(), size, taken, random_.stream(draws_++), drawn.data());
        if (const Range range = add_up(drawn.data(), taken, size); range.varies()) {
            std::copy_n(drawn.begin(), taken, weights);
            return range;
        }
        std::fill(columns + 1, columns + taken, -1);
        return add_up(weights, 1, size);
    }

    /// Draws a column that varies here to place `slot` among the candidates, and reads it.
    /// Those found to be constant are no longer live.
    Range next_column(VectorView<Id> places, Index slot, Index& live, float* values) {
        for (; slot < live; std::swap(candidates_[slot], candidates_[--live])) {
            if (places.size > light_grain || live % 256 == 0) job_.checkpoint();
            std::swap(candidates_[slot], candidates_[slot + random_.below(live - slot, draws_++)]);
            sample_.read(candidates_[slot], places, values);
            if (const Range range = Range::of(values, places.size); range.varies()) return range;
        }
        return {};
    }

    Range add_up(const float* weights, int count, Index size) {
        for (Index i = 0; i < size; i += float_lanes) {
            simd::Floats sum = weights[0] * simd::load(&values_[i]);
            for (int a = 1; a < count; ++a) sum += weights[a] * simd::load(&values_[a * size + i]);
            simd::store(&sums_[i], sum);
        }
        return Range::of(sums_.data(), size);
    }

    /// Draws the threshold, orders the places by child, and returns the size of the first.
    Index split(Id* places, Index size, const Range& range, Index node) {
        const float drawn =
            range.low + random_.uniform(draws_++) * (double{range.high} - range.low);
        float& threshold = nodes_.thresholds[node] = drawn < range.high ? drawn : range.low;
        const auto low_lanes = [&, limit = simd::broadcast(threshold)](Index i) {
            return simd::at_most(simd::load(&sums_[i]), limit);
        };
        Index below = 0;
        for (Index i = 0; i < size; i += float_lanes) below += simd::count(low_lanes(i));
        const auto chance_above = [&] { return random_.below(range.known, draws_++) >= below; };
        // Fitted rows with a gap each take their own chance, or they would clump.
        for (Index i = 0; i < size && range.known < size; ++i) {
            if (std::isnan(sums_[i])) sums_[i] = chance_above() ? range.high : range.low;
        }

        Id *const low = sides_.data(), *const high = low + places_.size();
        Index lows = 0;
        for (Index i = 0; i < size; i += float_lanes) {
            const simd::Mask is_low = low_lanes(i);
            simd::store_packed(low + lows, simd::load(places + i), is_low);
            simd::store_packed(high + i - lows, simd::load(places + i), ~is_low);
            lows += simd::count(is_low);
        }
        // Later rows with a gap go to the first child, so that is the one which chance picks.
        const bool flipped = chance_above();
        nodes_.ranges[2 * node] = flipped ? -range.high : range.low;
        nodes_.ranges[2 * node + 1] = flipped ? -range.low : range.high;
        if (!flipped) {
            std::copy_n(high, size - lows, std::copy_n(low, lows, places));
            return lows;
        }
        threshold = std::nextafter(-threshold, -unbounded);
        for (int a = 0; a < terms_; ++a) nodes_.weights[node * terms_ + a] *= -1;
        std::copy_n(low, lows, std::copy_n(high, size - lows, places));
        return size - lows;
    }

    Subsample& sample_;
    Array<Index> candidates_;
    int terms_;
    Random random_;
    Index draws_ = 0, node_count_ = 0;
    Job& job_;
    Array<Id> places_, sides_;
    Array<float> values_, sums_;
    IsolationTrees nodes_;
};

}  // namespace

IsolationTrees grow_tree(const Population& population, const Draws& draws, Index tree, int terms,
                         Job& job) {
    Array<Index> listed = draws.rows(tree, job);
    listed.erase(std::unique(listed.begin(), listed.end()), listed.end());
    Subsample sample(population, std::move(listed), job);
    Grower grower(sample, draws.columns(tree), terms, draws.splits(tree), job);
    grower.grow(0, sample.size(), draws.tree_columns(), depth_limit(draws.subsample()));
    return grower.finish();
}

}  // namespace starfold::isolation
