#include "neighbors/pair_table.hpp"

#include "linalg/vectors.hpp"

namespace starfold {
namespace {

using simd::Doubles;

/// for_products of whole rows with a panel, over so few axes at a time that the panel's part stays
/// in the first cache. The sink is also told whether an earlier part has been.
template <class W, class Step, class Sink>
void sum_by_parts(Strided<W> rows, Index height, const W* panel, Index width, const Step& step,
                  const Sink& sink) {
    constexpr Index part = 64;
    for (Index axis = 0; axis < rows.stride; axis += part) {
        for_products<W>({rows.data + axis, rows.stride}, height,
                        {panel + axis * panel_rows, panel_rows}, width,
                        std::min(part, rows.stride - axis), step,
                        [=](Index i, Index j, auto sums) { sink(i, j, sums, axis > 0); });
    }
}

Array<float> to_floats(const Array<double>& values, double unit) {
    Array<float> floats(values.size());
    std::transform(values.begin(), values.end(), floats.begin(),
                   [scale = 1 / unit](double value) { return value * scale; });
    return floats;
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
    minkowski_ = space.minkowski();
    if (!space.is_tiled()) periods_ = space.periods();
    if (!reduced)
        finish_ = [&space](double* sums, Index count) { space.to_distances(sums, count, sums); };
}

void PairTable::favor_speed(bool rough, double square) {
    if (dims() < 32 || norm_.value_or(Norm::euclidean) != Norm::euclidean || periods_) return;
    Array<double> squares(stride(), 0.0);
    for (Index left = 0; left < columns_; left += panel_rows) {
        const double* values = &panels_[left * dims()];
        for (Index axis = 0; axis < dims(); ++axis, values += panel_rows) {
            for (int j = 0; j < panel_rows; ++j) squares[left + j] += values[j] * values[j];
        }
    }
    const double largest = *std::max_element(squares.begin(), squares.end());
    if (largest < 1e-300 || (norm_ && largest > 1e4 * square)) return;
    if (rough && (!norm_ || largest < 256 * square)) {
        float_unit_ = std::ldexp(1.0, std::ilogb(largest) / 2);
        floats_ = to_floats(panels_, float_unit_);
    }
    if (norm_) squares_ = std::move(squares), norm_.reset();
}

PairTable::Strip::Strip(const PairTable& table, Index first, Index count, const Index* picks)
    : table_(table), rows_(count), coordinates_(count * table.dims()) {
    const Index dims = table.dims();
    for (Index i = 0; i < count; ++i) {
        rows_[i] = picks ? picks[first + i] : first + i;
        if (dims) load_rows(table.queries_, rows_[i], 1, table.frame_, &coordinates_[i * dims], 0);
        if (!table.squares_.empty())
            squares_.push_back(dot(&coordinates_[i * dims], &coordinates_[i * dims], dims));
    }
    if (!table.floats_.empty()) floats_ = to_floats(coordinates_, table.float_unit_);
}

void PairTable::Strip::fill(Index left, Index width, double* target, Index stride) const {
    const Index real = std::clamp<Index>(table_.columns_ - left, 0, width);
    for (Index j = 0, step; j < real && !table_.is_given(); j += step) {
        step = std::min(width - j, panel_rows - (left + j) % panel_rows);
        if (!floats_.empty() && step == panel_rows)
            measure_floats(left + j, target + j, stride);
        else
            measure(left + j, std::min(step, simd::padded<double>(real - j)), target + j, stride);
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

void PairTable::Strip::measure_floats(Index left, double* target, Index stride) const {
    const Index dims = table_.dims();
    const double unit = table_.float_unit_ * table_.float_unit_;
    const auto widen = [=](Index i, Index j, simd::Floats sums, bool more) {
        float parts[2 * double_lanes];
        simd::store(parts, sums);
        for (const int half : {0, double_lanes}) {
            double* const cells = target + i * stride + j + half;
            const Doubles before = more ? simd::load(cells) : Doubles{};
            simd::store(cells, before + simd::load_widened(parts + half) * unit);
        }
    };
    sum_by_parts<float>({floats_.data(), dims}, rows_.size(), &table_.floats_[left * dims],
                        panel_rows, add_product, widen);
}

void PairTable::Strip::measure(Index left, Index width, double* target, Index stride) const {
    const Index dims = table_.dims(), height = rows_.size();
    const double* const panel = &table_.panels_[left / panel_rows * panel_rows * dims];
    const Strided<double> across{panel + left % panel_rows, panel_rows};
    const auto add_up = [&](const auto& step, const auto& merge) {
        sum_by_parts<double>({coordinates_.data(), dims}, height, across.data, width, step,
                             [=](Index i, Index j, Doubles sums, bool more) {
                                 double* const cells = target + i * stride + j;
                                 simd::store(cells, more ? merge(simd::load(cells), sums) : sums);
                             });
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
