#include "som/chain.hpp"

#include <numeric>

namespace starfold {

std::vector<NodeUse> node_uses(const Cells& data, const Array<double>& prototypes, Job& job) {
    const Sample& sample = data.sample;
    if (sample.remote) return sample.remote->join(node_uses, data, prototypes, job);
    const Array<Match> matches = match_rows(data, sample.view(prototypes), nullptr, job);
    std::vector<NodeUse> nodes(prototypes.size() / sample.dims());
    for (Id row = 0; row < sample.size(); ++row) {
        const Match& match = matches[row];
        if (match.runner_up < 0 || !(sample.weight(row) > 0)) continue;
        NodeUse& node = nodes[match.node];
        node.use += sample.weight(row) * (match.next_square - match.square);
        node.misfit += sample.weight(row) * match.square;
        if (match.square > node.worst)
            node.worst = match.square, node.worst_row = sample.first_row + row;
    }
    return nodes;
}

void redeploy_nodes(const Cells& data, Array<double>& prototypes, Job& job) {
    const Sample& sample = data.sample;
    const Index dims = sample.dims(), count = prototypes.size() / dims;
    std::vector<double> uses(count), misfits(count), worst(count);
    std::vector<Index> worst_rows(count);
    const std::vector<NodeUse> found = node_uses(data, prototypes, job);
    for (std::size_t i = 0; i < found.size(); ++i) {
        const Index node = i % count;
        uses[node] += found[i].use, misfits[node] += found[i].misfit;
        if (found[i].worst > worst[node])
            worst[node] = found[i].worst, worst_rows[node] = found[i].worst_row;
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
    for (Index node = 0; node < count; ++node) {
        const double* const prototype = &prototypes[node * dims];
        if (copies[node] == 1) chain.insert(chain.end(), prototype, prototype + dims);
        if (copies[node] != 2) continue;
        // The two halves part along the line to the node's farthest row.
        const Array<double> far = data.known_values({worst_rows[node]}, job);
        for (const double step : {-1e-3, 1e-3}) {
            for (Index j = 0; j < dims; ++j) {
                const double from = sample.frame.to_frame(prototype[j], j);
                chain.push_back(sample.frame.from_frame(
                    from + (std::isnan(far[j]) ? 0 : step * (far[j] - from)), j));
            }
        }
    }
    prototypes = std::move(chain);
}

}  // namespace starfold
