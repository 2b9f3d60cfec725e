// Compiled for the baseline at every level, so that it can run on any CPU.
#include "base/cpu.hpp"

#include <string_view>

#include "starfold/execution.hpp"

#ifdef __x86_64__
#include <cpuid.h>  // __builtin_cpu_supports needs a library that clang-cl does not link.
#endif

namespace starfold {
namespace {

struct Features {
    bool avx2 = false, avx512 = false, vnni = false;
};

/// The same features as the compiler flags in cmake/SimdLevels.cmake.
Features probe() {
    Features has;
#ifdef __x86_64__
    const auto all = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
    unsigned a = 0, b = 0, c = 0, d = 0, saved = 0;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !all(c, bit_OSXSAVE | bit_AVX | bit_FMA)) return has;
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) return has;
    asm volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));  // The registers that the system saves.
    has.avx2 = all(saved, 0x06) && all(b, bit_AVX2 | bit_BMI | bit_BMI2);
    has.avx512 = has.avx2 && all(saved, 0xe0) &&
                 all(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL);
    has.vnni = has.avx512 && all(c, bit_AVX512VNNI);
#endif
    return has;
}

const Features& features() {
    static const Features found = probe();
    return found;
}

}  // namespace

bool cpu_supports(const char* level) {
    const std::string_view name = level;
    return name == "baseline" || (name == "avx2" && features().avx2) ||
           (name == "avx512" && features().avx512);
}

bool cpu_has_vnni() { return features().vnni; }

const char* simd_level() noexcept { return STARFOLD_SIMD_LEVEL; }

detail::CpuCheck::CpuCheck() {
    if (!cpu_supports(STARFOLD_SIMD_LEVEL)) {
        throw std::runtime_error("starfold was built for " STARFOLD_SIMD_LEVEL
                                 ", which this CPU lacks; rebuild it with a lower STARFOLD_SIMD");
    }
}

}  // namespace starfold
