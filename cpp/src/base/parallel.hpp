#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <thread>
#include <vector>

#include "starfold/array.hpp"
#include "starfold/execution.hpp"

namespace starfold {

/// Enough for values that threads only race to improve: Job::run ends in a barrier.
inline constexpr auto relaxed = std::memory_order_relaxed;

/// Rows in a block of cheap work: enough to outweigh handing it to a thread.
inline constexpr Index light_grain = 1 << 14;

/// Rows in a block, when each costs about `cost` simple operations.
inline Index grain_for(Index cost) { return 4 * light_grain / std::max<Index>(cost, 4) + 1; }

/// One call's threads, progress and cancellation. All parallel work goes through it.
///
/// Work is cut into blocks that depend on its size alone, never on the number of threads, so
/// results are the same bit for bit. One block runs on the calling thread, with no overhead.
class Job {
public:
    explicit Job(const Execution& execution);

    /// Names the work that follows, for the progress hook, and says which of its `steps` is next.
    void stage(const char* name, Index step = 0, Index steps = 1);

    /// Says how far the stage has come, where that is not a count of steps.
    void reach(double fraction) { stage(stage_, 999 * std::clamp(fraction, 0.0, 1.0), 1000); }

    /// Calls task(i) for i below `count`, and rethrows what a task throws.
    void run(Index count, const std::function<void(Index)>& task);

    /// Throws if the work is to stop. A task that can take long calls it now and then.
    void checkpoint();

    /// Calls body(begin, end) on blocks of `grain` items.
    template <class Body>
    void for_blocks(Index size, Index grain, const Body& body) {
        run((size + grain - 1) / grain,
            [&](Index block) { body(block * grain, std::min(size, (block + 1) * grain)); });
    }

    template <class Body>
    void for_each(Index size, Index grain, const Body& body) {
        for_blocks(size, grain, [&](Index begin, Index end) {
            for (Index i = begin; i < end; ++i) body(i);
        });
    }

    /// Folds the blocks' results, map(begin, end), into `total` in block order.
    template <class T, class Map, class Combine>
    T reduce(Index size, Index grain, T total, const Map& map, const Combine& combine) {
        std::vector<T> parts((size + grain - 1) / grain);
        for_blocks(size, grain,
                   [&](Index begin, Index end) { parts[begin / grain] = map(begin, end); });
        for (const T& part : parts) total = combine(total, part);
        return total;
    }

    /// Adds up, in block order, the `length` sums to which body(begin, end, sums) adds its items.
    /// Blocks are whole multiples of `grain`, and few enough for their sums to take little memory.
    Array<double> sum(Index size, Index grain, Index length,
                      const std::function<void(Index, Index, double*)>& body);

    /// An array whose pages all threads fault in, for a pass that only one can make.
    template <class T>
    Array<T> filled(Index size, const T& value = {}) {
        Array<T> items(size);
        for_each(size, 16 * light_grain, [&](Index i) { items[i] = value; });
        return items;
    }

    /// The numbers below `size` that satisfy `keep`, ascending.
    template <class T, class Keep>
    Array<T> filter(Index size, const Keep& keep) {
        Array<T> spread(size);
        std::vector<Index> starts((size + light_grain - 1) / light_grain + 1);
        for_blocks(size, light_grain, [&](Index begin, Index end) {
            Index next = begin;
            for (Index i = begin; i < end; ++i) {
                spread[next] = static_cast<T>(i);
                next += keep(i);
            }
            starts[begin / light_grain + 1] = next - begin;
        });
        for (std::size_t b = 1; b < starts.size(); ++b) starts[b] += starts[b - 1];
        Array<T> kept(starts.back());
        run(starts.size() - 1, [&](Index b) {
            std::copy_n(&spread[b * light_grain], starts[b + 1] - starts[b],
                        kept.data() + starts[b]);
        });
        return kept;
    }

private:
    using Clock = std::chrono::steady_clock;

    const Execution& execution_;
    int threads_;
    std::thread::id caller_ = std::this_thread::get_id();
    Clock::time_point last_report_ = Clock::now();
    const char* stage_ = "";
    Index step_ = 0, steps_ = 1, task_count_ = 1;
    std::atomic<Index> next_task_{0};
    std::atomic<bool> failed_{false};
};

/// Lowers `target` to `value`, from any thread.
template <class T>
void atomic_min(std::atomic<T>& target, T value) {
    T seen = target.load(relaxed);
    while (value < seen && !target.compare_exchange_weak(seen, value, relaxed)) {
    }
}

}  // namespace starfold
