#include "centers/distance.hpp"
#include "centers/tracker.hpp"

namespace starfold {
namespace {

using simd::Floats;

constexpr int lanes = simd::lanes<float>;
constexpr float up = 1 + 0x1p-21f, down = 1 - 0x1p-21f;  // Round a bound to its safe side.
constexpr float unbounded = std::numeric_limits<float>::infinity();

/// A centre's *rivals* for a row are those whose lower bounds are within its own upper bound.
/// A few rivals are measured one by one; with many, one matrix product renews all the bounds.
///
/// A lower bound is stored plus the path that its centre had travelled by then, so that the large
/// table is only read when centres move.
class Elkan final : public Tracker {
public:
    Elkan(const Sample& sample, Index clusters)
        : sample_(sample),
          count_(clusters),
          width_(simd::padded<float>(clusters)),
          stride_(simd::padded<float>(sample.dims())),
          lower_(sample.size() * width_),
          upper_(sample.size()),
          by_row_(clusters * stride_, 0.0f),
          squares_(width_, 0.0f) {}

    void aim(MatrixView<double> centers, const std::vector<float>& drifts, Job& job) override {
        centers_ = centers;
        drifts_ = drifts;
        if (drifts.empty()) paths_.assign(width_, 0);
        for (std::size_t c = 0; c < drifts.size(); ++c) paths_[c] = (paths_[c] + drifts[c]) * up;
        panels_ = load_panels<float>(centers, sample_.frame, job);
        job.for_each(count_, grain_for(stride_), [&](Index c) {
            load_rows(centers, c, 1, sample_.frame, &by_row_[c * stride_], stride_);
            squares_[c] = square_of(&by_row_[c * stride_]);
        });
        const auto is_tame = [](float square) { return square < CenterSearch::too_large; };
        tame_ = std::all_of(squares_.begin(), squares_.end(), is_tame);
    }

    void update(Index begin, Index end, Id* labels, std::vector<Move>& moves, Job& job) override {
        Scratch scratch{Array<float>(batch_size * stride_), Array<Id>(width_ + lanes), labels};
        std::vector<Move> doubtful;
        std::vector<Id> batch;
        for (Index row = begin; row < end; ++row) {
            if (!drifts_.empty()) upper_[row] = (upper_[row] + drifts_[labels[row]]) * up;
            if (drifts_.empty() || find_rivals(row, scratch) > 0)
                doubtful.push_back({Id(row), labels[row], 0});
        }
        for (std::size_t i = 0; i < doubtful.size(); ++i) {
            const Id row = doubtful[i].row;
            float* const point = &scratch.points[batch.size() * stride_];
            std::fill(point + stride_ - lanes, point + stride_, 0.0f);
            load_rows(sample_.rows, row, 1, sample_.frame, point, stride_);
            if (i + 1 < doubtful.size()) prefetch(doubtful[i + 1].row);
            if (drifts_.empty() || !settle(row, point, count_ / 3 + 4, scratch))
                batch.push_back(row);
            if (batch.size() == batch_size || i + 1 == doubtful.size()) {
                renew(batch, scratch);
                batch.clear();
                job.checkpoint();
            }
        }
        for (Move move : doubtful) {
            move.to = labels[move.row];
            if (move.to != move.from && !drifts_.empty()) moves.push_back(move);
        }
    }

private:
    static constexpr std::size_t batch_size = 60;

    struct Scratch {
        Array<float> points;  // A batch of rows, in the frame.
        Array<Id> rivals;
        Id* labels;
    };

    void prefetch(Index row) const {
        std::visit([&](auto view) { simd::prefetch(view.row(row), view.cols); }, sample_.rows);
    }

    template <class Step>
    float sum_over_axes(const float* a, const float* b, const Step& step) const {
        Floats sums[4] = {};
        Index j = 0;
        for (; j + 4 * lanes <= stride_; j += 4 * lanes) {
            STARFOLD_UNROLLED_FOR (int v = 0; v < 4; ++v) {
                sums[v] =
                    step(sums[v], simd::load(a + j + v * lanes), simd::load(b + j + v * lanes));
            }
        }
        for (; j < stride_; j += lanes)
            sums[0] = step(sums[0], simd::load(a + j), simd::load(b + j));
        return simd::sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
    }

    float square_of(const float* point) const { return sum_over_axes(point, point, add_product); }

    Index find_rivals(Index row, Scratch& scratch) const {
        const Floats reach = simd::broadcast(upper_[row]);
        const simd::Ints own = simd::broadcast(scratch.labels[row]);
        Index found = 0;
        for (Id left = 0; left < width_; left += lanes) {
            const Floats stored = simd::load(&lower_[row * width_ + left]);
            const simd::Ints numbers = simd::lane_numbers() + left;
            const simd::Mask near =
                simd::at_most(stored, (reach + simd::load(&paths_[left])) * up) &
                simd::first_bits(count_ - left) & ~simd::equal(numbers, own);
            simd::store_packed(&scratch.rivals[found], numbers, near);
            found += simd::count(near);
        }
        return found;
    }

    /// Measures in float32, renews the lower bound, and returns an upper one.
    float bracket(Index row, const float* point, Id c) {
        const float square = sum_over_axes(point, &by_row_[c * stride_], add_square_difference);
        const float distance = std::sqrt(square);
        // The sum rounds, and so have the coordinates, by 2^-24 of |x| + |c| <= distance + 2 |c|.
        const float error = distance * (stride_ / lanes + 16) * 0x1p-24f +
                            std::sqrt(squares_[c]) * 0x1p-22f + 1e-15f;
        const bool finite = distance + error < unbounded;
        lower_[row * width_ + c] = finite ? (distance - error + paths_[c]) * down : 0;
        return finite ? distance + error : unbounded;
    }

    /// Finds the row's nearest centre, unless it has more than `most` rivals.
    bool settle(Index row, const float* point, Index most, Scratch& scratch) {
        Id& label = scratch.labels[row];
        float& upper = upper_[row] = bracket(row, point, label);
        const Index rivals = find_rivals(row, scratch);
        if (rivals > most) return false;
        const auto is_beyond = [&](Id c, float reach) {
            return lower_[row * width_ + c] > (reach + paths_[c]) * up;
        };
        for (Index i = 0; i < rivals; ++i) {
            const Id rival = scratch.rivals[i];
            if (is_beyond(rival, upper)) continue;
            const float reach = bracket(row, point, rival);
            if (is_beyond(rival, upper)) continue;
            if (is_beyond(label, reach) ||
                std::pair(measure(row, rival), rival) < std::pair(measure(row, label), label)) {
                label = rival;
                upper = reach;
            }
        }
        return true;
    }

    double measure(Index row, Id c) const {
        return squared_distance(sample_, row, centers_.row(c));
    }

    /// Bounds all distances of a batch of rows through their products with the centres.
    void renew(const std::vector<Id>& batch, Scratch& scratch) {
        const Index dims = sample_.dims(), height = batch.size();
        const float rounding = CenterSearch::rounding(dims);
        float squares[batch_size];
        for (Index i = 0; i < height; ++i) squares[i] = square_of(&scratch.points[i * stride_]);
        for (Index first = 0; first < count_; first += panel_rows) {
            const auto keep = [&](Index i, Index left, Floats products) {
                const Floats square = squares[i] * (1 - 3 * rounding) - 1e-30f - 2 * products +
                                      simd::load(&squares_[first + left]) * (1 - 3 * rounding);
                const bool bounded = tame_ && squares[i] < CenterSearch::too_large;
                simd::store(&lower_[batch[i] * width_ + first + left],
                            bounded ? simd::sqrt(simd::max(square, Floats{})) : Floats{});
            };
            for_products<float>(
                {scratch.points.data(), stride_}, height, {&panels_[first * dims], panel_rows},
                std::min<Index>(panel_rows, count_ - first), dims, add_product, keep);
        }
        for (Index i = 0; i < height; ++i) {
            const Id row = batch[i];
            float* const lower = &lower_[row * width_];
            scratch.labels[row] = std::min_element(lower, lower + count_) - lower;
            for (Index c = 0; c < width_; ++c) lower[c] = (lower[c] + paths_[c]) * down;
            settle(row, &scratch.points[i * stride_], count_, scratch);
        }
    }

    const Sample& sample_;
    Index count_, width_, stride_;
    Array<float> lower_, upper_;
    MatrixView<double> centers_;
    Array<float> by_row_, panels_, squares_;  // The centres in the frame, and their squares.
    std::vector<float> drifts_, paths_;
    bool tame_ = true;  // No centre is too far out for float32.
};

}  // namespace

std::unique_ptr<Tracker> elkan_tracker(const Sample& sample, Index clusters) {
    return std::make_unique<Elkan>(sample, clusters);
}

}  // namespace starfold
