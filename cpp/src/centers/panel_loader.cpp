#include "centers/panel_loader.hpp"

#include "base/transpose.hpp"

namespace starfold {
namespace {

/// The most columns that a square reads past the end of a row.
constexpr int overshoot = 7;

template <class V, int... Lane>
auto joined(V a, V b, std::integer_sequence<int, Lane...>) {
    return __builtin_shufflevector(a, b, Lane...);
}

/// One vector of `Lanes` values, made of piece(0), piece(1) and so on, which have `Side` each.
template <int Lanes, int Side, class Piece>
[[gnu::always_inline]] inline auto from_pieces(const Piece& piece, int first = 0) {
    if constexpr (Lanes == Side) {
        return piece(first);
    } else {
        return joined(from_pieces<Lanes / 2, Side>(piece, first),
                      from_pieces<Lanes / 2, Side>(piece, first + Lanes / 2 / Side),
                      std::make_integer_sequence<int, Lanes>{});
    }
}

template <int Lanes, class T>
simd::Vector<T, Lanes> load_some(const T* source) {
    simd::Vector<T, Lanes> values;
    std::memcpy(&values, source, sizeof values);
    return values;
}

/// Transposes each of the squares that lie side by side in these vectors.
template <int Step = 1, int Side>
[[gnu::always_inline]] inline void transpose_squares(simd::Floats (&squares)[Side]) {
    STARFOLD_UNROLLED_FOR (int i = 0; i < Side; ++i) {
        if (i & Step) continue;
        simd::swap_blocks<Step>(squares[i], squares[i | Step],
                                std::make_integer_sequence<int, float_lanes>{});
    }
    if constexpr (2 * Step < Side) transpose_squares<2 * Step>(squares);
}

}  // namespace

PanelLoader::PanelLoader(const Sample& sample)
    : sample_(sample),
      dims_(sample.dims()),
      safe_rows_(sample.size() - (dims_ < 4 ? 3 / dims_ : dims_ % float_lanes > 0)),
      scale_(sample.frame.scale) {
    const Frame& frame = sample.frame;
    if (std::holds_alternative<MatrixView<double>>(sample.rows)) {
        shifts_.assign(dims_ + overshoot, 0.0);
        for (Index j = 0; j < dims_; ++j) shifts_[j] = -frame.origin[j] * frame.scale;
        return;
    }
    if (!std::isnormal(scale_)) safe_rows_ = 0;
    nearest_.assign(frame.origin.begin(), frame.origin.end());
    rests_.resize(dims_);
    for (Index j = 0; j < dims_; ++j) rests_[j] = frame.to_frame(nearest_[j], j);
}

template <int Side, class T>
[[gnu::always_inline]] inline void PanelLoader::load_square(MatrixView<T> view, const Id* picks,
                                                            Index left, float* target) const {
    constexpr int size = std::min(Side, simd::lanes<T>);
    // A vector has a piece of every Side-th row, side by side.
    const auto from_lane = [=](int lane, const auto& start_of) {
        return from_pieces<simd::lanes<T>, size>([&](int piece) {
            const int at = lane + piece * size;
            return load_some<size>(start_of(at / Side * Side) + at % Side);
        });
    };
    const T* const start = view.data + left;
    simd::Floats squares[Side];
    STARFOLD_UNROLLED_FOR (int i = 0; i < Side; ++i) {
        const auto row = [&](int first) { return start + picks[first + i] * view.cols; };
        if constexpr (std::is_same_v<T, float>) {
            squares[i] = from_lane(0, row);
        } else {
            squares[i] = from_pieces<float_lanes, double_lanes>([&](int half) {
                const auto shifts =
                    from_lane(half * double_lanes, [&](int) { return &shifts_[left]; });
                const auto framed = simd::fma(from_lane(half * double_lanes, row),
                                              simd::broadcast(sample_.frame.scale), shifts);
                return __builtin_convertvector(framed, simd::Vector<float, double_lanes>);
            });
        }
    }
    transpose_squares(squares);
    const float *const nearest = nearest_.data(), *const rests = rests_.data();
    const simd::Floats factor = simd::broadcast(scale_);
    STARFOLD_UNROLLED_FOR (int i = 0; i < Side; ++i) {
        const Index j = left + i;
        if (j >= view.cols) break;
        if constexpr (std::is_same_v<T, float>)
            squares[i] = simd::fma(squares[i] - nearest[j], factor, simd::broadcast(rests[j]));
        simd::store(target + j * panel_rows, squares[i]);
    }
}

template <class T>
void PanelLoader::load_from(MatrixView<T> view, const Id* picks, int count, float* panel) const {
    constexpr int line = 64 / sizeof(T), middle_side = std::min(8, float_lanes);
    const Index dims = view.cols;
    // Short rows are fetched a panel ahead, and long ones as the vector before them is loaded.
    const bool is_short = dims <= 2 * line;
    const Id* const next = picks + (is_short ? panel_rows : 16);
    for (int first = 0; first < count; first += float_lanes) {
        const Id *const rows = picks + first, *const later = next + first;
        const auto fetch = [&](Index j) {
            STARFOLD_UNROLLED_FOR (int i = 0; i < float_lanes; ++i)
                simd::prefetch_line(view.row(later[i]) + j);
        };
        const Index span = (Index{later[float_lanes - 1]} + 1 - later[0]) * dims;
        const bool is_dense = is_short && span > 0 && span < float_lanes * (dims + line);
        if (is_dense) simd::prefetch(view.row(later[0]), span);
        if (!is_dense) fetch(dims - 1);
        for (Index left = 0; left < dims; left += float_lanes) {
            for (Index j = left + (-left & (line - 1));
                 !is_dense && j < std::min(dims, left + float_lanes); j += line)
                fetch(j);
            if (dims - left <= 4) {
                load_square<4>(view, rows, left, panel + first);
            } else if (dims - left <= middle_side) {
                load_square<middle_side>(view, rows, left, panel + first);
            } else {
                load_square<float_lanes>(view, rows, left, panel + first);
            }
        }
    }
}

void PanelLoader::load(const Id* picks, int count, float* panel) const {
    const auto is_unsafe = [&](int i) {
        return simd::at_most(simd::broadcast<Id>(safe_rows_), simd::load(picks + i));
    };
    if (simd::mask_of_64<Id>(is_unsafe))
        return gather_panel(sample_.rows, picks, simd::padded<float>(count), sample_.frame, panel);
    std::visit([&](auto view) { load_from(view, picks, count, panel); }, sample_.rows);
}

}  // namespace starfold
