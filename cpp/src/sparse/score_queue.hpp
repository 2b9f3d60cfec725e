#pragma once

#include <algorithm>

#include "base/check.hpp"

namespace starfold {

/// A priority queue of the items below `size`, whose scores are integers below `size` too.
/// Each score has a ring of items, and the latest to join it comes out first.
class ScoreQueue {
    using Place = std::uint32_t;  // The items, and then the head of each ring.

public:
    explicit ScoreQueue(Id size) : size_(size), links_(2 * Index{size}) {
        for (Place place = 0; place < links_.size(); ++place) links_[place] = {place, place};
    }

    void push(Place item, Id score) {
        const Place head = size_ + score, next = links_[head].next;
        links_[item] = {head, next};
        links_[head].next = links_[next].previous = item;
        floor_ = std::min(floor_, head);
    }

    void remove(Id item) {
        const auto [previous, next] = links_[item];
        links_[previous].next = next;
        links_[next].previous = previous;
    }

    /// The queue must not be empty.
    Id lowest() {
        while (links_[floor_].next == floor_) ++floor_;
        return links_[floor_].next;
    }

private:
    struct Link {
        Place previous, next;
    };

    Place size_, floor_ = size_;
    Array<Link> links_;
};

}  // namespace starfold
