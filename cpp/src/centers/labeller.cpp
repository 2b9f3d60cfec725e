#include "centers/labeller.hpp"

#include "centers/tracker.hpp"

namespace starfold {
namespace {

class SingleUse final : public Tracker {
public:
    explicit SingleUse(const Sample& sample) : sample_(sample) {}

    void aim(MatrixView<double> centers, const std::vector<float>&, Job& job) override {
        search_.emplace(sample_, centers, job);
    }

    void update(Index begin, Index end, Slate&, const Report& report, Job& job) override {
        search_->for_labels(nullptr, begin, end, job,
                            [&](const Id* rows, const Id* found, int count) {
                                report({rows, nullptr, found, count});
                            });
    }

private:
    const Sample& sample_;
    std::optional<Labeller> search_;
};

}  // namespace

std::unique_ptr<Tracker> single_use_tracker(const Sample& sample) {
    return std::make_unique<SingleUse>(sample);
}

Labeller::Labeller(const Sample& sample, MatrixView<double> centers, Job& job)
    : sample_(sample),
      grain_(panel_grain((centers.rows + 16) * (centers.cols + 4) / 2) + panel_rows) {
    if (!WideSearch::suits(sample.dims(), centers.rows)) {
        narrow_.emplace(sample, centers);
    } else {
        wide_.emplace(sample, centers, std::vector<float>{}, job);
    }
}

void Labeller::for_labels(const Id* picks, Index begin, Index end, Job& job,
                          const Body& body) const {
    Id rows[PanelLoader::reach], labels[panel_rows] = {};
    const auto for_rows = [&](const auto& label) {
        for_panels(begin, end, job, [&](Index first, int count) {
            PanelLoader::list(picks, first, end, rows);
            label(count);
            body(rows, labels, count);
        });
    };
    if (narrow_) {
        CenterSearch::Scratch scratch(*narrow_);
        float margins[panel_rows] = {};
        return for_rows([&](int count) { narrow_->assign(rows, count, scratch, labels, margins); });
    }
    WideSearch::Scratch scratch(*wide_);
    Array<float> lower(panel_rows * wide_->width());
    for_rows([&](int count) {
        WideSearch::Standing standings[panel_rows];
        for (int i = 0; i < count; ++i) {
            if (picks && i + 1 < count) prefetch_row(sample_.rows, rows[i + 1]);
            std::int32_t* const code = &scratch.codes[i * scratch.codes.size() / panel_rows];
            standings[i] = {rows[i], 0,
                            0,       &lower[i * wide_->width()],
                            code,    wide_->encode(rows[i], code, scratch)};
        }
        wide_->search(standings, count, scratch);
        for (int i = 0; i < count; ++i) labels[i] = standings[i].label;
    });
}

}  // namespace starfold
