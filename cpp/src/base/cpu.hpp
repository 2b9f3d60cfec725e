#pragma once

namespace starfold {

/// Whether this CPU and operating system run the SIMD level of that name.
bool cpu_supports(const char* level);

/// Whether a CPU with AVX-512 also has its instructions for sums of integer products.
bool cpu_has_vnni();

}  // namespace starfold
