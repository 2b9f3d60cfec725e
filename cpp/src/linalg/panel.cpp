#include "linalg/panel.hpp"

#include "base/instantiate.hpp"
#include "base/simd.hpp"

namespace starfold {
namespace {

/// With the stride known, the compiler transposes by shuffling whole vectors.
template <int Dims, class T, class W>
void transpose_narrow(const T* __restrict source, const Frame& frame, W* __restrict panel) {
    double origin[Dims];
    std::copy_n(frame.origin.begin(), Dims, origin);
    const double scale = frame.scale;
    for (int i = 0; i < panel_rows; ++i) {
        STARFOLD_UNROLLED_FOR (int axis = 0; axis < Dims; ++axis) {
            panel[axis * panel_rows + i] = (source[i * Dims + axis] - origin[axis]) * scale;
        }
    }
}

template <class T, class W>
void transpose(const T* __restrict source, int count, const Frame& frame, W* __restrict panel) {
    const Index dims = frame.dims();
    const double scale = frame.scale;
    for (Index axis = 0; axis < dims; ++axis) {
        const double origin = frame.origin[axis];
        W* const column = panel + axis * panel_rows;
        for (int i = 0; i < count; ++i) column[i] = (source[i * dims + axis] - origin) * scale;
        std::fill(column + count, column + panel_rows, W{0});
    }
}

}  // namespace

template <class W>
void load_panel(const Rows& rows, Index first, int count, const Frame& frame, W* panel) {
    const auto load = [&](auto view) {
        switch (count == panel_rows ? view.cols : 0) {
            case 2:
                return transpose_narrow<2>(view.row(first), frame, panel);
            case 3:
                return transpose_narrow<3>(view.row(first), frame, panel);
            case 4:
                return transpose_narrow<4>(view.row(first), frame, panel);
            default:
                return transpose(view.row(first), count, frame, panel);
        }
    };
    std::visit(load, rows);
}

template <class W>
void load_rows(const Rows& rows, Index first, int count, const Frame& frame, W* target,
               Index stride) {
    const double* const origin = frame.origin.data();
    const double scale = frame.scale;
    const auto load = [&](auto view) {
        for (int i = 0; i < count; ++i) {
            const auto* const source = view.row(first + i);
            W* __restrict const row = target + i * stride;
            for (Index j = 0; j < view.cols; ++j) row[j] = (source[j] - origin[j]) * scale;
        }
    };
    std::visit(load, rows);
}

#define INSTANTIATE(W)                                                   \
    template void load_panel(const Rows&, Index, int, const Frame&, W*); \
    template void load_rows(const Rows&, Index, int, const Frame&, W*, Index);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
