#include "neighbors/leaf_moments.hpp"

#include "linalg/panel.hpp"

namespace starfold {
namespace {

using simd::Floats;

double mean_of(const float* values, int count) {
    double sum = 0;
    for (int i = 0; i < count; ++i) sum += values[i];
    return sum / count;
}

double variance_of(const float* values, int count) {
    const double mean = mean_of(values, count);
    double squares = 0;
    for (int i = 0; i < count; ++i) squares += (values[i] - mean) * (values[i] - mean);
    return squares / count;
}

/// Overwrites the leaf's panel.
void describe(LeafMoments& moments, Id leaf, float* panel, int count) {
    // The variance of x.y over pairs of points is tr(C^2), and s^2 is that over tr(C).
    constexpr int shifts = 8, width = simd::lanes<float>;
    alignas(64) float products[shifts + 1][leaf_size] = {}, offsets[leaf_size + shifts];
    for (Index axis = 0; axis < moments.centers.cols; ++axis) {
        float* const column = panel + axis * leaf_size;
        const float first = column[0];
        std::fill(column + count, column + leaf_size, first);
        Floats sums{};
        for (int i = 0; i < leaf_size; i += width) sums += simd::load(column + i) - first;
        const float center = first + simd::sum(sums) / count;
        moments.centers.row(leaf)[axis] = moments.columns.row(axis)[leaf] = center;
        for (int i = 0; i < leaf_size; ++i) offsets[i] = column[i] - center;
        for (int i = 0; i < shifts; ++i) offsets[leaf_size + i] = column[i] - center;
        for (int shift = 0; shift <= shifts; ++shift) {
            for (int i = 0; i < leaf_size; ++i)
                products[shift][i] += offsets[i] * offsets[i + shift];
        }
    }
    double pairs = 0;
    for (int shift = 1; shift <= shifts; ++shift) pairs += variance_of(products[shift], count);
    moments.spreads[leaf] = mean_of(products[0], count);
    moments.floors[leaf] = variance_of(products[0], count);
    moments.slopes[leaf] = 4 * pairs / shifts / (moments.spreads[leaf] + 1e-37);
}

}  // namespace

LeafMoments::LeafMoments(const KdTree& tree, Job& job)
    : frame{Frame::of(tree.points(), job).origin, tree.tiles().scale()},
      centers(tree.leaf_count(), tree.dims()),
      columns(tree.dims(), simd::padded<float>(tree.leaf_count())),
      spreads(columns.cols, 0.0f),
      slopes(spreads),
      floors(spreads) {
    std::fill(columns.values.begin(), columns.values.end(), 0);
    job.for_blocks(tree.leaf_count(), 16, [&](Id begin, Id end) {
        Array<float> panel(Index{leaf_size} * tree.dims());
        for (Id leaf = begin; leaf < end; ++leaf) {
            load_panel(tree.points(), leaf * leaf_size, tree.points_in(leaf), frame, panel.data());
            describe(*this, leaf, panel.data(), tree.points_in(leaf));
        }
    });
}

}  // namespace starfold
