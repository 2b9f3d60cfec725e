#include "starfold/local_outlier_factor.hpp"

#include "base/instantiate.hpp"
#include "base/quantile.hpp"
#include "base/rows.hpp"

namespace starfold {
namespace {

/// Only beside rows that are all alike, or at an infinite distance, can a ratio reach this.
constexpr double largest_ratio = 1e100;

/// Borrowed neighbours, `k` a row.
struct Lists {
    const double* distances;
    const Index* indices;
    Index rows, k;
};

Lists lists_of(const Neighbors& found) {
    return {found.distances.data(), found.indices.data(), Index(found.indices.size()) / found.k,
            found.k};
}

Array<double> last_distances(const Lists& nearest, Job& job) {
    Array<double> radii(nearest.rows);
    job.for_each(radii.size(), light_grain,
                 [&](Index i) { radii[i] = nearest.distances[(i + 1) * nearest.k - 1]; });
    return radii;
}

/// Rows with k copies or more lie in piles. Ties come in row order, so this is a pile's first row.
Index pile_of(const Lists& nearest, Index row) {
    return std::min(row, nearest.indices[row * nearest.k]);
}

Array<Index> first_rows_of_piles(const Lists& nearest, const Array<double>& radii, Job& job) {
    return job.filter<Index>(radii.size(),
                             [&](Index i) { return radii[i] == 0 && pile_of(nearest, i) == i; });
}

/// If only `found` rows are not copies, they are strays, and the radius shrinks to show it.
double pile_radius(double farthest, Index found, Index k) { return farthest * found / k; }

Array<double> mean_reaches(const Lists& nearest, VectorView<double> radii, Job& job) {
    const Index k = nearest.k;
    Array<double> reaches(nearest.rows);
    job.for_each(reaches.size(), grain_for(k), [&](Index i) {
        double total = 0;
        for (Index at = i * k; at < (i + 1) * k; ++at)
            total += std::max(nearest.distances[at], radii[nearest.indices[at]]);
        reaches[i] = total / k;
    });
    return reaches;
}

Array<double> mean_ratios(const Lists& nearest, VectorView<double> own, VectorView<double> fitted,
                          Job& job) {
    const Index k = nearest.k;
    Array<double> factors(own.size);
    job.for_each(own.size, grain_for(k), [&](Index i) {
        double total = 0;
        for (Index at = i * k; at < (i + 1) * k; ++at) {
            const double other = fitted[nearest.indices[at]];
            total += own[i] == other ? 1 : std::min(own[i] / other, largest_ratio);
        }
        factors[i] = total / k;
    });
    return factors;
}

/// The first row of each pile has its radius by now, if any could be found.
LocalOutliers finish(const Lists& nearest, Array<double> radii, Job& job) {
    for (std::size_t i = 0; i < radii.size(); ++i) {
        if (radii[i] == 0) radii[i] = radii[pile_of(nearest, i)];
    }
    if (std::count(radii.begin(), radii.end(), 0.0)) {  // A sparse graph may show only the copies.
        Array<double> positive = radii;
        positive.erase(std::remove(positive.begin(), positive.end(), 0.0), positive.end());
        if (!positive.empty())
            std::replace(radii.begin(), radii.end(), 0.0, quantile(positive, 0.5));
    }
    Array<double> reaches = mean_reaches(nearest, radii, job);
    Array<double> factors = mean_ratios(nearest, reaches, reaches, job);
    return {std::move(radii), std::move(reaches), std::move(factors)};
}

template <class T>
Array<T> copy_rows(MatrixView<T> points, const Array<Index>& rows, Job& job) {
    Array<T> copied(rows.size() * points.cols);
    job.for_each(rows.size(), grain_for(points.cols), [&](Index i) {
        std::copy_n(points.row(rows[i]), points.cols, &copied[i * points.cols]);
    });
    return copied;
}

}  // namespace

template <class T>
LocalOutliers local_outliers(MatrixView<T> points, const NeighborIndex& index, Index k,
                             const SearchOptions& search, const Execution& execution) {
    Job job(execution);
    const Neighbors searched = index.nearest(k, execution);
    const Lists nearest = lists_of(searched);
    require_size("the index", nearest.rows, points.rows);
    Array<double> radii = last_distances(nearest, job);
    const Array<Index> piles = first_rows_of_piles(nearest, radii, job);
    if (piles.empty()) return finish(nearest, std::move(radii), job);

    // Search again from the piles, with one row to stand for each. Another pile fills a list.
    const auto in_pile = [&](Index i) { return nearest.distances[(i + 1) * k - 1] == 0; };
    const Array<Index> kept = job.filter<Index>(
        points.rows, [&](Index i) { return !in_pile(i) || pile_of(nearest, i) == i; });
    const Array<T> others = copy_rows(points, kept, job), queries = copy_rows(points, piles, job);
    const Index kept_count = kept.size(), pile_count = piles.size();
    const Neighbors around =
        NeighborIndex(MatrixView<T>{others.data(), kept_count, points.cols}, search, execution)
            .nearest(MatrixView<T>{queries.data(), pile_count, points.cols},
                     std::min(k + 1, kept_count), execution);
    job.for_each(pile_count, grain_for(k), [&](Index pile) {
        Index at = pile * around.k, found = 0;  // The pile itself comes first.
        while (found < k && at + 1 < (pile + 1) * around.k)
            found = in_pile(kept[around.indices[++at]]) ? k : found + 1;
        radii[piles[pile]] = pile_radius(around.distances[at], found, k);
    });
    return finish(nearest, std::move(radii), job);
}

template <class T>
LocalOutliers local_outliers(DistanceMatrix<T> distances, Index k, const Execution& execution) {
    Job job(execution);
    const Neighbors searched = nearest(distances, k, Diagonal::skip, execution);
    const Lists lists = lists_of(searched);
    Array<double> radii = last_distances(lists, job);
    const Array<Index> piles = first_rows_of_piles(lists, radii, job);
    job.run(piles.size(), [&](Index pile) {
        const Index row = piles[pile];
        const auto start = [&](Index i) {
            return distances.offsets ? distances.offsets[i] : i * distances.cols;
        };
        std::vector<T> apart;
        for (Index at = start(row); at < start(row + 1); ++at) {
            const Index column = distances.offsets ? distances.columns[at] : at - start(row);
            const T value = distances.values[at];
            if (column != row && value > 0 && value < infinity) apart.push_back(value);
        }
        const Index found = std::min<Index>(apart.size(), k);
        if (found == 0) return;
        std::nth_element(apart.begin(), apart.begin() + found - 1, apart.end());
        radii[row] = pile_radius(apart[found - 1], found, k);
    });
    return finish(lists, std::move(radii), job);
}

Array<double> local_outlier_factors(MatrixView<double> distances, MatrixView<Index> indices,
                                    VectorView<double> radii, VectorView<double> reaches,
                                    const Execution& execution) {
    Job job(execution);
    const Lists nearest{distances.data, indices.data, indices.rows, indices.cols};
    require_rows(nearest.rows);
    require_at_least("k", nearest.k, 1);
    require(distances.rows == nearest.rows && distances.cols == nearest.k,
            "distances and indices must have the same shape");
    require_size("reaches", reaches.size, radii.size);
    require(std::all_of(indices.data, indices.row(indices.rows),
                        [&](Index row) { return row >= 0 && row < radii.size; }),
            "a neighbour is not one of the ", radii.size, " fitted rows");
    return mean_ratios(nearest, mean_reaches(nearest, radii, job), reaches, job);
}

#define INSTANTIATE(T)                                                                \
    template LocalOutliers local_outliers(MatrixView<T>, const NeighborIndex&, Index, \
                                          const SearchOptions&, const Execution&);    \
    template LocalOutliers local_outliers(DistanceMatrix<T>, Index, const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
