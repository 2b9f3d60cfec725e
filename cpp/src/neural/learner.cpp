#include "neural/learner.hpp"

#include "base/transpose.hpp"

namespace starfold::neural {
namespace {

using simd::Floats;

/// Whether the products save more by codes than it takes to make them.
bool suits_codes(double inputs, double outputs, double batch) {
    return 1 / inputs + 1 / outputs + 1 / batch < 1.0 / 24;
}

}  // namespace

Learner::Learner(Sheet& layer, Sheet& inputs, bool passes_back)
    : weights(layer),
      signals(inputs),
      slopes(inputs.rows(), layer.cols()),
      transposed(passes_back ? layer.cols() : 0, passes_back ? layer.rows() - 1 : 0),
      means(layer.rows(), layer.cols()),
      squares(means) {
    transpose({0, weights.rows()}, {0, weights.cols()});
    if (!suits_codes(weights.rows(), weights.cols(), signals.rows())) return;
    signals.use_codes(), slopes.use_codes();
    for (Sheet* sheet : {&weights, &transposed}) {
        sheet->use_codes();
        for (Index strip = 0; strip < sheet->strips(); ++strip) sheet->code(strip, sheet->rows());
    }
}

void Learner::update(Index down, Index across, Index height, float rate) {
    const Span rows = signals.columns_of(down), columns = slopes.columns_of(across);
    alignas(64) float room[strip_width * strip_width];
    const Slab<float> gradient{room, rows.count, columns.count, strip_width};
    slopes.correlate(signals, down, across, height, gradient);

    // Subnormal means, which a silent unit would reach, are slow. These floors prevent them.
    constexpr float least_mean = 1e-20f, least_square = 1e-30f;
    const float reach = rate * layer_pace(weights.rows() - 1);
    for (Index i = 0; i < rows.count; ++i) {
        for (const Sheet* sheet : {&weights, &means, &squares})
            sheet->prefetch(rows.first + i, across);
        float* const weight = weights.row(rows.first + i) + columns.first;
        float* const mean = means.row(rows.first + i) + columns.first;
        float* const square = squares.row(rows.first + i) + columns.first;
        for (Index j = 0; j < columns.count; j += float_lanes) {
            const Floats slope = simd::load(&gradient(i, j));
            const auto blend = [](Floats before, Floats now, float decay) {
                return simd::fma(before - now, simd::broadcast(decay), now);
            };
            const Floats m = blend(simd::load(mean + j), slope, Schedule::mean_decay);
            const Floats v = blend(simd::load(square + j),
                                   simd::fma(slope, slope, simd::broadcast(least_square)),
                                   Schedule::square_decay);
            simd::store(mean + j, (m + least_mean) - least_mean);
            simd::store(square + j, v);
            simd::store(weight + j,
                        simd::load(weight + j) - reach * m / (simd::sqrt(v) + Schedule::epsilon));
        }
    }
    transpose(rows, columns);
}

void Learner::transpose(Span rows, Span columns) {
    const Index end = std::min(rows.end(), transposed.cols());
    for (Index top = rows.first; top < end; top += float_lanes) {
        for (Index left = columns.first; left < columns.end(); left += float_lanes) {
            Floats square[float_lanes];
            STARFOLD_UNROLLED_FOR (int i = 0; i < float_lanes; ++i) {
                square[i] = top + i < end ? simd::load(weights.row(top + i) + left) : Floats{};
            }
            simd::transpose(square);
            STARFOLD_UNROLLED_FOR (int j = 0; j < float_lanes; ++j) {
                if (left + j < columns.end())
                    simd::store(transposed.row(left + j) + top, square[j]);
            }
        }
    }
}

}  // namespace starfold::neural
