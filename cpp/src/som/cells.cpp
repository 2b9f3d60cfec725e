#include "som/cells.hpp"

#include "linalg/panel.hpp"

namespace starfold {
namespace {

constexpr double least_error = 1e-60;  // In the frame. Weights are its inverse square.

}  // namespace

Cells::Cells(Sample checked, const Rows& cell_errors, Job& job)
    : sample(std::move(checked)), errors(cell_errors) {
    require(!has_errors() ||
                (row_count(errors) == sample.size() && column_count(errors) == sample.dims()),
            "the errors must have the shape of the rows");
    if (sample.remote) return;  // Each part checks its own.
    const auto is_uneven = [&](auto points, auto sigmas, Index row) {
        int gaps = 0;
        for (Index j = 0; j < points.cols; ++j) gaps += std::isnan(points.row(row)[j]);
        for (Index j = 0; sigmas.rows && j < points.cols; ++j) {
            const double sigma = sigmas.row(row)[j];
            if (sigma * sample.frame.scale >= least_error || std::isnan(points.row(row)[j]))
                continue;
            require(false,
                    "errors must be above zero, or a cell would outweigh all others, but that in "
                    "row ",
                    row, ", column ", j, " is ", sigma);
        }
        return gaps > 0 || sigmas.rows > 0;
    };
    const auto find_uneven = [&](auto points, auto sigmas) {
        const auto gaps_in = [points](Index begin, Index end) {
            int gaps = 0;
            for (Index i = begin; i < end; ++i) gaps |= std::isnan(points.data[i]);
            return gaps;
        };
        const Index cells = points.rows * points.cols;
        if (!has_errors() && !job.reduce(cells, 8 * light_grain, 0, gaps_in, std::bit_or{})) return;
        Array<char> flags(points.rows);
        job.for_each(points.rows, grain_for(points.cols),
                     [&](Index row) { flags[row] = is_uneven(points, sigmas, row); });
        uneven = job.filter<Id>(points.rows, [&](Index row) { return flags[row]; });
    };
    std::visit(find_uneven, sample.rows, errors);
}

void Cells::read(Index row, double* values, double* weights) const {
    const Index dims = sample.dims();
    const double scale = sample.frame.scale;
    load_rows(sample.rows, row, 1, sample.frame, values, dims);
    if (has_errors()) copy_row(errors, row, weights);
    if (!has_errors()) std::fill_n(weights, dims, 1 / scale);
    for (Index j = 0; j < dims; ++j) {
        const bool missing = std::isnan(values[j]);
        weights[j] = missing ? 0 : 1 / ((weights[j] * scale) * (weights[j] * scale));
        values[j] = missing ? 0 : values[j];
    }
}

Array<double> Cells::known_values(const std::vector<Index>& rows, Job& job) const {
    if (sample.remote) {
        const Source picked = pick_rows(sample.source(), rows);
        const Cells copies({picked.points, {}, sample.frame, 0}, picked.errors, job);
        return copies.known_values(counted_rows(Observations{picked.points}, rows.size()), job);
    }
    const Index dims = sample.dims();
    Array<double> values(rows.size() * dims);
    job.for_blocks(rows.size(), grain_for(4 * dims), [&](Index begin, Index end) {
        Array<double> weights(dims);
        for (Index i = begin; i < end; ++i) {
            double* const row = &values[i * dims];
            if (is_even()) {
                load_rows(sample.rows, rows[i], 1, sample.frame, row, dims);
                continue;
            }
            read(rows[i], row, weights.data());
            for (Index j = 0; j < dims; ++j) row[j] = weights[j] > 0 ? row[j] : NAN;
        }
    });
    return values;
}

}  // namespace starfold
