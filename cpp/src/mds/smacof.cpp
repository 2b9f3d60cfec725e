#include "mds/smacof.hpp"

namespace starfold {
namespace {

void bring_near_origin(Dense<double>& map) {
    double largest = 1e-300;
    for (Index i = map.rows * map.cols - 1; i >= 0; --i)
        largest = std::max(largest, std::abs(map.values[i] -= map.values[i % map.cols]));
    for (double& value : map.values) value /= largest;
}

/// Puts each row where the first one identical to it is.
void join_twins(Dense<double>& map, const DistinctRows& distinct) {
    for (Index i = 0; i < map.rows && distinct.size() < map.rows; ++i) {
        const Index first = distinct.first_rows[distinct.points[i]];
        if (first != i) std::copy_n(map.row(first), map.cols, map.row(i));
    }
}

}  // namespace

MdsResult smacof(Stress& stress, Dense<double> map, const DistinctRows& distinct,
                 const MdsOptions& options, Job& job) {
    bring_near_origin(map);
    Dense<double> pushes(map.rows, map.cols);
    double before = infinity;
    for (Index step = 0;; ++step) {
        job.stage("SMACOF", step, options.max_steps);
        join_twins(map, distinct);
        const double now = stress.evaluate(map, step, pushes);
        // After a step the mean is zero, so this is the sum of the pairs' squared distances.
        double squares = 0;
        for (const double value : map.values) squares += map.rows * value * value;
        const bool settled =
            step > 1 && (before - now < options.tolerance * squares || squares == 0);
        if (settled || step == options.max_steps) {
            const double unit = stress.unit();
            for (double& value : map.values) value *= unit;
            return {map.cols,
                    std::move(map.values),
                    now * unit * unit,
                    squares > 0 ? std::sqrt(now / squares) : 0,
                    step,
                    stress.curve()};
        }
        for (std::size_t i = 0; i < map.values.size(); ++i)
            map.values[i] = pushes.values[i] / map.rows;
        before = now;
    }
}

}  // namespace starfold
