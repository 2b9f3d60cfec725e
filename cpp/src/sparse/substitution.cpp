// Solving with a factor, which takes about as long as reading it twice.
#include "sparse/factorization.hpp"

namespace starfold {
namespace {

/// Vectors that share one reading of the factor.
constexpr Index most_vectors = 8;

/// Zeros for a front's part of each vector.
Slab<double> cleared(Array<double>& scratch, Index count, const Front& front) {
    const Index length = simd::padded<double>(front.size());
    scratch.assign(count * length, 0.0);
    return {scratch.data(), count, length, length};
}

/// One block of vectors on its way up the tree and down again. A front hands its border's values
/// to its parent, so that branches never write to the same place.
class Substitution {
public:
    Substitution(const FrontTree& tree, const std::vector<Front>& fronts, Slab<double> values)
        : tree_(tree), fronts_(fronts), values_(values), starts_(fronts.size() + 1, 0) {
        for (std::size_t f = 0; f < fronts.size(); ++f)
            starts_[f + 1] = starts_[f] + values.rows * fronts[f].border;
        handed_.resize(starts_.back());
    }

    void run(Job& job) {
        job.run(tree_.branches.size(), [&](Index b) {
            Array<double> scratch;
            for (Id f = tree_.branches[b].end - 1; f >= tree_.branches[b].begin; --f)
                up(f, scratch);
        });
        Array<double> shared;
        std::for_each(tree_.trunk.rbegin(), tree_.trunk.rend(),
                      [&](Id f) { job.checkpoint(), up(f, shared); });
        for (const Id f : tree_.trunk) job.checkpoint(), down(f, shared);
        job.run(tree_.branches.size(), [&](Index b) {
            Array<double> scratch;
            for (Id f = tree_.branches[b].begin; f < tree_.branches[b].end; ++f) down(f, scratch);
        });
    }

private:
    double* handed(Id f, Index v) { return handed_.data() + starts_[f] + v * fronts_[f].border; }

    void gather(const Front& front, Id first, Slab<double> local) const {
        for (Index v = 0; v < local.rows; ++v) {
            for (Id i = first; i < front.size(); ++i) local(v, i) = values_(v, front.variables[i]);
        }
    }

    void scatter_pivots(const Front& front, Slab<double> local) const {
        for (Index v = 0; v < local.rows; ++v) {
            for (Id i = front.border; i < front.size(); ++i)
                values_(v, front.variables[i]) = local(v, i);
        }
    }

    void up(Id f, Array<double>& scratch) {
        const Front& front = fronts_[f];
        const Slab<double> local = cleared(scratch, values_.rows, front);
        gather(front, front.border, local);
        tree_.for_children(f, [&](Id c) {
            for (Index v = 0; v < local.rows; ++v) {
                const double* value = handed(c, v);
                for (const Id place : fronts_[c].places) local(v, place) += *value++;
            }
        });
        front.forward(local);
        scatter_pivots(front, local);
        for (Index v = 0; v < local.rows; ++v)
            std::copy_n(&local(v, 0), front.border, handed(f, v));
    }

    void down(Id f, Array<double>& scratch) const {
        const Slab<double> local = cleared(scratch, values_.rows, fronts_[f]);
        gather(fronts_[f], 0, local);
        fronts_[f].backward(local);
        scatter_pivots(fronts_[f], local);
    }

    const FrontTree& tree_;
    const std::vector<Front>& fronts_;
    Slab<double> values_;
    std::vector<Index> starts_;
    Array<double> handed_;
};

}  // namespace

void Front::forward(Slab<double> vectors) const {
    const double* row = multipliers.data();
    for (Id pivot = size() - 1; pivot >= border; row += simd::padded<double>(pivot--)) {
        for (Index v = 0; v < vectors.rows; ++v) {
            double* const x = &vectors(v, 0);
            const simd::Doubles factor = simd::broadcast(-x[pivot]);
            for (Id i = simd::padded<double>(pivot) - double_lanes; i >= 0; i -= double_lanes)
                simd::store(x + i, simd::fma(factor, simd::load(row + i), simd::load(x + i)));
        }
    }
    for (Index v = 0; v < vectors.rows; ++v) {
        double* x = &vectors(v, size());
        double from_next = 0;
        for (const auto [diagonal, with_previous] : reciprocals) {
            const double value = *--x;
            *x = diagonal * value + from_next + (with_previous != 0 ? with_previous * x[-1] : 0);
            from_next = with_previous * value;
        }
    }
}

void Front::backward(Slab<double> vectors) const {
    const double* row = multipliers.data() + multipliers.size();
    for (Id pivot = border; pivot < size(); ++pivot) {
        row -= simd::padded<double>(pivot);
        for (Index v = 0; v < vectors.rows; ++v) {
            double* const x = &vectors(v, 0);
            simd::Doubles sum{};
            for (Id i = 0; i < pivot; i += double_lanes)
                sum += simd::load(row + i) * simd::load(x + i);
            x[pivot] -= simd::sum(sum);
        }
    }
}

void SymmetricFactorization::solve(const double* vectors, Index count, double* solutions,
                                   Job& job) const {
    for (Index first = 0; first < count; first += most_vectors) {
        Dense<double> values(std::min(most_vectors, count - first), size());
        job.for_each(values.rows, grain_for(size()), [&](Index v) {
            const double* vector = vectors + (first + v) * size();
            for (const Id variable : tree_.number_of) values.row(v)[variable] = *vector++;
        });
        Substitution(tree_, fronts_, values.all()).run(job);
        job.for_each(values.rows, grain_for(size()), [&](Index v) {
            double* solution = solutions + (first + v) * size();
            for (const Id variable : tree_.number_of) *solution++ = values.row(v)[variable];
        });
    }
}

}  // namespace starfold
