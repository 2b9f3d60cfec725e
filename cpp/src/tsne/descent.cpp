#include "tsne/descent.hpp"

#include <numeric>

namespace starfold::sne {
namespace {

constexpr Index check_interval = 50, easing_steps = 50;
constexpr float longest_move = 5;
/// Exaggeration can shrink a map without end. Below this its size has no bearing on its shape.
constexpr float least_extent = 1e-4f;
constexpr Index cached_points = 4096;  // So few stay in the cache in any order.

/// Gradient descent with momentum, and a gain for each coordinate (Jacobs 1988).
class Descent {
public:
    Descent(Objective objective, Layout positions, Job& job)
        : objective_(std::move(objective)),
          positions_(std::move(positions)),
          gradient_(positions_.size, positions_.dims),
          velocities_(gradient_),
          gains_(gradient_),
          points_(positions_.size),
          job_(job) {
        std::iota(points_.begin(), points_.end(), 0);
        std::fill(gains_.values.begin(), gains_.values.end(), 1.0f);
    }

    void find_gradient(double exaggeration) {
        Box box(positions_, job_);
        if (box.extent() < least_extent && box.extent() > 1e-30) {
            center(2 * least_extent / box.extent());
            box = Box(positions_, job_);
        }
        z_ = objective_.gradient(positions_, box, exaggeration, gradient_, job_);
    }

    /// These two are at the place of the last gradient.
    double cost() const { return objective_.cost(positions_, z_, job_); }
    double gradient_norm() const {
        const Array<float>& g = gradient_.values;
        return std::sqrt(std::inner_product(g.begin(), g.end(), g.begin(), 0.0));
    }

    void move(float rate, float momentum) {
        job_.for_blocks(gradient_.values.size(), light_grain, [&](Index begin, Index end) {
            using simd::Floats, simd::load;
            const Floats limit = simd::broadcast(longest_move);
            for (Index i = begin; i < end; i += simd::lanes<float>) {
                const Floats slope = load(gradient_[0] + i), last = load(velocities_[0] + i);
                Floats gain = load(gains_[0] + i);
                gain = slope * last < 0 ? gain + 0.2f : 0.8f * gain + 0.01f;
                const Floats velocity =
                    simd::median(momentum * last - rate * gain * slope, -limit, limit);
                simd::store(gains_[0] + i, gain);
                simd::store(velocities_[0] + i, velocity);
                simd::store(positions_[0] + i, load(positions_[0] + i) + velocity);
            }
        });
    }

    /// Parts points that exaggeration has pressed into one float32 position, which no force would.
    void shake(const Random& random) {
        const double reach = 1e-4 * std::max(Box(positions_, job_).extent(), least_extent);
        job_.for_each(positions_.size, light_grain, [&](Index i) {
            for (Index k = 0; k < positions_.dims; ++k) {
                positions_[i][k] += reach * (random.uniform(i * positions_.dims + k) - 0.5);
            }
        });
    }

    /// Numbers the points by position, so that the attraction finds neighbours in the cache.
    void renumber() {
        if (positions_.size <= cached_points) return;
        Array<Id> order, points;
        for (const CurvePlace& place : along_curve(positions_, Box(positions_, job_), job_)) {
            order.push_back(place.point);
            points.push_back(points_[place.point]);
        }
        points_.swap(points);
        objective_.springs.renumber(order, job_);
        for (Layout* layout : {&positions_, &velocities_, &gains_}) {
            *layout = layout->reordered(order, job_);
        }
    }

    double kl_divergence() const { return objective_.kl_divergence(positions_, job_); }

    /// Centred, and in the first numbering.
    Layout finish() {
        center(1);
        Array<Id> places(points_.size());
        for (Id i = 0; i < positions_.size; ++i) places[points_[i]] = i;
        return positions_.reordered(places, job_);
    }

private:
    void center(double scale) {
        const Array<double> sums = column_sums(positions_, job_);
        job_.for_each(positions_.size, light_grain, [&](Index i) {
            for (Index k = 0; k < positions_.dims; ++k) {
                positions_[i][k] = scale * (positions_[i][k] - sums[k] / positions_.size);
            }
        });
    }

    Objective objective_;
    Layout positions_, gradient_, velocities_, gains_;
    Array<Id> points_;  ///< The first number of each.
    double z_ = 1;
    Job& job_;
};

struct Pace {
    double exaggeration, rate, momentum;
    double tolerance;  ///< Lower at a lower rate, which makes less progress between checks.
};

/// For the step that comes `late_step` after the early ones. While the attraction is strong, the
/// automatic rate is the highest that is stable. After that the map has only to spread, which is
/// slow and smooth, and so takes a higher rate and momentum.
Pace pace_at(Index late_step, Index points, const TsneSchedule& schedule) {
    const double first = schedule.early_steps ? schedule.early_exaggeration : schedule.exaggeration;
    const double eased = std::clamp(static_cast<double>(late_step) / easing_steps, 0.0, 1.0);
    const double exaggeration =
        schedule.exaggeration * std::pow(first / schedule.exaggeration, 1 - eased);
    const double full_rate = 0.75 * points;
    const double rate =
        schedule.learning_rate.value_or(full_rate / exaggeration / (late_step < 0 ? 3 : 1));
    return {exaggeration, rate, eased < 1 ? 0.8 : 0.95,
            schedule.tolerance * std::min(rate / full_rate, 1.0)};
}

/// Judges, from the cost at each check, whether to stop.
class Progress {
public:
    bool has_ended(double cost, Index step, double tolerance, Index patience) {
        const double gain = std::exchange(last_, cost) - cost;
        if (cost < best_) {
            best_ = cost;
            best_step_ = step;
        }
        return std::abs(gain) < tolerance * cost ||
               step - best_step_ > std::max<Index>(patience, 0);
    }

private:
    double last_ = infinity, best_ = infinity;
    Index best_step_ = 0;
};

}  // namespace

TsneResult descend(Objective objective, Layout& positions, const TsneSchedule& schedule,
                   const Random& random, Job& job) {
    const Index size = positions.size;
    Descent descent(std::move(objective), std::move(positions), job);
    Progress progress;
    TsneResult result;
    for (Index& step = result.steps; step < schedule.max_steps; ++step) {
        job.stage("Arranging", step, schedule.max_steps);
        const Index late_step = step - schedule.early_steps;
        const Pace pace = pace_at(late_step, size, schedule);
        if (late_step == 0) descent.shake(random);
        if (step == 0 || step == 25 || late_step == 2 * easing_steps) descent.renumber();
        descent.find_gradient(pace.exaggeration);
        if (late_step >= easing_steps && late_step % check_interval == 0) {
            if (descent.gradient_norm() <= schedule.min_gradient_norm) break;
            if (progress.has_ended(descent.cost(), step, pace.tolerance, schedule.patience)) break;
        }
        descent.move(pace.rate, pace.momentum);
        result.learning_rate = pace.rate;
    }
    result.kl_divergence = descent.kl_divergence();
    positions = descent.finish();
    return result;
}

}  // namespace starfold::sne
