#include "sparse/front.hpp"

#include <cmath>

namespace starfold {
namespace {

constexpr int sweep_vectors = 4, sweep = sweep_vectors * double_lanes;

/// No multiplier may exceed the inverse of this. Lowering it puts off fewer pivots, and loses
/// digits. Up to a half, a front with no border always has a pivot.
constexpr double threshold = 0.1;

/// Threshold pivoting (Duff and Reid 1983) with a rook's search. Pivots gather in a panel, which is
/// applied to each candidate's column as it is tried, and to all the rest in one product.
class Elimination {
public:
    Elimination(Front& front, Slab<double> cells, const double* noise)
        : front_(front),
          cells_(cells),
          noise_(noise),
          active_(front.size()),
          width_(std::min<Id>(active_ - front.border, std::clamp(active_ / 64, 32, 128))),
          columns_(width_ + 1, (active_ + sweep - 1) / sweep * sweep + double_lanes),
          multipliers_(active_, width_ + 1) {}

    void run(Job& job) {
        Index room = 0;
        for (Id i = front_.border; i < active_; ++i) room += simd::padded<double>(i);
        front_.multipliers.reserve(room);
        front_.reciprocals.reserve(active_ - front_.border);
        for (Id failed = 0; active_ - failed > front_.border;) {
            failed += !pivot_from(active_ - 1 - failed);
            if (depth_ >= width_) apply_panel(job);
        }
        apply_panel(job);
        front_.border = active_;
        apply_later_swaps();
    }

private:
    /// An up-to-date column, whose diagonal is taken out of its `values`.
    struct Column {
        Id place;
        double* values;
        double diagonal;
    };

    struct Swap {
        Id place, last;
    };

    Column fetch(Id place, double* values) const {
        std::copy_n(&cells_(place, 0), place + 1, values);
        for (Id i = place + 1; i < active_; ++i) values[i] = cells_(i, place);
        double* const end = values + (active_ + sweep - 1) / sweep * sweep;
        std::fill(values + active_, end, 0.0);
        const double* const factors[] = {multipliers_.row(place)};
        for (Id i = 0; depth_ > 0 && i < active_; i += sweep) {
            simd::Doubles sums[1][sweep_vectors] = {};
            sweep_tile(sums, factors, Strided<double>{columns_.row(0) + i, columns_.cols}, depth_,
                       add_product);
            STARFOLD_UNROLLED_FOR (int v = 0; v < sweep_vectors; ++v) {
                simd::store(values + i + v * double_lanes,
                            simd::load(values + i + v * double_lanes) - sums[0][v]);
            }
        }
        std::fill(values + active_, end, 0.0);
        return {place, values, std::exchange(values[place], 0)};
    }

    double largest(const Column& column) const {
        simd::Doubles most{};
        for (Id i = 0; i < active_; i += double_lanes)
            most = simd::max(simd::abs(simd::load(column.values + i)), most);
        return simd::fold<double>(most, [](auto a, auto b) { return simd::max(a, b); });
    }

    /// Finds and takes a pivot, starting the search at one column.
    bool pivot_from(Id place) {
        Column first = fetch(place, columns_.row(depth_));
        if (take_alone(first)) return true;
        double* spare = columns_.row(depth_ + 1);
        for (double coupling = 0;;) {
            const double* const strongest =
                std::max_element(first.values + front_.border, first.values + active_,
                                 [](double a, double b) { return std::abs(a) < std::abs(b); });
            if (!(std::abs(*strongest) > std::abs(coupling))) return false;
            coupling = *strongest;
            const Column second = fetch(strongest - first.values, spare);
            second.values[first.place] = coupling;  // Rounding must not break the symmetry.
            if (take_alone(second) || take_together(first, second, coupling)) return true;
            spare = std::exchange(first, second).values;
        }
    }

    bool take_alone(Column column) {
        const double most = largest(column), noise = noise_[front_.variables[column.place]];
        if (std::max(most, std::abs(column.diagonal)) < noise) column.diagonal = noise;
        if (std::abs(column.diagonal) < threshold * most) return false;
        double* const values = columns_.row(depth_);
        if (column.values != values)
            std::copy_n(column.values, columns_.cols - double_lanes, values);
        retire(column.place, 1);
        const double reciprocal = 1 / column.diagonal;
        record({reciprocal, 0}, active_, [&](Id i) { return reciprocal * simd::load(values + i); });
        return true;
    }

    bool take_together(Column a, Column b, double coupling) {
        // In units of the coupling, so that the determinant cannot overflow.
        if (a.values > b.values) std::swap(a, b);
        const double aa = a.diagonal / coupling, bb = b.diagonal / coupling;
        const double off = -1 / (coupling * (aa * bb - 1)), of_a = -bb * off, of_b = -aa * off;
        a.values[b.place] = b.values[a.place] = 0;
        const double most_a = largest(a), most_b = largest(b);
        const double growth = std::max(std::abs(of_a) * most_a + std::abs(off) * most_b,
                                       std::abs(off) * most_a + std::abs(of_b) * most_b);
        if (!(threshold * growth <= 1 && std::abs(aa * bb - 1) > 0.5)) {
            a.values[b.place] = b.values[a.place] = coupling;
            return false;
        }
        retire(a.place, 2);
        retire(b.place == active_ ? a.place : b.place, 2);
        const auto mix = [&](double from_a, double from_b) {
            return [=](Id i) {
                return from_a * simd::load(a.values + i) + from_b * simd::load(b.values + i);
            };
        };
        record({of_a, off}, active_ + 1, mix(of_a, off));
        record({of_b, 0}, active_, mix(off, of_b));
        return true;
    }

    /// Swaps a pivot with the last active variable. Its own cells are no longer needed.
    void retire(Id place, Id new_columns) {
        const Id last = --active_;
        if (place == last) return;
        std::copy_n(&cells_(last, 0), place, &cells_(place, 0));
        cells_(place, place) = cells_(last, last);
        for (Id i = place + 1; i < last; ++i) cells_(i, place) = cells_(last, i);
        std::copy_n(multipliers_.row(last), depth_, multipliers_.row(place));
        for (Id t = 0; t < depth_ + new_columns; ++t)
            columns_.row(t)[place] = std::exchange(columns_.row(t)[last], 0);
        std::swap(front_.variables[place], front_.variables[last]);
        swaps_.push_back({place, last});
    }

    template <class Multipliers>
    void record(Front::Reciprocal reciprocal, Id place, const Multipliers& multipliers_at) {
        const Index length = simd::padded<double>(place), start = front_.multipliers.size();
        front_.multipliers.resize(start + length);
        double* const row = front_.multipliers.data() + start;
        for (Id i = 0; i < length; i += double_lanes) simd::store(row + i, multipliers_at(i));
        for (Id i = 0; i < active_; ++i) multipliers_.row(i)[depth_] = row[i];
        ++depth_;
        front_.reciprocals.push_back(reciprocal);
    }

    void apply_panel(Job& job) {
        if (depth_ == 0) return;
        multiply(cells_.part(0, 0, active_, active_), Update::subtract,
                 multipliers_.all().part(0, 0, active_, depth_),
                 columns_.all().part(0, 0, depth_, active_), job, Part::lower);
        depth_ = 0;
    }

    /// Row by row, since swapping whole columns as they come would miss the cache at each cell.
    void apply_later_swaps() {
        double* row = front_.multipliers.data();
        auto later = swaps_.begin();
        for (Id place = front_.size() - 1; place >= active_; --place) {
            const bool paired = front_.reciprocals[front_.size() - 1 - place].with_previous != 0;
            while (later != swaps_.end() && later->last >= place - paired) ++later;
            std::for_each(later, swaps_.end(),
                          [&](Swap s) { std::swap(row[s.place], row[s.last]); });
            row += simd::padded<double>(place);
        }
    }

    Front& front_;
    Slab<double> cells_;
    const double* noise_;
    Id active_, width_, depth_ = 0;
    Dense<double> columns_, multipliers_;  ///< The panel's rows of D L', and its columns of L.
    std::vector<Swap> swaps_;
};

}  // namespace

void Front::eliminate(Slab<double> cells, const double* noise, Job& job) {
    Elimination(*this, cells, noise).run(job);
}

}  // namespace starfold
