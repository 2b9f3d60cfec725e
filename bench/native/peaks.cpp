// Prints one core's limits: operations a second in double, and bytes a second read from memory.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <starfold/array.hpp>

#include "base/simd.hpp"

using namespace starfold;

/// The highest rate at which `work` gets through `amount`.
template <class Work>
double rate(double amount, const Work& work) {
    using Clock = std::chrono::steady_clock;
    double best = 0;
    for (int run = 0; run < 5; ++run) {
        const auto start = Clock::now();
        [[maybe_unused]] volatile double kept = work();
        best = std::max(best, amount / std::chrono::duration<double>(Clock::now() - start).count());
    }
    return best;
}

int main(int argc, char**) {
    constexpr int chains = 12;  // Enough to hide the latency of each.
    constexpr Index steps = 20'000'000, cells = chains * double_lanes * 1'000'000;
    const Array<double> values(cells, argc);
    const auto accumulate = [&](Index count, const auto& step) {
        simd::Doubles sums[chains];
        STARFOLD_UNROLLED_FOR (int c = 0; c < chains; ++c) sums[c] = simd::broadcast(values[c] + c);
        for (Index i = 0; i < count; i += chains) {
            STARFOLD_UNROLLED_FOR (int c = 0; c < chains; ++c) sums[c] = step(sums[c], i + c);
        }
        STARFOLD_UNROLLED_FOR (int c = 1; c < chains; ++c) sums[0] += sums[c];
        return simd::sum(sums[0]);
    };
    const simd::Doubles half = simd::broadcast(values[0] / 2);
    const auto multiply = [=](simd::Doubles sum, Index) { return simd::fma(sum, half, half); };
    const auto read = [first = values.data()](simd::Doubles sum, Index i) {
        return sum + simd::load(first + i * double_lanes);
    };
    std::printf("%g %g\n",
                rate(2.0 * chains * steps * double_lanes,
                     [&] { return accumulate(chains * steps, multiply); }),
                rate(8.0 * cells, [&] { return accumulate(cells / double_lanes, read); }));
}
