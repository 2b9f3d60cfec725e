#include "decomposition/axes.hpp"

#include <cmath>
#include <numeric>

#include "base/check.hpp"
#include "decomposition/component_count.hpp"
#include "linalg/vectors.hpp"
#include "spectral/basis.hpp"
#include "spectral/eigenpairs.hpp"
#include "spectral/operators.hpp"

namespace starfold {
namespace {

/// An eigenvalue below this share of the largest has lost half its digits.
constexpr double faint = 1e-7;

Index count_above(const Array<double>& values, Index first, double share) {
    Index count = first;
    while (count < Index(values.size()) && values[count] > share * values[first]) ++count;
    return count;
}

Eigenpairs by_lanczos(MatrixView<double> matrix, Index count, Job& job) {
    LanczosOptions options{count};
    options.max_restarts = 40;
    return lanczos(dense_operator(matrix, job), options, job);
}

Eigenpairs leading_pairs(MatrixView<double> matrix, Index count, Job& job) {
    if (matrix.rows > 200 + 16 * count) {
        if (Eigenpairs pairs = by_lanczos(matrix, count, job); pairs.converged) return pairs;
    }
    return dense_eigenpairs(copy_of(matrix), 0, count, job);
}

/// Pairs whose values add up to more than `wanted`, or else all `most` of them.
Eigenpairs pairs_that_hold(MatrixView<double> matrix, double wanted, Index most, Job& job) {
    // The k largest values add up to at most the root of k times the Frobenius norm.
    const Index size = matrix.rows;
    const double fewest =
        std::pow(wanted / std::sqrt(dot(matrix.data, matrix.data, size * size)), 2);
    // So few that the attempts together cost a small part of finding all.
    for (double count = std::max(6.0, std::ceil(2 * fewest));
         size > 200 + 24 * count && count < most;) {
        Eigenpairs pairs = by_lanczos(matrix, count, job);
        if (!pairs.converged) break;
        const double left = wanted - std::accumulate(pairs.values.begin(), pairs.values.end(), 0.0);
        if (left < 0) return pairs;
        // No later value is above the last, so at least this many are missing.
        const double missing = left / std::max(pairs.values.back(), 1e-300);
        count = std::ceil(count + std::max(count, 3 * missing));
    }
    return leading_pairs(matrix, most, job);
}

/// Turns the axes so that those from `first` on are uncorrelated with those from `top` to there.
/// The angles are below rounding, but beside a huge column they still decide the scores.
void decouple(Slab<const double> matrix, Eigenpairs& pairs, Index top, Index first, Job& job) {
    const Index dims = matrix.rows;
    const Slab<double> axes{pairs.vectors.data(), dims, dims, dims};
    const Slab<double> strong = axes.some_rows(top, first - top),
                       weak = axes.some_rows(first, dims - first);
    Dense<double> products(weak.rows, dims), angles(weak.rows, strong.rows);
    double least = pairs.values[top];
    for (Index j = 0; j < dims; ++j)
        least = matrix(j, j) > 0 ? std::min(least, matrix(j, j)) : least;
    // Each round gains a dozen digits of the angles.
    for (double left = pairs.values[top] * 1e-10; left > 1e-16 * least && left > 1e-290;
         left *= 1e-24) {
        multiply(products.all(), Update::assign, weak, matrix, job);
        multiply(angles.all(), Update::assign, products.all(), strong.transposed(), job);
        for (Index i = 0; i < angles.rows; ++i) {
            for (Index j = 0; j < angles.cols; ++j) {
                const double angle = angles.row(i)[j] / pairs.values[top + j];
                angles.row(i)[j] = std::abs(angle) < 1e-9 ? angle : 0;
            }
        }
        multiply(weak, Update::subtract, angles.all(), strong, job);
        multiply(strong, Update::add, angles.all().transposed(), weak, job);
    }
}

/// Columns in very different units leave the small eigenvalues below the solver's rounding, but not
/// below that of their own cells. So the matrix is solved again within the span of the faint axes.
void refine_faint(MatrixView<double> matrix, Eigenpairs& pairs, Job& job) {
    const Index dims = matrix.rows;
    for (Index first = 0; pairs.values[first] > 0;) {
        const Index top = std::exchange(first, count_above(pairs.values, first, 1e-4));
        if (first == dims) return;
        decouple({matrix.data, dims, dims, dims}, pairs, top, first, job);
        const Slab<double> span{&pairs.vectors[first * dims], dims - first, dims, dims};
        Dense<double> products(span.rows, dims), within(span.rows, span.rows);
        multiply(products.all(), Update::assign, span, {matrix.data, dims, dims, dims}, job);
        multiply(within.all(), Update::assign, products.all(), span.transposed(), job);
        const Eigenpairs finer = dense_eigenpairs(std::move(within), 0, span.rows, job);
        multiply(products.all(), Update::assign,
                 {finer.vectors.data(), span.rows, span.rows, span.rows}, span, job);
        std::copy(products.values.begin(), products.values.end(), span.data);
        std::copy(finer.values.begin(), finer.values.end(), &pairs.values[first]);
        for (Index i = 0; i < span.rows; ++i) fix_sign(&span(i, 0), dims);
    }
}

/// Whether some columns are too small to show in the products of the rows.
bool is_graded(const Dense<double>& rows) {
    std::vector<double> squares(rows.cols);
    for (Index i = 0; i < rows.rows; ++i) {
        for (Index j = 0; j < rows.cols; ++j) squares[j] += rows.row(i)[j] * rows.row(i)[j];
    }
    const double bar = 0.1 * faint * *std::max_element(squares.begin(), squares.end());
    return std::any_of(squares.begin(), squares.end(),
                       [bar](double square) { return square > 0 && square < bar; });
}

/// Takes from the rows their parts along the axes, again and again while rounding leaves much.
void remove_axes(Dense<double>& rows, Slab<const double> axes, Job& job) {
    Dense<double> along(rows.rows, axes.rows);
    const auto square = [](const Dense<double>& cells) {
        return dot(cells.row(0), cells.row(0), cells.values.size());
    };
    for (int round = 0; round == 0 || (round < 20 && square(along) > 1e4 * square(rows)); ++round) {
        multiply(along.all(), Update::assign, rows.all(), axes.transposed(), job);
        multiply(rows.all(), Update::subtract, along.all(), axes, job);
    }
}

}  // namespace

Pca axes_of_scatter(MatrixView<double> sums, Index count, Job& job, double fraction) {
    double trace = 0, least = infinity;
    for (Index j = 0; j < sums.rows; ++j) {
        trace += sums.row(j)[j];
        if (sums.row(j)[j] > 0) least = std::min(least, sums.row(j)[j]);
    }
    require(trace < infinity, "the values are too large: their sum of squares is not finite");
    job.stage("Eigenvectors");
    Eigenpairs pairs = fraction ? pairs_that_hold(sums, fraction * trace, count, job)
                                : leading_pairs(sums, count, job);
    if (fraction) count = count_for_fraction(pairs.values, trace, fraction);
    if (least < 10 * faint * trace && count_above(pairs.values, 0, faint) < count) {
        if (Index(pairs.values.size()) < sums.rows) pairs = leading_pairs(sums, sums.rows, job);
        refine_faint(sums, pairs, job);
    }
    pairs.values.resize(count), pairs.vectors.resize(count * sums.rows);
    return {{}, std::move(pairs.vectors), std::move(pairs.values), trace};
}

Pca axes_of_rows(Dense<double> rows, Index count, Job& job, double fraction) {
    const Index size = rows.rows, dims = rows.cols;
    Dense<double> gram(size, size);
    const auto axes_of_gram = [&](Index most, double share) {
        multiply(gram.all(), Update::assign, rows.all(), rows.all().transposed(), job, Part::lower);
        mirror_lower(gram.all(), job);
        return axes_of_scatter({gram.row(0), size, size}, most, job, share);
    };
    Pca found = axes_of_gram(count, fraction), all{{}, {}, {}, found.total_variance};
    count = found.variances.size();
    Basis axes(count, dims, nullptr, Random(0), job);
    // Axes too faint for the products of the rows are sought again, once the others are out of
    // them.
    for (Index done = 0; done < count;) {
        if (done) found = axes_of_gram(count - done, 0);
        const Index clear = count_above(found.variances, 0, faint);
        for (Index i = 0; i < clear; ++i) {
            const double factor = 1 / std::sqrt(found.variances[i]);
            for (Index j = 0; j < size; ++j) found.components[i * size + j] *= factor;
        }
        const bool goes_on = clear > 0 && done + clear < count && is_graded(rows);
        const Index taken = goes_on ? clear : count - done, end = done + taken;
        multiply(axes.rows(done, taken), Update::assign,
                 {found.components.data(), taken, size, size}, rows.all(), job);
        // Each round gains digits in the tiny entries that faint axes have in the huge columns.
        for (int round = 0; round < (done ? 5 : 1); ++round) {
            for (Index first = done ? done : clear; first < end; first += 32)
                axes.orthonormalize(first, std::min<Index>(32, end - first), first);
        }
        all.variances.insert(all.variances.end(), found.variances.begin(),
                             found.variances.begin() + taken);
        if (goes_on) remove_axes(rows, axes.rows(0, end), job);
        done = end;
    }
    job.for_each(count, grain_for(dims), [&](Index i) { fix_sign(axes.row(i), dims); });
    all.components = axes.release();
    return all;
}

}  // namespace starfold
