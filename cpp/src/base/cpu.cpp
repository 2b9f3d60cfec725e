// Compiled for the baseline at every level, so that it can run on any CPU.
#include "base/cpu.hpp"

#include "starfold/execution.hpp"

namespace starfold {

const char* simd_level() noexcept { return STARFOLD_SIMD_LEVEL; }

detail::CpuCheck::CpuCheck() {
    if (!cpu_supports(STARFOLD_SIMD_LEVEL)) {
        throw std::runtime_error("starfold was built for " STARFOLD_SIMD_LEVEL
                                 ", which this CPU lacks; rebuild it with a lower STARFOLD_SIMD");
    }
}

}  // namespace starfold
