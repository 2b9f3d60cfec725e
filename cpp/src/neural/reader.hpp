// From the caller's rows to what the network sees.
#pragma once

#include <mutex>
#include <optional>

#include "decomposition/score_solver.hpp"
#include "starfold/autoencoder_training.hpp"

namespace starfold::neural {

/// The squared error of a gap.
inline constexpr float unknown = std::numeric_limits<float>::infinity();

/// Throws unless `errors` is empty, or of the shape of `points`.
void check_errors(const Rows& points, const Rows& errors);

/// Puts rows in a model's units.
class Scaler {
public:
    Scaler(const Rows& points, const Rows& errors, const Autoencoder& model);

    /// Reads up to 64 rows, and returns those with errors or gaps, for which it also writes the
    /// cells' squared errors. A gap's value is 0. Cells between the rows of `values` are spoilt.
    simd::Mask read(Index first, Slab<float> values, Slab<float> variances) const;

private:
    template <class T>
    bool read_plain(const T* cells, Index size, float* values, const float* end) const;
    template <class T>
    void read_doubtful(MatrixView<T> points, Index row, float* values, float* variances) const;

    Rows points_, errors_;
    Array<double> origins_, factors_;  // In whole vectors.
};

/// Writes rows of a sheet, side by side, in the units that the model was given.
template <class T>
void unscale(Slab<const float> values, const Autoencoder& model, T* rows);

/// Gives the encoder whole rows. A gap takes its expected value under the model's probabilistic
/// PCA, given the row's other cells, and a cell whose error exceeds what the axes leave is drawn
/// towards that value.
class Filler {
public:
    /// A thread's room, which is made on first use.
    struct Room {
        std::optional<WeightedPanel> panel;
        Dense<double> expected;
    };

    Filler(const Autoencoder& model, Job& job) : model_(model), job_(job) {}

    /// For at most `panel_rows` rows, in place. Only those in `doubtful` are read or changed.
    void fill(Slab<float> values, Slab<const float> variances, simd::Mask doubtful, Room&) const;

private:
    const ScoreSolver& solver() const;
    Slab<const double> axes() const;

    const Autoencoder& model_;
    Job& job_;
    mutable std::once_flag made_;
    mutable std::optional<ScoreSolver> solver_;
};

}  // namespace starfold::neural
