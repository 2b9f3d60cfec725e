#include "base/sort.hpp"

#include <cmath>
#include <random>

#include "base/check.hpp"
#include "expect.hpp"

using namespace starfold;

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
        auto expected = items;
        std::sort(expected.begin(), expected.end());
        radix_sort(items, [](const auto& item) { return sort_key(item.first); }, job);
        EXPECT(items == expected);
    }
}
