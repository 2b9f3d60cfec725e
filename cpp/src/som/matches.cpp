#include "som/matches.hpp"

#include "centers/labeller.hpp"

namespace starfold {
namespace {

using simd::Doubles;

constexpr int tile_nodes = 4, vectors = simd::registers / 16;

/// Fills in the matches of `vectors` vectors of rows, whose panels hold s = 1 / error and s x.
/// A cell's term is (s x - s c)^2: two multiply-adds.
void match_lanes(const double* sharpness, const double* values, MatrixView<double> nodes,
                 Match* matches) {
    const Doubles none = simd::broadcast(-1.0), far = simd::broadcast(infinity);
    Doubles best[vectors], second[vectors], winner[vectors], runner_up[vectors];
    for (int v = 0; v < vectors; ++v) best[v] = second[v] = far, winner[v] = runner_up[v] = none;
    for (Index first = 0; first < nodes.rows; first += tile_nodes) {
        const double* rows[tile_nodes];
        for (int i = 0; i < tile_nodes; ++i)
            rows[i] = nodes.row(std::min(first + i, nodes.rows - 1));
        Doubles sums[tile_nodes][vectors] = {};
        for (Index j = 0; j < nodes.cols; ++j) {
            STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                const Doubles s = simd::load(sharpness + j * panel_rows + v * double_lanes);
                const Doubles x = simd::load(values + j * panel_rows + v * double_lanes);
                STARFOLD_UNROLLED_FOR (int i = 0; i < tile_nodes; ++i) {
                    const Doubles step = simd::fma(-s, simd::broadcast(rows[i][j]), x);
                    sums[i][v] = simd::fma(step, step, sums[i][v]);
                }
            }
        }
        STARFOLD_UNROLLED_FOR (int i = 0; i < tile_nodes; ++i) {
            if (first + i >= nodes.rows) break;
            const Doubles node = simd::broadcast<double>(first + i);
            STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                const auto wins = sums[i][v] < best[v], places = sums[i][v] < second[v];
                runner_up[v] = wins ? winner[v] : places ? node : runner_up[v];
                second[v] = wins ? best[v] : places ? sums[i][v] : second[v];
                winner[v] = wins ? node : winner[v];
                best[v] = wins ? sums[i][v] : best[v];
            }
        }
    }
    for (int i = 0; i < vectors * double_lanes; ++i) {
        const int v = i / double_lanes, lane = i % double_lanes;
        matches[i] = {Id(winner[v][lane]), Id(runner_up[v][lane]), best[v][lane], second[v][lane]};
    }
}

}  // namespace

Array<Match> match_rows(const Cells& data, MatrixView<double> nodes, const Array<Id>* picks,
                        Job& job) {
    const Sample& sample = data.sample;
    const Index size = picks ? picks->size() : sample.size(), dims = sample.dims();
    const Array<double> moved = sample.frame.to_frame({nodes.data, nodes.rows * dims});
    const Frame error_frame{std::vector<double>(dims), sample.frame.scale};
    Array<Match> matches(panel_count(size) * panel_rows);
    job.for_blocks(
        size, panel_grain(4 * (nodes.rows + 8) * (dims + 4)), [&](Index begin, Index end) {
            Array<double> values(panel_rows * dims), sharpness(panel_rows * dims);
            for_panels(begin, end, job, [&](Index first, int count) {
                Id rows[panel_rows] = {};
                for (int i = 0; i < count; ++i) rows[i] = picks ? (*picks)[first + i] : first + i;
                gather_panel(sample.rows, rows, count, sample.frame, values.data());
                if (data.has_errors())
                    gather_panel(data.errors, rows, count, error_frame, sharpness.data());
                simd::Mask known = 0;
                for (Index at = 0; at < panel_rows * dims; at += double_lanes) {
                    const Doubles x = simd::load(&values[at]);
                    const Doubles inverse =
                        data.has_errors() ? 1 / simd::load(&sharpness[at]) : simd::broadcast(1.0);
                    const Doubles s = x == x ? inverse : Doubles{};
                    simd::store(&sharpness[at], s);
                    simd::store(&values[at], x == x ? s * x : Doubles{});
                    known |= (~simd::at_most(s, Doubles{}) & simd::first_bits(double_lanes))
                             << at % panel_rows;
                }
                for (int i = 0; i < count; i += vectors * double_lanes) {
                    match_lanes(&sharpness[i], &values[i], sample.view(moved), &matches[first + i]);
                }
                for (int i = 0; i < count; ++i) {
                    if (matches[first + i].node < 0) refuse_row(sample.rows, rows[i]);
                    if (!(known >> i & 1)) matches[first + i] = {-1, -1, 0, 0};
                }
            });
        });
    matches.resize(size);
    return matches;
}

Array<Index> winning_nodes(const Cells& data, MatrixView<double> nodes, Job& job) {
    const Index size = data.sample.size(), uneven = data.uneven.size();
    Array<Index> winners = job.filled<Index>(size, -2);
    const Array<Match> matches = match_rows(data, nodes, &data.uneven, job);
    job.for_each(uneven, light_grain, [&](Index i) { winners[data.uneven[i]] = matches[i].node; });
    if (uneven == size) return winners;

    const Array<Id> plain =
        uneven ? job.filter<Id>(size, [&](Index row) { return winners[row] == -2; }) : Array<Id>{};
    const Labeller search(data.sample, nodes, job);
    job.for_blocks(size - uneven, search.grain(), [&](Index begin, Index end) {
        search.for_labels(uneven ? plain.data() : nullptr, begin, end, job,
                          [&](const Id* rows, const Id* labels, int count) {
                              for (int i = 0; i < count; ++i) winners[rows[i]] = labels[i];
                          });
    });
    return winners;
}

Array<double> cell_sums(const Cells& data, const Array<double>& prototypes, Index width, Job& job) {
    const Sample& sample = data.sample;
    if (sample.remote) return sample.remote->add(cell_sums, data, prototypes, width, job);
    const Index dims = sample.dims(), nodes = prototypes.size() / dims;
    const Array<Index> winners = winning_nodes(data, sample.view(prototypes), job);
    const auto add_rows = [&](Index begin, Index end, double* sums) {
        std::vector<double> values(dims), weights(dims);
        for (Index row = begin; row < end; ++row) {
            if (winners[row] < 0) continue;
            data.read(row, values.data(), weights.data());
            double* const of_node = sums + winners[row] * width;
            const double weight = sample.weight(row);
            for (Index j = 0; j < dims; ++j) {
                of_node[j] += weight * weights[j] * values[j];
                of_node[dims + j] += weight * weights[j];
            }
        }
    };
    return job.sum(sample.size(), std::max(grain_for(4 * dims), 4 * nodes), nodes * width,
                   add_rows);
}

}  // namespace starfold
