#pragma once

#include "starfold/hierarchy.hpp"

namespace starfold {

/// The distance between two groups. The last three are defined for Euclidean distances only.
enum class Linkage {
    single,    ///< That of their nearest rows.
    complete,  ///< That of their farthest rows.
    average,   ///< The mean over their pairs of rows.
    weighted,  ///< The mean over the two halves of the newer group, whatever their sizes.
    ward,      ///< The root of twice the sum of squares that merging them would add.
    centroid,  ///< That of their means. A merge can be lower than the one before it.
    median,    ///< The same, with each group placed midway between its two halves.
};

struct LinkageOptions {
    Linkage method = Linkage::single;
    SearchOptions search = {};  ///< Not used with precomputed distances.
};

/// Borrowed distances between all pairs of `rows` objects. Only those above the diagonal are read.
template <class T>
struct PairDistances {
    const T* values = nullptr;
    Index rows = 0;
    /// Whether `values` is a whole row-major matrix, or only the part above the diagonal, row after
    /// row: SciPy's condensed form.
    bool square = false;

    PairDistances() = default;
    PairDistances(const T* first, Index count, bool whole = false)
        : values(first), rows(count), square(whole) {
        detail::check_view(values, rows, rows > 1);
    }

    /// The distance between objects i and j > i is values[offset(i) + j].
    Index offset(Index i) const { return square ? i * rows : i * (2 * rows - i - 3) / 2 - 1; }
};

/// The hierarchy that comes of merging the two nearest groups until one is left.
///
/// Single, Ward, centroid and median linkage take memory linear in the rows. The others store every
/// distance.
/// @throws std::invalid_argument naming the bad value or option.
/// @throws OutOfMemory if the distances would not fit.
template <class T>
STARFOLD_API Array<Merge> linkage(MatrixView<T> points, const LinkageOptions& = {},
                                  const Execution& = {});

/// The same from distances, which all but single linkage copy.
template <class T>
STARFOLD_API Array<Merge> linkage(PairDistances<T> distances, const LinkageOptions& = {},
                                  const Execution& = {});

struct ConstrainedHierarchy {
    Array<Merge> merges;
    Index components = 1;  ///< Of the graph as it was given.
};

/// The hierarchy in which only groups that share an edge may merge. `edges` holds two row numbers
/// an edge, in any order. If they leave several components, each two of those are first joined at
/// their nearest rows.
///
/// Single, complete, average and weighted linkage then see only the distances along edges.
template <class T>
STARFOLD_API ConstrainedHierarchy constrained_linkage(MatrixView<T> points, VectorView<Index> edges,
                                                      const LinkageOptions& = {},
                                                      const Execution& = {});

/// The same from distances, for the four linkages that need no centres.
template <class T>
STARFOLD_API ConstrainedHierarchy constrained_linkage(PairDistances<T> distances,
                                                      VectorView<Index> edges,
                                                      const LinkageOptions& = {},
                                                      const Execution& = {});

}  // namespace starfold
