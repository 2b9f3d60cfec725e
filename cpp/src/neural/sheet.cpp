#include "neural/sheet.hpp"

#include "base/exp_log.hpp"

namespace starfold::neural {
namespace {

using simd::Floats, simd::Ints;
using Codes = Slab<const std::int32_t>;

/// What a code of 1 stands for, in a vector with this squared length.
Floats unit_for(Floats squares) { return simd::sqrt(squares + 1e-30f) / 32000; }

/// The nearest integers, in the low 16 bits of each lane.
Ints rounded(Floats values, Floats scale) {
    return (Ints)simd::fma(values, scale, simd::broadcast(simd::Format<Floats>::rounder));
}

/// Codes a row, which ends in zeros up to a whole vector, and returns its unit.
float code_row(const float* row, Index size, std::int32_t* codes) {
    Floats squares{};
    for (Index j = 0; j < size; j += float_lanes)
        squares += simd::load(row + j) * simd::load(row + j);
    const Floats unit = unit_for(simd::broadcast(simd::sum(squares))), scale = 1 / unit;
    for (Index j = 0; j < size; j += float_lanes) {
        const auto narrow = __builtin_convertvector(rounded(simd::load(row + j), scale),
                                                    simd::Vector<std::int16_t, float_lanes>);
        std::memcpy(codes + j / 2, &narrow, sizeof narrow);
    }
    return unit[0];
}

/// `a` may be a transpose.
template <class T, class Step, class Sink>
void for_tiles(Slab<const T> a, Slab<const T> b, const Step& step, const Sink& sink) {
    for_products<T>({a.data, a.row_step}, a.rows, {b.data, b.row_step}, b.cols, b.rows, step, sink,
                    a.col_step);
}

void float_product(Slab<const float> a, Slab<const float> b, Slab<float> target) {
    for_tiles(a, b, add_product,
              [target](Index i, Index j, Floats sums) { simd::store(&target(i, j), sums); });
}

void coded_product(Codes a, const float* a_units, Codes b, const float* b_units,
                   Slab<float> target) {
    simd::with_pair_products([&](const auto& step) {
        for_tiles(a, b, step, [=](Index i, Index j, Ints sums) {
            const Floats units = simd::load(b_units + j) * a_units[i];
            simd::store(&target(i, j), __builtin_convertvector(sums, Floats) * units);
        });
    });
}

}  // namespace

// An odd number of cache lines a row spreads a column over all the cache's sets.
Sheet::Sheet(Index height, Index width)
    : cols_(width), cells_(height, ((width + line - 1) / line | 1) * line) {
    std::fill(cells_.values.begin(), cells_.values.end(), 0.0f);
}

const float* Sheet::load(const float* source) {
    for (Index i = 0; i < rows(); ++i, source += cols_) std::copy_n(source, cols_, row(i));
    return source;
}

float* Sheet::save(float* target) const {
    for (Index i = 0; i < rows(); ++i) target = std::copy_n(row(i), cols_, target);
    return target;
}

void Sheet::use_codes() {
    codes_.resize(strips() * pairs() * strip_width);
    units_.resize(strips() * strip_width);
}

Codes Sheet::codes_of(Index strip, Index height) const {
    return {&codes_[strip * pairs() * strip_width], (height + 1) / 2, columns_of(strip).count,
            strip_width};
}

void Sheet::code(Index strip, Index height) {
    constexpr int most = strip_width / float_lanes;
    const Span columns = columns_of(strip);
    const int vectors = simd::padded<float>(columns.count) / float_lanes;
    const auto cells = [&](Index i, int v) {
        return v < vectors && i < height ? simd::load(row(i) + columns.first + v * float_lanes)
                                         : Floats{};
    };
    Floats squares[most] = {}, scales[most];
    for (Index i = 0; i < height; ++i) {
        prefetch(i, strip);
        STARFOLD_UNROLLED_FOR (int v = 0; v < most; ++v) squares[v] += cells(i, v) * cells(i, v);
    }
    STARFOLD_UNROLLED_FOR (int v = 0; v < most; ++v) {
        simd::store(&units_[columns.first + v * float_lanes], unit_for(squares[v]));
        scales[v] = 1 / unit_for(squares[v]);
    }
    using Bits = simd::Format<Floats>::Bits;
    std::int32_t* codes = &codes_[strip * pairs() * strip_width];
    for (Index i = 0; i < height; i += 2, codes += strip_width) {
        STARFOLD_UNROLLED_FOR (int v = 0; v < most; ++v) {
            const auto below = (Ints)((Bits)rounded(cells(i + 1, v), scales[v]) << 16);
            simd::store(codes + v * float_lanes,
                        simd::splice(below, rounded(cells(i, v), scales[v]), 0xffff));
        }
    }
}

void Sheet::multiply(Slab<const float> left, Slab<float> target) const {
    if (!coded()) return float_product(left, part({0, rows()}), target);
    Dense<std::int32_t> codes(left.rows, (simd::padded<float>(left.cols) / (2 * line) + 1) * line);
    Array<float> units(left.rows);
    for (Index i = 0; i < left.rows; ++i) units[i] = code_row(&left(i, 0), left.cols, codes.row(i));
    for (Index strip = 0; strip < strips(); ++strip) {
        const auto [first, count] = columns_of(strip);
        coded_product(codes.all(), units.data(), codes_of(strip, rows()), &units_[first],
                      target.some_cols(first, count));
    }
}

void Sheet::correlate(const Sheet& left, Index left_strip, Index strip, Index height,
                      Slab<float> target) const {
    const Span down = left.columns_of(left_strip), across = columns_of(strip);
    if (coded()) {
        return coded_product(left.codes_of(left_strip, height).transposed(),
                             &left.units_[down.first], codes_of(strip, height),
                             &units_[across.first], target);
    }
    float_product(left.part({0, height}).some_cols(down.first, down.count).transposed(),
                  part({0, height}).some_cols(across.first, across.count), target);
}

}  // namespace starfold::neural
