#pragma once

#include <string>

#include "starfold/shortest_path.hpp"

namespace starfold::bindings {

/// From SciPy's names, which Python has checked.
inline PathMethod path_method(const std::string& name) {
    if (name == "auto") return PathMethod::automatic;
    if (name == "D") return PathMethod::dijkstra;
    return name == "FW" ? PathMethod::floyd_warshall : PathMethod::johnson;
}

}  // namespace starfold::bindings
