#include "tsne/springs.hpp"

#include <cmath>

#include "base/exp_log.hpp"

namespace starfold::sne {
namespace {

using simd::Floats;

template <int First, int... Lane>
Floats alternate_lanes(Floats a, Floats b, std::integer_sequence<int, Lane...>) {
    return __builtin_shufflevector(a, b, (First + 2 * Lane)...);
}

/// Two coordinates, in one load, of each of half a vector of points.
template <int... Lane>
[[gnu::always_inline]] inline Floats load_pairs(const float* first, Index width, const Id* points,
                                                std::integer_sequence<int, Lane...>) {
    const auto pair = [&](std::uint32_t point) {
        double bits;
        std::memcpy(&bits, first + width * point, sizeof bits);
        return bits;
    };
    return (Floats)simd::Doubles{pair(points[Lane])...};
}

/// Sets `gaps` to y_i - y_j, by axis, for a vector of points j, and gives 1 / w_ij.
/// A `Width` of 0 stands for any.
template <int Width>
[[gnu::always_inline]] inline Floats measure(const Layout& positions, Index i, const Id* targets,
                                             float* gaps) {
    constexpr int lanes = simd::lanes<float>;
    constexpr auto each_lane = std::make_integer_sequence<int, lanes>{};
    constexpr auto each_pair = std::make_integer_sequence<int, lanes / 2>{};
    const Index width = Width ? Width : positions.width;
    const float* const all = positions[0];
    Floats squares = simd::broadcast(1.0f);
    for (Index axis = 0; axis < width; axis += 2) {
        const Floats a = load_pairs(all + axis, width, targets, each_pair);
        const Floats b = load_pairs(all + axis, width, targets + lanes / 2, each_pair);
        const Floats x = all[i * width + axis] - alternate_lanes<0>(a, b, each_lane);
        const Floats y = all[i * width + axis + 1] - alternate_lanes<1>(a, b, each_lane);
        simd::store(gaps + axis * lanes, x);
        simd::store(gaps + (axis + 1) * lanes, y);
        squares = simd::fma(x, x, simd::fma(y, y, squares));
    }
    return squares;
}

/// Calls body(width, gaps, sums), with the width as a constant if it is usual, and room for a
/// vector an axis, which then stays in registers.
template <class Body>
auto with_width(Index width, const Body& body) {
    constexpr int lanes = simd::lanes<float>;
    const auto fixed = [&](auto constant) {
        float gaps[constant * lanes], sums[constant * lanes];
        return body(constant, gaps, sums);
    };
    if (width == 2) return fixed(std::integral_constant<int, 2>{});
    if (width == 4) return fixed(std::integral_constant<int, 4>{});
    Array<float> gaps(width * lanes), sums(width * lanes);
    return body(std::integral_constant<int, 0>{}, gaps.data(), sums.data());
}

std::uint16_t rounded_upper_half(float value) {
    std::uint32_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    return (bits + 0x8000) >> 16;
}

}  // namespace

Springs::Springs(const SymmetricGraph& graph, Job& job) : offsets_(graph.size() + 1, 0) {
    for (Index i = 0; i < size(); ++i) {
        offsets_[i + 1] =
            offsets_[i] + (graph.offsets[i + 1] - graph.offsets[i] + lanes - 1) / lanes;
    }
    bundles_.resize(offsets_.back());
    const auto fill = [&](Index begin, Index end) {
        double total = 0;
        for (Index i = begin; i < end; ++i) {
            for (Index b = offsets_[i], edge = graph.offsets[i]; b < offsets_[i + 1]; ++b) {
                Bundle& bundle = bundles_[b];
                for (int lane = 0; lane < lanes; ++lane, ++edge) {
                    const bool spare = edge >= graph.offsets[i + 1];
                    bundle.targets[lane] = spare ? i : graph.columns[edge];
                    bundle.upper_halves[lane] = spare ? 0 : rounded_upper_half(graph.weights[edge]);
                }
                total += simd::sum(bundle.weights());
            }
        }
        return total;
    };
    const double total = job.reduce(size(), grain(), 0.0, fill, std::plus<>{});
    unit_ = total > 0 ? 1 / total : 0;
}

void Springs::renumber(const Array<Id>& order, Job& job) {
    Array<Id> numbers(size());
    Array<Index> offsets(size() + 1, 0);
    for (Index i = 0; i < size(); ++i) {
        numbers[order[i]] = i;
        offsets[i + 1] = offsets[i] + offsets_[order[i] + 1] - offsets_[order[i]];
    }
    Array<Bundle> bundles(bundles_.size());
    job.for_each(size(), grain(), [&](Index i) {
        for (Index b = offsets[i], old = offsets_[order[i]]; b < offsets[i + 1]; ++b, ++old) {
            bundles[b] = bundles_[old];
            for (Id& target : bundles[b].targets) target = numbers[target];
        }
    });
    offsets_.swap(offsets);
    bundles_.swap(bundles);
}

void Springs::add_attraction(const Layout& positions, double pull, double push, Layout& forces,
                             Job& job) const {
    constexpr Index lookahead = 2048 / sizeof(Bundle);
    const Bundle* const beyond = bundles_.data() + bundles_.size();
    const float pull_scale = pull * unit_, push_scale = push;
    job.for_blocks(size(), grain(), [&](Index begin, Index end) {
        with_width(positions.width, [&](auto fixed, float* gaps, float* sums) {
            const Index width = fixed ? fixed : positions.width;
            for (Index i = begin; i < end; ++i) {
                for (Index k = 0; k < width; ++k) simd::store(sums + k * lanes, Floats{});
                const Bundle* const last = bundles_.data() + offsets_[i + 1];
                for (const Bundle* b = bundles_.data() + offsets_[i]; b < last; ++b) {
                    if (beyond - b > lookahead) simd::prefetch(b + lookahead, 1);
                    const Floats pulls =
                        b->weights() / measure<fixed>(positions, i, b->targets, gaps);
                    for (Index k = 0; k < width * lanes; k += lanes) {
                        simd::store(sums + k,
                                    simd::fma(pulls, simd::load(gaps + k), simd::load(sums + k)));
                    }
                }
                for (Index k = 0; k < width; ++k) {
                    float& force = forces[i][k];
                    force =
                        push_scale * force + pull_scale * simd::sum(simd::load(sums + k * lanes));
                }
            }
        });
    });
}

double Springs::divergence(const Layout& positions, Job& job) const {
    if (unit_ == 0) return 0;
    const auto of_block = [&](Index begin, Index end) {
        return with_width(positions.width, [&](auto fixed, float* gaps, float*) {
            double total = 0;
            for (Index i = begin; i < end; ++i) {
                Floats sums{};
                for (Index b = offsets_[i]; b < offsets_[i + 1]; ++b) {
                    const Floats weights = bundles_[b].weights();
                    const Floats squares = measure<fixed>(positions, i, bundles_[b].targets, gaps);
                    sums += weights * simd::log(weights * squares);
                }
                total += simd::sum(sums);
            }
            return total;
        });
    };
    return unit_ * job.reduce(size(), grain(), 0.0, of_block, std::plus<>{}) + std::log(unit_);
}

}  // namespace starfold::sne
