#include "neighbors/pair_table.hpp"

#include "linalg/vectors.hpp"

namespace starfold {
namespace {

using simd::Doubles;

/// for_products of whole rows with a panel, over so few axes at a time that the panel's part stays
/// in the first cache.
template <class Step, class Merge>
void sum_by_parts(Strided<double> rows, Index height, const double* panel, Index width,
                  const Step& step, const Merge& merge, double* target, Index stride) {
    constexpr Index part = 64;
    for (Index axis = 0; axis < rows.stride; axis += part) {
        for_products<double>(
            {rows.data + axis, rows.stride}, height, {panel + axis * panel_rows, panel_rows}, width,
            std::min(part, rows.stride - axis), step, [=](Index i, Index j, Doubles sums) {
                double* const cells = target + i * stride + j;
                simd::store(cells, axis ? merge(simd::load(cells), sums) : sums);
            });
    }
}

const void* address_of(const Rows& rows) {
    return std::visit([](auto view) -> const void* { return view.data; }, rows);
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

PairTable::PairTable(const Rows& queries, FloatPanels references, std::optional<Norm> norm,
                     Finish finish)
    : queries_(queries),
      columns_(row_count(references.rows())),
      frame_(references.frame()),
      norm_(norm),
      finish_(std::move(finish)),
      floats_(std::move(references)) {}

PairTable::PairTable(const Rows& queries, const Rows& references, const Space& space, bool reduced,
                     Job& job)
    : PairTable(queries, references, Frame{std::vector<double>(space.dims())}, space.norm(), {},
                job) {
    minkowski_ = space.minkowski();
    if (!space.is_tiled()) periods_ = space.periods();
    if (!reduced)
        finish_ = [&space](double* sums, Index count) { space.to_distances(sums, count, sums); };
}

void PairTable::use_products(double most) {
    if (dims() < 32 || norm_ != Norm::euclidean || periods_) return;
    Array<double> squares = floats_ ? floats_->squares() : Array<double>();
    squares.resize(stride(), 0.0);
    for (Index left = 0; left < columns_ && !floats_; left += panel_rows) {
        const double* values = &panels_[left * dims()];
        for (Index axis = 0; axis < dims(); ++axis, values += panel_rows) {
            for (int j = 0; j < panel_rows; ++j) squares[left + j] += values[j] * values[j];
        }
    }
    const double largest = *std::max_element(squares.begin(), squares.end());
    if (largest >= 1e-300 && largest < most) squares_ = std::move(squares), norm_.reset();
}

PairTable::Strip::Strip(const PairTable& table, Index first, Index count, const Index* picks)
    : table_(table), rows_(count) {
    for (Index i = 0; i < count; ++i) rows_[i] = picks ? picks[first + i] : first + i;
    if (table.floats_) {
        load_floats(!picks);
        return;
    }
    const Index dims = table.dims();
    coordinates_.resize(count * dims);
    for (Index i = 0; i < count && dims; ++i) {
        load_rows(table.queries_, rows_[i], 1, table.frame_, &coordinates_[i * dims], 0);
        if (!table.squares_.empty())
            squares_.push_back(dot(&coordinates_[i * dims], &coordinates_[i * dims], dims));
    }
}

void PairTable::Strip::load_floats(bool are_consecutive) {
    const FloatPanels& references = *table_.floats_;
    const Index count = rows_.size(), dims = table_.dims();
    const bool by_products = !table_.squares_.empty();
    if (are_consecutive && rows_[0] % panel_rows == 0 && rows_.back() < table_.columns_ &&
        address_of(table_.queries_) == address_of(references.rows())) {
        if (by_products)
            squares_.assign(&table_.squares_[rows_[0]], &table_.squares_[rows_.back()] + 1);
        return;
    }
    const Array<Id> picks(rows_.begin(), rows_.end());
    floats_.resize(panel_count(count) * panel_rows * dims);
    squares_.resize(by_products ? panel_count(count) * panel_rows : 0);
    for (Index top = 0; top < count; top += panel_rows) {
        gather_panel(table_.queries_, &picks[top], std::min<Index>(panel_rows, count - top),
                     table_.frame_, &floats_[top * dims]);
        if (by_products) references.find_squares(&floats_[top * dims], &squares_[top]);
    }
    // A query so remote is as good as infinitely far, and its products must not overflow.
    if (by_products && *std::max_element(squares_.begin(), squares_.end()) > 1e60) {
        for (float& value : floats_) value = std::clamp(value, -1e30f, 1e30f);
    }
}

void PairTable::Strip::fill(Index left, Index width, double* target, Index stride) const {
    const Index real = std::clamp<Index>(table_.columns_ - left, 0, width);
    const auto kernel = table_.floats_ ? &Strip::measure_floats : &Strip::measure;
    for (Index j = 0, step; j < real && !table_.is_given(); j += step) {
        step = std::min(width - j, panel_rows - (left + j) % panel_rows);
        (this->*kernel)(left + j, std::min(step, simd::padded<double>(real - j)), target + j,
                        stride);
    }
    for (std::size_t i = 0; i < rows_.size(); ++i) {
        const auto copy = [&](auto view) { std::copy_n(view.row(rows_[i]) + left, real, target); };
        if (table_.is_given()) std::visit(copy, table_.queries_);
        for (Index j = 0; j < real && !squares_.empty(); j += double_lanes) {
            const Doubles both = squares_[i] + simd::load(&table_.squares_[left + j]);
            simd::store(target + j, simd::max(both - 2 * simd::load(target + j), Doubles{}));
        }
        if (table_.finish_) table_.finish_(target, simd::padded<double>(real));
        std::fill(target + real, target + width, 0.0);
        target += stride;
    }
}

void PairTable::Strip::measure_floats(Index left, Index width, double* target, Index stride) const {
    const FloatPanels& references = *table_.floats_;
    const float* const panels = floats_.empty() ? references.panel(rows_[0]) : floats_.data();
    const Index height = rows_.size(), skipped = left % panel_rows;
    alignas(64) float tile[tile_cells];
    for (Index top = 0; top < height; top += panel_rows) {
        const Index count = std::min<Index>(panel_rows, height - top);
        references.measure(table_.norm_, panels + top * table_.dims(), count, left - skipped, tile);
        for (Index i = 0; i < count; ++i)
            std::copy_n(tile + i * panel_rows + skipped, width, target + (top + i) * stride);
    }
}

void PairTable::Strip::measure(Index left, Index width, double* target, Index stride) const {
    const Index dims = table_.dims(), height = rows_.size();
    const double* const panel = &table_.panels_[left / panel_rows * panel_rows * dims];
    const Strided<double> across{panel + left % panel_rows, panel_rows};
    const auto add_up = [&](const auto& step, const auto& merge) {
        sum_by_parts({coordinates_.data(), dims}, height, across.data, width, step, merge, target,
                     stride);
    };
    if (!table_.norm_) return add_up(add_product, std::plus{});
    with_norm<false>(*table_.norm_, [&](auto geometry) {
        using G = decltype(geometry);
        if (!table_.periods_) {
            return add_up(G::step, [](auto a, auto b) { return G::merge(a, b); });
        }
        for (Index i = 0; i < height; ++i) {
            for (Index j = 0; j < width; j += double_lanes) {
                const auto gap = [&](Index axis) {
                    return Geometry<G::norm, true>::gap(
                        simd::broadcast(coordinates_[i * dims + axis]),
                        simd::load(across.row(axis) + j), table_.periods_[axis]);
                };
                Doubles sum{};
                if (G::norm == Norm::chebyshev && table_.minkowski_) {
                    sum = table_.minkowski_->lengths<Doubles>(dims, gap);
                } else {
                    for (Index axis = 0; axis < dims; ++axis) sum = G::add(sum, gap(axis));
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
