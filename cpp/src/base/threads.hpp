#pragma once

#include <functional>

namespace starfold {

/// Calls `work` on this thread, and on each of `helpers` others that is ready before that call
/// ends. Then waits for those, calling `watch` now and then. Neither function may throw.
void on_threads(int helpers, const std::function<void()>& work, const std::function<void()>& watch);

}  // namespace starfold
