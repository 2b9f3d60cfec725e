#include "hierarchy/triangle.hpp"

#include "linalg/products.hpp"

namespace starfold {

void Triangle::require_room(Index rows) {
    require_memory(bytes(rows), message("the distances between ", rows, " rows"),
                   "Ward and single linkage of the rows themselves take linear memory");
}

Triangle::Triangle(Index rows) {
    require_room(rows);
    offsets_.resize(rows);
    Index next = 0;
    for (Index i = 0; i < rows; ++i) {
        offsets_[i] = next - first_column(i);
        // Room for any padding that keep() may need, and an odd cache line, which spreads each
        // column over all the cache's sets.
        next += end_column() - first_column(i) + panel_rows + 8;
    }
    values_.resize(next);
}

void Triangle::keep(const Array<Id>& rows) {
    for (Index i = 0; i < Index(rows.size()); ++i) {
        offsets_[i] = offsets_[rows[i]] + first_column(rows[i]) - first_column(i);
    }
    offsets_.resize(rows.size());
}

void Triangle::set_row(Index i, const double* values) {
    close_row(i);
    std::fill(std::copy(values + i + 1, values + size(), row(i) + i + 1), row(i) + end_column(),
              0.0);
}

/// Fills the rows with step's sums over the axes, and calls finish(values, count) on each.
template <class Step, class Finish>
void Triangle::measure(const Rows& rows, const Frame& frame, const Step& step, const Finish& finish,
                       Job& job) {
    const Index dims = frame.dims(), end = end_column();
    const Array<double> panels = load_panels<double>(rows, frame, job);
    job.stage("Distances");
    // Few rows at a time are written faster; many share the cost of fetching a wide panel.
    const Index height = dims <= 16 ? 12 : 48;
    job.for_blocks(size(), std::max(height, grain_for(size() * (dims + 8) / 16)),
                   [&](Index top, Index bottom) {
                       Array<double> strip((bottom - top) * dims);
                       load_rows(rows, top, bottom - top, frame, strip.data(), dims);
                       for_panels(first_column(top), end, job, [&](Index left, int) {
                           const Index count = std::min(bottom, left + panel_rows - 1) - top;
                           for_products<double>(
                               {strip.data(), dims}, count, {&panels[left * dims], panel_rows},
                               panel_rows, dims, step, [&](Index i, Index j, simd::Doubles sums) {
                                   simd::store(row(top + i) + left + j, sums);
                               });
                       });
                       for (Index i = top; i < bottom; ++i) {
                           finish(row(i) + first_column(i), end - first_column(i));
                           close_row(i);
                       }
                   });
}

Triangle::Triangle(const Rows& points, const Frame& frame, Job& job) : Triangle(row_count(points)) {
    measure(points, frame, add_square_difference, [](double*, Index) {}, job);
}

Triangle::Triangle(const Rows& coordinates, const Space& space, Job& job)
    : Triangle(row_count(coordinates)) {
    const auto finish = [&](double* values, Index count) {
        space.to_distances(values, count, values);
    };
    space.with_measure([&](auto geometry) {
        using G = decltype(geometry);
        if constexpr (!G::periodic) {
            measure(coordinates, Frame{std::vector<double>(space.dims())}, G::step, finish, job);
        } else {
            job.stage("Distances");
            job.for_each(size(), 1, [&](Index i) {
                std::fill(row(i) + size(), row(i) + end_column(), 0.0);
                const auto measure_row = [&](auto points) {
                    for (Index j = i + 1; j < size(); ++j) {
                        row(i)[j] = geometry.exact(points.row(i), points.row(j), space.periods(),
                                                   points.cols);
                    }
                };
                std::visit(measure_row, coordinates);
                finish(row(i) + i + 1, size() - i - 1);
                close_row(i);
            });
        }
    });
}

Triangle::Triangle(const Pairs& pairs, std::optional<double> scale, Job& job)
    : Triangle(row_count(pairs)) {
    job.stage("Distances");
    job.for_each(size(), grain_for(size() / 8), [&](Index i) {
        double *const first = row(i) + i + 1, *const last = row(i) + size();
        std::visit(
            [&](auto view) {
                std::copy_n(view.values + (view.offset(i) + i + 1), last - first, first);
            },
            pairs);
        if (scale) {
            std::for_each(first, last, [by = *scale](double& x) { x = (x * by) * (x * by); });
        }
        std::fill(last, row(i) + end_column(), 0.0);
        close_row(i);
    });
}

}  // namespace starfold
