#include <cmath>

#include "base/check.hpp"
#include "starfold/execution.hpp"

#if __has_include(<unistd.h>)
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace starfold {
namespace {

constexpr std::align_val_t cache_line{64};

double physical_memory() {
#ifdef _SC_PHYS_PAGES
    return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
#else
    return infinity;  // Windows does not overcommit, so the allocation itself fails cleanly.
#endif
}

}  // namespace

void* detail::allocate(std::size_t bytes) {
    void* memory = ::operator new(bytes, cache_line);
#ifdef MADV_HUGEPAGE
    // Faulting in a large array by 4 kB pages takes longer than filling it.
    if (bytes >= (4 << 20)) {
        const auto offset = reinterpret_cast<std::uintptr_t>(memory) % sysconf(_SC_PAGESIZE);
        madvise(static_cast<char*>(memory) - offset, bytes + offset, MADV_HUGEPAGE);
    }
#endif
    return memory;
}

void detail::deallocate(void* memory) noexcept { ::operator delete(memory, cache_line); }

void require_memory(double bytes, const std::string& result, const char* remedy) {
    if (bytes < 1e8 || bytes <= physical_memory()) return;
    throw OutOfMemory(message(result, " would take ", std::ceil(bytes / 1e9),
                              " GB, and this machine has ", std::floor(physical_memory() / 1e9),
                              " GB; ", remedy));
}

}  // namespace starfold
