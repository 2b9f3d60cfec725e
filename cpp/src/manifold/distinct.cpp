#include "manifold/distinct.hpp"

#include "neighbors/kd_tree.hpp"

namespace starfold {
namespace {

template <class T>
Array<Id> find_lowest_twins(MatrixView<T> rows, Job& job) {
    struct Marked {
        std::uint32_t mark;
        Id row;
    };
    Array<Marked> marked(rows.rows);
    Array<Id> lowest(rows.rows);
    job.for_each(rows.rows, light_grain, [&](Id row) {
        marked[row] = {fingerprint(rows.row(row), rows.cols), row};
        lowest[row] = row;
    });
    radix_sort(marked, [](Marked item) { return std::uint64_t{item.mark}; }, job);

    const auto precedes = [&](Marked a, Marked b) {
        return std::lexicographical_compare(rows.row(a.row), rows.row(a.row + 1), rows.row(b.row),
                                            rows.row(b.row + 1));
    };
    for (auto first = marked.begin(), end = first; first != marked.end(); first = end) {
        end = std::find_if(first, marked.end(), [&](Marked m) { return m.mark != first->mark; });
        if (end - first == 1) continue;
        job.checkpoint();
        if (!std::is_sorted(first, end, precedes)) std::stable_sort(first, end, precedes);
        for (auto item = first + 1; item != end; ++item) {
            if (!precedes(item[-1], *item)) lowest[item->row] = lowest[item[-1].row];
        }
    }
    return lowest;
}

}  // namespace

DistinctRows::DistinctRows(Array<Id> lowest_twins) : points(std::move(lowest_twins)) {
    for (Id row = 0; row < row_count(); ++row) {
        if (points[row] == row) first_rows.push_back(row);
        points[row] = points[row] == row ? size() - 1 : points[points[row]];
    }
}

DistinctRows DistinctRows::of(const Rows& rows, const SearchOptions& search, Job& job) {
    return of(Space(rows, search, job).embed(rows, job).rows, job);
}

DistinctRows DistinctRows::of(const Rows& coordinates, Job& job) {
    return DistinctRows(
        std::visit([&](auto view) { return find_lowest_twins(view, job); }, coordinates));
}

Coordinates DistinctRows::select(const Rows& rows, Job& job) const {
    if (size() == row_count()) return {rows};
    const Index columns = column_count(rows);
    auto storage = std::make_unique<Array<double>>(size() * columns);
    job.for_each(size(), grain_for(columns), [&](Index point) {
        copy_row(rows, first_rows[point], storage->data() + point * columns);
    });
    return {MatrixView<double>{storage->data(), size(), columns}, std::move(storage)};
}

Array<double> DistinctRows::spread(Array<double> values, Index width, Job& job) const {
    if (size() == row_count()) return values;
    Array<double> by_row(row_count() * width);
    job.for_each(row_count(), grain_for(width), [&](Index row) {
        std::copy_n(values.data() + points[row] * width, width, by_row.data() + row * width);
    });
    return by_row;
}

}  // namespace starfold
