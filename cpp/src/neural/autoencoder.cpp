// Using a fitted model.
#include "base/instantiate.hpp"
#include "base/random.hpp"
#include "neural/network.hpp"
#include "neural/reader.hpp"

namespace starfold {
namespace {

using namespace neural;

/// A few rows on their way through the network.
struct Panel {
    Panel(const Network& network, Index rows)
        : signals(network.signals(rows)),
          encoded(rows, network.shapes[network.middle - 1].outputs),
          decoded(rows, network.columns) {}

    Signals signals;
    Sheet encoded, decoded;
};

/// Calls body(panel, first, span) on all the rows. Each task calls its own copy of `body`.
template <class Body>
void for_each_panel(const Network& network, Index rows, Job& job, const Body& body) {
    const Index most = std::max<Index>((1 << 27) / weight_count(network.shapes), 2 * panel_rows);
    const Index grain = std::clamp<Index>(rows / 16, panel_rows, most) / panel_rows * panel_rows;
    job.for_blocks(rows, grain, [&](Index begin, Index end) {
        Panel panel(network, std::min<Index>(panel_rows, end - begin));
        Body own = body;
        for_panels(begin, end, job,
                   [&](Index first, int count) { own(panel, first, Span{0, count}); });
    });
}

/// The doubtful rows of a panel, as they were before their gaps were filled.
struct Read {
    Dense<float> values, variances;
    simd::Mask doubtful = 0;
    Filler::Room room;
};

/// Encodes all the rows, decodes them if asked, and calls use(panel, read, first, span) on them.
void pass_rows(const Rows& points, const Rows& errors, const Autoencoder& model,
               const Network& network, bool decodes, Job& job,
               const std::function<void(Panel&, Read&, Index, Span)>& use) {
    job.stage("Encoding");
    const Scaler scaler(points, errors, model);
    const Filler filler(model, job);
    const Index columns = network.columns, count = network.components;
    const auto pass = [&, read = Read{}](Panel& panel, Index first, Span rows) mutable {
        if (!read.values.rows)
            read.values = {rows.count, columns}, read.variances = {rows.count, columns};
        Sheet &inputs = panel.signals[0], &components = panel.signals[network.middle];
        read.doubtful =
            scaler.read(first, inputs.part(rows).some_cols(0, columns), read.variances.all());
        for (Index i = 0; i < rows.count; ++i) inputs.row(i)[columns] = 1;
        simd::for_bits(read.doubtful,
                       [&](int i) { std::copy_n(inputs.row(i), columns, read.values.row(i)); });
        filler.fill(inputs.part(rows), read.variances.all(), read.doubtful, read.room);
        network.encode(panel.signals, rows, panel.encoded);
        for (Index i = 0; decodes && i < rows.count; ++i) {
            for (Index a = 0; a < count; a += float_lanes)
                simd::store(components.row(i) + a, simd::load(panel.encoded.row(i) + a));
            components.row(i)[count] = 1;
        }
        if (decodes) network.decode(panel.signals, rows, panel.decoded);
        use(panel, read, first, rows);
    };
    for_each_panel(network, row_count(points), job, pass);
}

template <class T>
Array<T> room_for(Index rows, Index columns) {
    require_memory(1.0 * sizeof(T) * rows * columns, "the rows", "ask for fewer at a time");
    return Array<T>(rows * columns);
}

}  // namespace

double intrinsic_variance(const Autoencoder& model, detail::CpuCheck) {
    return std::max({model.misfit - model.noise, 1e-3 * model.misfit, 1e-12});
}

template <class T>
Array<T> encode(MatrixView<T> points, MatrixView<T> errors, const Autoencoder& model,
                const Execution& execution) {
    Job job(execution);
    const Network network(model);
    const Index count = network.components;
    Array<T> components = room_for<T>(points.rows, count);
    pass_rows(points, errors, model, network, false, job,
              [&](Panel& panel, Read&, Index first, Span rows) {
                  for (Index a = 0; a < count; ++a) {
                      for (Index i = 0; i < rows.count; ++i)
                          components[(first + i) * count + a] = panel.encoded.row(i)[a];
                  }
              });
    return components;
}

template <class T>
Array<T> decode(MatrixView<T> components, const Autoencoder& model, const Execution& execution) {
    Job job(execution);
    job.stage("Decoding");
    const Network network(model);
    require(components.cols == network.components, "the rows have ", components.cols,
            " columns, but the model has ", network.components, " components");
    checked_magnitude(components, 1e20, job);
    Array<T> decoded = room_for<T>(components.rows, network.columns);
    for_each_panel(network, components.rows, job, [&](Panel& panel, Index first, Span rows) {
        for (Index i = 0; i < rows.count; ++i)
            std::copy_n(components.row(first + i), components.cols,
                        panel.signals[network.middle].row(i));
        network.decode(panel.signals, rows, panel.decoded);
        unscale(panel.decoded.part(rows), model, &decoded[first * network.columns]);
    });
    return decoded;
}

template <class T>
Array<T> denoise(MatrixView<T> points, MatrixView<T> errors, const Autoencoder& model,
                 const Execution& execution) {
    Job job(execution);
    const Network network(model);
    Array<T> decoded = room_for<T>(points.rows, network.columns);
    pass_rows(points, errors, model, network, true, job,
              [&](Panel& panel, Read&, Index first, Span rows) {
                  unscale(panel.decoded.part(rows), model, &decoded[first * network.columns]);
              });
    return decoded;
}

template <class T>
Array<double> reconstruction_scores(MatrixView<T> points, MatrixView<T> errors,
                                    const Autoencoder& model, const Execution& execution) {
    Job job(execution);
    const Network network(model);
    const Index columns = network.columns, count = network.components;
    const float intrinsic = errors.rows ? intrinsic_variance(model) : 1;
    const double divergence_weight = 2 * model.beta * (errors.rows ? 1 : model.misfit);
    Array<double> scores(points.rows);
    const auto score = [&](Panel& panel, Read& read, Index i) {
        const bool is_doubtful = read.doubtful & simd::bit(i);
        const float* const values = is_doubtful ? read.values.row(i) : panel.signals[0].row(i);
        float* const weights = is_doubtful ? read.variances.row(i) : nullptr;
        for (Index j = 0; weights && j < columns; ++j) weights[j] = 1 / (weights[j] + intrinsic);
        double loss = compare(panel.decoded.row(i), values, weights, columns);
        const float* const encoded = panel.encoded.row(i);
        for (Index a = 0; model.variational && a < count; ++a)
            loss += divergence_weight * Posterior(encoded[a], encoded[count + a]).divergence;
        const float cells = total_weight(weights, columns).second;
        return cells > 0 ? -loss / cells : 0;
    };
    pass_rows(points, errors, model, network, true, job,
              [&](Panel& panel, Read& read, Index first, Span rows) {
                  for (Index i = 0; i < rows.count; ++i) scores[first + i] = score(panel, read, i);
              });
    return scores;
}

Array<double> sample_autoencoder(const Autoencoder& model, Index count, std::uint64_t seed,
                                 const Execution& execution) {
    Job job(execution);
    const Network network(model);
    require_at_least("n_samples", count, 1);
    require_memory(8.0 * count * network.columns, "the sample", "ask for fewer rows");
    const Index components = network.components;
    const Random random(seed);
    Array<double> draws = room_for<double>(count, components);
    job.for_each(draws.size(), light_grain, [&](Index i) { draws[i] = random.normal(i); });
    return decode(MatrixView<double>{draws.data(), count, components}, model, execution);
}

#define INSTANTIATE(T)                                                                             \
    template Array<T> encode(MatrixView<T>, MatrixView<T>, const Autoencoder&, const Execution&);  \
    template Array<T> decode(MatrixView<T>, const Autoencoder&, const Execution&);                 \
    template Array<T> denoise(MatrixView<T>, MatrixView<T>, const Autoencoder&, const Execution&); \
    template Array<double> reconstruction_scores(MatrixView<T>, MatrixView<T>, const Autoencoder&, \
                                                 const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
