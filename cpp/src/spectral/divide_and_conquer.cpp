// Cuppen's method: a tridiagonal matrix is two smaller ones plus rho z z'.
#include <cmath>
#include <numeric>

#include "base/check.hpp"
#include "linalg/vectors.hpp"
#include "spectral/tridiagonal.hpp"

namespace starfold {
namespace {

using Values = std::vector<double>;

constexpr double epsilon = 0x1p-53;

/// The sum of z^2 / gap, and its slope.
std::pair<double, double> pole_sums(const double* z, const double* gaps, Index count) {
    simd::Doubles sum{}, slope{};
    simd::for_vectors(z, gaps, count, [&](Index, simd::Doubles weight, simd::Doubles gap) {
        const simd::Doubles ratio = weight / (gap == 0 ? gap + 1 : gap);
        sum = simd::fma(ratio, weight, sum);
        slope = simd::fma(ratio, ratio, slope);
    });
    return {simd::sum(sum), simd::sum(slope)};
}

/// The root of 1 / rho + sum z_i^2 / (d_i - x) that follows pole j. It is sought as an offset from
/// the nearer pole, so that `gaps`, each d_i - x, keep their relative accuracy.
double secular_root(const Values& d, const Values& z, double rho, Index j, double* gaps) {
    const Index count = d.size(), next = j + 1;
    double origin = d[j], low = 0, high = next < count ? d[next] - d[j] : 2.001 * rho;
    double offset = high / 2;
    for (int step = 0; step < 300; ++step) {
        for (Index i = 0; i < count; ++i) gaps[i] = (d[i] - origin) - offset;
        const auto [below, below_slope] = pole_sums(z.data(), gaps, next);
        const auto [above, above_slope] = pole_sums(z.data() + next, gaps + next, count - next);
        const double f = 1 / rho + below + above;
        if (std::abs(f) <= 8 * epsilon * (1 / rho - below + above)) break;
        if (step == 0 && f < 0 && next < count) origin = d[next], offset = -offset, high = 0;
        (f < 0 ? low : high) = offset;
        // Each side's sum is matched, in value and slope, by a constant and its nearest pole.
        const double left = gaps[j], right = next < count ? gaps[next] : 0;
        const double c = f - below_slope * left - above_slope * right;
        const double a = (left + right) * f - left * right * (below_slope + above_slope);
        const double b = left * right * f, root = std::sqrt(std::abs(a * a - 4 * b * c));
        const double move = next == count ? left * f / c
                            : a <= 0      ? (a - root) / (2 * c)
                                          : 2 * b / (a + root);
        double guess = offset + move;
        if (!(guess > low && guess < high) || (step > 12 && step % 2)) guess = (low + high) / 2;
        if (guess == low || guess == high || offset + move == offset) break;
        offset = guess;
    }
    return origin + offset;
}

/// The eigenpairs of diag(d) + rho z z', for distinct, ascending d and no zero in z. Entry i of
/// each vector goes to column places[i].
Dense<double> rank_one_eigenvectors(const Values& d, const Values& z, double rho,
                                    const std::vector<Index>& places, double* values, Job& job) {
    const Index count = d.size();
    Dense<double> vectors(count, count);
    job.for_each(count, grain_for(4 * count),
                 [&](Index j) { values[j] = secular_root(d, z, rho, j, vectors.row(j)); });
    // The z for which these roots are exact gives orthogonal vectors (Gu & Eisenstat 1995).
    Values exact(count, 1.0);
    job.for_blocks(count, grain_for(count) + 64, [&](Index begin, Index end) {
        for (Index j = 0; j < count; ++j) {
            const double* const gaps = vectors.row(j);
            for (Index i = begin; i < end; ++i)
                exact[i] *= gaps[i] / (d[i] - d[j] + (d[i] == d[j]));
        }
        for (Index i = begin; i < end; ++i)
            exact[i] = std::copysign(std::sqrt(std::abs(exact[i])), z[i]);
    });
    job.for_blocks(count, grain_for(count), [&](Index begin, Index end) {
        Values entries(count);
        for (Index j = begin; j < end; ++j) {
            double* const row = vectors.row(j);
            for (Index i = 0; i < count; ++i) entries[i] = exact[i] / row[i];
            const double factor = 1 / std::sqrt(dot(entries.data(), entries.data(), count));
            for (Index i = 0; i < count; ++i) row[places[i]] = entries[i] * factor;
        }
    });
    return vectors;
}

/// The half of the columns in which a vector is not zero. Settled ones are eigenvectors already.
enum class Support { first, both, second, settled };

/// Turns the eigenpairs of the two halves into those of the whole.
void join(double* values, Slab<double> vectors, Index half, double coupling, Job& job) {
    const Index size = vectors.rows;
    const double rho = std::abs(coupling);
    Values z(size);
    std::vector<Support> supports(size);
    double largest = rho;
    for (Index i = 0; i < size; ++i) {
        z[i] = i < half ? vectors(i, half - 1) : std::copysign(1.0, coupling) * vectors(i, half);
        supports[i] = i < half ? Support::first : Support::second;
        largest = std::max(largest, std::abs(values[i]));
    }
    std::vector<Index> order(size), active;
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](Index a, Index b) { return values[a] < values[b]; });

    const double negligible = 8 * epsilon * largest + 1e-60;
    for (const Index i : order) {
        if (rho * std::abs(z[i]) <= negligible) {
            supports[i] = Support::settled;
            continue;
        }
        if (!active.empty()) {  // Of two close values, a rotation frees one from z.
            const Index last = active.back();
            const double length = std::sqrt(z[i] * z[i] + z[last] * z[last]);
            const double c = z[i] / length, s = z[last] / length, gap = values[i] - values[last];
            if (std::abs(gap * c * s) <= negligible) {
                double *const x = &vectors(last, 0), *const y = &vectors(i, 0);
                for (Index j = 0; j < size; ++j)
                    y[j] = s * std::exchange(x[j], c * x[j] - s * y[j]) + c * y[j];
                values[last] += gap * s * s, values[i] -= gap * s * s, z[i] = length;
                if (supports[i] != supports[last]) supports[i] = Support::both;
                supports[last] = Support::settled;
                active.pop_back();
            }
        }
        active.push_back(i);
    }

    const Index count = active.size();
    Index ends[5] = {};
    for (const Support support : supports) ++ends[static_cast<int>(support) + 1];
    std::partial_sum(ends, ends + 5, ends);
    for (Index i = 0; i < size; ++i) order[i] = ends[static_cast<int>(supports[i])]++;
    const Values before(values, values + size);
    Dense<double> grouped(size, size);
    job.for_each(size, grain_for(size / 2),
                 [&](Index i) { std::copy_n(&vectors(i, 0), size, grouped.row(order[i])); });
    for (Index i = 0; i < size; ++i) values[order[i]] = before[i];
    for (Index i = count; i < size; ++i) std::copy_n(grouped.row(i), size, &vectors(i, 0));

    Values poles(count), weights(count);
    for (Index i = 0; i < count; ++i)
        poles[i] = before[active[i]], weights[i] = z[active[i]], active[i] = order[active[i]];
    const Dense<double> mixing = rank_one_eigenvectors(poles, weights, rho, active, values, job);
    const auto mix = [&](Index first, Index end, Index left, Index width) {
        multiply(vectors.part(0, left, count, width), Update::assign,
                 mixing.all().some_cols(first, end - first),
                 grouped.all().part(first, left, end - first, width), job);
    };
    mix(0, ends[1], 0, half);
    mix(ends[0], count, half, size - half);
}

void solve(double* diagonal, const double* beside, Slab<double> vectors, Job& job) {
    const Index size = vectors.rows, half = size / 2;
    if (size <= small_tridiagonal) return solve_small_tridiagonal(diagonal, beside, vectors);
    const double coupling = beside[half - 1];
    diagonal[half - 1] -= std::abs(coupling), diagonal[half] -= std::abs(coupling);
    solve(diagonal, beside, vectors.part(0, 0, half, half), job);
    solve(diagonal + half, beside + half, vectors.part(half, half, size - half, size - half), job);
    join(diagonal, vectors, half, coupling, job);
}

}  // namespace

Dense<double> divide_and_conquer(Values& diagonal, const Values& beside, Job& job) {
    Dense<double> vectors;
    vectors.rows = vectors.cols = diagonal.size();
    vectors.values = job.filled<double>(vectors.rows * vectors.cols);
    solve(diagonal.data(), beside.data(), vectors.all(), job);
    return vectors;
}

}  // namespace starfold
