// The table of distances from rows to centres.
#include "base/instantiate.hpp"
#include "centers/distance.hpp"
#include "linalg/panel.hpp"
#include "linalg/products.hpp"
#include "starfold/centers.hpp"

namespace starfold {
namespace {

/// Calls sink(i, j, squares) with the squared distances, in the frame, from the i-th of some rows
/// to a vector of centres from the j-th on. `W` is the precision of the arithmetic.
template <class W>
class CenterTiles {
public:
    CenterTiles(MatrixView<double> centers, const Frame& frame, Job& job)
        : centers_(centers), frame_(frame), panels_(load_panels<W>(centers, frame, job)) {
        if constexpr (std::is_same_v<W, double>) return;
        // Rounding moves both ends by 2^-24 of their size: 2e-6 of the shortest distance kept.
        floors_.assign(simd::padded<double>(centers.rows), 1e-25);
        for (Index c = 0; c < centers.rows; ++c) {
            floors_[c] += 4e-3 * squared_distance(centers.row(c), frame.origin.data(), centers.cols,
                                                  frame.scale);
        }
    }

    /// `room` is for a panel's worth of rows.
    template <class T, class Sink>
    void measure(MatrixView<T> points, Index first, int height, W* room, const Sink& sink) const {
        const Index dims = points.cols;
        load_rows(points, first, height, frame_, room, dims);
        for (Index left = 0; left < centers_.rows; left += panel_rows) {
            const Index width = std::min<Index>(panel_rows, centers_.rows - left);
            const W* const panel = &panels_[left * dims];
            const auto sweep = [&](Index axis, Index depth, const auto& use) {
                for_products<W>({room + axis, dims}, height,
                                {panel + axis * panel_rows, panel_rows}, width, depth,
                                add_square_difference, use);
            };
            if constexpr (std::is_same_v<W, double>) {
                if (dims <= short_sum) {
                    sweep(0, dims, [&](Index i, Index j, auto sums) { sink(i, left + j, sums); });
                    continue;
                }
            }
            W sums[panel_rows][panel_rows] = {};
            for (Index axis = 0; axis < dims; axis += short_sum) {
                sweep(axis, std::min(short_sum, dims - axis), [&](Index i, Index j, auto part) {
                    __builtin_prefetch(room + i * dims + axis + short_sum + j, 0, 2);
                    __builtin_prefetch(panel + (axis + short_sum + i) * panel_rows + j, 0, 2);
                    simd::store(&sums[i][j], simd::load(&sums[i][j]) + part);
                });
            }
            for (int i = 0; i < height; ++i) {
                for (Index j = 0; j < width; j += double_lanes)
                    sink(i, left + j, mended(&sums[i][j], points.row(first + i), left + j));
            }
        }
    }

private:
    /// Axes, few enough to stay in the first cache, and to round little in float32.
    static constexpr Index short_sum = 512 / sizeof(W);

    template <class T>
    simd::Doubles mended(const double* sums, const T*, Index) const {
        return simd::load(sums);
    }

    /// Measures again, in double, the squares that float32 has blurred or cannot hold.
    simd::Doubles mended(const float* sums, const float* point, Index left) const {
        simd::Doubles squares = simd::load_widened(sums);
        const simd::Mask sound = simd::at_most(simd::load(&floors_[left]), squares) &
                                 simd::at_most(squares, simd::broadcast(1e38));
        const int count = std::min<Index>(double_lanes, centers_.rows - left);
        simd::for_bits(~sound & simd::first_bits(count), [&](int i) {
            squares[i] =
                squared_distance(point, centers_.row(left + i), centers_.cols, frame_.scale);
        });
        return squares;
    }

    MatrixView<double> centers_;
    const Frame& frame_;
    Array<W> panels_;
    Array<double> floors_;
};

template <class W, class T>
Array<T> distances_in(MatrixView<T> points, MatrixView<double> centers, Job& job) {
    job.stage("Distances");
    const Frame frame = Frame::of(centers, job);
    frame.admit_shape(points);
    const Index dims = points.cols, count = centers.rows;
    require_memory(1.0 * sizeof(T) * points.rows * count, "the distances",
                   "transform fewer rows at a time");
    const CenterTiles<W> tiles(centers, frame, job);
    const double unit = 1 / frame.scale;
    Array<T> distances(points.rows * count);
    // A row that is not finite shows in its distances. Checking only then saves a pass.
    std::atomic<bool> suspect{false};
    job.for_blocks(points.rows, panel_grain(count * (dims + 16)), [&](Index begin, Index end) {
        Array<W> room(panel_rows * dims);
        simd::Doubles total{};
        for_panels(begin, end, job, [&](Index first, int height) {
            const auto keep = [&](Index i, Index j, simd::Doubles squares) {
                total += squares;
                const simd::Doubles found = simd::sqrt(squares) * unit;
                T* const target = &distances[(first + i) * count + j];
                if (j + double_lanes <= count) return simd::store_narrowed(target, found);
                for (int lane = 0; lane < count - j; ++lane) target[lane] = found[lane];
            };
            tiles.measure(points, first, height, room.data(), keep);
        });
        if (!(simd::sum(total) < 1e299)) suspect = true;
    });
    if (suspect) frame.admit(points, job);
    return distances;
}

}  // namespace

template <class T>
Array<T> center_distances(MatrixView<T> points, MatrixView<double> centers,
                          const Execution& execution) {
    Job job(execution);
    // Float32 pays once the sums outweigh the checks.
    return centers.rows >= 32 && centers.cols >= 64 ? distances_in<T>(points, centers, job)
                                                    : distances_in<double>(points, centers, job);
}

#define INSTANTIATE(T) \
    template Array<T> center_distances(MatrixView<T>, MatrixView<double>, const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
