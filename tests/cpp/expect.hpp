#pragma once

#include <cstdlib>
#include <iostream>
#include <string>

#define EXPECT(...)                                                                 \
    if (!(__VA_ARGS__)) {                                                           \
        std::cerr << __FILE__ << ":" << __LINE__ << ": failed: " #__VA_ARGS__ "\n"; \
        std::exit(1);                                                               \
    }

/// Whether the action throws an Error whose message holds `words`.
template <class Error, class Action>
bool throws(const std::string& words, const Action& action) {
    try {
        action();
    } catch (const Error& error) {
        return std::string(error.what()).find(words) != std::string::npos;
    }
    return false;
}
