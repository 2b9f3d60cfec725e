// L D U with no search for pivots. Each pivot's row and column are both divided by its root, so
// that their product, as it stands, is what the rest of the front loses.
#include <cmath>

#include "sparse/front.hpp"

namespace starfold {
namespace {

class PivotLines {
public:
    /// Line i of either side belongs to the variable at place border + i.
    PivotLines(const Front& front, Slab<double> rows, Slab<double> columns, const double* noise)
        : sides{rows, columns}, pivots(rows.rows), front_(front), noise_(noise) {}

    /// Finishes the lines from `begin` to `end`, from which later ones have been taken already.
    void eliminate(Index begin, Index end, Job& job) {
        constexpr Index few = 6;
        if (end - begin <= few) {
            while (end > begin) eliminate_last(begin, --end);
            return;
        }
        const Index middle = begin + ((end - begin) / 2 + few - 1) / few * few;
        eliminate(middle, end, job);
        // A short corner is not worth a product of its own.
        const Index height = middle - begin, depth = end - middle, left = front_.border + begin;
        const Index width = height > 64 ? left : left + height;
        for (const int s : {0, 1}) {
            const Slab<double> target = sides[s].some_rows(begin, height),
                               own = sides[s].some_rows(middle, depth),
                               other = sides[1 - s].part(middle, left, depth, height).transposed();
            multiply(target.some_cols(0, width), Update::subtract, other, own.some_cols(0, width),
                     job);
            if (width > left) continue;
            multiply(target.some_cols(left, height), Update::subtract, other,
                     own.some_cols(left, height), job, Part::lower);
        }
        eliminate(begin, middle, job);
    }

    const Slab<double> sides[2];
    std::vector<double> pivots;

private:
    void eliminate_last(Index begin, Index line) {
        const Index place = front_.border + line;
        const double found = sides[0](line, place), noise = noise_[front_.variables[place]];
        const double pivot = pivots[line] = std::abs(found) < noise ? noise : found;
        const double scale = 1 / std::sqrt(std::abs(pivot));
        const double scales[] = {scale, std::copysign(scale, pivot)};
        for (const int s : {0, 1}) {
            double* const own = &sides[s](line, 0);
            for (Index j = 0; j < place; j += double_lanes)
                simd::store(own + j, simd::load(own + j) * scales[s]);
        }
        for (const int s : {0, 1}) {
            const double* const own = &sides[s](line, 0);
            for (Index i = begin; i < line; ++i) {
                double* const target = &sides[s](i, 0);
                const auto factor = simd::broadcast(-sides[1 - s](line, front_.border + i));
                for (Index j = 0; j <= front_.border + i; j += double_lanes) {
                    simd::store(target + j,
                                simd::fma(factor, simd::load(own + j), simd::load(target + j)));
                }
            }
        }
    }

    const Front& front_;
    const double* noise_;
};

}  // namespace

void Front::eliminate_unsymmetric(Slab<double> cells, const double* noise, Job& job) {
    const Index count = size() - border, grain = grain_for(size()) / 8 * 8 + 8;
    Dense<double> columns(count, cells.cols);
    job.for_blocks(count, grain, [&](Index begin, Index end) {
        for (Index i = 0; i < cells.cols; ++i) {
            for (Index line = begin; line < end; ++line)
                columns.row(line)[i] = i < border + end ? cells(i, border + line) : 0;
        }
    });
    PivotLines lines(*this, cells.some_rows(border, count), columns.all(), noise);
    lines.eliminate(0, count, job);
    multiply(cells.part(0, 0, border, border), Update::subtract,
             lines.sides[1].some_cols(0, border).transposed(), lines.sides[0].some_cols(0, border),
             job);

    std::vector<Index> starts{0};
    starts.reserve(count + 1), reciprocals.reserve(count);
    for (Index line = count - 1; line >= 0; --line) {
        starts.push_back(starts.back() + simd::padded<double>(border + line));
        reciprocals.push_back({1 / lines.pivots[line], 0});
    }
    row_multipliers.resize(starts.back()), multipliers.resize(starts.back());
    job.for_each(count, grain, [&](Index from_last) {
        const Index line = count - 1 - from_last;
        const auto keep = [&](int s, double scale, Array<double>& kept) {
            const double* const own = &lines.sides[s](line, 0);
            std::fill(std::transform(own, own + border + line, kept.data() + starts[from_last],
                                     [scale](double value) { return value * scale; }),
                      kept.data() + starts[from_last + 1], 0.0);
        };
        const double scale = 1 / std::sqrt(std::abs(lines.pivots[line]));
        keep(0, std::copysign(scale, lines.pivots[line]), row_multipliers);
        keep(1, scale, multipliers);
    });
}

}  // namespace starfold
