#include <optional>

#include "base/simd.hpp"
#include "centers/tracker.hpp"
#include "centers/wide_search.hpp"

namespace starfold {
namespace {

/// Keeps every row's code and bounds from step to step. A row with no rival is not read, one with a
/// few has those measured, and one with many is searched anew.
class Elkan final : public Tracker {
public:
    Elkan(const Sample& sample, Index clusters)
        : sample_(sample),
          clusters_(clusters),
          pairs_(Coder(sample.dims()).pairs()),
          // A rival costs as much as five centres in a search, and as if it had 400 more pairs.
          most_rivals_(clusters * pairs_ / (5 * (pairs_ + 400)) + 2),
          lower_(sample.size() * simd::padded<float>(clusters)),
          codes_(sample.size() * pairs_),
          codings_(sample.size()) {}

    void aim(MatrixView<double> centers, const std::vector<float>& drifts, Job& job) override {
        drifts_ = drifts;
        if (drifts.empty()) paths_.assign(clusters_, 0);
        for (std::size_t c = 0; c < drifts.size(); ++c)
            paths_[c] = (paths_[c] + drifts[c]) * round_up;
        search_.emplace(sample_, centers, paths_, job);
    }

    void update(Index begin, Index end, Slate& slate, const Report& report, Job& job) override {
        const bool is_start = drifts_.empty();
        WideSearch::Scratch scratch(*search_);
        std::vector<WideSearch::Standing> doubtful, batch;
        for (Id row = begin; row < end; ++row) {
            const Id label = is_start ? 0 : *slate.label(row);
            float& upper = *slate.bound(row);
            upper = is_start ? 0 : (upper + drifts_[label]) * round_up;
            const WideSearch::Standing standing{row,
                                                label,
                                                upper,
                                                &lower_[row * search_->width()],
                                                &codes_[row * pairs_],
                                                is_start ? Coding{} : codings_[row]};
            if (is_start || search_->find_rivals(standing, 0, scratch) > 0)
                doubtful.push_back(standing);
        }
        Id rows[panel_rows], before[panel_rows] = {}, found[panel_rows] = {};
        int count = 0;
        const auto flush = [&] {
            report({rows, is_start ? nullptr : before, found, std::exchange(count, 0)});
        };
        const auto keep = [&](const WideSearch::Standing& standing) {
            *slate.bound(standing.row) = standing.upper;
            if (!is_start) before[count] = *slate.label(standing.row);
            rows[count] = standing.row, found[count] = standing.label;
            if (++count == panel_rows) flush();
        };
        for (std::size_t i = 0; i < doubtful.size(); ++i) {
            WideSearch::Standing& standing = doubtful[i];
            if (is_start) {
                standing.coding = codings_[standing.row] =
                    search_->encode(standing.row, &codes_[standing.row * pairs_], scratch);
            } else if (i + 1 < doubtful.size()) {
                simd::prefetch(doubtful[i + 1].code, pairs_);
            }
            const bool settled = !is_start && search_->settle(standing, most_rivals_, scratch);
            settled ? keep(standing) : batch.push_back(standing);
            if (batch.size() == panel_rows || i + 1 == doubtful.size()) {
                search_->search(batch.data(), batch.size(), scratch);
                std::for_each(batch.begin(), batch.end(), keep);
                batch.clear();
                job.checkpoint();
            }
        }
        if (count > 0) flush();
    }

private:
    const Sample& sample_;
    Index clusters_, pairs_, most_rivals_;
    Array<float> lower_;  // The slate has the upper bounds.
    Array<std::int32_t> codes_;
    Array<Coding> codings_;
    std::vector<float> drifts_, paths_;
    std::optional<WideSearch> search_;
};

}  // namespace

std::unique_ptr<Tracker> elkan_tracker(const Sample& sample, Index clusters) {
    return std::make_unique<Elkan>(sample, clusters);
}

}  // namespace starfold
