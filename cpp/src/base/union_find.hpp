#pragma once

#include <atomic>

#include "base/check.hpp"
#include "base/parallel.hpp"

namespace starfold {

/// Disjoint sets that threads can join at the same time. Joining keeps the lower root, so the
/// outcome does not depend on the order of the joins.
class UnionFind {
public:
    UnionFind(Index size, Job& job) : parents_(size) {
        job.for_each(size, 4 * light_grain, [&](Index i) { set_parent(i, i); });
    }

    Id find(Id item) {
        for (;;) {
            const Id parent = parent_of(item), grandparent = parent_of(parent);
            if (parent == grandparent) return parent;
            set_parent(item, grandparent);  // Any ancestor is a valid parent, whoever races us.
            item = grandparent;
        }
    }

    /// Returns whether the two were in different sets.
    bool join(Id a, Id b) {
        for (;;) {
            a = find(a);
            b = find(b);
            if (a == b) return false;
            if (a < b) std::swap(a, b);
            if (parents_[a].compare_exchange_weak(a, b, relaxed)) return true;
        }
    }

    /// Hangs a root below any item of another set, without the cost of a locked instruction.
    /// No other thread may be changing that root.
    void attach(Id root, Id parent) { set_parent(root, parent); }

    bool is_root(Id item) const { return parent_of(item) == item; }
    void prefetch(Id item) const { __builtin_prefetch(&parents_[item]); }

private:
    Id parent_of(Id item) const { return parents_[item].load(relaxed); }
    void set_parent(Id item, Id parent) { parents_[item].store(parent, relaxed); }

    Array<std::atomic<Id>> parents_;
};

}  // namespace starfold
