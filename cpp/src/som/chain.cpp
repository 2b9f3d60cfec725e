#include "som/chain.hpp"

#include <numeric>

namespace starfold {

void redeploy_nodes(const Cells& data, Array<double>& prototypes, Job& job) {
    const Sample& sample = data.sample;
    const Index dims = sample.dims(), count = prototypes.size() / dims;
    const Array<Match> matches = match_rows(data, sample.view(prototypes), nullptr, job);
    // A node's use is what its rows would lose by going to their runners-up.
    std::vector<double> uses(count), misfits(count), worst(count);
    std::vector<Id> worst_rows(count);
    for (Id row = 0; row < sample.size(); ++row) {
        const Match& match = matches[row];
        if (match.runner_up < 0 || !(sample.weight(row) > 0)) continue;
        uses[match.node] += sample.weight(row) * (match.next_square - match.square);
        misfits[match.node] += sample.weight(row) * match.square;
        if (match.square > worst[match.node])
            worst[match.node] = match.square, worst_rows[match.node] = row;
    }
    const auto ascending = [count](const std::vector<double>& keys) {
        std::vector<Id> order(count);
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(), [&](Id a, Id b) { return keys[a] < keys[b]; });
        return order;
    };
    const std::vector<Id> by_use = ascending(uses), by_misfit = ascending(misfits);
    std::vector<int> copies(count, 1);
    for (Index i = 0; i < count; ++i) {
        const Id idle = by_use[i], crowded = by_misfit[count - 1 - i];
        // Two nodes that share a cluster each look spare, so only one that has rows may go.
        if (i > 0 && uses[idle] > 0) break;
        // Halving one Gaussian cluster takes 2 / (pi dims) off its misfit; parting two takes most.
        if (!(uses[idle] < 0.2 * misfits[crowded]) || idle == crowded ||
            copies[idle] + copies[crowded] != 2)
            break;
        copies[idle] = 0;
        copies[crowded] = 2;
    }

    Array<double> chain;
    std::vector<double> far(dims), weights(dims);
    for (Index node = 0; node < count; ++node) {
        const double* const prototype = &prototypes[node * dims];
        if (copies[node] == 1) chain.insert(chain.end(), prototype, prototype + dims);
        if (copies[node] != 2) continue;
        // The two halves part along the line to the node's farthest row.
        data.read(worst_rows[node], far.data(), weights.data());
        for (const double step : {-1e-3, 1e-3}) {
            for (Index j = 0; j < dims; ++j) {
                const double from = sample.frame.to_frame(prototype[j], j);
                chain.push_back(sample.frame.from_frame(
                    from + (weights[j] > 0 ? step * (far[j] - from) : 0), j));
            }
        }
    }
    prototypes = std::move(chain);
}

}  // namespace starfold
