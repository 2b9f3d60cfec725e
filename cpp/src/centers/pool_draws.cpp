#include "centers/pool_draws.hpp"

namespace starfold {
namespace {

constexpr Index draw_fields = 3;

/// Lowers every row's D^2 to that from the new centres. With none so far, `squares` is empty.
void approach(const Sample& sample, const Array<double>& centers, Array<float>& squares, Job& job) {
    const Index dims = sample.dims();
    if (squares.empty()) {
        squares =
            job.filled(panel_count(sample.size()) * panel_rows, std::numeric_limits<float>::max());
    }
    const Array<float> points = in_frame(sample, centers);
    job.for_blocks(sample.size(), panel_grain(points.size() + 8 * dims),
                   [&](Index begin, Index end) {
                       Array<float> panel(panel_rows * dims);
                       for_panels(begin, end, job, [&](Index first, int count) {
                           load_panel(sample.rows, first, count, sample.frame, panel.data());
                           tame(panel.data(), panel.size());
                           for_squares(points, panel.data(), dims, [&](Index, Index i, auto found) {
                               simd::store(&squares[first + i],
                                           simd::min(found, simd::load(&squares[first + i])));
                           });
                       });
                   });
}

double potential_of(const Sample& sample, const Array<float>& squares) {
    double total = 0;
    for (Index row = 0; row < sample.size(); ++row) total += sample.weight(row) * squares[row];
    return total;
}

/// One draw falls in each of `size` equal parts of the `total` potential, of which earlier rows
/// have `running`.
PoolDraws draw_among(const Sample& sample, const Array<float>& squares, Index size, double total,
                     double running, const Random& random) {
    const auto ticket_of = [&](Index draw) { return (draw + random.uniform(draw)) * total / size; };
    Index drawn = 0;
    double ticket = size ? ticket_of(0) : infinity;
    const auto draw_on = [&] {
        const Index before = drawn;
        while (ticket < running && drawn < size) ticket = ticket_of(++drawn);
        return drawn - before;
    };
    draw_on();
    PoolDraws pool{sample.rows};
    for (Index row = 0; row < sample.size(); ++row) {
        const double share = sample.weight(row) * squares[row];
        running += share;
        const Index times = draw_on();
        if (size ? times == 0 : share == 0) continue;
        pool.rows.push_back(row);
        pool.numbers.push_back(sample.first_row + row);
        pool.weights.push_back(size ? double(times) / squares[row]
                                    : sample.weight(row) / sample.total_weight);
        pool.squares.push_back(squares[row]);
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
    approach(sample_, {centers.begin() + known_, centers.end()}, squares_, job);
    known_ = centers.size();
    const double total = size_ ? potential_of(sample_, squares_) : 0;
    return draw_among(sample_, squares_, size_, total, 0, random);
}

std::vector<double> potential_about(const Sample& part, const Array<double>& centers, Job& job) {
    Array<float> squares;
    approach(part, centers, squares, job);
    return {potential_of(part, squares)};
}

Array<double> draws_about(const Sample& part, const Array<double>& centers, Index size,
                          double total, const Dealt& before, const Random& random, Job& job) {
    Array<float> squares;
    approach(part, centers, squares, job);
    const PoolDraws pool = draw_among(part, squares, size, total, before.values.at(0), random);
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
