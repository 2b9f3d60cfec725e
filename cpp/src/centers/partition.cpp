#include "centers/partition.hpp"

#include "centers/labeller.hpp"

namespace starfold {
namespace {

/// Elkan's bounds pay once a distance costs more than testing one, if their table is not much
/// larger than the rows.
bool suits_elkan(const Sample& sample, Index clusters) {
    return WideSearch::suits(sample.dims(), clusters) &&
           (clusters <= 2 * sample.dims() || sample.size() * clusters < 1 << 26);
}

}  // namespace

Partition::Partition(const Sample& sample, Index clusters, Job& job)
    : sample_(sample), clusters_(clusters), sums_{sample.dims()} {
    if (sample.remote) return;
    tracker_ = suits_elkan(sample, clusters) ? elkan_tracker(sample, clusters)
                                             : hamerly_tracker(sample, job);
    labels_ = job.filled<Id>(panel_count(sample.size()) * panel_rows);
}

Partition::Partition(const Sample& part, const Array<double>& centers, Job& job)
    : sample_(part),
      clusters_(centers.size() / part.dims()),
      tracker_(single_use_tracker(part)),
      labels_(part.size()),
      sums_{part.dims()} {
    follow(centers, job);
}

// Each panel is added while it is still in the cache from its search.
Array<double> Partition::sums_about(const Sample& part, const Array<double>& centers, Job& job) {
    const Labeller search(part, part.view(centers), job);
    const Index width = CenterSums{part.dims()}.width(), clusters = centers.size() / part.dims();
    const auto add_rows = [&](Index begin, Index end, double* sums) {
        search.for_labels(nullptr, begin, end, job,
                          [&](const Id* rows, const Id* labels, int count) {
                              const auto add = [&](auto view) {
                                  for (int i = 0; i < count; ++i)
                                      CenterSums::add(view.row(rows[i]), part.weight(rows[i]),
                                                      part.frame, sums + labels[i] * width);
                              };
                              std::visit(add, part.rows);
                          });
    };
    const Index grain = std::max({search.grain(), 32 * clusters, part.size() / 32});
    return job.sum(part.size(), grain, clusters * width, add_rows);
}

Array<double> Partition::inertia_about(const Sample& part, const Array<double>& centers, Job& job) {
    return {Partition(part, centers, job).inertia(job)};
}

std::vector<Partition::Stray> Partition::strays_about(const Sample& part,
                                                      const Array<double>& centers, Index count,
                                                      Job& job) {
    return Partition(part, centers, job).farthest_rows(count, job);
}

template <class Body>
Array<double> Partition::tally(Index size, Index rows, Job& job, const Body& body) const {
    const Index width = sums_.width();
    const Index grain = std::max(grain_for(width), 4 * clusters_) * size / rows + 1;
    return job.sum(size, grain, clusters_ * width, [&](Index begin, Index end, double* sums) {
        const auto add_from = [&](auto view) {
            const auto add = [&](Index row, Id cluster, double sign) {
                CenterSums::add(view.row(row), sign * sample_.weight(row), sample_.frame,
                                sums + cluster * width);
            };
            for (Index i = begin; i < end; ++i) body(i, view, add);
        };
        std::visit(add_from, sample_.rows);
    });
}

bool Partition::follow(const Array<double>& centers, Job& job) {
    const Index size = sample_.size(), dims = sample_.dims();
    const bool is_start = centers_.empty();
    if (sample_.remote) {
        centers_ = centers;
        const Array<double> before =
            std::exchange(sums_.values, sample_.remote->add(sums_about, sample_, centers, job));
        return is_start || sums_.values != before;  // The same labels give the same bits.
    }
    std::vector<float> drifts;
    for (Index c = 0; !is_start && c < clusters_; ++c) {
        const double square =
            squared_distance(&centers[c * dims], &centers_[c * dims], dims, sample_.frame.scale);
        drifts.push_back(std::sqrt(square) * (1 + 1e-6) + 1e-30);
    }
    centers_ = centers;
    tracker_->aim(sample_.view(centers_), drifts, job);

    // Few rows of a block need a search once the centres settle, so blocks are large.
    const Index grain = panel_rows * std::clamp<Index>(size / (64 * panel_rows), 4, 128) +
                        panel_grain((clusters_ + 16) * dims);
    std::vector<std::vector<Move>> by_block((size + grain - 1) / grain);
    job.for_blocks(size, grain, [&](Index begin, Index end) {
        std::vector<Move> moves;
        tracker_->update(begin, end, labels_.data(), moves, job);
        by_block[begin / grain] = std::move(moves);
    });
    Index moved = 0;
    for (const auto& block : by_block) moved += block.size();
    const bool is_few = !is_start && moved < size / 4;
    if (is_few && moved > 0) {
        sums_.merge(
            tally(by_block.size(), moved, job, [&](Index block, auto view, const auto& add) {
                const std::vector<Move>& moves = by_block[block];
                for (std::size_t i = 0; i < moves.size(); ++i) {
                    const Id later = moves[std::min(i + 1 + 128 / dims, moves.size() - 1)].row;
                    simd::prefetch(view.row(later), simd::padded<double>(dims));
                    add(moves[i].row, moves[i].from, -1);
                    add(moves[i].row, moves[i].to, 1);
                }
            }));
    }
    if (!is_few || sums_.is_worn()) {
        sums_.values = tally(size, size, job, [&](Index row, auto view, const auto& add) {
            simd::prefetch_line(view.row(std::min(row + 64, size - 1)));
            add(row, labels_[row], 1);
        });
    }
    return is_start || moved > 0;
}

Array<Index> Partition::labels(Job& job) const {
    Array<Index> labels(sample_.remote ? 0 : sample_.size());
    job.for_each(labels.size(), 4 * light_grain, [&](Index i) { labels[i] = labels_[i]; });
    return labels;
}

double Partition::inertia(Job& job) const {
    if (sample_.remote) return sample_.remote->add(inertia_about, sample_, centers_, job)[0];
    const auto total_of = [&](Index begin, Index end) {
        return inertia_of(sample_, begin, end - begin, &labels_[begin], centers_.data());
    };
    return job.reduce(sample_.size(), grain_for(sample_.dims()), 0.0, total_of, std::plus{});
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
            const double square = squared_distance(sample_, i, &centers_[labels_[i] * dims]);
            if (square > noise[labels_[i]] && sample_.weight(i) > 0)
                rows.push_back({square, sample_.weight(i), sample_.first_row + i, labels_[i]});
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
    Array<double> means = centers_;
    std::vector<Id> empty;
    for (Id c = 0; c < clusters_; ++c) {
        if (!(sums_.get(c, CenterSums::weight) > 0)) empty.push_back(c);
    }
    if (empty.empty()) {
        sums_.place(sample_.frame, means);
        return means;
    }
    CenterSums sums = sums_;
    const std::vector<Stray> strays = farthest_rows(empty.size(), job);
    std::vector<Index> rows;
    for (const Stray& stray : strays) rows.push_back(stray.row);
    const Array<double> points = sample_.copy(rows);
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const double* const point = &points[i * sample_.dims()];
        const double weight = strays[i].weight;
        const Index donor = strays[i].label;
        // A donor must keep a weight that is more than rounding.
        if (sums.get(donor, CenterSums::weight) - weight <
            1e-9 * sums_.get(donor, CenterSums::weight))
            continue;
        CenterSums::add(point, -weight, sample_.frame, &sums.values[donor * sums.width()]);
        CenterSums::add(point, weight, sample_.frame, &sums.values[empty[i] * sums.width()]);
    }
    sums.place(sample_.frame, means);
    return means;
}

}  // namespace starfold
