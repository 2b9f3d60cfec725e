#include "sparse/factorization.hpp"

#include <cmath>

#include "base/serial_job.hpp"
#include "sparse/lists.hpp"

namespace starfold {
namespace {

void require_room(double bytes) {
    require_memory(bytes, "the factor of the shifted matrix", "use an iteration without a shift");
}

/// Turns the size of each row's largest entry into that of its rounding errors.
Array<double> noise_of(Array<double> sizes, double shift) {
    require(std::isfinite(shift), "the shift must be finite, but is ", shift);
    double least = infinity;
    for (double& size : sizes) {
        require(size < infinity, "the matrix must be finite, but holds NaN or infinity");
        size = std::max(size, std::abs(shift));
        if (size > 0) least = std::min(least, size);
    }
    if (least == infinity) least = 1;
    for (double& size : sizes) size = std::max(0x1p-52 * std::max(size, least), 1e-290);
    return sizes;
}

double size_of(double value) { return std::isnan(value) ? infinity : std::abs(value); }

struct Entry {
    Id column;
    bool is_above;  ///< Whether its place is the mirror image of this one.
    double value;
};

/// Builds each front from the matrix and its children's updates, and eliminates its pivots.
class Assembly {
public:
    Assembly(SparseView matrix, const FrontTree& tree, double shift, std::vector<Front>& fronts)
        : tree_(tree), shift_(shift), fronts_(fronts), updates_(fronts.size()) {
        rows_ = Lists<Entry>::collect(matrix.size, [&](const auto& add) {
            for_stored(matrix, tree.part, [&](Index row, Index column, double value) {
                const Id a = tree.number_of[row], b = tree.number_of[column];
                add(std::max(a, b), Entry{std::min(a, b), a < b && !is_symmetric(), value});
            });
        });
        Array<double> sizes(matrix.size, 0.0);
        for (Index row = 0; row < matrix.size; ++row) {
            for (const auto [column, is_above, value] : rows_[row]) {
                sizes[row] = std::max(sizes[row], size_of(value));
                sizes[column] = std::max(sizes[column], size_of(value));
            }
        }
        noise_ = noise_of(std::move(sizes), shift);
    }

    /// `place_of` is scratch, with a number that is not negative for each variable.
    void factorize(Id f, Array<Id>& place_of, Job& job) {
        Front& front = fronts_[f];
        list_variables(f, place_of);
        const auto locate_children = [&] {
            for (Id i = 0; i < front.size(); ++i) place_of[front.variables[i]] = i;
            tree_.for_children(f, [&](Id c) {
                Front& child = fronts_[c];
                child.places.resize(child.border);
                for (Id i = 0; i < child.border; ++i)
                    child.places[i] = place_of[child.variables[i]];
            });
        };
        locate_children();
        Dense<double> cells = add_up(f, place_of, job);
        if (is_symmetric()) {
            front.eliminate(cells.all(), noise_.data(), job);
            locate_children();  // Pivoting has moved the variables.
        } else {
            front.eliminate_unsymmetric(cells.all(), noise_.data(), job);
        }
        if (front.border > 0) updates_[f] = std::move(cells);
    }

private:
    bool is_symmetric() const { return tree_.part == Part::lower; }

    /// The border, ascending; the front's own variables; and those that its children put off.
    /// Each child's border is in the same order, so its lower triangle falls in the front's.
    void list_variables(Id f, Array<Id>& place_of) {
        const Id first = tree_.nodes[f].first, end = first + tree_.nodes[f].pivots;
        std::vector<Id> variables, put_off;
        const auto include = [&](Id v) {
            if (v >= end) put_off.push_back(v);
            if (v >= first || place_of[v] < 0) return;
            place_of[v] = -1;
            variables.push_back(v);
        };
        tree_.for_children(f, [&](Id c) {
            std::for_each_n(fronts_[c].variables.begin(), fronts_[c].border, include);
        });
        for (Id v = first; v < end; ++v) {
            for (const Entry& entry : rows_[v]) include(entry.column);
        }
        std::sort(variables.begin(), variables.end());
        fronts_[f].border = variables.size();
        for (Id v = first; v < end; ++v) variables.push_back(v);
        variables.insert(variables.end(), put_off.begin(), put_off.end());
        if (!put_off.empty()) require_room(12.0 * variables.size() * variables.size());
        fronts_[f].variables = std::move(variables);
    }

    Dense<double> add_up(Id f, const Array<Id>& place_of, Job& job) {
        const Front& front = fronts_[f];
        Dense<double> cells = Front::square(front.size());
        job.for_blocks(front.size(), 128, [&](Id top, Id bottom) {
            for (Id i = top; i < bottom; ++i)
                std::fill_n(cells.row(i),
                            is_symmetric() ? std::min<Index>(i + 16, cells.cols) : cells.cols, 0.0);
            tree_.for_children(f, [&](Id c) {
                const std::vector<Id>& places = fronts_[c].places;
                Id i = std::lower_bound(places.begin(), places.end(), top) - places.begin();
                for (; i < fronts_[c].border && places[i] < bottom; ++i) {
                    double* const row = cells.row(places[i]);
                    const double* const update = updates_[c].row(i);
                    const Id length = is_symmetric() ? i + 1 : fronts_[c].border;
                    for (Id j = 0; j < length; ++j) row[places[j]] += update[j];
                }
            });
        });
        tree_.for_children(f, [&](Id c) { updates_[c] = {}; });
        for (Id i = front.border; i < front.border + tree_.nodes[f].pivots; ++i) {
            for (const auto [column, is_above, value] : rows_[front.variables[i]])
                (is_above ? cells.row(place_of[column])[i] : cells.row(i)[place_of[column]]) +=
                    value;
            cells.row(i)[i] -= shift_;
        }
        return cells;
    }

    const FrontTree& tree_;
    double shift_;
    std::vector<Front>& fronts_;
    std::vector<Dense<double>> updates_;
    Lists<Entry> rows_;
    Array<double> noise_;
};

}  // namespace

Factorization::Factorization(SparseView matrix, FrontTree tree, double shift, Job& job)
    : tree_(std::move(tree)), fronts_(tree_.nodes.size()) {
    require_room(tree_.bytes);
    Assembly assembly(matrix, tree_, shift, fronts_);
    const Index steps = tree_.trunk.size() + 1;
    job.stage("Factorising", 0, steps);
    job.run(tree_.branches.size(), [&](Index b) {
        SerialJob serial(job);
        Array<Id> place_of(size(), 0);
        for (Id f = tree_.branches[b].end - 1; f >= tree_.branches[b].begin; --f)
            assembly.factorize(f, place_of, serial);
    });
    Array<Id> place_of(size(), 0);
    for (Index step = 1; step < steps; ++step) {
        job.stage("Factorising", step, steps);
        assembly.factorize(tree_.trunk[steps - 1 - step], place_of, job);
    }
}

Factorization::Factorization(MatrixView<double> matrix, double shift, Job& job) : fronts_(1) {
    require_rows(matrix.rows);
    require_size("each row of the matrix", matrix.cols, matrix.rows);
    tree_ = FrontTree::single(matrix.rows);
    require_room(tree_.bytes);
    job.stage("Factorising");
    Dense<double> cells = Front::square(size());
    Array<double> sizes(size());
    job.for_each(size(), grain_for(size()), [&](Index i) {
        double* const row = cells.row(i);
        double most = 0;
        for (Index j = 0; j <= i; ++j) most = std::max(most, size_of(row[j] = matrix.row(i)[j]));
        std::fill(row + i + 1, row + std::min(i + 16, cells.cols), 0.0);
        row[i] -= shift;
        sizes[i] = most;
    });
    fronts_[0].variables.assign(tree_.number_of.begin(), tree_.number_of.end());
    fronts_[0].eliminate(cells.all(), noise_of(std::move(sizes), shift).data(), job);
}

}  // namespace starfold
