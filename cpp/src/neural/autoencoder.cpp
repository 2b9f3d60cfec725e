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

/// The rows of a panel as they were read: variances are set only in the doubtful ones.
struct Read {
    Dense<float> values, variances;
    simd::Mask doubtful = 0;
    Filler::Room room;
};

/// Encodes all the rows, decodes them if asked, and calls use(panel, read, i, row) for each.
void pass_rows(const Rows& points, const Rows& errors, const Autoencoder& model,
               const Network& network, bool decodes, Job& job,
               const std::function<void(Panel&, Read&, Index, Index)>& use) {
    job.stage("Encoding");
    const Scaler scaler(points, errors, model);
    const Filler filler(model, job);
    const Index columns = network.columns;
    const auto pass = [&, read = Read{}](Panel& panel, Index first, Span rows) mutable {
        if (!read.values.rows)
            read.values = {rows.count, columns}, read.variances = {rows.count, columns};
        read.doubtful = 0;
        for (Index i = 0; i < rows.count; ++i) {
            if (scaler.read(first + i, read.values.row(i), read.variances.row(i)))
                read.doubtful |= simd::bit(i);
            std::copy_n(read.values.row(i), columns, panel.signals[0].row(i));
        }
        filler.fill(panel.signals[0].part(rows), read.variances.all(), read.doubtful, read.room);
        network.encode(panel.signals, rows, panel.encoded);
        for (Index i = 0; decodes && i < rows.count; ++i)
            std::copy_n(panel.encoded.row(i), network.components,
                        panel.signals[network.middle].row(i));
        if (decodes) network.decode(panel.signals, rows, panel.decoded);
        for (Index i = 0; i < rows.count; ++i) use(panel, read, i, first + i);
    };
    for_each_panel(network, row_count(points), job, pass);
}

template <class T>
Array<T> room_for(Index rows, Index columns) {
    require_memory(1.0 * sizeof(T) * rows * columns, "the rows", "ask for fewer at a time");
    return Array<T>(rows * columns);
}

template <class T>
void unscale(const float* values, const Autoencoder& model, T* row) {
    const double *const scales = model.scales.data(), *const origins = model.origins.data();
    for (Index j = 0, size = model.widths[0]; j < size; ++j)
        row[j] = values[j] * scales[j] + origins[j];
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
              [&](Panel& panel, Read&, Index i, Index row) {
                  std::copy_n(panel.encoded.row(i), count, &components[row * count]);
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
        for (Index i = 0; i < rows.count; ++i)
            unscale(panel.decoded.row(i), model, &decoded[(first + i) * network.columns]);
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
              [&](Panel& panel, Read&, Index i, Index row) {
                  unscale(panel.decoded.row(i), model, &decoded[row * network.columns]);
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
    pass_rows(
        points, errors, model, network, true, job,
        [&](Panel& panel, Read& read, Index i, Index row) {
            float* const weights = read.doubtful & simd::bit(i) ? read.variances.row(i) : nullptr;
            for (Index j = 0; weights && j < columns; ++j)
                weights[j] = 1 / (weights[j] + intrinsic);
            double loss = compare(panel.decoded.row(i), read.values.row(i), weights, columns);
            const float* const encoded = panel.encoded.row(i);
            for (Index a = 0; model.variational && a < count; ++a)
                loss += divergence_weight * Posterior(encoded[a], encoded[count + a]).divergence;
            const float cells = total_weight(weights, columns).second;
            scores[row] = cells > 0 ? -loss / cells : 0;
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
