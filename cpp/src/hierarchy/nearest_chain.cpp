// The chain of nearest neighbours (Murtagh 1983): step from group to nearest group until two are
// each other's, and merge those.
//
// A point gets its row of distances only when the chain reaches it, and gives it up when it is
// merged away. The chain works outwards from one place, so few rows are *open* at a time, and they
// stay in the cache where a whole table would not.
#include "hierarchy/nearest_chain.hpp"

#include <numeric>

#include "linalg/panel.hpp"

namespace starfold {
namespace {

using simd::Doubles;

constexpr auto lesser = [](auto a, auto b) { return simd::min(a, b); };

/// Groups are known by their column in the rows. A column without one holds infinity or NaN.
class NearestChain {
public:
    NearestChain(const Rows& points, const Frame& frame, MeasureRow measure, Job& job)
        : dims_(frame.dims()),
          measure_(std::move(measure)),
          count_(row_count(points)),
          panels_(load_panels<double>(points, frame, job)),
          sizes_(end(), 1.0),
          bars_(end(), infinity),
          members_(count_),
          rows_(count_, nullptr) {
        std::iota(members_.begin(), members_.end(), 0);
        std::fill_n(bars_.begin(), count_, 0.0);
    }

    Array<Edge> run(Linkage method, Job& job) {
        Array<Edge> merges(count_ - 1);
        for (Index done = 0, total = merges.size(), step = 0; done < total; ++step) {
            if (step % 256 == 0) job.stage("Merging", done, total);
            if (chain_.empty()) chain_.push_back(0);  // A merge keeps the earlier column.
            const Index length = chain_.size();
            const Id tip = chain_.back(), last = chain_[length - 1 - (length > 1)];
            const double* const row = row_of(tip);
            const Id next = first_least(row);
            if (length == 1 || row[next] < row[last]) {
                chain_.push_back(next);
                // A chain can run through all the points, whose rows can be measured again.
                if (length > 64 && sizes_[chain_[length - 64]] == 1) close(chain_[length - 64]);
                continue;
            }
            const Id a = std::min(tip, last), b = std::max(tip, last);
            merges[done++] = {row[last], members_[a], members_[b]};
            merge(a, b, {method, sizes_[a], sizes_[b], row[last]});
            chain_.resize(length - 2);
            const Index left = total - done + 1;
            if (4 * left <= 3 * count_ && panel_count(left) < panel_count(count_)) close_gaps();
        }
        sort_by_weight(merges, job);
        return merges;
    }

private:
    struct OpenRow {
        double* values;
        Id group;
    };

    Index end() const { return panel_count(count_) * panel_rows; }
    double* point(Index j) {
        return &panels_[j / panel_rows * panel_rows * dims_ + j % panel_rows];
    }

    double* row_of(Id group) {
        if (rows_[group]) return rows_[group];
        if (spare_.empty()) add_spare_rows();
        double* const row = rows_[group] = spare_.back();
        spare_.pop_back();
        constexpr Index part = 16 * panel_rows;  // Stays in the first cache.
        for (Index first = 0, last = end(); first < last; first += part) {
            measure_(point(group), point(first), std::min(part, count_ - first), row + first);
            for (Index j = first; j < std::min(first + part, last); j += double_lanes) {
                simd::store(row + j, simd::load(row + j) + simd::load(&bars_[j]));
            }
        }
        for (const OpenRow& other : open_) row[other.group] = other.values[group];
        row[group] = infinity;
        open_.push_back({row, group});
        return row;
    }

    void add_spare_rows() {
        // An odd number of cache lines spreads each column over all the cache's sets.
        const Index stride = end() + 8, height = count_ < 1024 ? 32 : 256;
        double* const first = storage_.emplace_back(height * stride).data();
        for (Index i = height; i--;) spare_.push_back(first + i * stride);
    }

    void close(Id group) {
        if (!rows_[group]) return;
        spare_.push_back(std::exchange(rows_[group], nullptr));
        const auto is_it = [&](const OpenRow& row) { return row.group == group; };
        open_.erase(std::find_if(open_.rbegin(), open_.rend(), is_it).base() - 1);
    }

    Id first_least(const double* row) const {
        Doubles least = simd::broadcast(infinity), firsts = {};
        for (Index first = 0, last = end(); first < last; first += panel_rows) {
            Doubles low = simd::broadcast(infinity);
            STARFOLD_UNROLLED_FOR (int j = 0; j < panel_rows; j += double_lanes) {
                low = simd::min(simd::load(row + first + j), low);
            }
            firsts = low < least ? simd::broadcast<double>(first) : firsts;
            least = simd::min(low, least);
        }
        const Doubles lowest = simd::broadcast(simd::fold<double>(least, lesser));
        const Index first =
            simd::fold<double>(least == lowest ? firsts : simd::broadcast(infinity), lesser);
        return first + simd::lowest(simd::mask_of_64<double>([&](int j) {
                   return simd::at_most(simd::load(row + first + j), lowest);
               }));
    }

    void merge(Id a, Id b, const MergeRule rule) {
        double *const of_a = row_of(a), *const of_b = row_of(b);
        const double* const sizes = sizes_.data();
        for (Index j = 0, count = count_; j < count; j += double_lanes) {
            const Doubles to_a = simd::load(of_a + j), to_b = simd::load(of_b + j);
            // The chain holds only if rounding never brings a group nearer than both its halves.
            simd::store(of_a + j, simd::max(simd::min(to_a, to_b),
                                            rule.distance(to_a, to_b, simd::load(sizes + j))));
        }
        of_a[a] = bars_[b] = infinity;
        sizes_[a] += sizes_[b];
        close(b);
        for (const OpenRow& other : open_) {
            other.values[a] = of_a[other.group];
            other.values[b] = infinity;
        }
    }

    void close_gaps() {
        Array<Id> kept(count_), moved_to(count_);
        Id count = 0;
        for (Id j = 0; j < count_; ++j) kept[moved_to[j] = count] = j, count += bars_[j] == 0;
        count_ = count;
        const auto pack = [&](auto* values) {
            for (Id j = 0; j < count; ++j) values[j] = values[kept[j]];
        };
        const auto pack_and_pad = [&](double* values) {
            pack(values);
            std::fill(values + count, values + end(), infinity);
        };
        pack(sizes_.data()), pack(members_.data()), pack(rows_.data()), pack_and_pad(bars_.data());
        for (OpenRow& row : open_) pack_and_pad(row.values), row.group = moved_to[row.group];
        for (Id& group : chain_) group = moved_to[group];
        for (Id j = 0; j < count; ++j) {
            double *const target = point(j), *const source = point(kept[j]);
            for (Index i = 0; i < dims_ * panel_rows; i += panel_rows) target[i] = source[i];
        }
    }

    Index dims_;
    MeasureRow measure_;
    Index count_;  // Of the columns.
    Array<double> panels_, sizes_;
    Array<double> bars_;  // Zero, or infinite for a column without a group.
    Array<Id> members_;   // A point of each group.
    std::vector<double*> rows_, spare_;
    std::vector<OpenRow> open_;
    std::vector<Array<double>> storage_;
    std::vector<Id> chain_;
};

}  // namespace

Array<Edge> merge_by_chain(const Rows& points, const Frame& frame, MeasureRow measure,
                           Linkage method, Job& job) {
    return NearestChain(points, frame, std::move(measure), job).run(method, job);
}

}  // namespace starfold
