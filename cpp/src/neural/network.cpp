#include "neural/network.hpp"

#include <cmath>
#include <numeric>

#include "base/check.hpp"

namespace starfold {

std::vector<LayerShape> layer_shapes(const Autoencoder& model, detail::CpuCheck) {
    constexpr Index widest = 1'000'000;
    const std::vector<Index>& widths = model.widths;
    require(widths.size() >= 2 && widths.size() <= 1002,
            "there must be at most 1000 hidden layers");
    for (std::size_t l = 0; l < widths.size(); ++l) {
        require(widths[l] >= 1 && widths[l] <= widest,
                l + 1 < widths.size() ? "hidden_layer_sizes" : "n_components",
                " must be from 1 to ", widest, ", but is ", widths[l]);
    }
    std::vector<LayerShape> shapes;
    for (std::size_t l = 1; l < widths.size(); ++l) shapes.push_back({widths[l - 1], widths[l]});
    if (model.variational) shapes.back().outputs *= 2;
    for (std::size_t l = widths.size() - 1; l > 0; --l)
        shapes.push_back({widths[l], widths[l - 1]});
    return shapes;
}

namespace neural {

using simd::Floats;

Index weight_count(const std::vector<LayerShape>& shapes) {
    Index count = 0;
    for (const LayerShape& shape : shapes) count += (shape.inputs + 1) * shape.outputs;
    return count;
}

void check_model(const Autoencoder& model) {
    require(!model.widths.empty(), "the model has no columns");
    const Index columns = model.widths[0];
    require_at_least("the model's number of columns", columns, 1);
    require_size("the origins", model.origins.size(), columns);
    require_size("the scales", model.scales.size(), columns);
    require_size("the mean", model.mean.size(), columns);
    require(!model.variances.empty(), "the model has no axes");
    require_size("the axes", model.axes.size(), model.variances.size() * columns);
}

Network::Network(const Autoencoder& model) : shapes(layer_shapes(model)) {
    check_model(model);
    require_size("the weights", model.weights.size(), weight_count(shapes));
    middle = shapes.size() / 2, columns = model.widths[0], components = model.widths.back();
    const float* source = model.weights.data();
    for (const LayerShape& shape : shapes)
        source = layers.emplace_back(shape.inputs + 1, shape.outputs).load(source);
}

Array<float> Network::weights() const {
    Array<float> all(weight_count(shapes));
    float* target = all.data();
    for (const Sheet& layer : layers) target = layer.save(target);
    return all;
}

Signals Network::signals(Index rows) const {
    Signals made;
    for (const LayerShape& shape : shapes) {
        Sheet& sheet = made.emplace_back(rows, shape.inputs + 1);
        for (Index i = 0; i < rows; ++i) sheet.row(i)[shape.inputs] = 1;
    }
    return made;
}

void Network::forward(Index first, Index last, Signals& signals, Span rows, Sheet& result) const {
    for (Index l = first; l < last; ++l) {
        layers[l].multiply(signals[l].part(rows), signals[l + 1].part(rows));
        const Index width = shapes[l].outputs;
        for (Index i = rows.first; i < rows.end(); ++i) {
            float* const row = signals[l + 1].row(i);
            for (Index j = 0; j < width; j += float_lanes)
                simd::store(row + j, simd::max(Floats{}, simd::load(row + j)));
            row[width] = 1;
        }
    }
    layers[last].multiply(signals[last].part(rows), result.part(rows));
}

void Network::encode(Signals& signals, Span rows, Sheet& encoded) const {
    forward(0, middle - 1, signals, rows, encoded);
}

void Network::decode(Signals& signals, Span rows, Sheet& decoded) const {
    forward(middle, 2 * middle - 1, signals, rows, decoded);
}

Posterior::Posterior(float center, float log_variance) : mean(center) {
    log_variance = std::clamp(log_variance, -30.0f, 10.0f);
    deviation = std::exp(log_variance / 2);
    divergence = (mean * mean + deviation * deviation - 1 - log_variance) / 2;
}

float compare(float* found, const float* targets, const float* weights, Index size) {
    Floats sums{};
    Index j = 0;
    for (; j + float_lanes <= size; j += float_lanes) {
        const Floats residual = simd::load(found + j) - simd::load(targets + j);
        const Floats slope = weights ? residual * simd::load(weights + j) : residual;
        sums = simd::fma(slope, residual, sums);
        simd::store(found + j, slope);
    }
    float sum = simd::sum(sums);
    for (; j < size; ++j) {
        const float residual = found[j] - targets[j];
        found[j] = weights ? residual * weights[j] : residual;
        sum += found[j] * residual;
    }
    return sum;
}

std::pair<float, float> total_weight(const float* weights, Index size) {
    if (!weights) return {size, size};
    Floats sums{};
    Index j = 0;
    for (; j + float_lanes <= size; j += float_lanes) sums += simd::load(weights + j);
    const auto is_known = [](float weight) { return weight > 0; };
    return {std::accumulate(weights + j, weights + size, simd::sum(sums)),
            std::count_if(weights, weights + size, is_known)};
}

}  // namespace neural
}  // namespace starfold
