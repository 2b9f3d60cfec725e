#include "centers/ledger.hpp"

#include "linalg/panel.hpp"

namespace starfold {
namespace {

/// A block with this many rows for each cluster can afford sums of its own.
constexpr Index rows_per_cluster = 8;

/// Few rows of a block need a search once the centres settle, so blocks are as large as leaves
/// enough of them for the threads.
Index block_rows(const Sample& sample, Index clusters) {
    const auto wish = [&](Index rows, Index blocks) {
        return panel_rows * std::min(panel_count(rows), panel_count(sample.size()) / blocks);
    };
    return std::max({panel_grain((clusters + 32) * sample.dims()), wish(4 * panel_rows, 16),
                     wish(rows_per_cluster * clusters, 64), wish(light_grain, 256)});
}

}  // namespace

Ledger::Ledger(const Sample& sample, Index clusters)
    : sample_(sample),
      clusters_(clusters),
      grain_(block_rows(sample, clusters)),
      shifts_(Tally::shifts_of(sample.frame)),
      sums_{sample.dims()} {}

bool Ledger::update(Tracker& tracker, bool is_start, Job& job) {
    const Index length = CenterSums::length(sample_.dims(), clusters_);
    if (slate_.is_empty()) slate_ = Slate(sample_.size());
    if (is_start) sums_.values = job.filled(length, 0.0);
    const double squares = sums_.squares();
    const bool is_small = length <= 1 << 16 && rows_per_cluster * clusters_ <= grain_;
    const bool changed = is_small ? update_by_block(tracker, job) : update_by_cluster(tracker, job);
    if (is_start) return true;
    sums_.values.back() = squares;  // No move changes it.
    recount_worn(job);
    return changed;
}

template <class Body>
[[gnu::always_inline]] inline void Ledger::relabel(const Searched& searched, const Body& move) {
    const auto [rows, before, found, count] = searched;
    if (!before) {
        std::copy_n(found, count, slate_.label(rows[0]));
        for (Index i = 0, first = rows[0]; i < count; ++i) move(first + i, -1, found[i]);
        return;
    }
    const simd::Mask same = simd::mask_of_64<Id>([&](int i) {
        return simd::equal(simd::load(searched.labels + i), simd::load(searched.before + i));
    });
    for (simd::Mask moved = ~same & simd::first_bits(count); moved; moved &= moved - 1) {
        const int i = simd::lowest(moved);
        *slate_.label(rows[i]) = found[i];
        move(rows[i], before[i], found[i]);
    }
}

/// Each block has sums of its own, and adds its rows as soon as they have been searched.
bool Ledger::update_by_block(Tracker& tracker, Job& job) {
    const Index length = sums_.values.size();
    std::atomic<bool> changed{false};
    const auto of_block = [&](Index begin, Index end, double* sums) {
        bool any = false;
        const auto update_from = [&](auto view) {
            const auto report = [&, view](const Searched& searched) {
                Tally tally(sample_.frame, shifts_);
                bool some = false;
                relabel(searched, [&tally, &some, view, sums, width = sums_.width(),
                                   weights = sample_.weights](Index row, Id from, Id to) {
                    const double weight = weight_of(weights, row);
                    if (from >= 0) tally.take(view.row(row), weight, sums + from * width);
                    tally.add(view.row(row), weight, sums + to * width);
                    some = true;
                });
                if (!searched.before) sums[length - 1] += tally.squares();
                any |= some;
            };
            tracker.update(begin, end, slate_, std::ref(report), job);
        };
        std::visit(update_from, sample_.rows);
        if (any) changed.store(true, relaxed);
    };
    sums_.merge(job.sum(sample_.size(), grain_, length, of_block));
    return changed;
}

/// For sums that are too large for each block to have its own.
bool Ledger::update_by_cluster(Tracker& tracker, Job& job) {
    Moves moves((sample_.size() + grain_ - 1) / grain_);
    job.for_blocks(sample_.size(), grain_, [&](Index begin, Index end) {
        std::vector<Move> own;
        const auto report = [&](const Searched& searched) {
            relabel(searched, [&](Id row, Id from, Id to) { own.push_back({row, from, to}); });
        };
        tracker.update(begin, end, slate_, report, job);
        moves[begin / grain_] = std::move(own);
    });
    sums_.values.back() = enter(moves, job);
    return std::any_of(moves.begin(), moves.end(), [](const auto& own) { return !own.empty(); });
}

/// Each task looks through all the moves for those of its own clusters, so short rows get few
/// tasks.
double Ledger::enter(const Moves& moves, Job& job) {
    const Index dims = sample_.dims();
    Index count = 0;
    for (const std::vector<Move>& block : moves) count += block.size();
    const Index tasks = std::min({count / grain_for(dims + 16) + 1, dims / 4 + 4, Index{128}});
    const auto of_clusters = [&](Index begin, Index end) {
        const auto is_own = [=](Id c) { return std::size_t(c - begin) < std::size_t(end - begin); };
        Tally tally(sample_.frame, shifts_);
        std::vector<Move> own;
        for (const std::vector<Move>& block : moves) {
            Index size = own.size();
            own.resize(size + block.size());
            for (const Move move : block)
                own[size] = move, size += is_own(move.from) | is_own(move.to);
            own.resize(size);
        }
        const auto enter_from = [&](auto view) {
            for (std::size_t i = 0; i < own.size(); ++i) {
                const auto [row, from, to] = own[i];
                simd::prefetch(view.row(own[std::min(i + 1 + 128 / dims, own.size() - 1)].row),
                               dims);
                if (is_own(from)) tally.take(view.row(row), sample_.weight(row), sums_.of(from));
                if (is_own(to)) tally.add(view.row(row), sample_.weight(row), sums_.of(to));
                if (i % 1024 == 1023) job.checkpoint();
            }
        };
        std::visit(enter_from, sample_.rows);
        return tally.squares();
    };
    return job.reduce(clusters_, (clusters_ + tasks - 1) / tasks, 0.0, of_clusters, std::plus{});
}

void Ledger::recount_worn(Job& job) {
    std::vector<char> is_worn(clusters_);
    for (Index c = 0; c < clusters_; ++c) {
        is_worn[c] = sums_.is_worn(c);
        if (is_worn[c]) std::fill_n(sums_.of(c), sums_.width(), 0.0);
    }
    if (std::count(is_worn.begin(), is_worn.end(), true) == 0) return;
    Moves members((sample_.size() + light_grain - 1) / light_grain);
    job.for_blocks(sample_.size(), light_grain, [&](Index begin, Index end) {
        std::vector<Move> own;
        for (Id row = begin; row < end; ++row) {
            if (const Id label = *slate_.label(row); is_worn[label])
                own.push_back({row, -1, label});
        }
        members[begin / light_grain] = std::move(own);
    });
    enter(members, job);
}

}  // namespace starfold
