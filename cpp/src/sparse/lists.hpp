#pragma once

#include <numeric>

#include "linalg/products.hpp"
#include "starfold/views.hpp"

namespace starfold {

/// Numbered lists of any lengths, one after another.
template <class T>
struct Lists {
    Array<Index> starts;
    Array<T> items;

    /// Calls produce(add) twice; it must call add(list, item) on the same items both times.
    template <class Produce>
    static Lists collect(Index count, const Produce& produce) {
        Lists lists{Array<Index>(count + 2, 0), {}};
        Index* const ends = &lists.starts[1];
        produce([&](Index list, const T&) { ++ends[list + 1]; });
        std::partial_sum(ends, ends + count + 1, ends);
        lists.items.resize(ends[count]);
        produce([&](Index list, const T& item) { lists.items[ends[list]++] = item; });
        lists.starts.pop_back();
        return lists;
    }

    Index size() const { return starts.size() - 1; }
    VectorView<T> operator[](Index list) const {
        return {items.data() + starts[list], starts[list + 1] - starts[list]};
    }
};

/// Calls visit(row, column, value) on the stored entries of that part.
template <class Visit>
void for_stored(SparseView matrix, Part part, const Visit& visit) {
    for (Index row = 0; row < matrix.size; ++row) {
        for (Index e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) {
            if (part == Part::whole || matrix.columns[e] <= row)
                visit(row, matrix.columns[e], matrix.values[e]);
        }
    }
}

}  // namespace starfold
