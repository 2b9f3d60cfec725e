#pragma once

#include <limits>
#include <sstream>
#include <stdexcept>
#include <string>

#include "starfold/array.hpp"

namespace starfold {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// Row numbers inside the core, where half the bytes of an Index buy speed and memory.
using Id = std::int32_t;
inline constexpr Index max_rows = 2'000'000'000;

template <class... Parts>
std::string message(const Parts&... parts) {
    std::ostringstream text;
    (text << ... << parts);
    return text.str();
}

/// Throws std::invalid_argument, with the parts as its message, unless `valid`.
template <class... Parts>
void require(bool valid, const Parts&... parts) {
    if (!valid) throw std::invalid_argument(message(parts...));
}

template <class T>
void require_at_least(const char* name, T value, int lowest) {
    require(value >= lowest, name, " must be at least ", lowest, ", but is ", value);
}

inline void require_positive(const char* name, double value) {
    require(value > 0 && value < infinity, name, " must be positive and finite, but is ", value);
}

inline void require_size(const char* name, Index size, Index expected) {
    require(size == expected, name, " must have ", expected, " values, but has ", size);
}

inline void require_rows(Index rows) {
    require(rows >= 1 && rows <= max_rows, "the number of rows must be from 1 to ", max_rows,
            ", but is ", rows);
}

/// Throws OutOfMemory, naming the result and the remedy, if `bytes` exceed the machine's memory.
void require_memory(double bytes, const std::string& result, const char* remedy);

}  // namespace starfold
