#include "base/parallel.hpp"

#include <exception>

#include "base/check.hpp"
#include "base/threads.hpp"

namespace starfold {
namespace {

constexpr std::chrono::milliseconds report_interval{50};
constexpr int max_threads = 1024;

}  // namespace

Job::Job(const Execution& execution)
    : execution_(execution),
      threads_(std::min(execution.threads ? execution.threads : default_threads(), max_threads)) {
    require_at_least("threads", execution.threads, 0);
}

void Job::stage(const char* name, Index step, Index steps) {
    stage_ = name;
    step_ = step;
    steps_ = std::max<Index>(steps, 1);
    next_task_ = 0;
    checkpoint();
}

void Job::checkpoint() {
    if (failed_.load(relaxed)) throw Cancelled();
    if (std::this_thread::get_id() != caller_) return;
    if (Clock::now() - last_report_ < report_interval) return;
    if (execution_.cancelled && execution_.cancelled()) throw Cancelled();
    if (execution_.progress) {
        const double of_step = std::min(1.0, static_cast<double>(next_task_) / task_count_);
        execution_.progress(stage_, std::min(1.0, (step_ + of_step) / steps_));
    }
    last_report_ = Clock::now();
}

void Job::run(Index count, const std::function<void(Index)>& task) {
    task_count_ = std::max<Index>(count, 1);
    next_task_ = 0;
    std::exception_ptr first_error;
    const auto guarded = [&](const auto& action) {
        try {
            action();
        } catch (...) {
            if (!failed_.exchange(true)) first_error = std::current_exception();
        }
    };
    // A stricter order would make tasks seem synchronised, and hide their races from a sanitizer.
    const auto take_task = [&] { return next_task_.fetch_add(1, relaxed); };
    const auto work = [&] {
        guarded([&] {
            for (Index i = take_task(); i < count; i = take_task()) {
                checkpoint();
                task(i);
            }
        });
    };
    // Only the caller can see a request to stop, so it watches over others' long tasks.
    const auto watch = [&] { guarded([&] { checkpoint(); }); };

    if (const int helpers = std::min<Index>(threads_, count) - 1; helpers > 0)
        on_threads(helpers, std::ref(work), std::ref(watch));
    else
        work();
    if (first_error) std::rethrow_exception(first_error);
}

Array<double> Job::sum(Index size, Index grain, Index length,
                       const std::function<void(Index, Index, double*)>& body) {
    const Index most_blocks = std::clamp<Index>((1 << 22) / (length + 1), 8, 256);
    grain *= size / (grain * most_blocks) + 1;
    const Index blocks = (size + grain - 1) / grain;
    const Index stride = (length + 15) / 16 * 16;  // No two blocks share a cache line.
    Array<double> parts(std::max<Index>(blocks - 1, 0) * stride), total(length, 0.0);
    for_blocks(size, grain, [&](Index begin, Index end) {
        if (begin == 0) return body(begin, end, total.data());
        double* const sums = parts.data() + (begin / grain - 1) * stride;
        std::fill_n(sums, length, 0.0);
        body(begin, end, sums);
    });
    for_blocks(length, grain_for(blocks / 4) + 64, [&](Index begin, Index end) {
        for (Index block = 0; block < blocks - 1; ++block) {
            for (Index i = begin; i < end; ++i) total[i] += parts[block * stride + i];
        }
    });
    return total;
}

}  // namespace starfold
