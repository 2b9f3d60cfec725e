#pragma once

#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace starfold::sne {

/// Coefficients of cubic B-splines on a square lattice.
struct Grid {
    Index rows = 0, cols = 0;  ///< The columns fill whole vectors.
    Array<float> values;

    /// Leaves the values unset.
    void reshape(Index height, Index width) {
        rows = height;
        cols = simd::padded<float>(width);
        values.resize((rows + 1) * cols);
        std::fill_n(row(rows), cols, 0.0f);
    }

    float* row(Index i) { return values.data() + i * cols; }
    /// Zeros, beyond either edge.
    const float* row(Index i) const {
        return values.data() + (i < 0 || i > rows ? rows : i) * cols;
    }
};

/// Convolves a grid with 1 / (1 + r^2), with no Fourier transform.
///
/// That kernel is the integral of e^-t exp(-t r^2) over t, which the trapezoid rule in log t, with
/// two steps for each doubling of the width, gives to a part in 10^5. Each of those Gaussians is a
/// short filter along the rows and one down the columns, on a grid as coarse as its width allows.
class Pyramid {
public:
    /// For the caller to shape and fill.
    Grid& charges() { return levels_[0].charges; }

    const Grid& potential(double spacing, Job& job);

private:
    struct Level {
        Grid charges, potential;
    };

    std::vector<Level> levels_{1};  ///< Each twice as coarse as the last.
};

}  // namespace starfold::sne
