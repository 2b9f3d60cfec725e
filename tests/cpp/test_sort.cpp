#include "base/sort.hpp"

#include <cmath>
#include <random>

#include "base/check.hpp"
#include "expect.hpp"

using namespace starfold;

void expect_sorted(Array<std::pair<double, int>> items, Job& job) {
    auto expected = items;
    std::sort(expected.begin(), expected.end());
    radix_sort(items, [](const auto& item) { return sort_key(item.first); }, job);
    EXPECT(items == expected);
}

int main() {
    const Execution execution{3};
    Job job(execution);
    std::mt19937 engine(1);
    for (const int size : {0, 1, 255, 256, 200'000}) {
        const double special[] = {0.0, -0.0, 1.0, 5e-324, infinity};
        Array<std::pair<double, int>> items;
        for (int i = 0; i < size; ++i) {
            items.push_back(
                {i % 3 ? std::ldexp(engine(), i % 200 - 100) : special[engine() % 5], i});
        }
        expect_sorted(items, job);
    }
    // Runs, short and longer than a block, that only the lowest bits tell apart.
    for (const int runs : {3, 1000, 30'000}) {
        Array<std::pair<double, int>> items;
        for (int i = 0; i < 60'000; ++i) {
            items.push_back({std::sqrt(engine() % runs) * (1 + engine() % 5000 * 0x1p-52), i});
        }
        expect_sorted(items, job);
    }
}
