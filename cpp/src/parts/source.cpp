#include <numeric>

#include "parts/remote.hpp"

namespace starfold {

// For each row: its values, its errors and its weight.
Array<double> picked_values(const Source& source, const Dealt& rows) {
    const Index dims = source.dims();
    const Index width = dims + (row_count(source.errors) ? column_count(source.errors) : 0) + 1;
    Array<double> values(rows.values.size() * width);
    double* next = values.data();
    for (const Index row : rows.values) {
        require(row < source.size(), "a part has fewer rows than it had when the fit began");
        copy_row(source.points, row, next);
        if (width > dims + 1) copy_row(source.errors, row, next + dims);
        next += width;
        next[-1] = weight_of(source.weights, row);
    }
    return values;
}

Source pick_rows(const Source& source, const std::vector<Index>& rows) {
    const Dealt picks{{rows.begin(), rows.end()}};
    const Array<double> values = source.remote
                                     ? source.remote->look_up(picked_values, picks.values, false)
                                     : picked_values(source, picks);
    const Index count = rows.size(), dims = source.dims();
    const Index width = count ? values.size() / count : dims + 1;
    Source picked({{}, source.noise});
    const auto columns = [&](Index first, Index number) {
        Array<double> block(count * number);
        for (Index i = 0; i < count; ++i)
            std::copy_n(&values[i * width + first], number, block.data() + i * number);
        return picked.keep(std::move(block), number);
    };
    picked.points = columns(0, dims);
    picked.errors = columns(dims, width - dims - 1);
    picked.weights = {columns(width - 1, 1).data, count};
    return picked;
}

Array<double> rows_at_levels(const Source& source, const Dealt& levels) {
    const std::vector<double>& keys = levels.values;
    const VectorView<double> weights = source.weights;
    Array<double> rows(keys.size());
    std::vector<Index> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    if (weights.size)
        std::sort(order.begin(), order.end(), [&](Index a, Index b) { return keys[a] < keys[b]; });
    Index row = 0, last = source.size() - 1;
    while (last > 0 && weight_of(weights, last) == 0) --last;
    double passed = 0;
    for (const Index i : order) {
        if (weights.size == 0) row = std::min(static_cast<Index>(keys[i]), last);
        while (weights.size && row < last && passed + weights[row] <= keys[i])
            passed += weights[row++];
        rows[i] = source.first_row + row;
    }
    return rows;
}

std::vector<Index> rows_at(const Source& source, const std::vector<double>& levels) {
    if (source.remote && source.weights.size == 0) {  // Its shape then says it all.
        return rows_at(Observations{source.points}, levels);
    }
    const Array<double> rows = source.remote ? source.remote->look_up(rows_at_levels, levels, true)
                                             : rows_at_levels(source, {levels});
    return {rows.begin(), rows.end()};
}

std::vector<Index> counted_rows(const Source& source, Index limit) {
    std::vector<Index> rows;
    if (source.remote && source.weights.size) {
        rows = source.remote->join(counted_rows, source, limit);
        rows.resize(std::min<Index>(rows.size(), limit));
        return rows;
    }
    for (Index row = 0; row < source.size() && static_cast<Index>(rows.size()) < limit; ++row) {
        if (weight_of(source.weights, row) > 0) rows.push_back(source.first_row + row);
    }
    return rows;
}

double total_weight_of(const Source& source, Job& job) {
    return source.remote ? source.remote->whole().weight
                         : checked_total(source.weights, source.size(), job);
}

Frame frame_of(const Source& source, Job& job, Gaps gaps) {
    if (!source.remote) return Frame::of(source.points, job, gaps, source.weights);
    const PartSummary& whole = source.remote->whole();
    require(gaps == Gaps::allowed || !whole.gaps, "values must be finite, but some are NaN");
    std::vector<double> levels(31);
    for (std::size_t i = 0; i < levels.size(); ++i) levels[i] = whole.weight * i / levels.size();
    const Source picked = pick_rows(source, rows_at(source, levels));
    const auto few = std::get<MatrixView<double>>(picked.points);
    // One more row, which cannot move the medians, tells of the largest value.
    Array<double> values(few.data, few.row(few.rows));
    values.insert(values.end(), few.cols, whole.largest);
    return Frame::of(MatrixView<double>{values.data(), few.rows + 1, few.cols}, job, gaps);
}

}  // namespace starfold
