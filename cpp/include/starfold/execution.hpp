#pragma once

#include <functional>
#include <stdexcept>

#include "starfold/export.hpp"

namespace starfold {

/// The instruction set that this build uses: "baseline", "avx2" or "avx512".
STARFOLD_API const char* simd_level() noexcept;

/// The threads that a call uses by default: OMP_NUM_THREADS, or the cores that the process may use.
STARFOLD_API int default_threads() noexcept;

/// Changes that default for the calling thread only; 0 restores it.
STARFOLD_API void set_default_threads(int threads);

namespace detail {
/// Throws std::runtime_error if the CPU lacks the build's instruction set.
struct STARFOLD_API CpuCheck {
    CpuCheck();
};
}  // namespace detail

/// How a call runs. No setting here changes a result.
///
/// Both hooks are called on the calling thread only, about every 50 ms. What they throw stops
/// the work and reaches the caller.
struct Execution {
    /// Threads to use; 0 means default_threads().
    int threads = 0;
    /// Told the current stage and the share of it that is done.
    std::function<void(const char* stage, double fraction)> progress = {};
    /// Returning true makes the call throw Cancelled.
    std::function<bool()> cancelled = {};
    /// Runs in the caller's code, and so before the first vector instruction does.
    detail::CpuCheck cpu_check = {};
};

/// Thrown when Execution::cancelled returns true.
struct STARFOLD_API Cancelled : std::runtime_error {
    Cancelled() : std::runtime_error("starfold: cancelled") {}
};

/// Thrown, before allocating, when a result would not fit in the machine's memory.
struct STARFOLD_API OutOfMemory : std::runtime_error {
    using std::runtime_error::runtime_error;
};

}  // namespace starfold
