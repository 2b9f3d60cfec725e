#include "base/sort.hpp"
#include "mds/isotonic.hpp"
#include "mds/stress.hpp"

namespace starfold {
namespace {

constexpr Index run_length = 1024, curve_points = 256;
/// Dissimilarities that differ by a smaller share than this do so by rounding, and are tied.
constexpr double tie_width = 1e-12;

struct Pair {
    std::uint32_t a, b : 31;
    std::uint32_t ends_tie : 1;  ///< Tied pairs share a disparity, so only their last has a knot.
};

struct MeasuredPair {
    double dissimilarity;
    Pair pair;
};

Array<MeasuredPair> sorted_pairs(const PairTable& table, Job& job) {
    Array<MeasuredPair> pairs(table.rows() * (table.rows() - 1) / 2);
    table.for_strips(job, [&](Index first, Index count, const double* values) {
        for (Index a = first; a < first + count; ++a, values += table.stride()) {
            for (Index b = 0; b < a; ++b)
                pairs[a * (a - 1) / 2 + b] = {values[b], {std::uint32_t(a), std::uint32_t(b), 0}};
        }
    });
    radix_sort(pairs, [](const MeasuredPair& pair) { return sort_key(pair.dissimilarity); }, job);
    return pairs;
}

/// Calls body(dims), with a constant for the usual sizes.
template <class Body>
void with_dims(Index dims, const Body& body) {
    if (dims == 2) return body(std::integral_constant<Index, 2>{});
    if (dims == 3) return body(std::integral_constant<Index, 3>{});
    body(dims);
}

/// Pairs are sorted once. Nothing else is kept for each: distances are cheaper to find again than
/// to fetch, and the disparities are the slopes between a few knots.
class OrdinalStress : public Stress {
public:
    OrdinalStress(const PairTable& table, Job& job) : job_(job) {
        const Array<MeasuredPair> sorted = sorted_pairs(table, job);
        const Index size = sorted.size();
        const auto at = [&](Index i) { return i < size ? sorted[i].dissimilarity : infinity; };
        pairs_.resize(size);
        job.for_each(size, light_grain, [&](Index i) {
            pairs_[i] = sorted[i].pair;
            pairs_[i].ends_tie = at(i + 1) > at(i) * (1 + tie_width);
        });
        while (at(zeros_) == 0) ++zeros_;
        given_.reserve(size + 1);
        given_.push_back({1.0 * zeros_, 0});
        double sum = 0;
        for (Index i = zeros_; i < size; ++i) {
            sum += at(i) / at(size - 1);
            if (pairs_[i].ends_tie) given_.push_back({i + 1.0, sum});
            if (i % (64 * light_grain) == 0) job.checkpoint();
        }
        normalize(given_);
        for (Index point = 0; point <= curve_points && zeros_ < size; ++point) {
            const Index rank = zeros_ + (size - 1 - zeros_) * point / curve_points;
            if (marks_.empty() || at(rank) > marks_.back().second * (1 + tie_width))
                marks_.emplace_back(rank, at(rank));
        }
    }

    double evaluate(const Dense<double>& map, Index step, Dense<double>& pushes) override {
        if (step == 0) fitted_.clear();
        const double stress = step == 0 ? infinity : refit(map);
        const Index grain = std::max(16 * run_length, 8 * map.rows / run_length * run_length);
        const auto push = [&](Index begin, Index end, double* sums) {
            for_runs(map, begin, end,
                     [&](Index first, Index count, double* ratios, double* wanted) {
                         for (Index i = 0; i < count; ++i) ratios[i] = wanted[i] / ratios[i];
                         push_apart(map, &pairs_[first], count, ratios, sums);
                     });
        };
        pushes.values = job_.sum(pairs_.size(), grain, map.values.size(), push);
        return stress;
    }

    Array<double> curve() const override {
        Array<double> points;
        for (const auto& [rank, dissimilarity] : marks_) {
            points.insert(points.end(), {dissimilarity, 0});
            read_slopes(disparities(), rank, 1, &points.back());
        }
        return points;
    }

private:
    const Array<Knot>& disparities() const { return fitted_.empty() ? given_ : fitted_; }

    void normalize(Array<Knot>& knots) const {
        double squares = 0;
        for (std::size_t i = 1; i < knots.size(); ++i)
            squares += (knots[i].sum - knots[i - 1].sum) * slope(knots[i - 1], knots[i]);
        const double scale = squares > 0 ? std::sqrt(pairs_.size() / squares) : 0;
        for (Knot& knot : knots) knot.sum *= scale;
    }

    /// Calls body(first, count, distances, disparities) on short runs of the pairs.
    template <class Body>
    void for_runs(const Dense<double>& map, Index begin, Index end, const Body& body) const {
        double distances[run_length], wanted[run_length];
        for (Index first = begin; first < end; first += run_length) {
            const Index count = std::min(run_length, end - first);
            measure(map, &pairs_[first], count, distances);
            read_slopes(disparities(), first, count, wanted);
            body(first, count, distances, wanted);
        }
    }

    static void measure(const Dense<double>& map, const Pair* pairs, Index count,
                        double* __restrict distances) {
        with_dims(map.cols, [=, places = map.values.data()](auto dims) {
            for (Index i = 0; i < count; ++i) {
                const double *a = places + pairs[i].a * dims, *b = places + pairs[i].b * dims;
                double square = least_square;
                for (Index j = 0; j < dims; ++j) square += (a[j] - b[j]) * (a[j] - b[j]);
                distances[i] = square;
            }
        });
        for (Index i = 0; i < count; ++i) distances[i] = std::sqrt(distances[i]);
    }

    static void push_apart(const Dense<double>& map, const Pair* pairs, Index count,
                           const double* ratios, double* __restrict sums) {
        with_dims(map.cols, [=, places = map.values.data()](auto dims) {
            for (Index i = 0; i < count; ++i) {
                const Index a = pairs[i].a * dims, b = pairs[i].b * dims;
                const double ratio = ratios[i];
                for (Index j = 0; j < dims; ++j) {
                    const double push = ratio * (places[a + j] - places[b + j]);
                    sums[a + j] += push, sums[b + j] -= push;
                }
            }
        });
    }

    /// Returns the stress under the present disparities, and then fits them to this map.
    double refit(const Dense<double>& map) {
        struct Piece {
            Array<Knot> hull;
            double sum = 0, stress = 0;
        };
        constexpr Index grain = 16 * run_length;
        std::vector<Piece> pieces(pairs_.size() / grain + 1);
        job_.for_blocks(pairs_.size(), grain, [&](Index begin, Index end) {
            Piece& piece = pieces[begin / grain];
            for_runs(map, begin, end, [&](Index first, Index count, double* found, double* wanted) {
                Knot knots[run_length];
                Index size = 0;
                const Index skipped = std::clamp<Index>(zeros_ - first, 0, count);
                double sum = piece.sum, stress = 0, place = first + skipped;
                for (Index i = 0; i < skipped; ++i) stress += found[i] * found[i];
                for (Index i = skipped; i < count; ++i) {
                    stress += (found[i] - wanted[i]) * (found[i] - wanted[i]);
                    knots[size] = {++place, sum += found[i]};
                    size += pairs_[first + i].ends_tie;
                }
                piece.hull.insert(piece.hull.end(), knots, knots + keep_hull(knots, size));
                piece.sum = sum, piece.stress += stress;
            });
            piece.hull.resize(keep_hull(piece.hull.data(), piece.hull.size()));
        });
        fitted_.assign(1, given_[0]);
        double sum = 0, stress = 0;
        for (const Piece& piece : pieces) {
            for (const Knot& knot : piece.hull) fitted_.push_back({knot.count, sum + knot.sum});
            sum += piece.sum, stress += piece.stress;
        }
        fitted_.resize(keep_hull(fitted_.data(), fitted_.size()));
        normalize(fitted_);
        return stress;
    }

    Job& job_;
    Array<Pair> pairs_;
    Index zeros_ = 0;
    Array<Knot> given_, fitted_;  // The first step takes the dissimilarities as they are.
    std::vector<std::pair<Index, double>> marks_;  // The ranks and dissimilarities of the curve.
};

}  // namespace

std::unique_ptr<Stress> ordinal_stress(const PairTable& dissimilarities, Job& job) {
    return std::make_unique<OrdinalStress>(dissimilarities, job);
}

}  // namespace starfold
