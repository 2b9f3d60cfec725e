// The order is Morton's. Each axis is squeezed into (0, 1), so that heavy tails take few of its
// cells, and each bit of the key halves the cells along the axis on which they are then longest.
#include "centers/sorted_sample.hpp"

#include <numeric>

#include "base/quantile.hpp"
#include "base/sort.hpp"
#include "centers/panel_loader.hpp"

namespace starfold {
namespace {

constexpr int key_bits = 22;  // Two passes of the radix sort.

class MortonKeys {
public:
    explicit MortonKeys(const Sample& sample) {
        constexpr Index count = 128;
        std::vector<Index> picks(count);
        for (Index i = 0; i < count; ++i) picks[i] = i * sample.size() / count;
        const Array<double> points = sample.frame.to_frame(sample.copy(picks));
        std::vector<double> column(count), lengths;
        for (Index j = 0; j < sample.dims(); ++j) {
            for (Index i = 0; i < count; ++i) column[i] = points[i * sample.dims() + j];
            lengths.push_back(quantile(column, 0.9) - quantile(column, 0.1));
            axes_.push_back({float(quantile(column, 0.5)), float(2 * lengths[j]) + 1e-30f});
        }
        for (int bit = key_bits - 1; bit >= 0; --bit) {
            const auto longest = std::max_element(lengths.begin(), lengths.end());
            axes_[longest - lengths.begin()].bits |= simd::bit(bit);
            *longest /= 2;
        }
    }

    /// Those of a vector of a panel's rows.
    simd::Ints operator()(const float* rows) const {
        simd::Ints keys{};
        for (const auto& [middle, width, bits] : axes_) {
            const simd::Floats offsets =
                simd::load(std::exchange(rows, rows + panel_rows)) - middle;
            if (!bits) continue;
            // From 2 to 4, a float's mantissa counts the cells. What is not finite goes anywhere.
            const simd::Floats squeezed = offsets / (simd::abs(offsets) + width) * 0.999f + 3;
            simd::Ints cells = (simd::Ints)squeezed >> (23 - simd::count(bits));
            simd::for_bits(bits, [&](int bit) { keys |= (cells & 1) << bit, cells >>= 1; });
        }
        // Read as a Gray code, neighbours in the order differ along only one axis.
        for (int shift = 1; shift < key_bits; shift *= 2) keys ^= keys >> shift;
        return keys;
    }

private:
    struct Axis {
        float middle, width;
        simd::Mask bits = 0;  ///< Those of the key that it has.
    };
    std::vector<Axis> axes_;
};

}  // namespace

SortedSample::SortedSample(const Sample& original, Job& job)
    : places_(original.size()), sample_(original) {
    const Index size = original.size(), dims = original.dims();
    const MortonKeys keys_of(original);
    const PanelLoader loader(original);
    job.for_blocks(size, panel_grain(32 * dims), [&](Index begin, Index end) {
        Array<float> panel(panel_rows * dims);
        for_panels(begin, end, job, [&](Index first, int count) {
            Id keys[panel_rows];
            loader.load(first, end, panel.data());
            for (int i = 0; i < count; i += float_lanes) simd::store(keys + i, keys_of(&panel[i]));
            for (int i = 0; i < count; ++i)
                places_[first + i] = {std::uint32_t(keys[i]), Id(first + i)};
        });
    });
    radix_sort(places_, [](Place place) { return place.key; }, job);

    const auto sorted = [&](auto view) {
        Array<std::decay_t<decltype(*view.data)>> values(size * view.cols);
        job.for_blocks(size, light_grain / 2, [&, view](Index begin, Index end) {
            for (Index i = begin; i < end; ++i) {
                const auto* const later = view.row(original_row(std::min(i + 32, end - 1)));
                simd::prefetch_line(later), simd::prefetch_line(later + view.cols - 1);
                std::copy_n(view.row(original_row(i)), view.cols, &values[i * view.cols]);
            }
        });
        return copies_.keep(std::move(values), view.cols);
    };
    sample_.rows = std::visit([&](auto view) { return Rows(sorted(view)); }, original.rows);
    if (original.weights.size)
        sample_.weights = {sorted(MatrixView<double>{original.weights.data, size, 1}).data, size};
    sample_.is_sorted = true;
}

}  // namespace starfold
