#include "tsne/layout.hpp"

#include "base/sort.hpp"

namespace starfold::sne {
namespace {

/// Moves bit i of a byte to bit i * Axes.
template <int Axes>
constexpr auto spaced_bytes = [] {
    std::array<std::uint64_t, 256> table{};
    for (int byte = 1; byte < 256; ++byte) table[byte] = table[byte / 2] << Axes | byte % 2;
    return table;
}();

template <int Axes>
std::uint64_t curve_key(const float* position, const Box& box, float cells_per_unit) {
    std::uint64_t key = 0;
    for (int axis = 0; axis < Axes; ++axis) {
        const int cell = (position[axis] - box.low[axis]) * cells_per_unit;
        key |= (spaced_bytes<Axes>[cell >> 8] << 8 * Axes | spaced_bytes<Axes>[cell & 255]) << axis;
    }
    return key;
}

}  // namespace

Layout Layout::reordered(const Array<Id>& order, Job& job) const {
    Layout moved(size, dims);
    job.for_each(size, light_grain,
                 [&](Index i) { std::copy_n((*this)[order[i]], width, moved[i]); });
    return moved;
}

Array<double> column_sums(const Layout& layout, Job& job) {
    return job.sum(layout.size, light_grain, layout.dims,
                   [&](Index begin, Index end, double* sums) {
                       for (Index k = 0; k < layout.dims; ++k) {
                           double sum = 0;
                           for (Index i = begin; i < end; ++i) sum += layout[i][k];
                           sums[k] += sum;
                       }
                   });
}

Box::Box(const Layout& layout, Job& job) {
    const int axes = std::min<Index>(layout.dims, 4);
    const auto of_block = [&](Index begin, Index end) {
        Box box;
        for (int axis = 0; axis < axes; ++axis) {
            float least = layout[begin][axis], most = least;
            for (Index i = begin; i < end; ++i) {
                least = std::min(least, layout[i][axis]);
                most = std::max(most, layout[i][axis]);
            }
            box.low[axis] = least;
            box.high[axis] = most;
        }
        return box;
    };
    *this = job.reduce(layout.size, 4096, of_block(0, 1), of_block, [&](Box a, const Box& b) {
        for (int axis = 0; axis < axes; ++axis) {
            a.low[axis] = std::min(a.low[axis], b.low[axis]);
            a.high[axis] = std::max(a.high[axis], b.high[axis]);
        }
        return a;
    });
}

Array<CurvePlace> along_curve(const Layout& layout, const Box& box, Job& job) {
    const bool flat = layout.dims <= 2;
    const float cells_per_unit = (flat ? 65535 : 2047) / std::max(box.extent(), 1e-20f);
    Array<CurvePlace> places(layout.size);
    job.for_each(layout.size, light_grain / 4, [&](Id i) {
        places[i] = {flat ? curve_key<2>(layout[i], box, cells_per_unit)
                          : curve_key<3>(layout[i], box, cells_per_unit),
                     i};
    });
    radix_sort(places, [](const CurvePlace& place) { return place.key; }, job);
    return places;
}

}  // namespace starfold::sne
