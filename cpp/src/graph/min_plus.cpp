// Each round admits one block K of nodes as stops on the way. The rows of K take them one at a
// time, and then every row i gains the min-plus product D[i, K] * D[K, :], which is nearly all the
// work.
#include "graph/min_plus.hpp"

#include "linalg/dense.hpp"

namespace starfold {
namespace {

constexpr Index block = 64, tile_height = 6, tile_width = tile_vectors * double_lanes;
constexpr Index strip_height = 4 * tile_height;

/// Some CPUs take minima on their adders, so the sum, rounded the same, goes to a multiplier.
constexpr auto shorten = [](auto best, auto a, auto b) {
    return simd::min(simd::fma(a, simd::broadcast(1.0), b), best);
};

bool any_finite(const double* values, Index count) {
    return std::count(values, values + count, infinity) < count;
}

void offer(double* known, double to_stop, const double* onward, Index count) {
    for (Index j = 0; j < count; ++j) known[j] = simd::min(to_stop + onward[j], known[j]);
}

class Rounds {
public:
    Rounds(PathTable& table, Job& job)
        : table_(table),
          size_(table.size()),
          job_(job),
          onward_(block * (size_ + tile_width)),
          onward_predecessors_(table.has_predecessors() ? block : 0, size_),
          is_reached_((size_ + tile_width - 1) / tile_width) {}

    void admit(Index first) {
        first_ = first;
        depth_ = std::min(block, size_ - first);
        const Dense<double> to_stops = distances_to_stops();
        job_.for_blocks(size_, 256, [&](Index begin, Index end) {
            update_block_rows(to_stops, begin, end);
            for (Index left = begin; left < end; left += tile_width) pack(left);
        });
        job_.for_blocks(size_, strip_height, [&](Index top, Index bottom) {
            double to_block[strip_height * block];
            for (Index i = top; i < bottom; ++i) {
                std::copy_n(table_.distances(i) + first, depth_, to_block + (i - top) * depth_);
            }
            if (!any_finite(to_block, (bottom - top) * depth_)) return;
            for (Index left = 0; left < size_; left += tile_width) {
                if (!is_reached_[left / tile_width]) continue;
                relax({to_block, bottom - top, depth_, depth_}, top, left);
            }
        });
    }

private:
    /// Cell (k, i) is the distance from i to k, both in the block, just before k becomes a stop.
    Dense<double> distances_to_stops() {
        Dense<double> corner(depth_, depth_), to_stops(depth_, depth_);
        for (Index i = 0; i < depth_; ++i) {
            std::copy_n(table_.distances(first_ + i) + first_, depth_, corner.row(i));
        }
        for (Index k = 0; k < depth_; ++k) {
            if (corner.row(k)[k] < 0) throw NegativeCycle();
            for (Index i = 0; i < depth_; ++i) {
                offer(corner.row(i), to_stops.row(k)[i] = corner.row(i)[k], corner.row(k), depth_);
            }
        }
        return to_stops;
    }

    void update_block_rows(const Dense<double>& to_stops, Index begin, Index end) {
        for (Index k = 0; k < depth_; ++k) {
            const double* const onward = table_.distances(first_ + k) + begin;
            if (!any_finite(onward, end - begin)) continue;
            for (Index i = 0; i < depth_; ++i) {
                const double to_stop = to_stops.row(k)[i];
                if (to_stop == infinity) continue;
                double* const known = table_.distances(first_ + i) + begin;
                if (table_.has_predecessors()) {
                    const Id* const last = table_.predecessors(first_ + k) + begin;
                    Id* const predecessors = table_.predecessors(first_ + i) + begin;
                    for (Index j = 0; j < end - begin; ++j) {
                        if (to_stop + onward[j] < known[j]) predecessors[j] = last[j];
                    }
                }
                offer(known, to_stop, onward, end - begin);
            }
        }
    }

    /// Copies a tile's width of the block's rows, from the column `left` on.
    void pack(Index left) {
        const Index width = std::min(tile_width, size_ - left);
        for (Index k = 0; k < depth_; ++k) {
            double* const target = &onward_[left * block + k * tile_width];
            std::fill(std::copy_n(table_.distances(first_ + k) + left, width, target),
                      target + tile_width, infinity);
            if (!table_.has_predecessors()) continue;
            std::copy_n(table_.predecessors(first_ + k) + left, width,
                        onward_predecessors_.row(k) + left);
        }
        is_reached_[left / tile_width] = any_finite(&onward_[left * block], depth_ * tile_width);
    }

    /// Offers the rows from `top` on, in a tile's width of columns, the ways through the block.
    void relax(Slab<const double> to_block, Index top, Index left) {
        const Index width = std::min(tile_width, size_ - left);
        for (Index i = 0; i < to_block.rows; i += tile_height) {
            const double* starts[tile_height];
            simd::Doubles best[tile_height][tile_vectors];
            STARFOLD_UNROLLED_FOR (int r = 0; r < tile_height; ++r) {
                const Index row = std::min(i + r, to_block.rows - 1);
                starts[r] = &to_block(row, 0);
                simd::prefetch(table_.distances(top + row) + left, width);
                STARFOLD_UNROLLED_FOR (int v = 0; v < tile_vectors; ++v) {
                    best[r][v] = simd::broadcast(infinity);
                }
            }
            sweep_tile(best, starts, {&onward_[left * block], tile_width}, depth_, shorten);
            double offers[tile_height][tile_width];
            STARFOLD_UNROLLED_FOR (int r = 0; r < tile_height; ++r) {
                STARFOLD_UNROLLED_FOR (int v = 0; v < tile_vectors; ++v) {
                    simd::store(offers[r] + v * double_lanes, best[r][v]);
                }
            }
            for (Index r = 0; r < std::min(tile_height, to_block.rows - i); ++r) {
                if (table_.has_predecessors())
                    trace(offers[r], starts[r], top + i + r, left, width);
                offer(table_.distances(top + i + r) + left, 0, offers[r], width);
            }
        }
    }

    /// A path that improves ends as that from its stop does. Taking the first of equal stops keeps
    /// cycles of length zero out of the predecessors.
    void trace(const double* offers, const double* to_block, Index row, Index left, Index width) {
        const double* const known = table_.distances(row) + left;
        Index improved = 0;
        for (Index j = 0; j < width; ++j) improved += offers[j] < known[j];
        if (!improved) return;
        simd::Vector<Index> stops[tile_vectors] = {};
        for (Index k = depth_ - 1; k >= 0; --k) {
            const double* const onward = &onward_[left * block + k * tile_width];
            STARFOLD_UNROLLED_FOR (int v = 0; v < tile_vectors; ++v) {
                const simd::Doubles through = to_block[k] + simd::load(onward + v * double_lanes);
                stops[v] = through == simd::load(offers + v * double_lanes) ? simd::broadcast(k)
                                                                            : stops[v];
            }
        }
        Id* const predecessors = table_.predecessors(row) + left;
        for (Index j = 0; j < width; ++j) {
            const Id last =
                onward_predecessors_.row(stops[j / double_lanes][j % double_lanes])[left + j];
            predecessors[j] = offers[j] < known[j] ? last : predecessors[j];
        }
    }

    PathTable& table_;
    Index size_;
    Job& job_;
    Index first_ = 0, depth_ = 0;  // The block.
    Array<double> onward_;         // Its rows, in panels of a tile's width.
    Dense<Id> onward_predecessors_;
    Array<std::uint8_t> is_reached_;  // By panel: whether any path leads there from the block.
};

}  // namespace

void close_paths(PathTable& table, Job& job) {
    Rounds rounds(table, job);
    for (Index first = 0; first < table.size(); first += block) {
        job.stage("Shortest paths", first, table.size());
        rounds.admit(first);
    }
}

}  // namespace starfold
