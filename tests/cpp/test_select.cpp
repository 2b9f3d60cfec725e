#include "base/select.hpp"

#include <numeric>
#include <random>

#include "base/quantile.hpp"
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
    std::vector<float> reordered(values.begin(), values.begin() + size);
    EXPECT(quantile(reordered, (k - 0.5) / size) == kth);
    const float bound = bound_kth_smallest(values.data(), size, k);
    EXPECT(bound >= kth && bound <= values[expected.back()]);

    const Index within =
        std::count_if(keys.begin(), keys.begin() + size, [&](double x) { return x <= kth; });
    EXPECT(keep_at_most(kth, values.data(), ids.data(), size) == within);
    for (Index i = 0; i < within; ++i) EXPECT(values[i] <= kth && values[i] == keys[ids[i]]);
}

void test_side_by_side(int longest, unsigned distinct, std::mt19937& engine) {
    constexpr int count = simd::lanes<float>;
    const int k = 1 + engine() % std::min(longest, most_side_by_side);
    std::vector<float> values[count];
    const float* lists[count];
    Index sizes[count];
    for (int i = 0; i < count; ++i) {
        values[i].resize(longest + select_padding);
        for (float& value : values[i]) value = static_cast<float>(engine() % distinct) - 2;
        lists[i] = values[i].data();
        sizes[i] = k + engine() % (longest - k + 1);
    }
    const simd::Floats kth = kth_smallest_of_each(lists, sizes, k);
    for (int i = 0; i < count; ++i) {
        std::sort(values[i].begin(), values[i].begin() + sizes[i]);
        EXPECT(kth[i] == values[i][k - 1]);
    }
}

int main() {
    std::mt19937 engine(1);
    for (Index size = 1; size < 600; ++size) {
        for (const unsigned distinct : {1, 5, 1'000'000}) {
            test_against_sorting(size, distinct, engine);
            test_side_by_side(size, distinct, engine);
        }
    }
}
