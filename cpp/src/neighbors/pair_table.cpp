#include "neighbors/pair_table.hpp"

#include "linalg/products.hpp"

namespace starfold {
namespace {

using simd::Doubles;
constexpr int lanes = simd::lanes<double>;
constexpr Index axes_at_once = 64;  // So that a tile's part of a panel stays in the first cache.

/// Calls body(Geometry<norm, false>{}).
template <class Body>
void with_norm(Norm norm, const Body& body) {
    if (norm == Norm::euclidean) return body(Geometry<Norm::euclidean, false>{});
    if (norm == Norm::manhattan) return body(Geometry<Norm::manhattan, false>{});
    body(Geometry<Norm::chebyshev, false>{});
}

}  // namespace

PairTable::PairTable(const Rows& queries, const Rows& references, Frame frame,
                     std::optional<Norm> norm, Finish finish, Job& job)
    : queries_(queries),
      columns_(row_count(references)),
      frame_(std::move(frame)),
      norm_(norm),
      finish_(std::move(finish)),
      panels_(load_panels<double>(references, frame_, job)) {}

PairTable::PairTable(const Rows& queries, const Rows& references, const Space& space, bool reduced,
                     Job& job)
    : PairTable(queries, references, Frame{std::vector<double>(space.dims())}, space.norm(), {},
                job) {
    if (space.with_geometry([](auto geometry) { return geometry.periodic; }))
        periods_ = space.periods();
    if (!reduced)
        finish_ = [&space](double* sums, Index count) { space.to_distances(sums, count, sums); };
}

PairTable::Strip::Strip(const PairTable& table, Index first, Index count, const Index* picks)
    : table_(table), rows_(count), coordinates_(count * table.frame_.dims()) {
    const Index dims = table.frame_.dims();
    for (Index i = 0; i < count; ++i) {
        rows_[i] = picks ? picks[first + i] : first + i;
        if (dims) load_rows(table.queries_, rows_[i], 1, table.frame_, &coordinates_[i * dims], 0);
    }
}

void PairTable::Strip::fill(Index left, Index width, double* target, Index stride) const {
    const Index real = std::clamp<Index>(table_.columns_ - left, 0, width);
    const bool given = coordinates_.empty();
    for (Index j = 0, step; j < real && !given; j += step) {
        step = std::min(width - j, panel_rows - (left + j) % panel_rows);
        measure(left + j, step, target + j, stride);
    }
    for (const Index row : rows_) {
        const auto copy = [&](auto view) { std::copy_n(view.row(row) + left, real, target); };
        if (given) std::visit(copy, table_.queries_);
        if (table_.finish_) table_.finish_(target, simd::padded<double>(real));
        std::fill(target + real, target + width, 0.0);
        target += stride;
    }
}

/// For columns that lie in one panel.
void PairTable::Strip::measure(Index left, Index width, double* target, Index stride) const {
    const Index dims = table_.frame_.dims(), height = rows_.size();
    const double* const panel = &table_.panels_[left / panel_rows * panel_rows * dims];
    const Strided<double> across{panel + left % panel_rows, panel_rows};
    const auto add_up = [&](const auto& step, const auto& merge) {
        for (Index axis = 0; axis < dims; axis += axes_at_once) {
            for_products<double>(
                {&coordinates_[axis], dims}, height, {across.row(axis), panel_rows}, width,
                std::min(axes_at_once, dims - axis), step, [=](Index i, Index j, Doubles sums) {
                    double* const cells = target + i * stride + j;
                    simd::store(cells, axis ? merge(simd::load(cells), sums) : sums);
                });
        }
    };
    if (!table_.norm_) return add_up(add_product, std::plus{});
    with_norm(*table_.norm_, [&](auto geometry) {
        using G = decltype(geometry);
        if (!table_.periods_) {
            return add_up(
                [](auto sum, auto a, auto b) { return G::add_fused(sum, G::gap(a, b, 0)); },
                [](auto a, auto b) { return G::merge(a, b); });
        }
        for (Index i = 0; i < height; ++i) {
            for (Index j = 0; j < width; j += lanes) {
                Doubles sum{};
                for (Index axis = 0; axis < dims; ++axis) {
                    sum = G::add(sum, Geometry<G::norm, true>::gap(
                                          simd::broadcast(coordinates_[i * dims + axis]),
                                          simd::load(across.row(axis) + j), table_.periods_[axis]));
                }
                simd::store(target + i * stride + j, sum);
            }
        }
    });
}

void PairTable::for_strips(Job& job, const std::function<void(Index, Index, double*)>& body) const {
    // Tall strips share the fetching of wide panels, and short ones stay in the cache.
    const Index height = std::clamp<Index>(std::max(frame_.dims(), (1 << 16) / stride()), 6, 48);
    job.for_blocks(rows(), height / 6 * 6, [&](Index first, Index end) {
        Array<double> values((end - first) * stride());
        Strip(*this, first, end - first).fill(0, stride(), values.data(), stride());
        body(first, end - first, values.data());
    });
}

Dense<double> PairTable::written_out(Job& job) const {
    Dense<double> whole(rows(), columns_);
    for_strips(job, [&](Index first, Index count, const double* values) {
        for (Index i = 0; i < count; ++i)
            std::copy_n(values + i * stride(), columns_, whole.row(first + i));
    });
    return whole;
}

}  // namespace starfold
