#pragma once

#include "hierarchy/bisection.hpp"
#include "starfold/divisive.hpp"

namespace starfold {

/// A range of a list of rows, which its split reorders. What a split finds depends only on its
/// rows, its range and the seed, so groups can be split in any order.
struct Group {
    Id begin, end;
    double height;  ///< Until it is split, that of its parent.
    Id middle = 0;

    Id size() const { return end - begin; }
    std::array<Group, 2> halves() const {
        return {{{begin, middle, height}, {middle, end, height}}};
    }
    /// The order of the merges. Of equal heights the larger comes later, as a parent must.
    auto rank() const { return std::tuple(height, size(), middle); }
};

/// Splits groups of two or more rows by 2-means. Each half keeps its order.
class Bisector {
public:
    /// `rows` is the list, and `spare` has as much room. `magnitude` is that of the largest value.
    Bisector(const Rows& points, double magnitude, const DivisiveOptions&, Id* rows, Id* spare,
             Job&);

    /// Splits these at once, on all threads.
    void split_together(std::vector<Group>& groups);

    /// On the calling thread, which needs a Bisector of its own.
    void split_alone(Group& group);

    /// That of one of the groups that were split last; zeros if its rows are all the same.
    Array<double> plane(Index group) const;

private:
    /// What is kept for one group while it is split.
    struct Work {
        Bisection whole;
        Array<Id> sample = {};
        double best = 0;  ///< Of the trials on the sample, and where it came to.
        Bisection::Start start = {};
    };

    // run(count, task) calls task(i) for i below count.
    template <class Run>
    void split(Group* groups, Index count, const Run& run);
    template <class Run>
    void try_starts(const Group* groups, Index count, const Run& run);
    /// Settles the runs run_of(0) to run_of(count - 1), each of which `begin` begins.
    template <class Run, class RunOf, class Begin>
    void settle(Index count, const Run& run, const RunOf& run_of, const Begin& begin);
    template <class Run>
    void reorder(Group* groups, Index count, const Run& run);

    Random random_of(const Group& group) const {
        return Random(options_.seed).stream(std::uint64_t(group.begin) << 32 | group.end);
    }

    /// A block of one run's rows, and where those on each side go.
    struct Block {
        Index run, number;
        Id first = 0, second = 0;
    };

    Bisection blank_;
    DivisiveOptions options_;
    Id *rows_, *spare_;
    Job& job_;
    std::vector<Work> work_;
    std::vector<Bisection> trials_;
    std::vector<Block> blocks_;
};

}  // namespace starfold
