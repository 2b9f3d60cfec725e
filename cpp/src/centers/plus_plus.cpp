// Greedy k-means++ needs a pass over the rows for each centre. On many rows, those passes run over
// a pool instead: rows drawn by their squared distance D^2 from the centres so far, and weighted by
// 1 / D^2, which makes sums over the pool unbiased. Rare, distant groups are in it, as they would
// not be in a plain subsample. Once new centres have claimed most of the pool, it is drawn again.
#include <numeric>

#include "centers/seeding.hpp"
#include "linalg/panel.hpp"
#include "linalg/products.hpp"

namespace starfold {
namespace {

/// Brings outliers in to where their squared distances are finite in float32.
void tame(float* values, Index count) {
    for (Index i = 0; i < count; ++i) values[i] = simd::max(-1e15f, simd::min(values[i], 1e15f));
}

Array<float> in_frame(const Sample& sample, const Id* rows, Index count) {
    Array<float> points(count * sample.dims());
    for (Index i = 0; i < count; ++i) {
        load_rows(sample.rows, rows[i], 1, sample.frame, &points[i * sample.dims()], 0);
    }
    tame(points.data(), points.size());
    return points;
}

/// Calls sink(point, i, squares) with the squared distances from each point to a panel's rows.
template <class Sink>
void for_squares(const Array<float>& points, const float* panel, Index dims, const Sink& sink) {
    for_products<float>({points.data(), dims}, points.size() / dims, {panel, panel_rows},
                        panel_rows, dims, add_square_difference, sink);
}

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
    /// With `size` draws, or all the rows if `size` is 0. `squares` has each row's D^2.
    Pool(const Sample& sample, const Array<float>& squares, Index size, const Random& random,
         Job& job)
        : sample_(sample) {
        const auto share = [&](Index row) { return sample.weight(row) * squares[row]; };
        double total = 0, running = 0;
        for (Index row = 0; size > 0 && row < sample.size(); ++row) total += share(row);
        // One draw falls in each of `size` equal parts of the total.
        double ticket = random.uniform(0) * total / std::max<Index>(size, 1);
        for (Index row = 0, drawn = 0; row < sample.size(); ++row) {
            running += share(row);
            const Index before = drawn;
            for (; ticket < running;
                 ticket = (drawn + random.uniform(drawn)) * total / std::max<Index>(size, 1)) {
                if (size == 0) break;
                ++drawn;
            }
            if (size == 0 ? share(row) == 0 : drawn == before) continue;
            rows_.push_back(row);
            weights_.push_back(size ? double(drawn - before) / squares[row]
                                    : sample.weight(row) / sample.total_weight);
            squares_.push_back(squares[row]);
        }
        const Index count = rows_.size(), padded = panel_count(count) * panel_rows,
                    dims = sample.dims();
        weights_.resize(padded, 0.0);
        squares_.resize(padded, 0.0f);
        panels_.resize(padded * dims);
        totals_.resize(panel_count(count));
        job.for_blocks(count, panel_grain(8 * dims), [&](Index begin, Index end) {
            for_panels(begin, end, job, [&](Index first, int filled) {
                gather_panel(sample.rows, &rows_[first], filled, sample.frame,
                             &panels_[first * dims]);
                tame(&panels_[first * dims], panel_rows * dims);
                totals_[first / panel_rows] = total_of(first, &squares_[first]);
            });
        });
    }

    /// The weighted sum of D^2.
    double potential() const { return std::accumulate(totals_.begin(), totals_.end(), 0.0); }

    /// Draws `trials` rows by D^2, and takes as a centre the one that leaves the least potential.
    Id add_center(int trials, const Random& random, Job& job) {
        std::vector<Id> candidates(trials);
        for (int t = 0; t < trials; ++t) candidates[t] = draw(random.uniform(t) * potential());
        const Array<float> points = in_frame(sample_, candidates.data(), trials);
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
        return candidates[best];
    }

private:
    double total_of(Index first, const float* squares) const {
        simd::Doubles sums{};
        for (int i = 0; i < panel_rows; i += simd::lanes<double>) {
            sums =
                simd::fma(simd::load(&weights_[first + i]), simd::load_widened(squares + i), sums);
        }
        return simd::sum(sums);
    }

    Id draw(double ticket) const {
        const Index first =
            panel_rows * find_share(totals_.size(), ticket, [&](Index p) { return totals_[p]; });
        const auto share = [&](Index i) { return weights_[first + i] * squares_[first + i]; };
        return rows_[first + find_share(panel_rows, ticket, share)];
    }

    const Sample& sample_;
    std::vector<Id> rows_;
    std::vector<double> weights_, totals_;  // By row, and weight times D^2 by panel.
    std::vector<float> squares_;
    Array<float> panels_, tried_;
};

/// Lowers every row's D^2 to that from the new centres.
void approach(const Sample& sample, const Array<float>& centers, Array<float>& squares, Job& job) {
    const Index dims = sample.dims();
    job.for_blocks(
        sample.size(), panel_grain(centers.size() + 8 * dims), [&](Index begin, Index end) {
            Array<float> panel(panel_rows * dims);
            for_panels(begin, end, job, [&](Index first, int count) {
                load_panel(sample.rows, first, count, sample.frame, panel.data());
                tame(panel.data(), panel.size());
                for_squares(centers, panel.data(), dims, [&](Index, Index i, auto found) {
                    simd::store(&squares[first + i],
                                simd::min(found, simd::load(&squares[first + i])));
                });
            });
        });
}

}  // namespace

std::vector<Id> kmeans_plus_plus(const Sample& sample, Index count, const Random& random,
                                 Job& job) {
    const int trials = 2 + static_cast<int>(std::log(count));
    const Index draws = 4096 + 24 * count, pool_size = sample.size() > 3 * draws ? draws : 0;
    std::vector<Id> rows{RowLottery(sample).draw(random, 0)};
    Array<float> squares =
        job.filled(panel_count(sample.size()) * panel_rows, std::numeric_limits<float>::max());
    for (Index known = 0, found = 1; found < count && found > known;) {
        job.stage("Seeding", found, count);
        approach(sample, in_frame(sample, &rows[known], found - known), squares, job);
        known = found;
        Pool pool(sample, squares, pool_size, random.stream(2 * found), job);
        const double stale = pool_size ? pool.potential() / 4 : 0;
        for (; found < count && pool.potential() > stale; ++found) {
            job.stage("Seeding", found, count);
            rows.push_back(pool.add_center(trials, random.stream(2 * found + 1), job));
        }
    }
    return rows;
}

}  // namespace starfold
