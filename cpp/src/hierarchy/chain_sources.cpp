// Where the chain of nearest neighbours gets its distances.
#include <numeric>

#include "hierarchy/nearest_chain.hpp"
#include "linalg/panel.hpp"
#include "linalg/products.hpp"

namespace starfold {
namespace {

template <class Step>
void sum_over_axes(const double* point, const double* panels, Index count, Index dims,
                   const Step& step, double* sums) {
    constexpr int vectors = 8;
    for (Index j = 0; j < panel_count(count) * panel_rows; j += vectors * double_lanes) {
        simd::Doubles tile[1][vectors] = {};
        const double* const first = panels + j / panel_rows * panel_rows * dims + j % panel_rows;
        sweep_tile<double>(tile, {point}, {first, panel_rows}, dims, step, panel_rows);
        STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
            simd::store(sums + j + v * double_lanes, tile[0][v]);
        }
    }
}

}  // namespace

Array<Edge> merge_by_chain(const Rows& coordinates, const Space& space, Linkage method, Job& job) {
    const auto measure = [&](const double* point, const double* panels, Index count, double* row) {
        with_norm<false>(space.norm(), [&](auto geometry) {
            sum_over_axes(point, panels, count, space.dims(), geometry.step, row);
        });
        space.to_distances(row, simd::padded<double>(count), row);
    };
    const Frame as_given{std::vector<double>(space.dims())};
    return merge_by_chain(coordinates, as_given, measure, method, job);
}

Array<Edge> merge_by_chain(const Rows& points, const Frame& frame, Linkage method, Job& job) {
    const auto measure = [&](const double* point, const double* panels, Index count, double* row) {
        sum_over_axes(point, panels, count, frame.dims(), add_square_difference, row);
    };
    return merge_by_chain(points, frame, measure, method, job);
}

Array<Edge> merge_by_chain(const Pairs& pairs, std::optional<double> scale, Linkage method,
                           Job& job) {
    Array<double> numbers(row_count(pairs));  // Each object's one coordinate is its number.
    std::iota(numbers.begin(), numbers.end(), 0);
    const auto measure = [&](const double* point, const double* others, Index count, double* row) {
        const auto look_up = [&](auto view) {
            const Index own = *point,
                        earlier = std::lower_bound(others, others + count, *point) - others;
            for (Index j = 0; j < earlier; ++j) row[j] = view.values[view.offset(others[j]) + own];
            for (Index j = earlier, offset = view.offset(own); j < count; ++j) {
                row[j] = others[j] == *point ? 0 : view.values[offset + Index(others[j])];
            }
        };
        std::visit(look_up, pairs);
        std::fill(row + count, row + panel_count(count) * panel_rows, 0.0);
        for (Index j = 0; j < count && scale; ++j) row[j] = (row[j] * *scale) * (row[j] * *scale);
    };
    const MatrixView<double> points{numbers.data(), row_count(pairs), 1};
    return merge_by_chain(points, Frame{{0.0}}, measure, method, job);
}

}  // namespace starfold
