#include "decomposition/affine.hpp"

#include "linalg/panel.hpp"

namespace starfold {
namespace {

template <class T>
bool are_finite(const T* values, Index count) {
    simd::Ints seen{};  // x - x has no bit set, unless it is NaN.
    Index i = 0;
    for (; i + simd::lanes<T> <= count; i += simd::lanes<T>)
        seen |= (simd::Ints)(simd::load(values + i) - simd::load(values + i));
    bool finite = !simd::fold<std::int32_t>(seen, [](auto a, auto b) { return a | b; });
    for (; i < count; ++i) finite &= values[i] - values[i] == 0;
    return finite;
}

/// For images that fit one vector, of which only the first `Bytes` are stored: a whole one would
/// most often straddle two cache lines. Each spills over the next, which is written after it.
template <int Bytes, class T>
void map_to_short_rows(MatrixView<T> rows, const T* cells, const T* intercept, Index outputs,
                       T* images, const T* upcoming) {
    constexpr int height = 8, lanes = simd::lanes<T>;
    const Index dims = rows.cols;
    const simd::Vector<T> offset = simd::load(intercept);
    const auto map = [&](auto tall, Index top) {
        constexpr int count = tall;
        const T* starts[count];
        simd::Vector<T> sums[count][1] = {};
        STARFOLD_UNROLLED_FOR (int i = 0; i < count; ++i) starts[i] = rows.row(top + i);
        sweep_tile(sums, starts, Strided<T>{cells, lanes}, dims, add_product);
        STARFOLD_UNROLLED_FOR (int i = 0; i < count; ++i) {
            const simd::Vector<T> image = sums[i][0] + offset;
            simd::Vector<T, Bytes / sizeof(T)> head;
            std::memcpy(&head, &image, Bytes);
            simd::store(images + (top + i) * outputs, head);
        }
    };
    Index top = 0;
    for (; top + height <= rows.rows; top += height) {
        simd::prefetch(upcoming + top * dims, height * dims);
        simd::prefetch(images + (rows.rows + top) * outputs, height * outputs);
        map(std::integral_constant<int, height>{}, top);
    }
    for (; top < rows.rows; ++top) map(std::integral_constant<int, 1>{}, top);
}

}  // namespace

template <class T>
AffineMap<T>::AffineMap(VectorView<double> origin, Slab<const double> matrix,
                        VectorView<double> intercept, Job& job)
    : inputs_(matrix.rows),
      outputs_(matrix.cols),
      frame_{{origin.begin(), origin.end()}},
      given_(matrix) {
    const Index width = simd::padded<T>(outputs_);
    if (origin.size && matrix.row_step == 1 && outputs_ <= 4 &&
        inputs_ >= 6 * (outputs_ + outputs_ % 2)) {
        method_ = Method::dots;
    } else if (inputs_ * width * sizeof(T) <= (1 << 15)) {
        // The last vector ends with the row, overlapping the one before, so it is stored whole.
        const Index last = width - simd::lanes<T>, overlap = last ? width - outputs_ : 0;
        method_ = Method::tiles, cells_.assign(inputs_ * width, 0), intercept_.assign(width, 0);
        for (Index place = 0; place < (last ? width : outputs_); ++place) {
            const Index a = place < last ? place : place - overlap;
            for (Index j = 0; j < inputs_; ++j) cells_[j * width + place] = matrix(j, a);
            if (intercept.size) intercept_[place] = intercept[a];
        }
    } else {
        method_ = Method::blocked, intercept_.assign(intercept.begin(), intercept.end());
        if constexpr (sizeof(T) == 4) {
            cells_.resize(inputs_ * outputs_);
            job.for_each(cells_.size(), 4 * light_grain,
                         [&](Index i) { cells_[i] = matrix.data[i]; });
        }
    }
}

template <class T>
bool AffineMap<T>::apply(MatrixView<T> rows, T* images, Job& job) const {
    // Blocks stay in the first cache, unless they must be tall to repay the packing of M.
    const Index height = method_ == Method::blocked
                             ? std::clamp<Index>((1 << 16) / (inputs_ + outputs_) / 6 * 6,
                                                 std::min(inputs_, outputs_) > 64 ? 252 : 96, 510)
                             : ((1 << 13) / sizeof(T) / (inputs_ + outputs_) / 24 + 1) * 24;
    const Index cost = inputs_ * outputs_ / 16 + inputs_ + outputs_;
    const bool centers = frame_.dims() && method_ != Method::dots;
    const Index spill = method_ == Method::tiles ? simd::lanes<T> - outputs_ : 0;
    std::atomic<bool> finite{true};
    const auto map_rows = [&](Index begin, Index end) {
        Array<T> room(centers ? std::min(height, end - begin) * inputs_ : 0), aside;
        for (Index first = begin; first < end; first += height) {
            const Index count = std::min(height, end - first);
            // What follows `end` is another thread's, or nobody's.
            const bool spills = spill > (end - first - count) * outputs_;
            if (spills) aside.resize(count * outputs_ + spill);
            T* const found = spills ? aside.data() : images + first * outputs_;
            if (centers) load_rows(rows, first, count, frame_, room.data(), inputs_);
            const MatrixView<T> block{centers ? room.data() : rows.row(first), count, inputs_};
            if (method_ == Method::dots) by_dots(block, found);
            if (method_ == Method::tiles) by_tiles(block, found, rows.row(first + count));
            if (method_ == Method::blocked) by_blocks(block, found);
            if (spills) std::copy_n(found, count * outputs_, images + first * outputs_);
            // A bad input spreads to all of its row's outputs, so the shorter side shows it.
            if (!are_finite(outputs_ <= inputs_ ? found : block.data,
                            count * std::min(inputs_, outputs_)))
                finite = false;
        }
    };
    job.for_blocks(rows.rows, (4 * grain_for(cost) / height + 1) * height, map_rows);
    return finite;
}

template <class T>
void AffineMap<T>::by_dots(MatrixView<T> rows, T* images) const {
    constexpr int height = 4, lanes = simd::lanes<double>;
    const Index dims = inputs_, count = outputs_;
    const double* const origin = frame_.origin.data();
    for (Index top = 0; top < rows.rows; top += height) {
        Index picks[height];  // A tile that overhangs repeats the last row, or output.
        for (int i = 0; i < height; ++i) picks[i] = std::min(top + i, rows.rows - 1);
        for (Index a = 0; a < count; a += 2) {
            const Index b = std::min(a + 1, count - 1);
            simd::Doubles sums[height][2] = {};
            const auto add = [&](const auto& load) {
                const simd::Doubles center = load(origin), first = load(&given_(0, a)),
                                    second = load(&given_(0, b));
                STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
                    const simd::Doubles x = load(rows.row(picks[i])) - center;
                    sums[i][0] = simd::fma(x, first, sums[i][0]);
                    sums[i][1] = simd::fma(x, second, sums[i][1]);
                }
            };
            Index j = 0;
            for (; j + lanes <= dims; j += lanes) {
                STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i)
                    __builtin_prefetch(rows.row(picks[i] + 2 * height) + j);
                add([j](auto* row) { return simd::load_widened(row + j); });
            }
            if (j < dims) add([&](auto* row) { return simd::load_first(row + j, dims - j); });
            STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
                images[picks[i] * count + a] = simd::sum(sums[i][0]);
                images[picks[i] * count + b] = simd::sum(sums[i][1]);
            }
        }
    }
}

template <class T>
void AffineMap<T>::by_tiles(MatrixView<T> rows, T* images, const T* upcoming) const {
    const Index dims = inputs_, count = outputs_, last = std::max<Index>(count - simd::lanes<T>, 0);
    const T* const intercept = intercept_.data();
    if (last == 0) {
        const Index bytes = count * sizeof(T);
        const auto map = bytes <= 16   ? map_to_short_rows<16, T>
                         : bytes <= 32 ? map_to_short_rows<std::min(32, simd::bytes), T>
                                       : map_to_short_rows<simd::bytes, T>;
        return map(rows, cells_.data(), intercept, count, images, upcoming);
    }
    for_products<T>({rows.data, dims}, rows.rows, {cells_.data(), simd::padded<T>(count)}, count,
                    dims, add_product, [=](Index i, Index j, simd::Vector<T> sums) {
                        __builtin_prefetch(upcoming + i * dims + j);
                        __builtin_prefetch(images + (rows.rows + i) * count + j, 1);
                        simd::store(images + i * count + std::min(j, last),
                                    sums + simd::load(intercept + j));
                    });
}

template <class T>
void AffineMap<T>::by_blocks(MatrixView<T> rows, T* images) const {
    Slab<const T> matrix{cells_.data(), inputs_, outputs_, given_.row_step, given_.col_step};
    if constexpr (sizeof(T) == 8) matrix = given_;
    for (Index i = 0; i < rows.rows; ++i)
        std::copy(intercept_.begin(), intercept_.end(), images + i * outputs_);
    multiply({images, rows.rows, outputs_, outputs_},
             intercept_.empty() ? Update::assign : Update::add,
             {rows.data, rows.rows, inputs_, inputs_}, matrix);
}

template class AffineMap<float>;
template class AffineMap<double>;

}  // namespace starfold
