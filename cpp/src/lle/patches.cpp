#include "lle/patches.hpp"

namespace starfold {
namespace {

/// For each point, the owners of the patches that hold it.
Lists<Id> holders_of(const Patches& patches) {
    return Lists<Id>::collect(patches.size(), [&](const auto& add) {
        for (Id owner = 0; owner < patches.size(); ++owner) {
            for (const Id member : patches[owner]) add(member, owner);
        }
    });
}

/// Points in the order in which they were found.
struct Found {
    explicit Found(Index size) : has(size, false) {}

    void add(Id point) {
        if (!has[point]) has[point] = true, points.push_back(point);
    }

    /// Adds a point, and all from which a chain of patches leads to it.
    void add_upstream(Id point, const Lists<Id>& holders) {
        std::size_t next = points.size();
        for (add(point); next < points.size(); ++next) {
            for (const Id holder : holders[points[next]]) add(holder);
        }
    }

    bool is_everything() const { return points.size() == has.size(); }

    std::vector<bool> has;
    std::vector<Id> points;
};

/// Up to `count` of the `allowed` points, as few links as possible from `start`.
std::vector<Id> points_around(Id start, std::size_t count, const Found& allowed,
                              const Patches& patches, const Lists<Id>& holders) {
    std::vector<Id> near{start};
    for (std::size_t next = 0; next < near.size() && near.size() < count; ++next) {
        for (const VectorView<Id> linked : {patches[near[next]], holders[near[next]]}) {
            for (const Id point : linked) {
                if (near.size() < count && allowed.has[point] &&
                    std::count(near.begin(), near.end(), point) == 0)
                    near.push_back(point);
            }
        }
    }
    return near;
}

/// Makes a chain of patches lead from every point to `root`. The graph is connected, so while some
/// points have no such chain, one that has holds one of them, whose patch can take in the points
/// around that holder. The holder alone would get next to no weight in a tight clump.
void lead_to(Id root, Patches& patches, const Lists<Id>& holders) {
    Found leading(patches.size());
    leading.add_upstream(root, holders);
    std::vector<std::vector<Id>> added(patches.size());
    for (std::size_t next = 0; next < leading.points.size();) {
        std::vector<Id> opened;
        for (; next < leading.points.size(); ++next) {
            const Id holder = leading.points[next];
            for (const Id point : patches[holder]) {
                if (leading.has[point] || !added[point].empty()) continue;
                added[point] =
                    points_around(holder, patches[point].size, leading, patches, holders);
                opened.push_back(point);
            }
        }
        for (const Id point : opened) leading.add_upstream(point, holders);
    }
    patches = Patches::collect(patches.size(), [&](const auto& add) {
        for (Id point = 0; point < patches.size(); ++point) {
            for (const Id member : patches[point]) add(point, member);
            for (const Id member : added[point]) add(point, member);
        }
    });
}

/// The points whose places follow from those of one patch.
Found body_of(Id seed, const Patches& patches, const Lists<Id>& holders, Index dimensions) {
    Found body(patches.size());
    std::vector<Id> shared(patches.size(), 0);
    for (const Id member : patches[seed]) body.add(member);
    for (std::size_t next = 0; next < body.points.size(); ++next) {
        for (const Id holder : holders[body.points[next]]) {
            if (shared[holder]++ != dimensions) continue;
            for (const Id member : patches[holder]) body.add(member);
        }
    }
    return body;
}

}  // namespace

Patches patches_of(const Neighborhood& neighborhood) {
    const NeighborGraph& graph = neighborhood.graph;
    return Patches::collect(neighborhood.distinct.size(), [&](const auto& add) {
        for (Id point = 0; point < neighborhood.distinct.size(); ++point) {
            for (Index e = graph.offsets[point]; e < graph.offsets[point + 1]; ++e)
                add(point, graph.indices[e]);
        }
        for (const Edge& bridge : neighborhood.bridges)
            add(bridge.a, bridge.b), add(bridge.b, bridge.a);
    });
}

void open_closed_groups(Patches& patches) {
    const Lists<Id> holders = holders_of(patches);
    // If there is a point that all lead to, the last to start a search is one.
    Found searched(patches.size()), leading(patches.size());
    Id last = 0, most_held = 0;
    for (Id point = 0; point < patches.size(); ++point) {
        if (!searched.has[point]) searched.add_upstream(last = point, holders);
        if (holders[point].size > holders[most_held].size) most_held = point;
    }
    if (last == 0) return;
    leading.add_upstream(last, holders);
    if (!leading.is_everything()) lead_to(most_held, patches, holders);
}

std::vector<bool> tie_loose_points(Patches& patches, Index dimensions) {
    constexpr Index most_seeds = 16;
    const Index size = patches.size();
    const Lists<Id> holders = holders_of(patches);
    Found largest(size);
    for (Index i = 0; i < most_seeds && 2 * largest.points.size() <= largest.has.size(); ++i) {
        Found body = body_of(i * size / most_seeds, patches, holders, dimensions);
        if (body.points.size() > largest.points.size()) largest = std::move(body);
    }
    std::vector<bool> loose(size, false);
    if (largest.is_everything()) return loose;
    for (Id point = 0; point < size; ++point)
        loose[point] = !largest.has[point] || 2 * holders[point].size < patches[point].size;
    lead_to(largest.points[0], patches, holders);
    return loose;
}

}  // namespace starfold
