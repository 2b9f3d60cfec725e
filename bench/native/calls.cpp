// Prints the best seconds of each call, on the rows of five doubles in the file that it is given.
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <starfold/starfold.hpp>

using namespace starfold;

template <class Call>
void report(const char* name, const Call& call) {
    using Clock = std::chrono::steady_clock;
    std::chrono::duration<double> best{1e9}, total{0};
    for (int run = 0; run < 3 || total.count() < 0.3; ++run) {
        const Clock::time_point start = Clock::now();
        call();
        const std::chrono::duration<double> time = Clock::now() - start;
        best = std::min(best, time), total += time;
    }
    std::cout << name << ' ' << best.count() << '\n';
}

int main(int, char** arguments) {
    Array<double> values(std::filesystem::file_size(arguments[1]) / sizeof(double));
    std::ifstream(arguments[1], std::ios::binary)
        .read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(double));
    const MatrixView<double> X{values.data(), static_cast<Index>(values.size()) / 5, 5};
    KMeansOptions twenty_steps{16};
    twenty_steps.start.centers = {X.data, 16, 5};
    twenty_steps.max_steps = 20;

    report("HDBSCAN", [&] { hdbscan(X, {{20}}); });
    report("DBSCAN", [&] { dbscan(X, {0.1, 10}); });
    report("KMeans", [&] { kmeans(X, twenty_steps); });
    report("PCA", [&] { pca(X, {{2}}); });
}
