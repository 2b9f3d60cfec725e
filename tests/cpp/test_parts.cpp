// A C++ caller fits rows in parts, through the public API alone.
#include <cmath>

#include "expect.hpp"
#include "starfold/parts.hpp"

using namespace starfold;

int main() {
    std::vector<double> values(2 * 900);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(1.0 * i * i) + i / 600 * 9;
    const MatrixView<double> all{values.data(), 900, 2};
    const Index first_rows[] = {0, 100, 100, 900};
    const auto part = [&](Index i) {
        const Index first = first_rows[i];
        return Observations{MatrixView<double>{all.row(first), first_rows[i + 1] - first, 2}};
    };

    Parts parts;
    for (Index i = 0; i < 3; ++i) parts.summaries.push_back(summarize_part(part(i)));
    parts.ask = [&](VectorView<double> question, VectorView<Index> numbers, Gathering how) {
        Array<double> total;
        for (const Index i : numbers) {
            const Array<double> own = answer(question, part(i), first_rows[i]);
            if (how == Gathering::joined || total.empty()) {
                total.insert(total.end(), own.begin(), own.end());
            } else {
                for (std::size_t j = 0; j < own.size(); ++j) total[j] += own[j];
            }
        }
        return total;
    };

    const KMeansResult split = kmeans(parts, {3}), whole = kmeans(all, {3});
    EXPECT(split.steps == whole.steps && split.sizes == whole.sizes && split.labels.empty());
    EXPECT(std::abs(split.inertia / whole.inertia - 1) < 1e-12);
    EXPECT(std::abs(pca(parts).variances[1] / pca(all).variances[1] - 1) < 1e-12);
    const double bound = gaussian_mixture({all}, {3}).lower_bounds.back();
    EXPECT(std::abs(gaussian_mixture_of_parts(parts, {3}).lower_bounds.back() - bound) < 1e-12);

    EXPECT(throws<std::invalid_argument>("no rows", [] { kmeans(Parts{}); }));
    EXPECT(throws<std::invalid_argument>("not from this version", [&] { answer({}, part(0), 0); }));
    parts.summaries[2].columns = 3;
    EXPECT(throws<std::invalid_argument>("part 2 differs", [&] { kmeans(parts); }));
}
