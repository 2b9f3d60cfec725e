#include "base/select.hpp"

#include <numeric>
#include <random>

#include "expect.hpp"

using namespace starfold;

void test_against_sorting(Index size, unsigned distinct, std::mt19937& engine) {
    std::vector<float> values(size + select_padding), scratch(2 * values.size());
    for (float& value : values) value = static_cast<float>(engine() % distinct) - 2;
    std::vector<Id> ids(values.size()), expected(size), order(size);
    std::iota(ids.begin(), ids.end(), 0);
    std::iota(expected.begin(), expected.end(), 0);
    std::stable_sort(expected.begin(), expected.end(),
                     [&](Id a, Id b) { return values[a] < values[b]; });

    const std::vector<double> keys(values.begin(), values.end());
    argsort(keys.data(), ids.data(), size, order.data());
    EXPECT(order == expected);

    const Index k = 1 + engine() % size;
    const float kth = values[expected[k - 1]];
    EXPECT(kth_smallest(values.data(), size, k, scratch.data()) == kth);
    const float bound = bound_kth_smallest(values.data(), size, k);
    EXPECT(bound >= kth && bound <= values[expected.back()]);

    const Index within =
        std::count_if(keys.begin(), keys.begin() + size, [&](double x) { return x <= kth; });
    EXPECT(keep_at_most(kth, values.data(), ids.data(), size) == within);
    for (Index i = 0; i < within; ++i) EXPECT(values[i] <= kth && values[i] == keys[ids[i]]);
}

int main() {
    std::mt19937 engine(1);
    for (Index size = 1; size < 600; ++size) {
        for (const unsigned distinct : {1, 5, 1'000'000}) {
            test_against_sorting(size, distinct, engine);
        }
    }
}
