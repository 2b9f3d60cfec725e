#include <algorithm>
#include <cmath>
#include <fstream>

#include "base/check.hpp"
#include "starfold/execution.hpp"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#endif
#if __has_include(<unistd.h>)
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#endif

namespace starfold {
namespace {

constexpr std::size_t cache_line = 64;

/// What Linux allows a container or a batch job, which it kills for taking more.
double group_limit() {
    double least = infinity;
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        const bool unified = line.rfind("0::", 0) == 0;
        if (!unified && line.find(":memory:") == line.npos) continue;
        for (std::size_t end = line.size(), root = line.find('/'); end >= root && end != line.npos;
             end = line.rfind('/', end - 1)) {
            const std::string path = line.substr(root, end - root);
            std::ifstream file(unified ? "/sys/fs/cgroup" + path + "/memory.max"
                                       : "/sys/fs/cgroup/memory" + path + "/memory.limit_in_bytes");
            if (double limit; file >> limit) least = std::min(least, limit);
        }
    }
    return least;
}

double usable_memory() {
#ifdef _SC_PHYS_PAGES
    rlimit addresses{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &addresses);
    return std::min({static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE),
                     static_cast<double>(addresses.rlim_cur), group_limit()});
#else
    return group_limit();  // Windows does not overcommit, so the allocation itself fails cleanly.
#endif
}

}  // namespace

void* detail::allocate(std::size_t bytes) {
    // An aligned request would miss malloc's quick lists, and take several times as long.
    char* const block = static_cast<char*>(::operator new(bytes + cache_line));
    const char skipped = cache_line - reinterpret_cast<std::uintptr_t>(block) % cache_line;
    char* const memory = block + skipped;
    memory[-1] = skipped;
#ifdef ASAN_POISON_MEMORY_REGION
    ASAN_POISON_MEMORY_REGION(memory + bytes, cache_line - skipped);
#endif
#ifdef MADV_HUGEPAGE
    // Faulting in a large array by 4 kB pages takes longer than filling it.
    if (bytes >= (4 << 20)) {
        const auto offset = reinterpret_cast<std::uintptr_t>(memory) % sysconf(_SC_PAGESIZE);
        madvise(memory - offset, bytes + offset, MADV_HUGEPAGE);
    }
#endif
    return memory;
}

void detail::deallocate(void* memory) noexcept {
    char* const start = static_cast<char*>(memory);
    ::operator delete(start - start[-1]);
}

void require_memory(double bytes, const std::string& result, const char* remedy) {
    if (bytes < 1e8 || bytes <= usable_memory()) return;
    throw OutOfMemory(message(result, " would take ", std::ceil(bytes / 1e9),
                              " GB, and this process may use ",
                              std::floor(usable_memory() / 1e8) / 10, " GB; ", remedy));
}

}  // namespace starfold
