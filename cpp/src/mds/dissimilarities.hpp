#pragma once

#include "neighbors/pair_table.hpp"
#include "neighbors/precomputed.hpp"

namespace starfold {

/// The checked distances from queries to references, whether measured or given.
class Dissimilarities {
public:
    /// Without `queries`, among the references themselves.
    Dissimilarities(const Rows& references, const Rows* queries, const SearchOptions& search,
                    Job& job)
        : space_(std::in_place, references, search, job),
          references_(space_->embed(references, job)),
          queries_(queries ? space_->embed_queries(*queries, job) : Coordinates{references_.rows}),
          table_(queries_.rows, references_.rows, *space_, false, job) {}

    template <class T>
    Dissimilarities(DistanceMatrix<T> given, Diagonal diagonal, Job& job)
        : queries_{MatrixView<T>{given.values, given.rows, given.cols}}, table_(queries_.rows) {
        require(!given.offsets, "sparse distances are not supported here, as every pair needs one");
        check_distances(given, diagonal, job);
    }

    const PairTable& table() const { return table_; }
    /// The queries' coordinates, or their given distances.
    const Rows& queries() const { return queries_.rows; }

private:
    std::optional<Space> space_;
    Coordinates references_, queries_;
    PairTable table_;
};

}  // namespace starfold
