#include <cmath>
#include <numeric>

#include "base/check.hpp"
#include "base/random.hpp"
#include "starfold/autoencoder_training.hpp"

namespace starfold {
namespace {

constexpr double warm_up_steps = 100;

void shuffle(Array<Index>& rows, const Random& random) {
    for (Index i = rows.size() - 1; i > 0; --i) std::swap(rows[i], rows[random.below(i + 1, i)]);
}

/// A power of two near the root of the rows: few rows need many steps, and many need cheap ones.
Index usual_batch(Index rows) {
    return std::clamp(Index{1} << (std::ilogb(rows) + 1) / 2, Index{32}, Index{512});
}

}  // namespace

Schedule::Schedule(Index rows, const TrainingOptions& options, Index steps_taken, detail::CpuCheck)
    : options_(options), steps_taken_(steps_taken), best_(infinity), to_beat_(infinity) {
    require_rows(rows);
    require_at_least("max_iter", options.max_epochs, 1);
    require_at_least("batch_size", options.batch, 0);
    require_at_least("n_iter_no_change", options.patience, 0);
    require_at_least("tol", options.tolerance, 0);
    require(steps_taken >= 0 && steps_taken < Index{1} << 62, "the count of steps is damaged");
    require_positive("learning_rate_init", options.learning_rate);
    require(options.held_out >= 0 && options.held_out < 1,
            "validation_fraction must be at least 0 and below 1, but is ", options.held_out);

    learnt_.resize(rows);
    std::iota(learnt_.begin(), learnt_.end(), 0);
    shuffle(learnt_, Random(options.seed));
    const Index judges = options.streaming ? 0 : options.held_out * rows;
    held_out_.assign(learnt_.end() - judges, learnt_.end());
    learnt_.resize(rows -= judges);

    batch_ = std::min(options.batch ? options.batch : usual_batch(rows), rows);
    steps_ = (rows + batch_ - 1) / batch_;
    patience_ = options.patience ? options.patience : std::clamp<Index>(1000 / steps_, 2, 50);
    end_ = options.streaming ? 1 : options.max_epochs;
    cooling_from_ = end_ / 2;
}

Schedule::Epoch Schedule::next() {
    shuffle(learnt_, Random(options_.seed).stream(steps_taken_));
    Epoch epoch{learnt_, Array<float>(steps_)};
    for (Index step = 0; step < steps_; ++step) {
        const double taken = ++steps_taken_, left = end_ - epoch_ - 1.0 * step / steps_;
        const double share =
            options_.streaming
                ? std::min(taken / warm_up_steps, 1 / std::sqrt(1 + taken / warm_up_steps))
                : std::min({taken / std::min(warm_up_steps, end_ * steps_ / 5), 1.0,
                            left / (end_ - cooling_from_)});
        const double correction = std::sqrt(1 - std::pow(double{square_decay}, taken)) /
                                  (1 - std::pow(double{mean_decay}, taken));
        epoch.rates[step] = options_.learning_rate * share * correction;
    }
    ++epoch_;
    return epoch;
}

bool Schedule::record(double loss) {
    require(!std::isnan(loss) && (loss < infinity || epoch_ == 0),
            "training diverged; lower learning_rate_init");
    if (loss < to_beat_) to_beat_ = loss * (1 - options_.tolerance), last_progress_ = epoch_;
    if (options_.tolerance > 0 && epoch_ < cooling_from_ && epoch_ - last_progress_ >= patience_) {
        cooling_from_ = epoch_;
        end_ = std::min(end_, epoch_ + std::ceil(epoch_ / 2));
    }
    const bool is_best = loss < best_ || held_out_.empty();
    if (is_best) best_ = loss;
    return is_best;
}

}  // namespace starfold
