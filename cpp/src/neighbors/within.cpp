// Radius queries, in one walk of the tree. Nearby queries share most of their neighbours, so a
// block of them keeps one list, which is short and is put in row order once for them all.
#include "neighbors/within.hpp"

#include <mutex>

#include "base/select.hpp"
#include "neighbors/results.hpp"
#include "neighbors/search.hpp"

namespace starfold {
namespace {

/// The points in range of any of a block's queries, in row order.
struct SharedList {
    std::vector<Id> queries;  ///< By lane.
    std::vector<Id> positions;
    std::vector<Mask> lanes;  ///< Those that have each point in range.
};

class RangeSearch {
public:
    RangeSearch(const KdTree& tree, const Queries& queries, Diagonal diagonal, Job& job)
        : tree_(tree), queries_(queries), own_(diagonal == Diagonal::skip), job_(job) {}

    /// The limits are reduced distances.
    NeighborGraph run(const RadiusOptions& limits) {
        graph_.offsets = job_.filled<Index>(queries_.size() + 1);
        job_.stage("Finding neighbours");
        search<Collector>(tree_, queries_, job_, *this, limits);
        allocate_edges(graph_);
        job_.stage("Listing neighbours");
        job_.for_blocks(lists_.size(), lists_.size() / 1024 + 1, [&](Index begin, Index end) {
            Array<Id> positions;
            Array<double> reduced;
            for (Index i = begin; i < end; ++i) deal(std::move(lists_[i]), positions, reduced);
        });
        return std::move(graph_);
    }

private:
    struct Collector : Visitor {
        Collector(QueryBlock& queries, RangeSearch& owner, const RadiusOptions& reduced)
            : Visitor(queries), whole(owner), radii(reduced) {}

        void start() {
            for (int lane = 0; lane < block.size(); ++lane) {
                block.set_reach(lane,
                                limits[lane] = radii.radius_of(whole.row_of(block.query(lane))));
                counts[lane] = 0;
            }
            positions.clear();
            lanes.clear();
        }

        void take(Id leaf, const Hit& hit) {
            const Id place = block.query(hit.lane) - leaf * leaf_size;
            const Mask itself =
                whole.own_ && place >= 0 && place < leaf_size ? simd::bit(place) : 0;
            const Mask within = block.confirm(leaf, hit, hit.points & ~itself, limits[hit.lane]);
            counts[hit.lane] += simd::count(within);
            in_leaf |= within;
            simd::for_bits(within, [&](int i) { lanes_of[i] |= simd::bit(hit.lane); });
        }

        void leave(Id leaf) {
            simd::for_bits(std::exchange(in_leaf, 0), [&](int i) {
                positions.push_back(leaf * leaf_size + i);
                lanes.push_back(std::exchange(lanes_of[i], 0));
            });
        }

        void finish() {
            const Index size = positions.size();
            if (size == 0) return;
            rows.resize(size + select_padding);
            order.resize(size);
            for (Index i = 0; i < size; ++i) rows[i] = tree.row(positions[i]);
            argsort(rows.data(), positions.data(), size, order.data());
            SharedList list{std::vector<Id>(block.size()), std::vector<Id>(size),
                            std::vector<Mask>(size)};
            for (int lane = 0; lane < block.size(); ++lane) list.queries[lane] = block.query(lane);
            for (Index i = 0; i < size; ++i) {
                list.positions[i] = positions[order[i]];
                list.lanes[i] = lanes[order[i]];
            }
            whole.keep(std::move(list), counts);
        }

        RangeSearch& whole;
        const RadiusOptions& radii;
        double limits[block_size];
        Index counts[block_size];
        Mask in_leaf = 0, lanes_of[leaf_size] = {};
        Array<Id> positions, order;
        Array<Mask> lanes;
        Array<double> rows;
    };

    Id row_of(Id query) const { return own_ ? tree_.row(query) : query; }

    /// Stops the search as soon as its answer cannot fit.
    void keep(SharedList list, const Index* counts) {
        Index pairs = 0;
        for (const Id query : list.queries) pairs += graph_.offsets[row_of(query) + 1] = *counts++;
        const std::lock_guard lock(mutex_);
        pairs_ += pairs;
        list_bytes_ += list.positions.size() * (sizeof(Id) + sizeof(Mask));
        if (pairs_ >> 23 != (pairs_ - pairs) >> 23) require_room_for_pairs(pairs_, list_bytes_);
        lists_.push_back(std::move(list));
    }

    /// Gives each query its own part of the list.
    void deal(const SharedList list, Array<Id>& positions, Array<double>& reduced) {
        const int size = list.queries.size();
        Index firsts[block_size], starts[block_size + 1] = {}, ends[block_size];
        for (int lane = 0; lane < size; ++lane) {
            const Index* const offsets = &graph_.offsets[row_of(list.queries[lane])];
            firsts[lane] = offsets[0];
            ends[lane] = starts[lane];
            starts[lane + 1] = starts[lane] + offsets[1] - offsets[0];
        }
        positions.resize(starts[size]);
        for (std::size_t i = 0; i < list.positions.size(); ++i) {
            const Id position = list.positions[i];
            simd::for_bits(list.lanes[i], [&](int lane) { positions[ends[lane]++] = position; });
        }
        reduced.resize(list.positions.size() + select_padding);
        std::vector<double> point(tree_.dims());
        for (int lane = 0; lane < size; ++lane) {
            const Index count = ends[lane] - starts[lane];
            const Id* const own = positions.data() + starts[lane];
            if (const int later = lane + 4; later < size) {  // Rows lie all over the result.
                const Index ahead = std::clamp<Index>(ends[later] - starts[later], 1, 64);
                simd::prefetch(graph_.indices.data() + firsts[later], ahead);
                simd::prefetch(graph_.distances.data() + firsts[later], ahead);
            }
            if (count * tree_.dims() > light_grain) job_.checkpoint();
            copy_row(queries_.points(), list.queries[lane], point.data());
            tree_.measure(point.data(), own, count, reduced.data());
            for (Index i = 0; i < count; ++i) graph_.indices[firsts[lane] + i] = tree_.row(own[i]);
            tree_.space().to_distances(reduced.data(), count,
                                       graph_.distances.data() + firsts[lane]);
        }
    }

    const KdTree& tree_;
    const Queries& queries_;
    bool own_;
    Job& job_;
    NeighborGraph graph_;

    std::mutex mutex_;
    std::vector<SharedList> lists_;  // In any order.
    Index pairs_ = 0, list_bytes_ = 0;
};

}  // namespace

NeighborGraph find_within(const KdTree& tree, const Queries& queries, const RadiusOptions& options,
                          Diagonal diagonal, Job& job) {
    check_radii(options, queries.size());
    Array<double> each(options.radii.size);
    job.for_each(each.size(), grain_for(256),
                 [&](Index i) { each[i] = tree.space().limit_of(options.radii[i]); });
    const RadiusOptions limits{
        tree.space().limit_of(options.radius), false, {each.data(), options.radii.size}};
    NeighborGraph graph = RangeSearch(tree, queries, diagonal, job).run(limits);
    if (options.by_distance) sort_edges(graph, options, job);
    return graph;
}

}  // namespace starfold
