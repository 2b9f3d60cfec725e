#include "graph/seeds.hpp"

#include "neighbors/nearest.hpp"

namespace starfold {

Seeds::Seeds(const KdTree& tree, Index min_samples, Forest& forest, Job& job)
    : tree_(tree),
      forest_(forest),
      min_samples_(min_samples),
      count_(std::min<Id>(most, tree.size() - 1)),
      seeds_(Index{tree.size()} * count_) {
    job.stage("Core distances");
    Forest& f = forest_;
    f.cores.resize(Index{tree.leaf_count()} * leaf_size);  // They are read a leaf at a time.
    std::fill(f.cores.begin() + tree.size(), f.cores.end(), infinity);
    for (auto* values : {&f.floors, &f.offers}) values->resize(tree.size());
    f.targets.resize(tree.size());
    const auto seeds_of = [&](Id point) { return seeds_.data() + Index{point} * count_; };
    const auto set_core = [&](Id point, double core) {
        f.cores[point] = f.floors[point] = core;
        f.targets[point] = point;  // Not outgoing, so the first round looks at the seeds.
    };
    const auto keep_nearest = [&](Id point, NearestCandidates::Found nearest) {
        const Id* const others = nearest.positions + 1;  // The first is the point, or a twin.
        std::replace_copy(others, others + count_, seeds_of(point), point, others[-1]);
        set_core(point, nearest.distances[min_samples_ - 1]);
        if (min_samples_ > 1 || count_ == 0) return;
        f.floors[point] = f.offers[point] = nearest.distances[1] / f.alpha;
        f.targets[point] = *seeds_of(point);
    };
    const auto keep_sample = [&](NearestCandidates& found) {
        double core = 0;
        for (int lane = 0; lane < found.block.size(); ++lane) {
            const Id point = found.block.query(lane);
            if (found.repeats(lane)) {
                std::copy_n(seeds_of(point - 1), count_, seeds_of(point));
            } else {
                core = found.kth_distance(lane, seeds_of(point), count_, point);
            }
            set_core(point, core);
        }
    };
    if (min_samples <= count_ + 1) {
        search_nearest(tree_, Queries(tree_), count_ + 1, job, keep_nearest);
    } else {
        search_candidates(tree_, Queries(tree_), min_samples_, job, keep_sample);
    }
}

void Seeds::offer_best(Id point) const {
    Forest& f = forest_;
    const Id* const seeds = &seeds_[Index{point} * count_];
    const auto distance_to = [&](Id seed) {
        return tree_.space().to_distance(tree_.measure_pair(point, seed));
    };
    Mask outgoing = 0;
    for (int i = 0; i < count_; ++i) {
        outgoing |= Mask{f.components[seeds[i]] != f.components[point]} << i;
    }
    const bool are_nearest = min_samples_ <= count_ + 1;
    double offer = infinity, floor = f.floors[point];
    Id target = Forest::none;
    for (; outgoing && offer > floor; outgoing &= outgoing - 1) {
        const int i = simd::lowest(outgoing);
        if (f.cores[seeds[i]] >= offer) continue;
        const double distance = i + 1 < min_samples_ && f.alpha >= 1 ? 0 : distance_to(seeds[i]);
        const double weight =
            mutual_reachability(f.cores[point], f.cores[seeds[i]], distance, f.alpha);
        if (weight < offer) offer = weight, target = seeds[i];
        // No point that is still to be tried is nearer than this one.
        if (are_nearest) floor = std::max(floor, std::min(offer, distance / f.alpha));
    }
    if (min_samples_ <= count_ && offer > floor) {
        floor = std::max(floor, std::min(offer, distance_to(seeds[count_ - 1]) / f.alpha));
    }
    f.offers[point] = offer;
    f.targets[point] = target;
    f.floors[point] = floor;
}

}  // namespace starfold
