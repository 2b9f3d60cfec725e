#include <numeric>
#include <optional>

#include "centers/tracker.hpp"

namespace starfold {
namespace {

/// A row keeps its label while its margin over the second-nearest centre lasts. The rows whose
/// margins have run out are packed into full panels, so that no lane is wasted on the others.
class Hamerly final : public Tracker {
public:
    Hamerly(const Sample& sample, Job& job)
        : sample_(sample),
          panels_(load_panels<float>(sample.rows, sample.frame, job)),
          margins_(job.filled<float>(panel_count(sample.size()) * panel_rows)) {}

    void aim(MatrixView<double> centers, const std::vector<float>& drifts, Job&) override {
        search_.emplace(sample_, centers);
        // Packing a panel costs about as much as searching it against a dozen centres.
        most_packed_ = std::clamp<Index>(panel_rows - 12 * panel_rows / centers.rows, 8, 56);
        // A row's own centre can have moved away by its drift, and any other closer by its own.
        float largest = 0, second = 0;
        for (const float drift : drifts) {
            second = std::max(second, std::min(largest, drift));
            largest = std::max(largest, drift);
        }
        losses_ = drifts;
        for (float& loss : losses_) loss += loss == largest ? second : largest;
    }

    void update(Index begin, Index end, Id* labels, std::vector<Move>& moves, Job& job) override {
        const Index dims = sample_.dims();
        Array<float> queue(queue_stride * dims, 0.0f);
        Id queued[queue_stride], known[queue_stride] = {};
        int waiting = 0;
        const auto flush = [&](int count) {
            float margins[panel_rows];
            relabel({queue.data(), queue_stride}, queued, known, count, margins, labels, moves);
            for (int i = 0; i < count; ++i) margins_[queued[i]] = margins[i];
        };
        // By panel, and known early so as to fetch only those rows.
        std::vector<simd::Mask> wanted;
        for_panels(begin, end, job, [&](Index first, int count) {
            wanted.push_back(expire(first, labels) & simd::first_bits(count));
        });
        const Index ahead = 1 + 16 / dims;
        wanted.resize(wanted.size() + ahead);
        for_panels(begin, end, job, [&](Index first, int count) {
            const float* const panel = &panels_[first * dims];
            const simd::Mask expired = wanted[(first - begin) / panel_rows];
            prefetch(first + ahead * panel_rows, wanted[(first - begin) / panel_rows + ahead]);
            if (simd::count(expired) > most_packed_ || losses_.empty()) {
                Id picks[panel_rows];
                std::iota(picks, picks + panel_rows, static_cast<Id>(first));
                return relabel({panel, panel_rows}, picks, labels + first, count, &margins_[first],
                               labels, moves);
            }
            for (int i = 0; i < panel_rows; i += float_lanes) {
                const simd::Mask chosen = expired >> i & simd::first_bits(float_lanes);
                if (!chosen) continue;
                for (Index j = 0; j < dims; ++j) {
                    simd::store_packed(&queue[j * queue_stride + waiting],
                                       simd::load(panel + j * panel_rows + i), chosen);
                }
                simd::store_packed(queued + waiting, simd::lane_numbers() + Id(first + i), chosen);
                simd::store_packed(known + waiting, simd::load(labels + first + i), chosen);
                waiting += simd::count(chosen);
                if (waiting < panel_rows) continue;
                flush(panel_rows);
                waiting -= panel_rows;
                simd::store(queued, simd::load(queued + panel_rows));
                simd::store(known, simd::load(known + panel_rows));
                for (float* column = queue.data(); column < queue.data() + queue.size();
                     column += queue_stride) {
                    simd::store(column, simd::load(column + panel_rows));
                }
            }
        });
        flush(waiting);
    }

private:
    static constexpr int queue_stride = panel_rows + float_lanes;

    /// Shrinks a panel's margins, and returns the rows that have none left.
    simd::Mask expire(Index first, const Id* labels) {
        if (losses_.empty()) return ~simd::Mask{0};
        return simd::mask_of_64<float>([&](int i) {
            const simd::Floats losses = simd::look_up(losses_.data(), labels + first + i);
            // The factor keeps the rounding of many subtractions on the safe side.
            const auto margins = simd::load(&margins_[first + i]) * (1 - 0x1p-22f) - losses;
            simd::store(&margins_[first + i], margins);
            return simd::at_most(margins, simd::Floats{});
        });
    }

    void prefetch(Index first, simd::Mask rows) const {
        const Index dims = sample_.dims();
        for (int i = 0; i < panel_rows; i += 16) {
            if (!(rows >> i & 0xffff)) continue;
            for (Index j = 0; j < dims; ++j)
                simd::prefetch_line(&panels_[first * dims + j * panel_rows + i]);
        }
    }

    /// Searches for the rows `picks`, whose labels so far are `known`.
    void relabel(Strided<float> panel, const Id* picks, const Id* known, int count, float* margins,
                 Id* labels, std::vector<Move>& moves) {
        Id found[panel_rows] = {};
        search_->assign(panel, picks, count, found, margins);
        if (losses_.empty()) {  // At a start, all the rows come in order.
            if (count > 0) std::copy_n(found, count, labels + picks[0]);
            return;
        }
        const simd::Mask same = simd::mask_of_64<Id>(
            [&](int i) { return simd::equal(simd::load(found + i), simd::load(known + i)); });
        simd::for_bits(~same & simd::first_bits(count), [&](int i) {
            moves.push_back({picks[i], known[i], found[i]});
            labels[picks[i]] = found[i];
        });
    }

    const Sample& sample_;
    Array<float> panels_, margins_;
    std::optional<CenterSearch> search_;
    int most_packed_ = 0;        // With more rows to search, a panel is searched whole.
    std::vector<float> losses_;  // By cluster; empty at a new start.
};

}  // namespace

std::unique_ptr<Tracker> hamerly_tracker(const Sample& sample, Job& job) {
    return std::make_unique<Hamerly>(sample, job);
}

}  // namespace starfold
