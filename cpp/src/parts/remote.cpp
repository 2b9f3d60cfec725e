#include "parts/remote.hpp"

#include <numeric>

namespace starfold {
namespace {

Source shapes_of(std::shared_ptr<const Remote> remote, Noise noise) {
    const PartSummary& whole = remote->whole();
    // These views have shapes but no values, which their constructors would refuse.
    const auto shaped = [&](Index rows, Index columns) {
        Rows view = whole.single ? Rows(MatrixView<float>()) : Rows(MatrixView<double>());
        std::visit([&](auto& typed) { typed.rows = rows, typed.cols = columns; }, view);
        return view;
    };
    VectorView<double> weights;
    weights.size = whole.weighted ? whole.rows : 0;
    Source source({shaped(whole.rows, whole.columns), noise,
                   shaped(whole.error_columns ? whole.rows : 0, whole.error_columns), weights});
    source.remote = std::move(remote);
    return source;
}

}  // namespace

Source source_of(const Parts& parts, VectorView<double> weights) {
    require(weights.size == 0, "the weights of rows in parts must come with the parts");
    return shapes_of(std::make_shared<Remote>(parts, Question{}), parts.noise);
}

Remote::Remote(Parts parts, Question prefix)
    : parts_(std::move(parts)), prefix_(std::move(prefix)) {
    for (std::size_t number = 0; number < parts_.summaries.size(); ++number) {
        const PartSummary& part = parts_.summaries[number];
        if (part.rows == 0) continue;
        if (filled_.empty()) whole_ = {0, part.columns, part.error_columns};
        require(part.columns == whole_.columns && part.error_columns == whole_.error_columns,
                "part ", number, " differs from the earlier ones in its columns or errors");
        filled_.push_back(number);
        rows_before_.push_back(std::exchange(whole_.rows, whole_.rows + part.rows));
        weight_before_.push_back(std::exchange(whole_.weight, whole_.weight + part.weight));
        whole_.largest = std::max(whole_.largest, part.largest);
        whole_.single &= part.single, whole_.weighted |= part.weighted, whole_.gaps |= part.gaps;
    }
    require(whole_.rows > 0, "the parts have no rows");
    require(whole_.weight > 0, "the weights are all zero");
}

Dealt Remote::one_each(std::vector<double> values) const {
    return {std::move(values), rows_before_};
}

Array<double> Remote::look_up(Lookup pass, const std::vector<double>& keys, bool by_weight) const {
    if (keys.empty()) return {};
    std::vector<Index> order(keys.size()), numbers;
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](Index a, Index b) { return keys[a] < keys[b]; });
    const std::vector<double>& starts = by_weight ? weight_before_ : rows_before_;
    // Rounding must not carry a level on into last parts that have no weight.
    const auto end =
        std::lower_bound(starts.begin(), starts.end(), by_weight ? whole_.weight : whole_.rows);
    Dealt dealt;
    for (const Index i : order) {
        const Index owner = std::upper_bound(starts.begin(), end, keys[i]) - starts.begin() - 1;
        dealt.values.push_back(keys[i] - starts[owner]);
        dealt.owners.push_back(rows_before_[owner]);
        if (numbers.empty() || numbers.back() != filled_[owner]) numbers.push_back(filled_[owner]);
    }
    const Array<double> sorted = join_some(numbers, pass, Source(), dealt);
    const Index width = sorted.size() / keys.size();
    Array<double> found(sorted.size());
    for (std::size_t i = 0; i < order.size(); ++i)
        std::copy_n(&sorted[i * width], width, &found[order[i] * width]);
    return found;
}

Source Remote::derived(Question prefix) const {
    const Execution unused;
    const Remote changed(parts_, prefix);
    const std::vector<PartSummary> found = changed.join(summary_of, Source(), Job(unused));
    Parts parts = parts_;
    for (std::size_t i = 0; i < filled_.size(); ++i) parts.summaries[filled_[i]] = found.at(i);
    return shapes_of(std::make_shared<Remote>(std::move(parts), std::move(prefix)), Noise::none);
}

std::vector<PartSummary> summary_of(const Source& part, Job& job) {
    PartSummary summary{part.size(), part.dims(),
                        row_count(part.errors) ? column_count(part.errors) : 0};
    if (part.size() == 0) return {summary};
    require_shape(part.points);
    const VectorView<double> weights = part.weights;
    summary.single = std::holds_alternative<MatrixView<float>>(part.points);
    summary.weighted = weights.size > 0;
    if (summary.weighted) require_size("weights", weights.size, part.size());
    if (!summary.weighted ||
        std::any_of(weights.begin(), weights.end(), [](double w) { return w; }))
        summary.weight = checked_total(weights, part.size(), job);
    try {
        summary.largest = checked_magnitude(part.points, max_magnitude, job);
    } catch (const std::invalid_argument&) {
        summary.largest = checked_magnitude(part.points, max_magnitude, job, Gaps::allowed);
        summary.gaps = true;
    }
    return {summary};
}

PartSummary summarize_part(const Observations& part, const Execution& execution) {
    Job job(execution);
    return summary_of(part, job)[0];
}

}  // namespace starfold
