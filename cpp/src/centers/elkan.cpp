#include <optional>

#include "base/simd.hpp"
#include "centers/tracker.hpp"
#include "centers/wide_search.hpp"

namespace starfold {
namespace {

/// Keeps every row's bounds from step to step. A row with no rival is not read, one with a few has
/// those measured, and one with many is searched anew.
class Elkan final : public Tracker {
public:
    Elkan(const Sample& sample, Index clusters)
        : sample_(sample),
          clusters_(clusters),
          lower_(sample.size() * simd::padded<float>(clusters)),
          upper_(sample.size()) {}

    void aim(MatrixView<double> centers, const std::vector<float>& drifts, Job& job) override {
        drifts_ = drifts;
        if (drifts.empty()) paths_.assign(clusters_, 0);
        for (std::size_t c = 0; c < drifts.size(); ++c)
            paths_[c] = (paths_[c] + drifts[c]) * round_up;
        search_.emplace(sample_, centers, paths_, job);
    }

    void update(Index begin, Index end, Id* labels, std::vector<Move>& moves, Job& job) override {
        const bool is_start = drifts_.empty();
        WideSearch::Scratch scratch(*search_);
        std::vector<WideSearch::Standing> doubtful, batch;
        for (Id row = begin; row < end; ++row) {
            upper_[row] = is_start ? 0 : (upper_[row] + drifts_[labels[row]]) * round_up;
            const WideSearch::Standing standing{row, labels[row], upper_[row],
                                                &lower_[row * search_->width()]};
            if (is_start || search_->find_rivals(standing, scratch) > 0)
                doubtful.push_back(standing);
        }
        const auto keep = [&](const WideSearch::Standing& standing) {
            const auto& [row, label, upper, lower] = standing;
            if (label != labels[row] && !is_start) moves.push_back({row, labels[row], label});
            labels[row] = label;
            upper_[row] = upper;
        };
        for (std::size_t i = 0; i < doubtful.size(); ++i) {
            search_->load(doubtful[i].row, batch.size(), scratch);
            if (i + 1 < doubtful.size()) prefetch_row(sample_.rows, doubtful[i + 1].row);
            const bool settled =
                !is_start && search_->settle(doubtful[i], batch.size(), clusters_ / 5 + 4, scratch);
            settled ? keep(doubtful[i]) : batch.push_back(doubtful[i]);
            if (batch.size() == panel_rows || i + 1 == doubtful.size()) {
                search_->search(batch.data(), batch.size(), scratch);
                std::for_each(batch.begin(), batch.end(), keep);
                batch.clear();
                job.checkpoint();
            }
        }
    }

private:
    const Sample& sample_;
    Index clusters_;
    Array<float> lower_, upper_;
    std::vector<float> drifts_, paths_;
    std::optional<WideSearch> search_;
};

}  // namespace

std::unique_ptr<Tracker> elkan_tracker(const Sample& sample, Index clusters) {
    return std::make_unique<Elkan>(sample, clusters);
}

}  // namespace starfold
