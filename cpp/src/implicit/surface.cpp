#include "implicit/surface.hpp"

#include <cmath>
#include <set>

#include "base/instantiate.hpp"
#include "base/quantile.hpp"
#include "linalg/vectors.hpp"

namespace starfold {
namespace implicit {
namespace {

constexpr Index batch = 256;

std::set<Index> columns_in(const Formula& formula) {
    std::set<Index> columns;
    for (std::size_t s = 0; s < formula.codes.size(); ++s) {
        if (FormulaOp{formula.codes[s]} == FormulaOp::variable) columns.insert(formula.values[s]);
    }
    return columns;
}

/// Makes the surfaces' gradients at point i orthonormal, and treats their values alike, which then
/// are the distances along them. Returns the share of the last gradient that was new.
double orthonormalize(std::vector<Tangents>& surfaces, Index i) {
    const Index size = surfaces[0].gradients.cols;
    double share = 1;
    for (auto next = surfaces.begin(); next != surfaces.end(); ++next) {
        double* const normal = next->gradients.row(i);
        double largest = 0;  // In the caller's units, squares could overflow.
        for (Index j = 0; j < size; ++j) largest = std::max(largest, std::abs(normal[j]));
        for (Index j = 0; j < size; ++j) normal[j] /= largest;
        next->values[i] /= largest;
        const double before = std::sqrt(starfold::dot(normal, normal, size));
        for (auto done = surfaces.begin(); done != next; ++done) {
            const double along = starfold::dot(normal, done->gradients.row(i), size);
            for (Index j = 0; j < size; ++j) normal[j] -= along * done->gradients.row(i)[j];
            next->values[i] -= along * done->values[i];
        }
        const double length = std::sqrt(starfold::dot(normal, normal, size));
        for (Index j = 0; j < size; ++j) normal[j] /= length;
        next->values[i] /= length;
        share = length / before;
    }
    return share;
}

std::vector<Tangents> tangents_of(const std::vector<Relation>& relations, MatrixView<double> points,
                                  const std::vector<ColumnScale>& scales) {
    std::vector<Tangents> surfaces;
    for (const Relation& relation : relations)
        surfaces.emplace_back(relation.formula, points, scales);
    return surfaces;
}

/// Moves each point by Newton's step, or half a column's scale if that is less, and writes the
/// whole step's length.
void step_towards(const std::vector<Relation>& relations, const std::vector<ColumnScale>& scales,
                  Slab<double> points, double* lengths) {
    auto surfaces = tangents_of(relations, {points.data, points.rows, points.cols}, scales);
    for (Index i = 0; i < points.rows; ++i) {
        orthonormalize(surfaces, i);
        lengths[i] = 0;
        for (const Tangents& surface : surfaces)
            lengths[i] = std::hypot(lengths[i], surface.values[i]);
        for (Index j = 0; j < points.cols; ++j) {
            double step = 0;
            for (const Tangents& surface : surfaces)
                step -= surface.values[i] * surface.gradients.row(i)[j];
            step *= scales[j].spread / std::max(1.0, 2 * lengths[i]);
            const double moved =
                scales[j].relative ? points(i, j) * std::exp(step) : points(i, j) + step;
            if (std::abs(moved) < max_magnitude) points(i, j) = moved;
        }
    }
}

}  // namespace

Tangents::Tangents(const Formula& formula, MatrixView<double> points,
                   VectorView<ColumnScale> scales)
    : values(evaluate(formula, points, {1})), gradients(points.rows, points.cols) {
    std::fill(gradients.values.begin(), gradients.values.end(), 0.0);
    Dense<double> moved = copy_of(points);
    for (const Index j : columns_in(formula)) {
        if (scales[j].spread == 0) continue;
        for (Index i = 0; i < points.rows; ++i) {
            double& x = moved.row(i)[j];
            x -= std::copysign(1e-6 * width_at(scales[j], x) + 1e-15 * std::abs(x), x);
        }
        const Array<double> after =
            evaluate(formula, MatrixView<double>{moved.row(0), points.rows, points.cols}, {1});
        for (Index i = 0; i < points.rows; ++i) {
            const double x = points.row(i)[j];
            gradients.row(i)[j] =
                (after[i] - values[i]) * (width_at(scales[j], x) / (moved.row(i)[j] - x));
            moved.row(i)[j] = x;
        }
    }
}

std::vector<ColumnScale> scales_of(const std::vector<Column>& columns) {
    std::vector<ColumnScale> scales;
    for (const Column& column : columns) scales.push_back(column.scale);
    return scales;
}

Points projected(const Points& points, const std::vector<Relation>& relations,
                 const std::vector<Column>& columns, Job& job) {
    // If lumpy columns moved, being in one of their lumps would pass for a relation. They move only
    // for a relation that has no other.
    std::vector<ColumnScale> scales = scales_of(columns);
    for (std::size_t j = 0; j < columns.size(); ++j) scales[j].spread *= !columns[j].lumpy;
    for (const Relation& relation : relations) {
        const std::set<Index> used = columns_in(relation.formula);
        if (std::all_of(used.begin(), used.end(), [&](Index j) { return columns[j].lumpy; }))
            scales[*used.rbegin()] = columns[*used.rbegin()].scale;
    }
    Points moved = points;
    Array<double> lengths(points.size());
    job.for_blocks(points.size(), 64, [&](Index begin, Index end) {
        for (int step = 0; step < 16; ++step) {
            step_towards(relations, scales, moved.values.all().some_rows(begin, end - begin),
                         &lengths[begin]);
            job.checkpoint();
        }
    });
    const auto arrived =
        job.filter<Index>(points.size(), [&](Index i) { return lengths[i] < 1e-4; });
    return moved.gathered(arrived.size(), [&](Index i, Index) { return arrived[i]; });
}

double novelty(const Formula& formula, const std::vector<Relation>& others, const Points& points,
               const std::vector<Column>& columns) {
    const std::vector<ColumnScale> scales = scales_of(columns);
    std::vector<Tangents> surfaces = tangents_of(others, points.view(), scales);
    surfaces.emplace_back(formula, points.view(), scales);
    std::vector<double> sines(points.size());
    for (Index i = 0; i < points.size(); ++i) sines[i] = std::fmax(orthonormalize(surfaces, i), 0);
    return quantile(sines, 0.5);
}

}  // namespace implicit

template <class T>
Array<double> relation_residuals(const Relation& relation, VectorView<ColumnScale> scales,
                                 MatrixView<T> rows, const Execution& execution) {
    Job job(execution);
    require_shape(rows);
    require_size("scales", scales.size, rows.cols);
    require_at_least("the relation's scatter", relation.scatter, 0);
    checked_magnitude(rows, max_magnitude, job);
    Array<double> residuals(rows.rows);
    job.stage("Measuring");
    job.for_blocks(rows.rows, implicit::batch, [&](Index begin, Index end) {
        const std::vector<double> points(rows.row(begin), rows.row(end));
        std::vector<implicit::Tangents> surface{
            {relation.formula, {points.data(), end - begin, rows.cols}, scales}};
        for (Index i = begin; i < end; ++i) {
            implicit::orthonormalize(surface, i - begin);
            residuals[i] = surface[0].values[i - begin] / relation.scatter;
        }
    });
    return residuals;
}

#define INSTANTIATE(T)                                                                  \
    template Array<double> relation_residuals(const Relation&, VectorView<ColumnScale>, \
                                              MatrixView<T>, const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
