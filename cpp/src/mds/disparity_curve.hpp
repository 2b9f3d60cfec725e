#pragma once

#include "base/check.hpp"
#include "starfold/views.hpp"

namespace starfold {

/// Turns dissimilarities into disparities: straight between the curve's points, and in proportion
/// before the first and after the last. With no points, it changes nothing.
class DisparityCurve {
public:
    explicit DisparityCurve(MatrixView<double> points) : size_(points.rows) {
        require(size_ == 0 || points.cols == 2, "the curve must have 2 columns");
        for (Index i = 0; i < size_; ++i) {
            const double x = points.row(i)[0], y = points.row(i)[1];
            Piece& last = pieces_.back();
            require(x > last.x && x < infinity && y >= 0 && y < infinity, "the curve must ascend");
            last.width = x - last.x, last.rise = y - last.y;
            pieces_.push_back({x, y, x, y});
        }
    }

    void apply(double* values, Index count) const {
        for (Index i = 0; i < count && size_; ++i) {
            const Piece* piece = pieces_.data();
            for (Index left = size_ + 1; left > 1; left -= left / 2)
                piece += (piece[left / 2].x <= values[i]) * (left / 2);
            values[i] = piece->y + piece->rise * ((values[i] - piece->x) / piece->width);
        }
    }

private:
    struct Piece {
        double x, y, width, rise;
    };
    Index size_;
    std::vector<Piece> pieces_{Piece{}};
};

}  // namespace starfold
