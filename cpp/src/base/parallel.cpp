#include "base/parallel.hpp"

#include <exception>
#include <future>

#include "base/check.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif
#if __has_include(<unistd.h>)
#include <unistd.h>
#endif

namespace starfold {
namespace {

constexpr std::chrono::milliseconds report_interval{50};
constexpr int max_threads = 1024;  // OpenMP aborts the process if it cannot start a thread.

#if __has_include(<unistd.h>)
const pid_t first_process = getpid();
bool forked() { return getpid() != first_process; }
#else
bool forked() { return false; }
#endif

void on_threads([[maybe_unused]] int threads, const std::function<void()>& work) {
#ifdef _OPENMP
#pragma omp parallel num_threads(threads)
#endif
    work();
}

}  // namespace

int default_threads() noexcept {
#ifdef _OPENMP
    return omp_get_max_threads();
#else
    return 1;
#endif
}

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
        execution_.progress(stage_, (step_ + of_step) / steps_);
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
    std::atomic<Index> finished{0};
    const auto work = [&] {
        guarded([&] {
            const Clock::time_point start = Clock::now();
            for (Index i = next_task_++; i < count; i = next_task_++, ++finished) {
                checkpoint();
                task(i);
            }
            // Only the caller can see a request to stop, so it watches over others' long tasks.
            if (std::this_thread::get_id() != caller_ || Clock::now() - start < report_interval)
                return;
            while (finished < count) {
                checkpoint();
                std::this_thread::sleep_for(std::chrono::microseconds(100));
            }
        });
    };

    if (count <= 1 || threads_ == 1) {
        work();
    } else if (!forked()) {
        on_threads(threads_, work);
    } else {
        // GNU OpenMP would wait for ever on the forking thread's pool, which the child does not
        // inherit. A fresh thread gets a pool of its own.
        auto team = std::async(std::launch::async, [&] { on_threads(threads_, work); });
        while (team.wait_for(report_interval) != std::future_status::ready) {
            guarded([&] { checkpoint(); });
        }
    }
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
