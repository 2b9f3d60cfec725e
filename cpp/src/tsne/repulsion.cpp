#include "tsne/repulsion.hpp"

namespace starfold::sne {
namespace {

/// In a map narrower than this, w is 1 more nearly than a mesh could tell.
constexpr float speck_extent = 0.15f;

double repel_in_speck(const Layout& positions, Layout& forces, Job& job) {
    const Index size = positions.size;
    const Array<double> totals = column_sums(positions, job);
    job.for_each(size, light_grain, [&](Index i) {
        for (Index k = 0; k < positions.dims; ++k) {
            forces[i][k] = static_cast<double>(size) * positions[i][k] - totals[k];
        }
    });
    return size * (size - 1.0);
}

double repel_pair_by_pair(const Layout& positions, Layout& forces, Job& job) {
    const Index size = positions.size, dims = positions.dims;
    const auto of_block = [&](Index begin, Index end) {
        double total = 0;
        for (Index i = begin; i < end; ++i) {
            const float* const own = positions[i];
            std::fill_n(forces[i], dims, 0.0f);
            for (Index j = 0; j < size; ++j) {
                if (j == i) continue;
                const float* const other = positions[j];
                float square = 1;
                for (Index k = 0; k < dims; ++k)
                    square += (own[k] - other[k]) * (own[k] - other[k]);
                const float w = 1 / square;
                for (Index k = 0; k < dims; ++k) forces[i][k] += w * w * (own[k] - other[k]);
                total += w;
            }
        }
        return total;
    };
    return job.reduce(size, grain_for(size * dims), 0.0, of_block, std::plus<>{});
}

}  // namespace

double Repulsion::operator()(const Layout& positions, const Box& box, Layout& forces, Job& job) {
    if (positions.dims > 3) return repel_pair_by_pair(positions, forces, job);
    if (method_ == TsneMethod::automatic) {
        if (box.extent() < speck_extent) return repel_in_speck(positions, forces, job);
        if (Mesh::suits(positions, box)) return mesh_.repel(positions, box, forces, job);
    }
    return repel_by_tree(positions, box, angle_, forces, job);
}

}  // namespace starfold::sne
