#include "manifold/given_neighbors.hpp"

namespace starfold {
namespace {

void check_list(const GivenNeighbors& given, Index row, Index needed) {
    const double* const distances = given.distances.row(row);
    const Index* const indices = given.indices.row(row);
    Index others = 0, strays = 0, disordered = 0;
    for (Index i = 0; i < given.indices.cols; ++i) {
        others += indices[i] != row;
        strays += indices[i] < 0 || indices[i] >= given.indices.rows;
        disordered += !(distances[i] >= (i ? distances[i - 1] : 0) && distances[i] < infinity);
    }
    require(strays == 0, "neighbors: the indices must be from 0 to ", given.indices.rows - 1,
            ", but those of row ", row, " are not");
    require(disordered == 0, "neighbors: the distances must be finite, not negative and nearest ",
            "first, but those of row ", row, " are not");
    require(others >= needed, "neighbors: these settings need ", needed,
            " neighbours besides the row itself, but row ", row, " has ", others);
}

}  // namespace

void read_given_neighbors(const GivenNeighbors& given, const DistinctRows& distinct,
                          NearLists& lists, Job& job) {
    const Index rows = distinct.row_count(), width = given.indices.cols;
    require(given.distances.rows == given.indices.rows && given.distances.cols == width,
            "neighbors: the distances and the indices must have one shape");
    require(given.indices.rows == rows, "neighbors must have a list for each of the ", rows,
            " rows, but has ", given.indices.rows);
    job.for_each(rows, grain_for(width), [&](Index row) { check_list(given, row, lists.k); });
    job.for_blocks(distinct.size(), grain_for(width), [&](Index begin, Index end) {
        constexpr int buckets = 4096;
        std::vector<Id> last_seen_by(buckets, -1), ids(lists.k);
        std::vector<double> distances(lists.k);
        for (Id point = begin; point < end; ++point) {
            const Index row = distinct.first_rows[point];
            Index count = 0;
            for (Index i = 0; i < width && count < lists.k; ++i) {
                const Id other = distinct.points[given.indices.row(row)[i]];
                const bool suspect = std::exchange(last_seen_by[other % buckets], point) == point;
                if (other == point || (suspect && std::count(&ids[0], &ids[count], other)))
                    continue;
                ids[count] = other;
                distances[count++] = given.distances.row(row)[i];
            }
            lists.set(point, ids.data(), distances.data(), count);
        }
    });
}

}  // namespace starfold
