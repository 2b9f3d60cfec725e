#include "mds/screened_ranks.hpp"

#include "base/transpose.hpp"
#include "decomposition/scatter.hpp"
#include "linalg/panel.hpp"
#include "neighbors/float_panels.hpp"

namespace starfold {
namespace {

void turn_tile(const float* tile, float* turned) {
    for (int top = 0; top < panel_rows; top += float_lanes) {
        for (int left = 0; left < panel_rows; left += float_lanes) {
            simd::Floats square[float_lanes];
            STARFOLD_UNROLLED_FOR (int i = 0; i < float_lanes; ++i)
                square[i] = simd::load(tile + (top + i) * panel_rows + left);
            simd::transpose(square);
            STARFOLD_UNROLLED_FOR (int i = 0; i < float_lanes; ++i)
                simd::store(turned + (left + i) * panel_rows + top, square[i]);
        }
    }
}

class Screen {
public:
    Screen(const Space& space, const Rows& rows, const Array<Index>& judged,
           const Array<Index>& neighbors, Job& job)
        : ranks(neighbors.size(), 0),
          space_(space),
          rows_(rows),
          judged_(judged),
          neighbors_(neighbors),
          k_(neighbors.size() / judged.size()),
          dims_(space.dims()),
          // Any frame is right, and a poor one just leaves more in doubt.
          estimates_(rows, guess_frame(Observations{rows}, job), job),
          windows_(neighbors.size()),
          job_(job) {
        job.for_each(judged.size(), grain_for(k_ * dims_ / 8), [&](Index i) {
            // A sum of magnitudes is at most the Euclidean length times the root of their number.
            const double length = std::sqrt((space.norm() == Norm::manhattan ? dims_ : 1.0) *
                                            estimates_.squares()[judged[i]]);
            for (Index at = i * k_; at < (i + 1) * k_; ++at)
                windows_[at] = window(space.measure(rows, judged[i], neighbors[at]), length);
        });
    }

    /// Measures each pair once. All rows must be judged.
    void count_by_pairs() {
        const Index size = judged_.size();
        const auto count = [&](Index down, Index begin, Index end) {
            alignas(64) float tile[tile_cells], turned[tile_cells];
            const Index top = down * panel_rows;
            for (Index left = begin * panel_rows; left < end * panel_rows; left += panel_rows) {
                measure(estimates_.panel(top), top, left, tile);
                meet(tile, top, left);
                if (left == top) continue;
                turn_tile(tile, turned);
                meet(turned, left, top);
            }
        };
        for_tile_runs(panel_count(size), job_, count, dims_ >= 512 ? 1 : 4);
    }

    /// Measures from each judged row to all rows.
    void count_by_rows() {
        job_.for_blocks(judged_.size(), panel_rows, [&](Index top, Index end) {
            const Array<Id> picks(judged_.begin() + top, judged_.begin() + end);
            Array<float> panel(panel_rows * dims_), tile(tile_cells);
            gather_panel(rows_, picks.data(), picks.size(), estimates_.frame(), panel.data());
            for (Index left = 0; left < row_count(rows_); left += panel_rows) {
                measure(panel.data(), top, left, tile.data());
                meet(tile.data(), top, left);
            }
        });
    }

    Array<Index> ranks;

private:
    /// A neighbour's reduced distance. Estimates up to `low` are surely nearer, and those from
    /// `high` on surely farther.
    struct Window {
        double exact;
        float low, high;
    };

    bool is_squared() const { return space_.norm() == Norm::euclidean; }
    double to_length(double reduced) const { return is_squared() ? std::sqrt(reduced) : reduced; }

    /// The sums round, and so have the coordinates, by 2^-24 of |a| + |b| <= 2 |a| + distance.
    Window window(double exact, double own_length) const {
        const double length = to_length(exact) * estimates_.frame().scale;
        constexpr Index part_axes = FloatPanels::part_axes;
        const double slack =
            (length * (part_axes + dims_ / part_axes + 8) + 4 * own_length) * 0x1p-24 + 1e-15;
        const double low = length - slack, high = length + slack;
        if (!(high < 1e18)) return {exact, -1, NAN};  // Beyond float32, nothing is sure.
        return {exact,
                float(low <= 0       ? -1
                      : is_squared() ? low * low
                                     : low),
                float(is_squared() ? high * high : high)};
    }

    Index judged_from(Index top) const { return std::min<Index>(panel_rows, judged_.size() - top); }

    void measure(const float* panel, Index top, Index left, float* tile) const {
        job_.checkpoint();
        estimates_.measure(space_.norm(), panel, judged_from(top), left, tile);
    }

    /// Counts a tile of estimates, from the judged rows from `top` on to the rows from `left` on.
    void meet(const float* tile, Index top, Index left) {
        const simd::Mask real = simd::first_bits(row_count(rows_) - left);
        for (Index i = top; i < top + judged_from(top); ++i, tile += panel_rows) {
            const auto all_but = [&](Index row) {
                return row >= left && row < left + panel_rows ? ~simd::bit(row - left) : real;
            };
            const simd::Mask others = real & all_but(judged_[i]);
            simd::Mask measured = 0;
            double exact[panel_rows];
            for (Index at = i * k_; at < (i + 1) * k_; ++at) {
                const Window& own = windows_[at];
                const simd::Mask nearer = simd::mask_of_64<float>([&](int j) {
                    return simd::at_most(simd::load(tile + j), simd::broadcast(own.low));
                });
                const simd::Mask farther = simd::mask_of_64<float>([&](int j) {
                    return simd::at_most(simd::broadcast(own.high), simd::load(tile + j));
                });
                const simd::Mask doubtful = others & all_but(neighbors_[at]) & ~(nearer | farther);
                ranks[at] += simd::count(nearer & others);
                simd::for_bits(doubtful, [&](int j) {
                    if (!(measured >> j & 1))
                        exact[j] = space_.measure(rows_, judged_[i], left + j);
                    ranks[at] +=
                        std::pair(exact[j], left + j) < std::pair(own.exact, neighbors_[at]);
                });
                measured |= doubtful;
            }
        }
    }

    const Space& space_;
    const Rows& rows_;
    const Array<Index>&judged_, &neighbors_;
    Index k_, dims_;
    FloatPanels estimates_;
    Array<Window> windows_;
    Job& job_;
};

}  // namespace

Array<Index> screened_ranks(const Space& space, const Rows& coordinates, const Array<Index>& judged,
                            const Array<Index>& neighbors, Job& job) {
    Screen screen(space, coordinates, judged, neighbors, job);
    Index(judged.size()) == row_count(coordinates) ? screen.count_by_pairs()
                                                   : screen.count_by_rows();
    return std::move(screen.ranks);
}

}  // namespace starfold
