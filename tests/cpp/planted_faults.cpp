// Each sanitizer must report its fault here, or its silence elsewhere means nothing.
#include <atomic>
#include <limits>
#include <string>
#include <thread>

#include "base/parallel.hpp"
#include "starfold/starfold.hpp"

int main(int count, char** arguments) {
    using namespace starfold;
    const std::string fault = count > 1 ? arguments[1] : "";
    if (fault == "address") {  // The core reads a row that is not there.
        const std::vector<double> cells(6);
        minimum_spanning_tree(MatrixView<double>{cells.data(), 4, 2});
    } else if (fault == "undefined") {
        return std::numeric_limits<int>::max() - 1 + count;
    } else {
        Execution execution;
        execution.threads = 2;
        std::atomic<int> arrived{0};
        Index last = 0;
        Job(execution).run(2, [&](Index task) {
            last = task;
            arrived.fetch_add(1, relaxed);
            while (arrived.load(relaxed) < 2) std::this_thread::yield();
        });
        return static_cast<int>(last);
    }
}
