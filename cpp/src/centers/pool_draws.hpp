// Drawing the pool of k-means++: rows by their squared distance D^2 from the centres so far.
#pragma once

#include "centers/sample.hpp"
#include "linalg/panel.hpp"
#include "linalg/products.hpp"

namespace starfold {

/// Brings outliers in to where their squared distances are finite in float32.
inline void tame(float* values, Index count) {
    for (Index i = 0; i < count; ++i) values[i] = simd::max(-1e15f, simd::min(values[i], 1e15f));
}

/// Points in the frame, tamed.
Array<float> in_frame(const Sample&, const Array<double>& points);

/// Calls sink(point, i, squares) with the squared distances from each point to a panel's rows.
template <class Sink>
void for_squares(const Array<float>& points, const float* panel, Index dims, const Sink& sink) {
    for_products<float>({points.data(), dims}, points.size() / dims, {panel, panel_rows},
                        panel_rows, dims, add_square_difference, sink);
}

/// Lanes that add up to the weighted sum of a panel's squares.
inline simd::Doubles weighted_squares(const double* weights, const float* squares) {
    simd::Doubles sums{};
    for (int i = 0; i < panel_rows; i += double_lanes)
        sums = simd::fma(simd::load(weights + i), simd::load_widened(squares + i), sums);
    return sums;
}

struct PoolDraws {
    Rows points;  ///< The sample's, or copies of the drawn ones if those are elsewhere.
    std::vector<Id> rows = {};        ///< Among those points.
    std::vector<Index> numbers = {};  ///< In the sample.
    std::vector<double> weights = {};
    std::vector<float> squares = {};
    Source copies = {};
};

class PoolDrawer {
public:
    /// Each pool has `size` draws, or all the rows if that is 0.
    PoolDrawer(const Sample& sample, Index size) : sample_(sample), size_(size) {}

    /// `centers` begins with those of the call before.
    PoolDraws draw(const Array<double>& centers, const Random&, Job&);

private:
    const Sample& sample_;
    Index size_, known_ = 0;
    Array<float> squares_;
};

/// The weighted sum of D^2, for each part.
std::vector<double> potential_about(const Sample&, const Array<double>& centers, Job&);

/// For each row that a part draws: its number, weight, D^2 and values.
Array<double> draws_about(const Sample&, const Array<double>& centers, Index size, double total,
                          const Dealt& before, const Random&, Job&);

}  // namespace starfold
