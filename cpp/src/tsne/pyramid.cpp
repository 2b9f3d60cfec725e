#include "tsne/pyramid.hpp"

#include <cmath>

namespace starfold::sne {
namespace {

using simd::Floats, simd::load;
constexpr int radius = 7, margin = 16, filter_count = 5;
constexpr double pi = 3.141592653589793, ln2 = 0.6931471805599453;
constexpr double widest_rate = 1.0 / 8;  // Filter g stands for exp(-2^g widest_rate cells^2).

using Filter = std::array<float, radius + 1>;

/// The filter that, between two cubic B-splines, comes closest to exp(-rate x^2) in least squares.
Filter gaussian_filter(double rate) {
    constexpr int samples = 32;
    std::array<double, radius + 1> taps{};
    for (int sample = 0; sample < samples; ++sample) {
        const double frequency = pi * (sample + 0.5) / samples;
        double overlap = 0, power = 0;
        for (int alias = -2; alias <= 2; ++alias) {
            const double k = frequency + 2 * pi * alias;
            const double spline_power = std::pow(std::sin(k / 2) / (k / 2), 8);
            overlap += std::exp(-k * k / (4 * rate)) * spline_power;
            power += spline_power;
        }
        for (int m = 0; m <= radius; ++m)
            taps[m] += overlap / power / power * std::cos(frequency * m);
    }
    double sum = -taps[0];
    for (const double tap : taps) sum += 2 * tap;
    Filter filter;
    for (int m = 0; m <= radius; ++m) filter[m] = taps[m] / sum * std::sqrt(pi / rate);
    return filter;
}

const std::array<Filter, filter_count>& filters() {
    static const auto all = [] {
        std::array<Filter, filter_count> made;
        for (int g = 0; g < filter_count; ++g)
            made[g] = gaussian_filter(std::ldexp(widest_rate, g));
        return made;
    }();
    return all;
}

/// The values within the radius of a vector of nodes, folded about them, as filters are symmetric.
struct Window {
    Floats folded[radius + 1];

    template <class Value>
    [[gnu::always_inline]] explicit Window(const Value& value) {
        folded[0] = value(0);
        STARFOLD_UNROLLED_FOR (int m = 1; m <= radius; ++m) folded[m] = value(m) + value(-m);
    }

    Floats filtered(const Filter& filter) const {
        Floats sums[2] = {filter[0] * folded[0], filter[1] * folded[1]};
        STARFOLD_UNROLLED_FOR (int m = 2; m <= radius; ++m) {
            sums[m % 2] = simd::fma(simd::broadcast(filter[m]), folded[m], sums[m % 2]);
        }
        return sums[0] + sums[1];
    }
};

Index row_grain(const Grid& grid) { return 16384 / grid.cols + 1; }

/// A B-spline is exactly (1, 4, 6, 4, 1) / 8 of five half as wide. Coarse node i is fine 2i - 2.
void coarsen(const Grid& fine, Grid& coarse, Job& job) {
    const auto blend = [](auto a, auto b, auto c, auto d, auto e) {
        return 0.125f * (a + e) + 0.5f * (b + d) + 0.75f * c;
    };
    coarse.reshape((fine.rows + 5) / 2, (fine.cols + 5) / 2);
    job.for_blocks(coarse.rows, row_grain(coarse), [&](Index begin, Index end) {
        Array<float> line(2 * coarse.cols + margin, 0.0f);
        for (Index i = begin; i < end; ++i) {
            const float* rows[5];
            for (int m = 0; m < 5; ++m) rows[m] = fine.row(2 * i - 4 + m);
            for (Index j = 0; j < fine.cols; j += float_lanes) {
                const auto at = [&](int m) { return load(rows[m] + j); };
                simd::store(&line[j + 4], blend(at(0), at(1), at(2), at(3), at(4)));
            }
            float* const row = coarse.row(i);
            for (Index j = 0; j < coarse.cols; ++j) {
                const float* const x = &line[2 * j];
                row[j] = blend(x[0], x[1], x[2], x[3], x[4]);
            }
        }
    });
}

/// Sets a row of the fine grid to the coarse one's function: the transpose of `coarsen`.
void refine_row(const Grid& coarse, Index i, float* line, float* row, Index cols) {
    const auto on_node = [](auto a, auto b, auto c) { return 0.125f * (a + c) + 0.75f * b; };
    const auto between = [](auto b, auto c) { return 0.5f * (b + c); };
    const float *a = coarse.row(i / 2), *b = coarse.row(i / 2 + 1), *c = coarse.row(i / 2 + 2);
    for (Index j = 0; j < coarse.cols; j += float_lanes) {
        simd::store(line + j, i % 2 ? between(load(b + j), load(c + j))
                                    : on_node(load(a + j), load(b + j), load(c + j)));
    }
    for (Index j = 0; j < cols / 2; ++j) {
        row[2 * j] = on_node(line[j], line[j + 1], line[j + 2]);
        row[2 * j + 1] = between(line[j + 1], line[j + 2]);
    }
}

/// Adds to row i of the potential the charges' convolution with the weighted Gaussians.
/// `lines` has a row for each, with zeros in the margins.
void add_gaussians(const Grid& charges, Index i, const std::vector<float>& weights, float* lines,
                   float* row) {
    const Index cols = charges.cols, stride = cols + 2 * margin, count = weights.size();
    const auto& all = filters();
    const float* rows[2 * radius + 1];
    for (int m = -radius; m <= radius; ++m) rows[radius + m] = charges.row(i + m);
    for (Index j = 0; j < cols; j += float_lanes) {
        const Window window([&](int m) { return load(rows[radius + m] + j); });
        for (Index g = 0; g < count; ++g) {
            simd::store(lines + g * stride + j, weights[g] * window.filtered(all[g]));
        }
    }
    for (Index j = 0; j < cols; j += float_lanes) {
        Floats sum = load(row + j);
        for (Index g = 0; g < count; ++g) {
            sum += Window([&](int m) { return load(lines + g * stride + j + m); }).filtered(all[g]);
        }
        simd::store(row + j, sum);
    }
}

}  // namespace

const Grid& Pyramid::potential(double spacing, Job& job) {
    const auto rate = [&](int level, int g) {
        return std::ldexp(widest_rate, g - 2 * level) / (spacing * spacing);
    };
    const double diagonal = spacing * std::hypot(charges().rows, charges().cols);
    int top = 0;
    while (rate(top, 0) * (1 + diagonal * diagonal) > 0.1) ++top;
    levels_.resize(top + 2);
    for (int l = 0; l <= top; ++l) coarsen(levels_[l].charges, levels_[l + 1].charges, job);

    // The Gaussians that are wider still are flat across the map, and their weights halve.
    Level& rest = levels_.back();
    double charge = 0;
    for (const float value : rest.charges.values) charge += value;
    rest.potential.reshape(rest.charges.rows, rest.charges.cols);
    std::fill_n(rest.potential.row(0), rest.charges.rows * rest.charges.cols,
                ln2 * rate(top, 0) * charge);

    for (int l = top; l >= 0; --l) {
        Level& level = levels_[l];
        const Grid& coarse = levels_[l + 1].potential;
        const Index rows = level.charges.rows, cols = level.charges.cols;
        std::vector<float> weights;
        for (int g = 0; g < (l ? 2 : filter_count) && rate(l, g) < 10; ++g) {
            weights.push_back(ln2 * rate(l, g) * std::exp(-rate(l, g)));
        }
        level.potential.reshape(rows, cols);
        job.for_blocks(rows, row_grain(level.charges), [&](Index begin, Index end) {
            Array<float> lines(filter_count * (cols + 2 * margin), 0.0f), coarse_line(coarse.cols);
            for (Index i = begin; i < end; ++i) {
                float* const row = level.potential.row(i);
                refine_row(coarse, i, coarse_line.data(), row, cols);
                add_gaussians(level.charges, i, weights, &lines[margin], row);
            }
        });
    }
    return levels_[0].potential;
}

}  // namespace starfold::sne
