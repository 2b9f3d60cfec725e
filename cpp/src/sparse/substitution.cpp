// Solving with a factor, which takes about as long as reading it twice.
#include "linalg/vectors.hpp"
#include "sparse/factorization.hpp"

namespace starfold {
namespace {

/// Vectors that share one reading of the factor.
constexpr Index most_vectors = 8;

/// The hardware does not foresee the order in which short rows are read, so they are fetched this
/// many cells ahead.
constexpr Index fetched_ahead = 1024;

void prefetch_cells(const double* first, Index count) {
    for (Index i = 0; i < std::min(count, 2 * fetched_ahead); i += 8)
        simd::prefetch_line(first + i);
}

/// Zeros for a front's part of each vector.
Slab<double> cleared(Array<double>& scratch, Index count, const Front& front) {
    const Index length = simd::padded<double>(front.size());
    scratch.assign(count * length, 0.0);
    return {scratch.data(), count, length, length};
}

/// Pivots whose multipliers are padded to one length, and so make a matrix. Only its columns from
/// `corner` on, one vector's worth, link these pivots with each other.
struct PivotGroup {
    PivotGroup(const Front& front, Id member)
        : length(simd::padded<double>(member)),
          corner(length - double_lanes),
          first(std::max(corner + 1, front.border)),
          count(std::min(length + 1, front.size()) - first) {}

    Index cells() const { return Index{count} * length; }

    /// From the first pivot on, given the place where the last one's row starts.
    Slab<const double> rows(const double* start) const {
        return {start + (count - 1) * length, count, corner, -length};
    }

    const Id length, corner, first, count;
};

/// One block of vectors on its way up the tree and down again. A front hands its border's values
/// to its parent, so that branches never write to the same place.
class Substitution {
public:
    Substitution(const FrontTree& tree, const std::vector<Front>& fronts, Slab<double> values,
                 bool transposed)
        : tree_(tree),
          fronts_(fronts),
          values_(values),
          transposed_(transposed),
          starts_(fronts.size() + 1, 0) {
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
        front.forward(local, transposed_);
        scatter_pivots(front, local);
        for (Index v = 0; v < local.rows; ++v)
            std::copy_n(&local(v, 0), front.border, handed(f, v));
    }

    void down(Id f, Array<double>& scratch) const {
        const Slab<double> local = cleared(scratch, values_.rows, fronts_[f]);
        gather(fronts_[f], 0, local);
        fronts_[f].backward(local, transposed_);
        scatter_pivots(fronts_[f], local);
    }

    const FrontTree& tree_;
    const std::vector<Front>& fronts_;
    Slab<double> values_;
    bool transposed_;
    std::vector<Index> starts_;
    Array<double> handed_;
};

}  // namespace

void Front::forward(Slab<double> vectors, bool transposed) const {
    const double* row = side(transposed).data();
    prefetch_cells(row, std::min<Index>(fetched_ahead, multipliers.size()));
    for (Id last = size() - 1; last >= std::max(border, 1);) {
        const PivotGroup group(*this, last);
        const Slab<const double> rows = group.rows(row);
        prefetch_cells(row + fetched_ahead, group.cells());
        for (Index v = 0; v < vectors.rows; ++v) {
            double* const x = &vectors(v, group.corner);
            simd::Doubles near = simd::load(x);
            for (Id i = group.count - 1; i >= 0; --i) {
                near = simd::fma(simd::broadcast(-vectors(v, group.first + i)),
                                 simd::load(&rows(i, group.corner)), near);
                simd::store(x, near);
            }
        }
        subtract_rows(vectors.some_cols(0, group.corner),
                      vectors.some_cols(group.first, group.count), rows);
        row += group.cells(), last -= group.count;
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

void Front::backward(Slab<double> vectors, bool transposed) const {
    const double* row = side(!transposed).data() + multipliers.size();
    const Index ahead = std::min<Index>(fetched_ahead, multipliers.size());
    prefetch_cells(row - ahead, ahead);
    for (Id first = std::max(border, 1); first < size();) {
        const PivotGroup group(*this, first);
        const Slab<const double> rows = group.rows(row -= group.cells());
        prefetch_cells(row - fetched_ahead, group.cells());
        double sums[most_vectors * double_lanes];
        std::fill_n(sums, vectors.rows * double_lanes, 0.0);
        add_dots({sums, vectors.rows, group.count, double_lanes},
                 vectors.some_cols(0, group.corner), rows);
        for (Id i = 0; i < group.count; ++i, ++first) {
            for (Index v = 0; v < vectors.rows; ++v) {
                double* const x = vectors.data + v * vectors.row_step;
                double sum = sums[v * double_lanes + i];
                for (Id j = group.corner; j < first; ++j)
                    sum += rows.data[j - i * group.length] * x[j];
                x[first] -= sum;
            }
        }
    }
}

void Factorization::solve(const double* vectors, Index count, double* solutions, Job& job,
                          bool transposed) const {
    for (Index first = 0; first < count; first += most_vectors) {
        Dense<double> values(std::min(most_vectors, count - first), size());
        job.for_each(values.rows, grain_for(size()), [&](Index v) {
            const double* vector = vectors + (first + v) * size();
            for (const Id variable : tree_.number_of) values.row(v)[variable] = *vector++;
        });
        Substitution(tree_, fronts_, values.all(), transposed).run(job);
        job.for_each(values.rows, grain_for(size()), [&](Index v) {
            double* solution = solutions + (first + v) * size();
            for (const Id variable : tree_.number_of) *solution++ = values.row(v)[variable];
        });
    }
}

}  // namespace starfold
