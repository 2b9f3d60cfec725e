#include <cmath>

#include "base/parallel.hpp"
#include "base/union_find.hpp"
#include "expect.hpp"

using namespace starfold;

double sum_of_sines(int threads) {
    const Execution execution{threads};
    const auto partial_sum = [](Index begin, Index end) {
        double sum = 0;
        for (Index i = begin; i < end; ++i) sum += std::sin(i);
        return sum;
    };
    return Job(execution).reduce(100'000, 77, 0.0, partial_sum, std::plus{});
}

void test_filter(const Execution& execution) {
    const Array<Id> kept = Job(execution).filter<Id>(100'001, [](Index i) { return i % 5 == 0; });
    EXPECT(kept.size() == 20'001);
    for (Id i = 0; i < 20'001; ++i) EXPECT(kept[i] == 5 * i);
}

void test_exceptions_leave_the_threads(const Execution& execution) {
    const auto fail_once = [](Index i) { require(i != 700, "task ", i); };
    EXPECT(throws<std::invalid_argument>("task 700", [&] { Job(execution).run(1000, fail_once); }));
}

void test_hooks_run_on_the_calling_thread(Execution execution) {
    const auto caller = std::this_thread::get_id();
    int reports = 0;
    execution.cancelled = [&] { return reports == 2; };
    execution.progress = [&](const char* stage, double fraction) {
        EXPECT(std::this_thread::get_id() == caller && stage == std::string("endless"));
        EXPECT(fraction > 0 && fraction < 1);
        ++reports;
    };
    Job job(execution);
    job.stage("endless");
    EXPECT(throws<Cancelled>("cancelled", [&] { job.run(Index{1} << 60, [](Index) {}); }));
}

void test_concurrent_joins(const Execution& execution) {
    Job job(execution);
    UnionFind sets(100'000, job);
    job.for_each(100'000 - 3, 10, [&](Index i) { sets.join(i, i + 3); });
    for (Id i = 0; i < 100'000; ++i) EXPECT(sets.find(i) == i % 3);
}

/// Whether `threads` tasks run at once: each waits for all the others.
bool tasks_meet(int threads) {
    const Execution execution{threads};
    std::atomic<int> arrived{0};
    Job(execution).run(threads, [&](Index) {
        for (++arrived; arrived < threads;) std::this_thread::yield();
    });
    return arrived == threads;
}

void test_callers_share_the_pool() {
    const double expected = sum_of_sines(1);
    const Execution execution{4};
    Job(execution).run(8, [&](Index) { EXPECT(sum_of_sines(3) == expected && tasks_meet(3)); });
}

void test_the_caller_watches_over_a_long_task() {
    const auto caller = std::this_thread::get_id();
    const Execution execution{2, {}, [] { return true; }};
    Job job(execution);
    std::atomic<bool> helped{false};
    const auto task = [&](Index) {
        const bool is_helper = std::this_thread::get_id() != caller;
        if (is_helper) helped = true;
        for (; is_helper || !helped; std::this_thread::yield()) job.checkpoint();
    };
    EXPECT(throws<Cancelled>("cancelled", [&] { job.run(2, task); }));
}

void test_the_default_belongs_to_a_thread() {
    const int allowed = default_threads();
    set_default_threads(allowed + 3);
    EXPECT(default_threads() == allowed + 3);
    std::thread([&] { EXPECT(default_threads() == allowed); }).join();
    set_default_threads(0);
    EXPECT(default_threads() == allowed);
}

int main() {
    test_callers_share_the_pool();
    test_the_caller_watches_over_a_long_task();
    test_the_default_belongs_to_a_thread();
    EXPECT(sum_of_sines(1) == sum_of_sines(7));
    for (const int threads : {1, 4}) {
        test_filter({threads});
        test_exceptions_leave_the_threads({threads});
        test_hooks_run_on_the_calling_thread({threads});
        test_concurrent_joins({threads});
    }
}
