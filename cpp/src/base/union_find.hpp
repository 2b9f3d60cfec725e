#pragma once

#include <atomic>

#include "base/check.hpp"
#include "base/parallel.hpp"

namespace starfold {

/// Disjoint sets that threads can join at the same time. A set's root is its lowest item, so the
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

    /// Hangs one root below another, without the cost of a locked instruction. For sets that no
    /// other thread is using.
    void attach(Id root, Id new_root) { set_parent(root, new_root); }

    void prefetch(Id item) const { __builtin_prefetch(&parents_[item]); }

private:
    Id parent_of(Id item) const { return parents_[item].load(relaxed); }
    void set_parent(Id item, Id parent) { parents_[item].store(parent, relaxed); }

    Array<std::atomic<Id>> parents_;
};

}  // namespace starfold
