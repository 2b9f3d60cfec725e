#pragma once

#include "centers/sample.hpp"

namespace starfold {

/// A copy of a sample in which rows that follow each other are near each other, so that a panel of
/// them can leave most centres untried.
class SortedSample {
public:
    SortedSample(const Sample& original, Job& job);

    const Sample& sample() const { return sample_; }
    Id original_row(Index row) const { return places_[row].row; }

private:
    struct Place {
        std::uint32_t key;
        Id row;
    };

    Array<Place> places_;
    Source copies_;
    Sample sample_;
};

}  // namespace starfold
