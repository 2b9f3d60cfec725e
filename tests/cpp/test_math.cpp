// Vector exp and log against the standard library's, and the random streams' moments.
#include "base/exp_log.hpp"
#include "base/random.hpp"
#include "expect.hpp"

using namespace starfold;

template <class T>
void check_exp_and_log(double reach) {
    const double rounding = 4 * std::numeric_limits<T>::epsilon();
    for (Index i = 0; i < 100'000; ++i) {
        const T x = (2 * Random(0).uniform(i) - 1) * (i % 2 ? reach : 1), y = std::exp(x);
        EXPECT(std::abs(simd::exp(simd::broadcast(x))[0] / y - 1) < rounding);
        EXPECT(std::abs(simd::log(simd::broadcast(y))[0] - std::log(y)) <=
               rounding * std::abs(std::log(y)));
    }
    EXPECT(simd::exp(simd::broadcast(-std::numeric_limits<T>::infinity()))[0] == 0);
    EXPECT(simd::exp(simd::broadcast(T{0}))[0] == 1);
}

int main() {
    check_exp_and_log<float>(85);
    check_exp_and_log<double>(700);

    const Index count = 1'000'000;
    const Random one = Random(0).stream(0), other = Random(0).stream(1);
    double mean = 0, variance = 0, covariance = 0;
    for (Index i = 0; i < count; ++i) {
        mean += one.normal(i) / count;
        variance += one.normal(i) * one.normal(i) / count;
        covariance += one.normal(i) * (other.normal(i) + one.normal(i + 1)) / count;
    }
    EXPECT(std::abs(mean) < 0.005 && std::abs(variance - 1) < 0.007 &&
           std::abs(covariance) < 0.007);
}
