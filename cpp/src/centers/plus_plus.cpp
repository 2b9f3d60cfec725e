// Greedy k-means++ needs a pass over the rows for each centre. On many rows, those passes run over
// a pool instead: rows drawn by their squared distance D^2 from the centres so far, and weighted by
// 1 / D^2, which makes sums over the pool unbiased. Rare, distant groups are in it, as they would
// not be in a plain subsample. Once new centres have claimed most of the pool, it is drawn again.
#include <numeric>

#include "centers/pool_draws.hpp"
#include "centers/seeding.hpp"

namespace starfold {
namespace {

/// The item at which the running total of value(i) reaches `ticket`, which it is then left with.
template <class Value>
Index find_share(Index count, double& ticket, const Value& value) {
    Index last = 0;
    for (Index i = 0; i < count; ++i) {
        const double share = value(i);
        if (!(share > 0)) continue;
        if (ticket <= share) return i;
        ticket -= share;
        last = i;
    }
    ticket = infinity;
    return last;
}

class Pool {
public:
    Pool(const Sample& sample, const PoolDraws& draws, Job& job)
        : sample_{draws.points, {}, sample.frame, 0},
          rows_(draws.rows),
          weights_(draws.weights),
          squares_(draws.squares) {
        const Index count = rows_.size(), padded = panel_count(count) * panel_rows,
                    dims = sample.dims();
        weights_.resize(padded, 0.0);
        squares_.resize(padded, 0.0f);
        panels_.resize(padded * dims);
        totals_.resize(panel_count(count));
        job.for_blocks(count, panel_grain(8 * dims), [&](Index begin, Index end) {
            for_panels(begin, end, job, [&](Index first, int filled) {
                gather_panel(draws.points, &rows_[first], filled, sample.frame,
                             &panels_[first * dims]);
                tame(&panels_[first * dims], panel_rows * dims);
                totals_[first / panel_rows] = total_of(first, &squares_[first]);
            });
        });
    }

    /// The weighted sum of D^2.
    double potential() const { return std::accumulate(totals_.begin(), totals_.end(), 0.0); }

    /// Draws `trials` rows by D^2, and takes as a centre the one that leaves the least potential.
    /// Appends it to `centers`, and returns its place among the draws.
    Index add_center(int trials, const Random& random, Array<double>& centers, Job& job) {
        std::vector<Index> places(trials), candidates(trials);
        for (int t = 0; t < trials; ++t) {
            places[t] = draw(random.uniform(t) * potential());
            candidates[t] = rows_[places[t]];
        }
        const Array<double> copies = sample_.copy(candidates);
        const Array<float> points = in_frame(sample_, copies);
        const Index size = squares_.size(), panels = totals_.size(), dims = sample_.dims();
        tried_.resize(trials * size);
        Array<double> totals(trials * panels);
        job.for_blocks(size, panel_grain(2 * trials * (dims + 4)), [&](Index begin, Index end) {
            for (Index first = begin; first < end; first += panel_rows) {
                for_squares(points, &panels_[first * dims], dims,
                            [&](Index t, Index i, auto squares) {
                                simd::store(&tried_[t * size + first + i],
                                            simd::min(squares, simd::load(&squares_[first + i])));
                            });
                for (int t = 0; t < trials; ++t) {
                    totals[t * panels + first / panel_rows] =
                        total_of(first, &tried_[t * size + first]);
                }
            }
        });
        int best = 0;
        double least = infinity;
        for (int t = 0; t < trials; ++t) {
            const double left =
                std::accumulate(&totals[t * panels], &totals[t * panels] + panels, 0.0);
            if (left < least * (1 - 1e-6)) least = left, best = t;  // Not by rounding alone.
        }
        std::copy_n(&tried_[best * size], size, squares_.begin());
        std::copy_n(&totals[best * panels], panels, totals_.begin());
        centers.insert(centers.end(), &copies[best * dims], &copies[best * dims] + dims);
        return places[best];
    }

private:
    double total_of(Index first, const float* squares) const {
        return simd::sum(weighted_squares(&weights_[first], squares));
    }

    Index draw(double ticket) const {
        const Index first =
            panel_rows * find_share(totals_.size(), ticket, [&](Index p) { return totals_[p]; });
        const auto share = [&](Index i) { return weights_[first + i] * squares_[first + i]; };
        return first + find_share(panel_rows, ticket, share);
    }

    const Sample sample_;
    const std::vector<Id>& rows_;
    std::vector<double> weights_, totals_;  // By row, and weight times D^2 by panel.
    std::vector<float> squares_;
    Array<float> panels_, tried_;
};

}  // namespace

std::vector<Index> kmeans_plus_plus(const Sample& sample, Index count, const Random& random,
                                    Job& job) {
    const int trials = 2 + static_cast<int>(std::log(count));
    const Index draws = 4096 + 24 * count, pool_size = sample.size() > 3 * draws ? draws : 0;
    std::vector<Index> rows = draw_rows(sample, random, 1);
    Array<double> centers = sample.copy(rows);
    PoolDrawer drawer(sample, pool_size);
    for (Index known = 0, found = 1; found < count && found > known;) {
        job.stage("Seeding", found, count);
        known = found;
        const PoolDraws drawn = drawer.draw(centers, random.stream(2 * found), job);
        Pool pool(sample, drawn, job);
        const double stale = pool_size ? pool.potential() / 4 : 0;
        for (; found < count && pool.potential() > stale; ++found) {
            job.stage("Seeding", found, count);
            const Index place = pool.add_center(trials, random.stream(2 * found + 1), centers, job);
            rows.push_back(drawn.numbers[place]);
        }
    }
    return rows;
}

}  // namespace starfold
