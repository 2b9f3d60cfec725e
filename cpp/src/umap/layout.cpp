// Adam (Kingma & Ba 2015), in which every node moves itself from where all were an epoch before.
#include "umap/layout.hpp"

#include "base/random.hpp"
#include "umap/gradient.hpp"

namespace starfold {
namespace {

using simd::Floats;
constexpr int width = NodeBundles::width;

/// Positions as BundleGradient reads them.
Dense<float> in_bundles(const NodeBundles& graph, const Dense<double>& positions) {
    Dense<float> packed(graph.size() * width, positions.cols + positions.cols % 2);
    std::fill(packed.values.begin(), packed.values.end(), 0.0f);
    for (Index i = 0; i < graph.nodes; ++i)
        std::copy_n(positions.row(i), positions.cols, packed.row(graph.numbers[i]));
    return packed;
}

void copy_back(const NodeBundles& graph, const Dense<float>& packed, Dense<double>& positions) {
    for (Index i = 0; i < graph.nodes; ++i)
        std::copy_n(packed.row(graph.numbers[i]), positions.cols, positions.row(i));
}

/// Calls body(gradient, grain) with the fastest kernel for that many columns.
template <class Body>
void with_gradient(const NodeBundles& graph, Index columns, Index samples, UmapCurve curve,
                   const UmapDescent& descent, const Body& body) {
    const Index grain = grain_for(16 * columns * (graph.targets.size() / graph.nodes + samples));
    if (columns == 2) return body(BundleGradient<2>(graph, 2, samples, curve, descent), grain);
    if (columns == 4) return body(BundleGradient<4>(graph, 4, samples, curve, descent), grain);
    body(BundleGradient<0>(graph, columns, samples, curve, descent), grain);
}

/// One epoch's step. A node's coordinates share one scale, so that no direction is favoured.
class AdamStep {
public:
    AdamStep(double rate, Index epoch)
        : rate_(rate * std::sqrt(1 - std::pow(scale_memory, epoch + 1)) /
                (1 - std::pow(mean_memory, epoch + 1))) {}

    /// Turns a gradient into a move. `moments` are its running mean, and then its mean square.
    template <class Lanes>
    void operator()(Lanes& slope, Floats* moments) const {
        const Index columns = slope.size();
        Floats square = simd::broadcast(1e-12f);
        for (const Floats& part : slope) square += part * part;
        moments[columns] = square + scale_memory * (moments[columns] - square);
        const Floats factor = -rate_ / simd::sqrt(moments[columns]);
        for (Index c = 0; c < columns; ++c) {
            moments[c] = slope[c] + mean_memory * (moments[c] - slope[c]);
            slope[c] = factor * moments[c];
        }
    }

private:
    static constexpr float mean_memory = 0.5, scale_memory = 0.9;
    float rate_;
};

}  // namespace

void require_valid(const UmapDescent& descent) {
    const auto [epochs, rate, strength, samples] = descent;
    require_at_least("n_epochs", epochs.value_or(0), 0);
    require(rate > 0 && rate <= 1e6, "learning_rate must be above 0 and at most 1e6, but is ",
            rate);
    require(strength >= 0 && strength <= 1e6, "repulsion_strength must be from 0 to 1e6, but is ",
            strength);
    require(samples >= 0 && samples <= 1'000'000,
            "negative_sample_rate must be from 0 to 1000000, but is ", samples);
}

void lay_out(SparseView whole, Dense<double>& positions, UmapCurve curve,
             const UmapDescent& descent, std::uint64_t seed, Job& job) {
    const bool is_small = whole.size <= 10'000;
    const Index epochs = descent.n_epochs.value_or(is_small ? 500 : 200);
    if (epochs == 0) return;
    const NodeBundles graph(whole, job);
    // Twice the samples at half the weight leave less noise, which a small map is fine enough to
    // show.
    const double draws = (is_small ? 2 : 1) * descent.negative_sample_rate * graph.mean_degree;
    const Index samples = std::min<double>(std::ceil(draws), graph.nodes);
    Dense<float> now = in_bundles(graph, positions), next(now.rows, now.cols);
    Array<Floats> moments = job.filled(graph.size() * (now.cols + 1), Floats{});

    with_gradient(graph, now.cols, samples, curve, descent, [&](const auto& gradient, Index grain) {
        for (Index epoch = 0; epoch < epochs; ++epoch, std::swap(now, next)) {
            job.stage("Laying out", epoch, epochs);
            const Random random = Random(seed).stream(epoch);
            const double left = 1 - 1.0 * epoch / epochs;
            const AdamStep step(descent.learning_rate / 2 * left * left, epoch);
            job.for_each(graph.size(), grain, [&](Index bundle) {
                const Index columns = gradient.columns(), first = bundle * width * columns;
                auto move = gradient(now.row(0), bundle, random.below(graph.nodes, bundle));
                step(move, &moments[bundle * (columns + 1)]);
                for (Index i = 0, at = first; i < width; ++i) {
                    for (Index c = 0; c < columns; ++c, ++at)
                        next.values[at] = now.values[at] + move[c][i];
                }
            });
        }
    });
    copy_back(graph, now, positions);
}

Dense<double> full_gradient(SparseView whole, const Dense<double>& positions, UmapCurve curve,
                            const UmapDescent& descent, Job& job) {
    const NodeBundles graph(whole, job);
    const Dense<float> at = in_bundles(graph, positions);
    Dense<float> slopes(at.rows, at.cols);
    with_gradient(graph, at.cols, graph.nodes, curve, descent,
                  [&](const auto& gradient, Index grain) {
                      job.for_each(graph.size(), grain, [&](Index bundle) {
                          const auto slope = gradient(at.row(0), bundle, 0);
                          for (Index i = 0; i < width; ++i) {
                              for (Index c = 0; c < at.cols; ++c)
                                  slopes.row(bundle * width + i)[c] = slope[c][i];
                          }
                      });
                  });
    Dense<double> result(positions.rows, positions.cols);
    copy_back(graph, slopes, result);
    return result;
}

}  // namespace starfold
