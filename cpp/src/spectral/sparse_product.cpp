#include "spectral/sparse_product.hpp"

#include "sparse/breadth_first.hpp"

namespace starfold {
namespace {

constexpr Index slice_rows = 4, window = 512;
/// Up to here, handing the vectors from core to core at each sweep costs more than sharing saves.
constexpr std::size_t cached_entries = 1 << 18;

}  // namespace

SparseProduct::SparseProduct(SparseView matrix, Job& job)
    : slices_(std::make_shared<Slices>()), job_(job) {
    const Index size = matrix.size, count = (size + slice_rows - 1) / slice_rows;
    require_rows(size);
    require(matrix.offsets[0] == 0 && std::is_sorted(matrix.offsets, matrix.offsets + size + 1),
            "the sparse matrix's offsets must ascend from 0");
    Slices& own = *slices_;
    own.rows = breadth_first_order(matrix, size + 1, job);  // Never cut short: it checks each row.
    const auto length = [&](Id row) { return matrix.offsets[row + 1] - matrix.offsets[row]; };
    Array<Id>& numbers = own.numbers = Array<Id>(size);
    job.for_blocks(size, window, [&](Index begin, Index end) {
        std::stable_sort(&own.rows[begin], own.rows.data() + end,
                         [&](Id a, Id b) { return length(a) > length(b); });
        for (Index i = begin; i < end; ++i) numbers[own.rows[i]] = i;
    });
    own.starts.assign(count + 1, 0);
    for (Index s = 0; s < count; ++s)
        own.starts[s + 1] = own.starts[s] + slice_rows * length(own.rows[s * slice_rows]);
    own.columns.resize(own.starts[count]), own.values.resize(own.starts[count]);
    job.for_each(count, window, [&](Index s) {
        for (Index i = s * slice_rows; i < (s + 1) * slice_rows; ++i) {
            Index e = i < size ? matrix.offsets[own.rows[i]] : 0;
            const Index end = i < size ? e + length(own.rows[i]) : 0;
            for (Index place = own.starts[s] + i % slice_rows; place < own.starts[s + 1];
                 place += slice_rows, ++e) {
                own.columns[place] = e < end ? numbers[matrix.columns[e]] : i;
                own.values[place] = e < end ? matrix.values[e] : 0;
            }
        }
    });
    for (auto& term : own.terms) term.assign(count * slice_rows, Pair{});
}

void SparseProduct::sweep(const Pair* last, double factor, Pair* next) const {
    const Slices& own = *slices_;
    const Index count = own.starts.size() - 1;
    job_.for_blocks(
        count,
        own.values.size() < cached_entries ? count : grain_for(own.values.size() / count + 32),
        [&](Index begin, Index end) {
            const Id* const columns = own.columns.data();
            const double *const values = own.values.data(), middle = polynomial.middle,
                                scale = factor;
            const Pair* const x = last;
            for (Index s = begin; s < end; ++s) {
                Pair sums[slice_rows] = {};
                for (Index e = own.starts[s], stop = own.starts[s + 1]; e < stop; e += slice_rows) {
                    STARFOLD_UNROLLED_FOR (int i = 0; i < slice_rows; ++i)
                        sums[i] += values[e + i] * x[columns[e + i]];
                }
                Pair* const target = next + s * slice_rows;
                STARFOLD_UNROLLED_FOR (int i = 0; i < slice_rows; ++i) {
                    target[i] = (sums[i] - middle * x[s * slice_rows + i]) * scale - target[i];
                }
            }
        });
}

// T_1 = x T_0, and then T_(i+1) = 2 x T_i - T_(i-1).
void SparseProduct::operator()(const double* vectors, Index count, double* products) const {
    const Array<Id>&rows = slices_->rows, &numbers = slices_->numbers;
    const Index size = rows.size();
    for (Index v = 0; v < count; v += 2) {
        const Index first = v * size, second = std::min(v + 1, count - 1) * size;
        Pair *last = slices_->terms[0].data(), *next = slices_->terms[1].data();
        job_.for_each(size, light_grain, [&](Index i) {
            last[i] = Pair{vectors[first + rows[i]], vectors[second + rows[i]]}, next[i] = Pair{};
        });
        for (int i = 0; i < polynomial.degree; ++i, std::swap(last, next))
            sweep(last, (i ? 2 : 1) / polynomial.half_width, next);
        job_.for_each(size, light_grain, [&](Index i) {
            products[first + i] = last[numbers[i]][0], products[second + i] = last[numbers[i]][1];
        });
    }
}

}  // namespace starfold
