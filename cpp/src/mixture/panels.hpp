#pragma once

#include "linalg/panel.hpp"

namespace starfold {

/// The frame that changes nothing. Differences from a component's own mean need no other.
inline Frame plain_frame(Index dims) { return {std::vector<double>(dims)}; }

/// One thread's current rows, which are transposed once however many kernels read them.
class Panels {
public:
    explicit Panels(const Rows& all) : rows(all), frame_(plain_frame(column_count(all))) {}

    void move_to(Index first_row, int row_count) {
        first = first_row;
        count = row_count;
        loaded_ = false;
    }

    const double* plain() {
        plain_.resize(frame_.dims() * panel_rows);
        if (!std::exchange(loaded_, true)) load_panel(rows, first, count, frame_, plain_.data());
        return plain_.data();
    }

    /// Room for `columns` columns of a kernel's own.
    template <class W>
    W* scratch(Index columns) {
        Array<W>& values = std::get<Array<W>>(scratch_);
        values.resize(columns * panel_rows);
        return values.data();
    }

    const Rows& rows;
    Index first = 0;
    int count = 0;

private:
    Frame frame_;
    bool loaded_ = false;
    Array<double> plain_;
    std::tuple<Array<float>, Array<double>> scratch_;
};

}  // namespace starfold
