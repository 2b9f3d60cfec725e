#include "linalg/panel.hpp"

#include "base/instantiate.hpp"
#include "base/transpose.hpp"

namespace starfold {
namespace {

/// Fills a panel with the rows row_of(0) to row_of(count - 1), a square of values at a time.
template <class T, class W, class RowOf>
void transpose(MatrixView<T> view, const RowOf& row_of, int count, const Frame& frame, W* panel) {
    constexpr int side = simd::lanes<double>;
    const Index dims = view.cols, last_safe_start = view.rows * dims - simd::padded<double>(dims);
    const double* const origin = frame.origin.data();
    const double scale = frame.scale;
    int done = 0;
    for (; done + side <= count; done += side) {
        // Reading on into the next row is harmless, but reading past the last is not.
        Index starts[side];
        for (int i = 0; i < side; ++i) starts[i] = row_of(done + i) * dims;
        if (*std::max_element(starts, starts + side) > last_safe_start) break;
        // The hardware does not foresee these strides. The next panel most often follows this one.
        const Index ahead =
            dims > 64 ? 0 : std::min(starts[0] + panel_rows * dims, last_safe_start);
        if (ahead)
            simd::prefetch(view.data + ahead, std::min(side * dims, view.rows * dims - ahead));
        for (Index left = 0; left < dims; left += side) {
            simd::Doubles square[side];
            STARFOLD_UNROLLED_FOR (int i = 0; i < side; ++i) {
                square[i] = simd::load_widened(view.data + starts[i] + left);
            }
            simd::transpose(square);
            STARFOLD_UNROLLED_FOR (int j = 0; j < side; ++j) {
                if (left + j >= dims) break;
                simd::store_narrowed(panel + (left + j) * panel_rows + done,
                                     (square[j] - origin[left + j]) * scale);
            }
        }
    }
    for (Index axis = 0; axis < dims && done < panel_rows; ++axis) {
        W* const column = panel + axis * panel_rows;
        for (int i = done; i < count; ++i)
            column[i] = frame.to_frame(view.row(row_of(i))[axis], axis);
        std::fill(column + count, column + panel_rows, W{0});
    }
}

/// Rows too short to fill vectors are read as one run, in which the origin repeats.
constexpr Index short_row = 32;

/// Copies the rows that make up whole vectors, with no room between them. Returns how many.
template <class T, class W>
int load_run(const T* source, int count, const Frame& frame, W* target) {
    constexpr int side = simd::lanes<double>;
    const Index dims = frame.dims(), period = side * dims;
    const double scale = frame.scale;
    alignas(64) double origins[side * short_row];
    for (Index j = 0; j < dims; ++j) {
        for (int i = 0; i < side; ++i) origins[i * dims + j] = frame.origin[j];
    }
    for (int done = 0; done + side <= count; done += side, source += period, target += period) {
        for (Index j = 0; j < period; j += side) {
            simd::store_narrowed(
                target + j, (simd::load_widened(source + j) - simd::load(origins + j)) * scale);
        }
    }
    return count / side * side;
}

}  // namespace

template <class W>
void load_panel(const Rows& rows, Index first, int count, const Frame& frame, W* panel) {
    const auto row_of = [first](int i) { return first + i; };
    std::visit([&](auto view) { transpose(view, row_of, count, frame, panel); }, rows);
}

template <class W>
void gather_panel(const Rows& rows, const Id* picks, int count, const Frame& frame, W* panel) {
    const auto row_of = [picks](int i) { return Index{picks[i]}; };
    std::visit([&](auto view) { transpose(view, row_of, count, frame, panel); }, rows);
}

template <class W>
Array<W> load_panels(const Rows& rows, const Frame& frame, Job& job) {
    const Index size = row_count(rows), dims = frame.dims();
    Array<W> panels(panel_count(size) * panel_rows * dims);
    job.for_blocks(size, panel_grain(8 * dims), [&](Index begin, Index end) {
        for_panels(begin, end, job, [&](Index first, int count) {
            load_panel(rows, first, count, frame, &panels[first * dims]);
        });
    });
    return panels;
}

template <class W>
void load_rows(const Rows& rows, Index first, int count, const Frame& frame, W* target,
               Index stride) {
    const double* const origin = frame.origin.data();
    const double scale = frame.scale;
    const auto load = [&](auto view) {
        const bool is_run = stride == view.cols && stride <= short_row && count >= 16;
        for (int i = is_run ? load_run(view.row(first), count, frame, target) : 0; i < count; ++i) {
            const auto* const source = view.row(first + i);
            W* __restrict const row = target + i * stride;
            for (Index j = 0; j < view.cols; ++j) row[j] = (source[j] - origin[j]) * scale;
        }
    };
    std::visit(load, rows);
}

#define INSTANTIATE(W)                                                         \
    template void load_panel(const Rows&, Index, int, const Frame&, W*);       \
    template void gather_panel(const Rows&, const Id*, int, const Frame&, W*); \
    template Array<W> load_panels(const Rows&, const Frame&, Job&);            \
    template void load_rows(const Rows&, Index, int, const Frame&, W*, Index);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
