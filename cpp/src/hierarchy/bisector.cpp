#include "hierarchy/bisector.hpp"

namespace starfold {
namespace {

constexpr Index few_rows = 16;  // So few get only one start.
constexpr Index starts_at_once = 4;

}  // namespace

Bisector::Bisector(const Rows& points, double magnitude, const DivisiveOptions& options, Id* rows,
                   Id* spare, Job& job)
    : blank_(points, magnitude), options_(options), rows_(rows), spare_(spare), job_(job) {}

// A run of one block is a task. The others keep in step, and each of their blocks is one.
template <class Run, class RunOf, class Begin>
void Bisector::settle(Index count, const Run& run, const RunOf& run_of, const Begin& begin) {
    run(count, [&](Index i) {
        begin(i);
        for (Bisection& own = run_of(i); !own.is_settled() && own.blocks() == 1; own.advance())
            own.assign(0);
    });
    while (true) {
        blocks_.clear();
        for (Index i = 0; i < count; ++i) {
            for (Index b = 0; !run_of(i).is_settled() && b < run_of(i).blocks(); ++b)
                blocks_.push_back({i, b});
        }
        if (blocks_.empty()) return;
        job_.checkpoint();
        run(blocks_.size(), [&](Index b) { run_of(blocks_[b].run).assign(blocks_[b].number); });
        run(count, [&](Index i) {
            if (!run_of(i).is_settled()) run_of(i).advance();
        });
    }
}

/// The starts are tried on a sample, which costs about as much as a step on all the rows.
template <class Run>
void Bisector::try_starts(const Group* groups, Index count, const Run& run) {
    run(count, [&](Index g) {
        const Index size = groups[g].size();
        const Index drawn = std::min(size, std::clamp<Index>(size / 16, 256, 4096));
        const Random random = random_of(groups[g]);
        Array<Id>& sample = work_[g].sample;
        sample.resize(size > few_rows ? drawn : 0);
        for (std::size_t i = 0; i < sample.size(); ++i)
            sample[i] =
                rows_[groups[g].begin + (i * size + random.below(size - drawn + 1, i)) / drawn];
        work_[g].best = 0;
    });
    if (count == 1 && work_[0].sample.empty()) return;
    for (Index done = 0; done < options_.restarts; done += starts_at_once) {
        job_.checkpoint();
        const Index each = std::min(starts_at_once, options_.restarts - done);
        trials_.resize(std::max<Index>(trials_.size(), count * each), blank_);
        const auto begin = [&](Index i) {
            const Array<Id>& sample = work_[i / each].sample;
            if (sample.empty()) return;
            trials_[i].begin(sample, random_of(groups[i / each]).stream(1 + done + i % each));
        };
        settle(count * each, run, [&](Index i) -> Bisection& { return trials_[i]; }, begin);
        for (Index i = 0; i < count * each; ++i) {
            Work& work = work_[i / each];
            if (!work.sample.empty() && trials_[i].distance() > work.best)
                work.best = trials_[i].distance(), work.start = trials_[i].reached();
        }
    }
}

template <class Run>
void Bisector::reorder(Group* groups, Index count, const Run& run) {
    blocks_.clear();
    for (Index g = 0; g < count; ++g) {
        const Bisection& found = work_[g].whole;
        Group& group = groups[g];
        group.height = std::min(group.height, found.distance());
        if (found.distance() == 0) {  // They are all the same, so any halves will do.
            group.middle = group.begin + group.size() / 2;
            continue;
        }
        group.middle = group.end;
        for (Index b = 0; b < found.blocks(); ++b) group.middle -= found.beyond(b);
        for (Id b = 0, beyond = 0; b < found.blocks(); beyond += found.beyond(b++)) {
            const Id before = found.block_start(b);
            blocks_.push_back({g, b, group.begin + before - beyond, group.middle + beyond});
        }
    }
    const auto on_blocks = [&](const auto& body) {
        run(blocks_.size(), [&](Index b) {
            const Block& block = blocks_[b];
            const Bisection& found = work_[block.run].whole;
            const Index begin = found.block_start(block.number);
            body(block, groups[block.run].begin + begin, found.sides() + begin,
                 found.block_start(block.number + 1) - begin);
        });
    };
    on_blocks([&](Block block, Index start, const char* sides, Index size) {
        for (Index i = 0; i < size; ++i) {
            const Id side = sides[i];
            spare_[block.first + (-side & (block.second - block.first))] = rows_[start + i];
            block.first += 1 - side, block.second += side;
        }
    });
    on_blocks([&](Block, Index start, const char*, Index size) {
        std::copy_n(spare_ + start, size, rows_ + start);
    });
}

template <class Run>
void Bisector::split(Group* groups, Index count, const Run& run) {
    while (Index(work_.size()) < count) work_.push_back({blank_});
    try_starts(groups, count, run);
    const auto begin = [&](Index g) {
        const VectorView<Id> all{rows_ + groups[g].begin, groups[g].size()};
        Work& work = work_[g];
        if (work.best > 0) return work.whole.begin(all, work.start);
        work.whole.begin(all, random_of(groups[g]).stream(0));
    };
    settle(count, run, [&](Index g) -> Bisection& { return work_[g].whole; }, begin);
    reorder(groups, count, run);
}

void Bisector::split_together(std::vector<Group>& groups) {
    split(groups.data(), groups.size(),
          [&](Index count, const auto& task) { job_.run(count, task); });
}

void Bisector::split_alone(Group& group) {
    split(&group, 1, [](Index count, const auto& task) {
        for (Index i = 0; i < count; ++i) task(i);
    });
}

Array<double> Bisector::plane(Index group) const {
    const Bisection& found = work_[group].whole;
    return (found.distance() > 0 ? found : blank_).reached().plane;
}

}  // namespace starfold
