// The threads of a parallel loop: OpenMP's if the build has it, or else those of one pool.
#include "base/threads.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

#include "base/check.hpp"
#include "starfold/execution.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif
#ifndef _WIN32
#include <pthread.h>
#include <sched.h>
#endif

namespace starfold {
namespace {

const char* environment(const char* name) {
    const char* const value = std::getenv(name);
    return value ? value : "";
}

[[maybe_unused]] int allowed_cores() {
    if (const int asked = std::atoi(environment("OMP_NUM_THREADS")); asked > 0) return asked;
#ifdef __linux__
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
    return std::max<int>(std::thread::hardware_concurrency(), 1);
}

thread_local int chosen_threads = 0;

/// Polls for a short while, since waking from sleep takes longer than many a loop does.
template <class Ready>
bool soon(const Ready& ready) {
    using namespace std::chrono;
    static const std::string_view policy = environment("OMP_WAIT_POLICY");
    static const bool passive = policy == "passive" || policy == "PASSIVE";
    const auto start = steady_clock::now();
    while (!ready()) {
        const auto waited = steady_clock::now() - start;
        if (waited > (passive ? 5us : 2000us)) return false;
        if (waited > 20us) std::this_thread::yield();  // The other thread may need this core.
    }
    return true;
}

/// A thread that serves one caller at a time, and lasts as long as the process.
class alignas(64) Worker {
public:
    std::atomic<bool> hired{true};
    Worker* next = nullptr;

    Worker() {
        std::thread([this] { serve(); }).detach();
    }

    void offer(const std::function<void()>& work) {
        work_ = &work;
        enter(offered);
    }

    /// Takes the offer back or, if it has been taken up, waits for the work to end.
    void dismiss(const std::function<void()>& watch) {
        const auto finished = [&] { return state_ == idle; };
        if (!take_offer(idle) && !soon(finished)) {
            for (; !finished(); watch()) {
                std::unique_lock lock(mutex_);
                ++sleepers_;
                changed_.wait_for(lock, std::chrono::milliseconds(10), finished);
                --sleepers_;
            }
        }
        hired = false;
    }

private:
    enum State { idle, offered, working };

    [[noreturn]] void serve() {
        while (true) {
            if (!soon([&] { return state_ == offered; })) {
                // It polls again after any call, even one that it has missed: more will follow.
                std::unique_lock lock(mutex_);
                ++sleepers_;
                if (state_ != offered) changed_.wait(lock);
                --sleepers_;
            } else if (take_offer(working)) {
                (*work_)();
                enter(idle);
            }
        }
    }

    bool take_offer(State next_state) {
        State expected = offered;
        return state_.compare_exchange_strong(expected, next_state);
    }

    void enter(State state) {
        state_ = state;
        if (sleepers_ == 0) return;
        {
            const std::lock_guard until_asleep(mutex_);
        }
        changed_.notify_all();
    }

    const std::function<void()>* work_ = nullptr;
    std::atomic<State> state_{idle};
    std::atomic<int> sleepers_{0};
    std::mutex mutex_;
    std::condition_variable changed_;
};

std::atomic<Worker*> newest_worker{nullptr};

std::atomic<bool> is_forked{false};
#ifndef _WIN32
// A forked child inherits none of the threads, and GNU OpenMP would wait for its own for ever.
[[maybe_unused]] const int fork_hook =
    pthread_atfork(nullptr, nullptr, [] { newest_worker = nullptr, is_forked = true; });
#endif

Worker* add_worker() {
    auto* const worker = new Worker;
    while (!newest_worker.compare_exchange_weak(worker->next, worker)) {
    }
    return worker;
}

#ifdef _OPENMP
void on_openmp(int helpers, const std::function<void()>& work, const std::function<void()>& watch) {
    std::atomic<int> finished{0};
#pragma omp parallel num_threads(helpers + 1)
    {
        work();
        ++finished;
        while (omp_get_thread_num() == 0 &&
               !soon([&] { return finished == omp_get_num_threads(); })) {
            watch();
            std::this_thread::sleep_for(std::chrono::microseconds(100));
        }
    }
}
#endif

}  // namespace

int default_threads() noexcept {
#ifdef _OPENMP
    const int allowed = omp_in_parallel() ? 1 : omp_get_max_threads();
#else
    static const int allowed = allowed_cores();
#endif
    return chosen_threads ? chosen_threads : allowed;
}

void set_default_threads(int threads) {
    require_at_least("threads", threads, 0);
    chosen_threads = threads;
}

void on_threads(int helpers, const std::function<void()>& work,
                const std::function<void()>& watch) {
#ifdef _OPENMP
    if (!is_forked && !omp_in_parallel()) return on_openmp(helpers, work, watch);
#endif
    std::vector<Worker*> team;
    team.reserve(helpers);
    const auto enlist = [&](Worker* worker) {
        worker->offer(work);
        team.push_back(worker);
        --helpers;
    };
    for (Worker* worker = newest_worker; worker && helpers; worker = worker->next) {
        if (!worker->hired.exchange(true)) enlist(worker);
    }
    try {
        while (helpers) enlist(add_worker());
    } catch (const std::exception&) {  // At the system's limit, fewer threads do the same work.
    }
    work();
    for (Worker* worker : team) worker->dismiss(watch);
}

}  // namespace starfold
