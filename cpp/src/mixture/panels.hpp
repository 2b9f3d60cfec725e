#pragma once

#include <list>
#include <mutex>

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

    /// Room for a kernel's own values, until the next one asks.
    template <class W>
    W* scratch(std::size_t size) {
        Array<W>& values = std::get<Array<W>>(scratch_);
        if (values.size() < size) values.assign(size, 0);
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

/// Passes Panels on from block to block: with many columns, fresh pages cost as much as the work.
class PanelPool {
public:
    explicit PanelPool(const Rows& rows) : rows_(rows) {}

    template <class Body>
    void lend(const Body& body) {
        std::list<Panels> mine;
        std::unique_lock lock(mutex_);
        if (idle_.empty()) idle_.emplace_back(rows_);
        mine.splice(mine.begin(), idle_, idle_.begin());
        lock.unlock();
        body(mine.front());
        lock.lock();
        idle_.splice(idle_.end(), mine);
    }

private:
    const Rows& rows_;
    std::mutex mutex_;
    std::list<Panels> idle_;
};

}  // namespace starfold
