#include "hierarchy/pairs.hpp"

#include <numeric>

#include "base/rows.hpp"
#include "base/simd.hpp"
#include "base/union_find.hpp"

namespace starfold {
namespace {

using simd::Doubles;

/// Calls body(j, distances) on the vectors of row i. The last is filled up with `padding`.
template <class T, class Body>
void for_vectors(PairDistances<T> pairs, Index i, T padding, const Body& body) {
    const Index offset = pairs.offset(i);
    Index j = i + 1;
    for (; j + double_lanes <= pairs.rows; j += double_lanes) {
        body(j, simd::load_widened(pairs.values + (offset + j)));
    }
    T rest[double_lanes];
    for (int k = 0; k < double_lanes; ++k) {
        rest[k] = j + k < pairs.rows ? pairs.values[offset + j + k] : padding;
    }
    body(j, simd::load_widened(rest));
}

template <class T>
double checked_largest(PairDistances<T> pairs, Job& job) {
    require_rows(pairs.rows);
    const auto largest_of = [&](Index begin, Index end) {
        Doubles largest = {};
        for (Index i = begin; i < end; ++i) {
            simd::Mask valid = simd::first_bits(double_lanes);
            for_vectors(pairs, i, T{0}, [&](Index, Doubles distances) {
                valid &= simd::at_most(Doubles{}, distances) &
                         simd::at_most(distances, simd::broadcast(max_magnitude));
                largest = simd::max(largest, distances);
            });
            for (Index j = i + 1; valid != simd::first_bits(double_lanes); ++j) {
                const double distance = pairs.values[pairs.offset(i) + j];
                require(distance >= 0 && distance <= max_magnitude, "the distance between rows ", i,
                        " and ", j, " is ", distance, ", but must be from 0 to ", max_magnitude);
            }
        }
        return simd::fold<double>(largest, [](auto a, auto b) { return simd::max(a, b); });
    };
    return job.reduce(pairs.rows, grain_for(pairs.rows / 16), 0.0, largest_of, simd::max<double>);
}

/// The lightest edge from each row to another component, among those that one task has read.
/// Row numbers are doubles, to share the distances' vectors.
struct Offers {
    Array<double> weights, targets;
};

/// Offers each distance of row i to both its ends.
template <class T>
void offer_row(PairDistances<T> pairs, Index i, const double* components, Offers& offers) {
    double *const weights = offers.weights.data(), *const targets = offers.targets.data();
    const Doubles self = simd::broadcast<double>(i), none = simd::broadcast(infinity);
    const double component = components[i];
    Doubles lightest = none, firsts = {};
    for_vectors(pairs, i, T(infinity), [&](Index j, Doubles distances) {
        distances = simd::load(components + j) == component ? none : distances;
        const Doubles before = simd::load(weights + j);
        simd::store(targets + j, distances < before ? self : simd::load(targets + j));
        simd::store(weights + j, simd::min(distances, before));
        firsts = distances < lightest ? simd::broadcast<double>(j) : firsts;
        lightest = simd::min(distances, lightest);
    });
    for (int k = 0; k < double_lanes; ++k) {
        if (lightest[k] < weights[i]) weights[i] = lightest[k], targets[i] = firsts[k] + k;
    }
}

}  // namespace

double checked_largest(const Pairs& pairs, Job& job) {
    return std::visit([&](auto view) { return checked_largest(view, job); }, pairs);
}

// Boruvka's few passes in storage order take less time than Prim's one, which jumps down columns.
Array<Edge> spanning_edges(const Pairs& pairs, Job& job) {
    const Index rows = row_count(pairs), tasks = std::min<Index>(rows / 512 + 1, 16);
    std::vector<Offers> offers(tasks, {{}, Array<double>(rows + double_lanes, 0.0)});
    Array<double> components(rows + double_lanes);
    std::iota(components.begin(), components.end(), 0);
    UnionFind sets(rows, job);
    Array<Edge> tree, best;
    while (Index(tree.size()) < rows - 1) {
        job.stage("Spanning tree", tree.size(), rows);
        job.run(tasks, [&](Index task) {
            offers[task].weights.assign(rows + double_lanes, infinity);
            for (Index i = task; i < rows; i += tasks) {
                if (i / tasks % 64 == 0) job.checkpoint();
                std::visit([&](auto view) { offer_row(view, i, components.data(), offers[task]); },
                           pairs);
            }
        });
        best.assign(rows, {infinity, 0, 0});
        for (const auto& [weights, targets] : offers) {
            for (Id i = 0; i < rows; ++i) {
                Edge& edge = best[components[i]];
                if (weights[i] < edge.weight) edge = {weights[i], i, Id(targets[i])};
            }
        }
        // Only edges of equal weight can close a cycle, so any of those may be the one left out.
        for (const Edge& edge : best) {
            if (sets.join(edge.a, edge.b)) tree.push_back(edge);
        }
        for (Id i = 0; i < rows; ++i) components[i] = sets.find(i);
    }
    return tree;
}

}  // namespace starfold
