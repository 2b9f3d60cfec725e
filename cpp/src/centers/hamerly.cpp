#include <numeric>
#include <optional>

#include "centers/center_search.hpp"
#include "centers/tracker.hpp"

namespace starfold {
namespace {

/// A row keeps its label while its margin over the second-nearest centre lasts. The rows whose
/// margins have run out are gathered into full panels, so that no lane is wasted on the others.
class Hamerly final : public Tracker {
public:
    explicit Hamerly(const Sample& sample) : sample_(sample) {}

    void aim(MatrixView<double> centers, const std::vector<float>& drifts, Job&) override {
        search_.emplace(sample_, centers);
        // A row's own centre can have moved away by its drift, and any other closer by its own.
        float largest = 0, second = 0;
        for (const float drift : drifts) {
            second = std::max(second, std::min(largest, drift));
            largest = std::max(largest, drift);
        }
        losses_ = drifts;
        for (float& loss : losses_) loss += loss == largest ? second : largest;
        if (!losses_.empty()) losses_.resize(std::max<Index>(losses_.size(), 2 * float_lanes));
    }

    void update(Index begin, Index end, Slate& slate, const Report& report, Job& job) override {
        CenterSearch::Scratch scratch(*search_);
        Id rows[stretch + 2 * PanelLoader::reach], before[std::size(rows)] = {};
        Id found[panel_rows] = {};
        float margins[panel_rows] = {};
        for (Index next = begin, waiting = 0; next < end; job.checkpoint()) {
            const Index stop = std::min(end, next + stretch);
            waiting +=
                expire(std::exchange(next, stop), stop, slate, rows + waiting, before + waiting);
            if (waiting == 0) continue;
            std::fill_n(rows + waiting, PanelLoader::reach, rows[waiting - 1]);
            const Index ready = next == end ? waiting : waiting - waiting % panel_rows;
            for (Index first = 0; first < ready; first += panel_rows) {
                const int count = std::min<Index>(panel_rows, ready - first);
                search_->assign(rows + first, count, scratch, found, margins);
                keep(margins, rows + first, count, slate);
                report({rows + first, losses_.empty() ? nullptr : before + first, found, count});
            }
            waiting -= ready;
            std::memmove(rows, rows + ready, waiting * sizeof(Id));
            std::memmove(before, before + ready, waiting * sizeof(Id));
        }
    }

private:
    static constexpr Index stretch = 16 * panel_rows;  // Rows whose margins are tested at a time.

    /// Shrinks some rows' margins. Lists those that have none left, with their labels, and returns
    /// their number.
    Index expire(Index begin, Index end, Slate& slate, Id* rows, Id* before) const {
        if (losses_.empty()) {
            std::iota(rows, rows + (end - begin), static_cast<Id>(begin));
            return end - begin;
        }
        const float* const losses = losses_.data();
        const bool are_few = losses_.size() == 2 * float_lanes;
        Index count = 0;
        for (Index first = begin; first < end; first += panel_rows) {
            const Id* const labels = slate.label(first);
            float* const margins = slate.bound(first);
            const simd::Mask expired =
                simd::first_bits(end - first) & simd::mask_of_64<float>([&](int i) {
                    // The factor keeps the rounding of many subtractions on the safe side.
                    const simd::Floats left = simd::load(margins + i) * (1 - 0x1p-22f) -
                                              losses_of(labels + i, losses, are_few);
                    simd::store(margins + i, left);
                    return simd::at_most(left, simd::Floats{});
                });
            STARFOLD_UNROLLED_FOR (int i = 0; i < panel_rows; i += float_lanes) {
                const simd::Mask chosen = expired >> i & simd::first_bits(float_lanes);
                simd::store_packed(rows + count, simd::lane_numbers() + Id(first + i), chosen);
                simd::store_packed(before + count, simd::load(labels + i), chosen);
                count += simd::count(chosen);
            }
        }
        return count;
    }

    /// If the losses `are_few`, they fill two vectors, from which one shuffle can pick.
    static simd::Floats losses_of(const Id* labels, const float* losses,
                                  [[maybe_unused]] bool are_few) {
#if __has_builtin(__builtin_shuffle)
        if (are_few && float_lanes > 4)
            return __builtin_shuffle(simd::load(losses), simd::load(losses + float_lanes),
                                     simd::load(labels));
#endif
        return simd::look_up(losses, labels);
    }

    static void keep(const float* margins, const Id* rows, int count, Slate& slate) {
        if (rows[0] % panel_rows == 0 && rows[count - 1] - rows[0] == count - 1) {
            std::copy_n(margins, count, slate.bound(rows[0]));
        } else {
            STARFOLD_UNROLLED_FOR (int i = 0; i < count; ++i) *slate.bound(rows[i]) = margins[i];
        }
    }

    const Sample& sample_;
    std::optional<CenterSearch> search_;
    std::vector<float> losses_;  // By cluster; empty at a new start.
};

}  // namespace

std::unique_ptr<Tracker> hamerly_tracker(const Sample& sample) {
    return std::make_unique<Hamerly>(sample);
}

}  // namespace starfold
