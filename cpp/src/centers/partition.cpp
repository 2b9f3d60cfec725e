#include "centers/partition.hpp"

#include "centers/distance.hpp"
#include "linalg/panel.hpp"

namespace starfold {
namespace {

/// With narrower vectors, trying a centre costs more, so sparing it pays sooner.
constexpr Index center_cost = simd::bytes == 64 ? 1 : 2;

/// Elkan's bounds pay once a distance costs more than testing one, if their table is not much
/// larger than the rows.
bool suits_elkan(const Sample& sample, Index clusters) {
    return sample.dims() >= 100 && sample.dims() * (center_cost * clusters + 16) >= 14'000 &&
           (clusters <= 2 * sample.dims() || sample.size() * clusters < 1 << 26);
}

/// Whether sorting the rows is likely to repay itself.
bool suits_sorting(const Sample& sample, Index clusters, Index steps) {
    return sample.dims() <= 32 && sample.size() >= 8192 &&
           center_cost * clusters * std::min<Index>(steps, 10) >= 320 + 100 * sample.dims();
}

}  // namespace

Partition::Partition(const Sample& sample, Index clusters, Index steps, Job& job)
    : sample_(sample), clusters_(clusters), remote_sums_{sample.dims()} {
    if (sample.remote) return;
    if (suits_sorting(sample, clusters, steps)) sorted_.emplace(sample, job);
    tracker_ = suits_elkan(sample, clusters) ? elkan_tracker(worked(), clusters)
                                             : hamerly_tracker(worked());
    ledger_.emplace(worked(), clusters);
}

Partition::Partition(const Sample& part, const Array<double>& centers, Job& job)
    : sample_(part),
      clusters_(centers.size() / part.dims()),
      tracker_(single_use_tracker(part)),
      ledger_(std::in_place, part, clusters_) {
    follow(centers, job);
}

Array<double> Partition::sums_about(const Sample& part, const Array<double>& centers, Job& job) {
    return Partition(part, centers, job).sums().values;
}

Array<double> Partition::inertia_about(const Sample& part, const Array<double>& centers, Job& job) {
    return {Partition(part, centers, job).inertia(job)};
}

std::vector<Partition::Stray> Partition::strays_about(const Sample& part,
                                                      const Array<double>& centers, Index count,
                                                      Job& job) {
    return Partition(part, centers, job).farthest_rows(count, job);
}

bool Partition::follow(const Array<double>& centers, Job& job) {
    const Index dims = sample_.dims();
    const bool is_start = centers_.empty();
    if (sample_.remote) {
        centers_ = centers;
        const Array<double> before = std::exchange(
            remote_sums_.values, sample_.remote->add(sums_about, sample_, centers, job));
        return is_start || remote_sums_.values != before;  // The same labels give the same bits.
    }
    std::vector<float> drifts(is_start ? 0 : clusters_);
    centers_.resize(centers.size());
    job.for_each(clusters_, grain_for(dims / 2), [&](Index c) {
        const double* const center = &centers[c * dims];
        if (!is_start) {
            const double square =
                squared_distance(center, &centers_[c * dims], dims, sample_.frame.scale);
            drifts[c] = std::sqrt(square) * (1 + 1e-6) + 1e-30;
        }
        std::copy_n(center, dims, &centers_[c * dims]);
    });
    tracker_->aim(sample_.view(centers_), drifts, job);
    return ledger_->update(*tracker_, is_start, job);
}

Array<Index> Partition::take_labels(Job& job) {
    if (sample_.remote) return {};
    if (!sorted_) return ledger_->take_labels(job);
    Array<Index> labels = job.filled<Index>(sample_.size());
    job.for_each(labels.size(), light_grain,
                 [&](Index i) { labels[row_at(i)] = *ledger_->slate().label(i); });
    return labels;
}

double Partition::inertia(Job& job) const {
    if (const auto from_sums = sums().inertia(sample_.frame, centers_)) return *from_sums;
    if (sample_.remote) return sample_.remote->add(inertia_about, sample_, centers_, job)[0];
    const auto total_of = [&](Index begin, Index end) {
        double total = 0;
        for_panels(begin, end, job, [&](Index first, int count) {
            total +=
                inertia_of(worked(), first, count, ledger_->slate().label(first), centers_.data());
        });
        return total;
    };
    return job.reduce(sample_.size(), panel_grain(16 * sample_.dims()), 0.0, total_of, std::plus{});
}

/// Up to `count` rows, farthest first. A row that only rounding parts from its centre is not one.
std::vector<Partition::Stray> Partition::farthest_rows(Index count, Job& job) const {
    using Ranking = std::vector<Stray>;
    const auto top_of = [count](Ranking rows) {
        const auto end = rows.begin() + std::min<Index>(count, rows.size());
        std::partial_sort(rows.begin(), end, rows.end(), [](const Stray& a, const Stray& b) {
            return std::tie(b.square, a.row) < std::tie(a.square, b.row);
        });
        return Ranking(rows.begin(), end);
    };
    if (sample_.remote)
        return top_of(sample_.remote->join(strays_about, sample_, centers_, count, job));

    const Index dims = sample_.dims();
    const std::vector<double> zero(dims);
    const auto square_of = [&](const double* point) {
        return squared_distance(point, zero.data(), dims, sample_.frame.scale);
    };
    std::vector<double> noise(clusters_, 1e-24 * square_of(sample_.frame.origin.data()));
    for (Index c = 0; c < clusters_; ++c) noise[c] += 1e-24 * square_of(&centers_[c * dims]);

    const auto of_block = [&](Index begin, Index end) {
        Ranking rows;
        for (Index i = begin; i < end; ++i) {
            const Id label = *ledger_->slate().label(i);
            const double square = squared_distance(worked(), i, &centers_[label * dims]);
            if (square > noise[label] && worked().weight(i) > 0)
                rows.push_back({square, worked().weight(i), sample_.first_row + row_at(i), label});
        }
        return top_of(std::move(rows));
    };
    const auto merged = [&](Ranking a, const Ranking& b) {
        a.insert(a.end(), b.begin(), b.end());
        return top_of(std::move(a));
    };
    return job.reduce(sample_.size(), grain_for(dims) + count, Ranking{}, of_block, merged);
}

Array<double> Partition::means(Job& job) const {
    const Frame& frame = sample_.frame;
    Array<double> means = centers_;
    std::vector<Id> empty;
    for (Id c = 0; c < clusters_; ++c) {
        if (!(sums().weight(c) > 0)) empty.push_back(c);
    }
    if (empty.empty()) {
        sums().place(frame, means, job);
        return means;
    }
    CenterSums mended = sums();
    const std::vector<Stray> strays = farthest_rows(empty.size(), job);
    std::vector<Index> rows;
    for (const Stray& stray : strays) rows.push_back(stray.row);
    const Array<double> points = sample_.copy(rows), shifts = Tally::shifts_of(frame);
    Tally tally(frame, shifts);
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const double* const point = &points[i * sample_.dims()];
        const double weight = strays[i].weight;
        const Index donor = strays[i].label;
        // A donor must keep a weight that is more than rounding.
        if (mended.weight(donor) - weight < 1e-9 * sums().weight(donor)) continue;
        tally.take(point, weight, mended.of(donor));
        tally.add(point, weight, mended.of(empty[i]));
    }
    mended.place(frame, means, job);
    return means;
}

}  // namespace starfold
