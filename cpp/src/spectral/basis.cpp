#include "spectral/basis.hpp"

#include <cmath>

#include "base/check.hpp"
#include "linalg/vectors.hpp"

namespace starfold {
namespace {

/// Columns in a block of work on that many pairs of rows. Short rows stay in one core's cache, and
/// it takes more work to repay moving them to another's.
Index grain_of(Index pairs, Index columns) {
    const Index work = columns < (1 << 15) ? 1 << 20 : 1 << 17;
    return std::max<Index>(work / (pairs + 1) / 512, 2) * 512;
}

}  // namespace

Basis::Basis(Index capacity, Index size, const SymmetricOperator* metric, Random random, Job& job)
    : metric_(metric), random_(random), job_(job) {
    require_memory(8.0 * capacity * size, "the Lanczos vectors", "ask for fewer components");
    vectors_ = Dense<double>(capacity, size);
}

void Basis::randomize(Index i) {
    const Random draw = random_.stream(draws_++);
    job_.for_each(vectors_.cols, light_grain, [&](Index j) { row(i)[j] = draw.uniform(j) - 0.5; });
}

Array<double> Basis::inner_products(Slab<const double> few, Slab<const double> many) {
    Array<double> weighted(metric_ ? few.rows * few.cols : 0);
    if (metric_) {
        metric_->apply(few.data, few.rows, weighted.data());
        few.data = weighted.data();
    }
    const Index pairs = few.rows * many.rows;
    return job_.sum(
        few.cols, grain_of(pairs, few.cols), pairs, [&](Index begin, Index end, double* sums) {
            add_dots({sums, few.rows, many.rows, many.rows}, few.some_cols(begin, end - begin),
                     many.some_cols(begin, end - begin));
        });
}

double Basis::length(Index i) {
    const double square = inner_products(rows(i, 1), rows(i, 1))[0];
    require(square < infinity, "the matrix has values that are not finite");
    require(square > -1e-250, "M must be positive definite");
    return std::sqrt(std::max(square, 0.0));
}

void Basis::project(Index first, Index begin, Index end, Slab<double> parts) {
    if (begin == end) return;
    const Slab<double> few = rows(first, parts.rows), many = rows(begin, end - begin);
    const Array<double> found = inner_products(few, many);
    const Slab<const double> along{found.data(), few.rows, many.rows, many.rows};
    job_.for_blocks(few.cols, grain_of(found.size(), few.cols), [&](Index left, Index right) {
        subtract_rows(few.some_cols(left, right - left), along, many.some_cols(left, right - left));
    });
    for (Index v = 0; v < few.rows; ++v) {
        for (Index i = 0; i < many.rows; ++i) parts(v, begin + i) += along(v, i);
    }
}

// Gram-Schmidt leaves errors in proportion to what it removes. So the large, near parts go first,
// and a row is only projected again if the last pass took most of it.
Dense<double> Basis::orthonormalize(Index first, Index count, Index near) {
    Dense<double> parts(count, first + count), unwanted(1, first + count);
    for (auto* each : {&parts, &unwanted}) std::fill(each->values.begin(), each->values.end(), 0.0);
    project(first, near, first, parts.all());
    const Dense<double> near_parts = parts;
    project(first, 0, first, parts.all());
    for (Index v = 0; v < count; ++v) {
        const Index i = first + v;
        Slab<double> own = parts.all().some_rows(v, 1);
        project(i, first, i, own);
        double left = length(i), removed = 0;
        for (Index j = 0; j < i; ++j) removed += std::pow(own(0, j) - near_parts.row(v)[j], 2);
        for (int pass = 0; !(left > 1e-120 && 10 * left * left > removed); ++pass) {
            require(pass < 20, "M must be positive definite");
            if (pass % 3 == 2 || left <= 1e-120)
                randomize(i), own = unwanted.all(), left = length(i);
            project(i, 0, i, own);
            const double before = std::exchange(left, length(i));
            removed = 10 * (before * before - left * left);
        }
        own(0, i) = left;
        job_.for_blocks(vectors_.cols, grain_of(1, vectors_.cols), [&](Index begin, Index end) {
            const double factor = 1 / left;
            for (double* x = row(i) + begin; x < row(i) + end; ++x) *x *= factor;
        });
    }
    return parts;
}

void Basis::combine(Index first, Slab<const double> mixing) {
    constexpr Index width = 384;
    const Index grain = (grain_for(mixing.rows * mixing.cols / 16) / width + 1) * width;
    job_.for_blocks(vectors_.cols, grain, [&](Index begin, Index end) {
        Dense<double> mixed(mixing.rows, width);
        for (Index left = begin; left < end; left += width) {
            const Index count = std::min(width, end - left);
            multiply(mixed.all().some_cols(0, count), Update::assign, mixing,
                     vectors_.all().part(first, left, mixing.cols, count));
            for (Index i = 0; i < mixing.rows; ++i)
                std::copy_n(mixed.row(i), count, row(first + i) + left);
        }
    });
}

}  // namespace starfold
