// A step needs only sums, and those of separate chunks of rows add up to those of the whole.
#include "centers/memberships.hpp"
#include "centers/partition.hpp"
#include "expect.hpp"

using namespace starfold;

namespace {

bool adds_up(const CenterSums& first, const CenterSums& second, const CenterSums& whole) {
    CenterSums merged = first;
    merged.merge(second.values);
    for (std::size_t i = 0; i < whole.values.size(); ++i) {
        if (std::abs(merged.values[i] - whole.values[i]) > 1e-7) return false;
    }
    return whole.weight(0) > 0;
}

}  // namespace

int main() {
    const Execution execution;
    Job job(execution);
    for (const Index dims : {3, 520}) {
        const Index rows = 5000, cut = 1234, clusters = 6;
        Array<double> values(rows * dims), weights(rows);
        for (Index i = 0; i < rows * dims; ++i) values[i] = 60000 + Random(1).normal(i);
        for (Index i = 0; i < rows; ++i) weights[i] = Random(2).uniform(i);
        const Array<double> centers(values.begin(), values.begin() + clusters * dims);
        const auto chunk = [&](Index begin, Index end) {
            return Sample::to_place(MatrixView<double>{&values[begin * dims], end - begin, dims},
                                    {&weights[begin], end - begin},
                                    {centers.data(), clusters, dims}, job);
        };
        const auto crisp = [&](const Sample& sample) {
            Partition partition(sample, clusters, 1, job);
            partition.follow(centers, job);
            return partition.sums();
        };
        const auto fuzzy = [&](const Sample& sample) {
            return fuzzy_sums(sample, centers, 1.5, job).pulls;
        };
        EXPECT(adds_up(crisp(chunk(0, cut)), crisp(chunk(cut, rows)), crisp(chunk(0, rows))));
        EXPECT(adds_up(fuzzy(chunk(0, cut)), fuzzy(chunk(cut, rows)), fuzzy(chunk(0, rows))));
    }
}
