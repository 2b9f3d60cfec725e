#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

#include "starfold/export.hpp"

namespace starfold {

/// Row numbers, labels and counts.
using Index = std::int64_t;

namespace detail {

STARFOLD_API void* allocate(std::size_t bytes);
STARFOLD_API void deallocate(void* memory) noexcept;

/// Aligns for SIMD and leaves numbers unset, so that the threads which fill a large result are
/// also the first to touch its pages.
template <class T>
struct BulkAllocator {
    using value_type = T;
    using propagate_on_container_move_assignment = std::true_type;  // So T need not be movable.

    BulkAllocator() = default;
    template <class U>
    BulkAllocator(const BulkAllocator<U>&) {}

    T* allocate(std::size_t count) { return static_cast<T*>(detail::allocate(count * sizeof(T))); }
    void deallocate(T* memory, std::size_t) noexcept { detail::deallocate(memory); }
    template <class U>
    void construct(U* place) {
        ::new (static_cast<void*>(place)) U;
    }
    friend bool operator==(BulkAllocator, BulkAllocator) { return true; }
    friend bool operator!=(BulkAllocator, BulkAllocator) { return false; }
};

}  // namespace detail

/// The std::vector in which results come. `Array<double>(n)` does not zero its elements.
template <class T>
using Array = std::vector<T, detail::BulkAllocator<T>>;

}  // namespace starfold
