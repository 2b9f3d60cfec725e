#include "outlier/draws.hpp"

#include <numeric>

#include "base/masks.hpp"
#include "base/rows.hpp"
#include "base/sort.hpp"

namespace starfold::isolation {
namespace {

/// A set of numbers, one bit each, which lists them in order with no sort.
class Chosen {
public:
    explicit Chosen(Index size) : words_(size / 64 + 1) {}

    bool has(Index number) const { return words_[number / 64] & simd::bit(number % 64); }
    void add(Index number) { words_[number / 64] |= simd::bit(number % 64); }

    /// All `count` of them.
    Array<Index> list(Index count) const {
        Array<Index> numbers(count);
        Index* next = numbers.data();
        for (std::size_t word = 0; word < words_.size(); ++word)
            simd::for_bits(words_[word], [&](int bit) { *next++ = 64 * word + bit; });
        return numbers;
    }

private:
    std::vector<simd::Mask> words_;
};

/// Floyd's algorithm: one draw for each number chosen, however many there are to choose from.
Array<Index> few_of_many(Index size, Index count, const Random& random) {
    if (count == size) {
        Array<Index> all(size);
        std::iota(all.begin(), all.end(), 0);
        return all;
    }
    Chosen chosen(size);
    for (Index last = size - count; last < size; ++last) {
        const Index drawn = random.below(last + 1, last);
        chosen.add(chosen.has(drawn) ? last : drawn);
    }
    return chosen.list(count);
}

}  // namespace

Draws::Draws(Index rows, Index columns, const IsolationOptions& options, Job& job)
    : options_(options), rows_(rows), columns_(columns) {
    require_shape(rows, columns);
    require_at_least("trees", options.trees, 1);
    require_at_least("subsample", options.subsample, 1);
    require(options.tree_columns >= 0 && options.tree_columns <= columns,
            "tree_columns must be from 0 to ", columns, ", but is ", options.tree_columns);
    require(options.split_columns >= 1 && options.split_columns <= max_terms,
            "a split can combine from 1 to ", max_terms, " columns, but not ",
            options.split_columns);
    const VectorView<double> weights = options.weights;
    checked_total(weights, rows, job);
    running_weights_.resize(weights.size);
    std::partial_sum(weights.begin(), weights.end(), running_weights_.begin());
    const Index weightless = std::count(weights.begin(), weights.end(), 0.0);
    subsample_ = std::min(options.subsample, options.bootstrap ? rows : rows - weightless);
    tree_columns_ = options.tree_columns ? options.tree_columns : columns;
}

Array<Index> Draws::columns(Index tree) const {
    return few_of_many(columns_, tree_columns_, stream(tree, 1));
}

Array<Index> Draws::rows(Index tree, Job& job) const {
    const Random random = stream(tree, 0);
    if (!options_.bootstrap) {
        return options_.weights.size ? weighted_rows(random, job)
                                     : few_of_many(rows_, subsample_, random);
    }
    Array<Index> drawn(subsample_);
    job.for_each(subsample_, light_grain, [&](Index i) { drawn[i] = any_row(random, i); });
    radix_sort(drawn, [](Index row) { return static_cast<std::uint64_t>(row); }, job);
    return drawn;
}

Index Draws::any_row(const Random& random, Index item) const {
    if (running_weights_.empty()) return random.below(rows_, item);
    const double place = std::max(random.uniform(item) * running_weights_.back(),
                                  std::numeric_limits<double>::denorm_min());
    return std::lower_bound(running_weights_.begin(), running_weights_.end(), place) -
           running_weights_.begin();
}

/// Draws by weight, and drops repeats. Where a few rows hold most of the weight that would stall,
/// so the rest are those whose exponential clocks ring first, which is the same distribution.
Array<Index> Draws::weighted_rows(const Random& random, Job& job) const {
    Chosen chosen(rows_);
    Index wanted = subsample_;
    for (Index item = 0; wanted > 0 && item < rows_ / 4; ++item) {
        if (item % light_grain == 0) job.checkpoint();
        const Index row = any_row(random, item);
        wanted -= !chosen.has(row);
        chosen.add(row);
    }
    if (wanted == 0) return chosen.list(subsample_);
    std::vector<std::pair<double, Index>> clocks;
    job.for_each(rows_, light_grain, [&](Index row) {
        if (const double weight = options_.weights[row]; weight > 0 && !chosen.has(row))
            clocks.emplace_back(-std::log(random.uniform(rows_ + row)) / weight, row);
    });
    std::nth_element(clocks.begin(), clocks.begin() + wanted - 1, clocks.end());
    for (Index i = 0; i < wanted; ++i) chosen.add(clocks[i].second);
    return chosen.list(subsample_);
}

}  // namespace starfold::isolation
