#include "centers/pool_draws.hpp"

#include <numeric>

#include "centers/panel_loader.hpp"

namespace starfold {
namespace {

constexpr Index draw_fields = 3;

Index draw_grain(const Sample& sample) { return panel_grain(32 * sample.dims()); }

/// Lowers every row's D^2 to that from the new centres. Returns the weighted sum of D^2 before each
/// block of rows, and then that of all. With no centres so far, `squares` is empty.
std::vector<double> approach(const Sample& sample, const Array<double>& centers,
                             Array<float>& squares, Job& job) {
    const Index dims = sample.dims(), grain = draw_grain(sample);
    const bool is_first = squares.empty();
    squares.resize(panel_count(sample.size()) * panel_rows);
    const Array<float> points = in_frame(sample, centers);
    const PanelLoader loader(sample);
    std::vector<double> potentials((sample.size() + grain - 1) / grain + 1);
    job.for_blocks(sample.size(), grain, [&](Index begin, Index end) {
        Array<float> panel(panel_rows * dims, 0.0f);
        simd::Doubles total{};
        for_panels(begin, end, job, [&](Index first, int count) {
            loader.load(first, end, panel.data());
            tame(panel.data(), panel.size());
            float* const least = &squares[first];
            if (is_first) std::fill_n(least, panel_rows, std::numeric_limits<float>::max());
            for_squares(points, panel.data(), dims, [&](Index, Index i, auto found) {
                simd::store(least + i, simd::min(found, simd::load(least + i)));
            });
            double weights[panel_rows];
            load_weights(sample.weights, first, count, weights);
            total += weighted_squares(weights, least);
        });
        potentials[begin / grain + 1] = simd::sum(total);
    });
    std::partial_sum(potentials.begin(), potentials.end(), potentials.begin());
    return potentials;
}

/// One draw falls in each of `size` equal parts of the `total` potential, of which other parts'
/// rows have `before`. `potentials` are those that `approach` gave.
PoolDraws draw_among(const Sample& sample, const Array<float>& squares,
                     const std::vector<double>& potentials, Index size, double total, double before,
                     const Random& random, Job& job) {
    const auto ticket_of = [&](Index draw) {
        return draw < size ? (draw + random.uniform(draw)) * total / size : infinity;
    };
    const Index grain = draw_grain(sample);
    std::vector<std::vector<std::pair<Id, Id>>> by_block(potentials.size() - 1);  // Row and times.
    job.for_blocks(sample.size(), grain, [&](Index begin, Index end) {
        double running = before + potentials[begin / grain];
        Index drawn = total > 0 ? std::clamp(running / total * size - 1, 0.0, 1.0 * size) : 0;
        double ticket = ticket_of(drawn);
        const auto draw_on = [&] {
            const Index earlier = drawn;
            while (ticket < running) ticket = ticket_of(++drawn);
            return drawn - earlier;
        };
        draw_on();
        std::vector<std::pair<Id, Id>> own;
        for (Index row = begin; row < end; ++row) {
            const double share = sample.weight(row) * squares[row];
            running += share;
            if (const Id times = size ? draw_on() : share > 0) own.emplace_back(row, times);
        }
        by_block[begin / grain] = std::move(own);
    });
    PoolDraws pool{sample.rows};
    for (const auto& block : by_block) {
        for (const auto& [row, times] : block) {
            pool.rows.push_back(row);
            pool.numbers.push_back(sample.first_row + row);
            pool.weights.push_back(size ? double(times) / squares[row]
                                        : sample.weight(row) / sample.total_weight);
            pool.squares.push_back(squares[row]);
        }
    }
    return pool;
}

PoolDraws draw_from_parts(const Sample& sample, const Array<double>& centers, Index size,
                          const Random& random, Job& job) {
    const Remote& remote = *sample.remote;
    std::vector<double> before = remote.join(potential_about, sample, centers, job);
    double total = 0;
    for (double& part : before) total += std::exchange(part, total);
    const Array<double> drawn = remote.join(draws_about, sample, centers, size, total,
                                            remote.one_each(before), random, job);
    PoolDraws pool{};
    Array<double> points;
    for (auto at = drawn.begin(); at != drawn.end(); at += draw_fields + sample.dims()) {
        pool.rows.push_back(pool.rows.size());
        pool.numbers.push_back(at[0]);
        pool.weights.push_back(at[1]);
        pool.squares.push_back(at[2]);
        points.insert(points.end(), at + draw_fields, at + draw_fields + sample.dims());
    }
    pool.points = pool.copies.keep(std::move(points), sample.dims());
    return pool;
}

}  // namespace

Array<float> in_frame(const Sample& sample, const Array<double>& points) {
    Array<float> moved(points.size());
    const MatrixView<double> view = sample.view(points);
    load_rows(view, 0, view.rows, sample.frame, moved.data(), view.cols);
    tame(moved.data(), moved.size());
    return moved;
}

PoolDraws PoolDrawer::draw(const Array<double>& centers, const Random& random, Job& job) {
    if (sample_.remote) return draw_from_parts(sample_, centers, size_, random, job);
    const std::vector<double> potentials =
        approach(sample_, {centers.begin() + known_, centers.end()}, squares_, job);
    known_ = centers.size();
    return draw_among(sample_, squares_, potentials, size_, potentials.back(), 0, random, job);
}

std::vector<double> potential_about(const Sample& part, const Array<double>& centers, Job& job) {
    Array<float> squares;
    return {approach(part, centers, squares, job).back()};
}

Array<double> draws_about(const Sample& part, const Array<double>& centers, Index size,
                          double total, const Dealt& before, const Random& random, Job& job) {
    Array<float> squares;
    const std::vector<double> potentials = approach(part, centers, squares, job);
    const PoolDraws pool =
        draw_among(part, squares, potentials, size, total, before.values.at(0), random, job);
    const Index width = draw_fields + part.dims();
    Array<double> drawn(pool.rows.size() * width);
    for (std::size_t i = 0; i < pool.rows.size(); ++i) {
        double* const at = &drawn[i * width];
        at[0] = pool.numbers[i], at[1] = pool.weights[i], at[2] = pool.squares[i];
        copy_row(part.rows, pool.rows[i], at + draw_fields);
    }
    return drawn;
}

}  // namespace starfold
