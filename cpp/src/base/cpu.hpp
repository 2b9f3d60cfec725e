#pragma once

#include <string_view>

namespace starfold {

/// Whether this CPU and operating system run the SIMD level of that name.
/// Include it only in files that are compiled for the baseline.
inline bool cpu_supports(std::string_view level) {
#if defined(__x86_64__)
    // The same features as the compiler flags in cmake/SimdLevels.cmake.
    __builtin_cpu_init();
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
    if (level == "avx2") return avx2;
    if (level == "avx512") {
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    }
#endif
    return level == "baseline";
}

}  // namespace starfold
