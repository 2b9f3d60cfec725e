#include "implicit/cloud.hpp"

#include <numeric>

#include "base/exp_log.hpp"

namespace starfold::implicit {
namespace {

using symbolic::Block;

thread_local symbolic::Interpreter interpreter;

void append(Values& values, const Block& block) {
    values.insert(values.end(), block.begin(), block.end());
}

Array<Index> numbers_below(Index count) {
    Array<Index> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

/// The s at which the mean of r^2 / (r^2 + s^2) is `breakdown`, by Newton's steps in ln s^2, kept
/// within a bracket.
double m_scale(const Values& squares, const Values& shares, double breakdown) {
    double low = 2 * std::log(exact / 10), high = 40, level = -3;
    for (double step = infinity; std::abs(step) > 1e-3; level += step) {
        const double variance = std::exp(level);
        Doubles mean{}, slope{};
        for (std::size_t i = 0; i < squares.size(); ++i) {
            const Doubles loss = squares[i] / (squares[i] + variance), part = shares[i] * loss;
            mean += part;
            slope += part * (1 - loss);
        }
        const double excess = simd::sum(mean) - breakdown;
        (excess > 0 ? low : high) = level;
        const double newton = excess / simd::sum(slope);
        const bool closes_in = std::abs(newton) < std::abs(step) / 2;
        step = closes_in && level + newton >= low && level + newton <= high
                   ? newton
                   : (low + high) / 2 - level;
    }
    return std::exp(level / 2);
}

}  // namespace

Values Field::steepness() const {
    Values total(values.size(), Doubles{});
    for (const Values& slope : slopes) {
        for (std::size_t i = 0; i < slope.size(); ++i) total[i] += slope[i] * slope[i];
    }
    return total;
}

void Field::add(double factor, const Field& other) {
    add_to(values, factor, other.values);
    slopes.resize(other.slopes.size());
    for (std::size_t j = 0; j < slopes.size(); ++j) add_to(slopes[j], factor, other.slopes[j]);
}

Cloud::Cloud(const Points& points, const std::vector<Column>& columns, const Grammar& grammar,
             Job& job)
    : rows(points.size()),
      sample({points.view()}, grammar, numbers_below(rows), grammar.usable, job) {
    constexpr int lanes = simd::lanes<double>;
    for (const Block& block : sample.weights) append(shares, block);
    noise.assign(columns.size(), shares);
    typical = noise;
    for (std::size_t j = 0; j < columns.size(); ++j)
        relative.push_back(columns[j].scale.relative && grammar.axes[j].origin == 0);
    job.for_each(columns.size(), grain_for(8 * rows), [&](Index j) {
        for (Index i = 0; i < Index(shares.size()) * lanes; ++i) {
            const double value = points.values.row(i % rows)[j];
            double width = width_at(columns[j].scale, value);
            if (points.errors.rows)
                width = std::clamp(points.errors.row(i % rows)[j], 1e-6 * width, 1e6 * width);
            noise[j][i / lanes][i % lanes] = width / grammar.axes[j].scale;
            const double far = columns[j].standardized(value) / 3;
            typical[j][i / lanes][i % lanes] = 1 / (1 + far * far * far * far);
        }
    });
}

Field Cloud::field_of(const Sum& tree, Index blocks) const {
    const std::vector<int> used = used_columns(tree);
    Field field{{}, std::vector<Values>(noise.size())};
    field.values.reserve(shares.size());
    for (const int j : used)
        field.slopes[j].assign(noise[j].begin(),
                               noise[j].begin() + blocks * symbolic::block_vectors);
    thread_local Array<Block> slopes;
    slopes.resize(noise.size());
    for (Index block = 0; block < blocks; ++block) {
        const Index first = field.values.size();
        append(field.values, interpreter.run(tree, sample, block));
        interpreter.by_columns(slopes.data());
        for (const int j : used) {
            for (int i = 0; i < symbolic::block_vectors; ++i)
                field.slopes[j][first + i] *= slopes[j][i];
        }
    }
    return field;
}

double Cloud::bending(const Sum& tree, double step) const {
    const Field field = field_of(tree, 1);
    Values rise = field.steepness();
    for (std::size_t v = 0; v < rise.size(); ++v)
        rise[v] = simd::sqrt(rise[v]) * (v % 2 ? step : -step);
    symbolic::Sample moved;
    moved.values = moved.logs = std::vector<Array<Block>>(noise.size());
    for (const int j : used_columns(tree)) {
        Block& x = moved.values[j].emplace_back(sample.values[j][0]);
        symbolic::assign(x, [&](int v) {
            const Doubles shift = step * step * noise[j][v] * field.slopes[j][v] / rise[v];
            return relative[j] ? x[v] * simd::exp(simd::min(shift / x[v], simd::broadcast(50.0)))
                               : x[v] + shift;
        });
        symbolic::assign(moved.logs[j].emplace_back(),
                         [&](int v) { return simd::log(simd::abs(x[v])); });
    }
    const Block& after = interpreter.run(tree, moved, 0);
    const auto squared_error = [&](int v) {
        const Doubles error = (after[v] - field.values[v]) / rise[v] - 1,
                      one = simd::broadcast(1.0);
        return simd::min(error * error, one);
    };
    return symbolic::total_of(squared_error) / symbolic::block_rows;
}

Values squared_distances(const Field& field, double undefined) {
    Values squares = field.steepness();
    for (std::size_t i = 0; i < squares.size(); ++i) {
        const Doubles square = field.values[i] * field.values[i] / squares[i];
        squares[i] =
            ((square < 1e30) & (squares[i] < infinity)) ? square : simd::broadcast(undefined);
    }
    return squares;
}

// The divisors are the M-scales of a standard Gaussian.
double scatter_of(const Values& squares, const Cloud& cloud) {
    return std::max(m_scale(squares, cloud.shares, 0.3) / 1.157, exact);
}

double chance_scatter(const Sum& tree, const Cloud& cloud) {
    return m_scale(squared_distances(cloud.field_of(tree), 0), cloud.shares, 0.6) / 0.4387;
}

}  // namespace starfold::implicit
