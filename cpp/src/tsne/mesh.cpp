// The repulsion on a point is minus half the slope of the potential sum_j w(y - y_j), and Z is the
// potential's sum over the points, less their own parts. So one convolution gives both.
#include <cmath>
#include <numeric>

#include "tsne/repulsion.hpp"

namespace starfold::sne {
namespace {

using Quad = simd::Vector<float, 4>;
constexpr int batch = 64;

/// Where the grid lies. It keeps still as the points move, so that its errors are not noise.
struct Lattice {
    float spacing, origin[2];
    double sides[2];

    Lattice(Index points, const Box& box) {
        constexpr double cells_per_point = 4;
        const double area = (box.side(0) + 2.0) * (box.side(1) + 2.0);
        const double affordable = std::sqrt(area / (cells_per_point * points));
        spacing = std::exp2(std::clamp(std::round(4 * std::log2(affordable)), -9.0, -5.0) / 4);
        for (int axis = 0; axis < 2; ++axis) {
            origin[axis] = 16 * spacing * std::floor(box.low[axis] / (16 * spacing));
            sides[axis] = std::floor((box.high[axis] - origin[axis]) / spacing) + 6;
        }
    }

    /// In cells, from the first of the four nodes that a point at the origin touches.
    float place(const float* position, int axis) const {
        return std::abs(position[axis] - origin[axis]) * (1 / spacing);
    }
};

/// The coefficients of t^0 to t^3 in the four cubic B-splines that reach a cell.
constexpr Quad c0{1 / 6.f, 4 / 6.f, 1 / 6.f, 0}, c1{-0.5f, 0, 0.5f, 0}, c2{0.5f, -1, 0.5f, 0},
    c3{-1 / 6.f, 0.5f, -0.5f, 1 / 6.f};

Quad splines(float t) { return c0 + (c1 + (c2 + c3 * t) * t) * t; }
float spline(int m, float t) { return c0[m] + (c1[m] + (c2[m] + c3[m] * t) * t) * t; }
float spline_slope(int m, float t) { return c1[m] + (2 * c2[m] + 3 * c3[m] * t) * t; }

/// The first node that a place touches, and how far it is into its cell.
struct Stencil {
    Id first;
    float t;

    explicit Stencil(float place) : first(place), t(place - first) {}
};

Quad load_quad(const float* source) {
    Quad values;
    std::memcpy(&values, source, sizeof values);
    return values;
}

/// Each task fills a band of rows, and adds to a node in the order of the points.
void spread(const Layout& positions, const Lattice& lattice, Grid& grid, Job& job) {
    const Index size = positions.size;
    Array<Id> first_rows(simd::padded<Id>(size));
    std::fill(first_rows.begin() + size, first_rows.end(), -4);
    // Points are numbered by position, so a run of them reaches few bands.
    constexpr Index run = 256;
    std::vector<std::pair<Id, Id>> reaches((size + run - 1) / run);
    job.for_each(reaches.size(), 16, [&, lattice](Index r) {
        Id lowest = std::numeric_limits<Id>::max(), highest = 0;
        for (Index i = r * run, end = std::min(i + run, size); i < end; ++i) {
            const Id row = first_rows[i] = lattice.place(positions[0] + 2 * i, 1);
            lowest = std::min(lowest, row), highest = std::max(highest, row);
        }
        reaches[r] = {lowest, highest + 3};
    });
    grid.reshape(lattice.sides[1], lattice.sides[0]);
    const Index band = std::clamp<Index>(grid.rows / 12, 4, 24);
    job.for_blocks(grid.rows, band, [&, lattice](Id begin, Id end) {
        std::fill(grid.row(begin), grid.row(end), 0.0f);
        const auto add = [&](Index i) {
            const Stencil x(lattice.place(positions[i], 0)), y(lattice.place(positions[i], 1));
            const Quad across = splines(x.t), down = splines(y.t);
            STARFOLD_UNROLLED_FOR (int m = 0; m < 4; ++m) {
                if (y.first + m < begin || y.first + m >= end) continue;
                float* const nodes = grid.row(y.first + m) + x.first;
                simd::store(nodes, load_quad(nodes) + across * down[m]);
            }
        };
        const simd::Ints lowest = simd::broadcast(begin - 3), highest = simd::broadcast(end - 1);
        for (Index first = 0; first < size; first += run) {
            if (reaches[first / run].first >= end || reaches[first / run].second < begin) continue;
            for (Index i = first; i < std::min(first + run, size); i += float_lanes) {
                const simd::Ints rows = simd::load(&first_rows[i]);
                simd::for_bits(simd::at_most(lowest, rows) & simd::at_most(rows, highest),
                               [&](int lane) { add(i + lane); });
            }
        }
    });
}

/// Sets the forces on a batch of points, and gives their part of Z. Of the three loops, the first
/// and the last take a vector of points at a time.
float read_batch(const Grid& potential, const Lattice lattice, const float* positions, int count,
                 float* forces) {
    Id columns[batch], rows[batch];
    float across[batch], down[4][batch], down_slopes[4][batch];
    for (int i = 0; i < count; ++i) {
        const Stencil x(lattice.place(positions + 2 * i, 0)),
            y(lattice.place(positions + 2 * i, 1));
        columns[i] = x.first;
        rows[i] = y.first;
        across[i] = x.t;
        STARFOLD_UNROLLED_FOR (int m = 0; m < 4; ++m) {
            down[m][i] = spline(m, y.t);
            down_slopes[m][i] = spline_slope(m, y.t);
        }
    }
    float levels[4 * batch], rises[4 * batch], sums[batch];
    const float* const values = potential.row(0);
    const Index cols = potential.cols;
    for (int i = 0; i < count; ++i) {
        Quad level{}, rise{};
        STARFOLD_UNROLLED_FOR (int m = 0; m < 4; ++m) {
            const Quad nodes = load_quad(values + (rows[i] + m) * cols + columns[i]);
            level += nodes * down[m][i];
            rise += nodes * down_slopes[m][i];
        }
        simd::store(levels + 4 * i, level);
        simd::store(rises + 4 * i, rise);
    }
    const float scale = -0.5f / lattice.spacing;
    for (int i = 0; i < count; ++i) {
        float x = 0, y = 0;
        sums[i] = -1;
        STARFOLD_UNROLLED_FOR (int m = 0; m < 4; ++m) {
            x += levels[4 * i + m] * spline_slope(m, across[i]);
            y += rises[4 * i + m] * spline(m, across[i]);
            sums[i] += levels[4 * i + m] * spline(m, across[i]);
        }
        forces[2 * i] = scale * x;
        forces[2 * i + 1] = scale * y;
    }
    return std::accumulate(sums, sums + count, 0.0f);
}

}  // namespace

bool Mesh::suits(const Layout& positions, const Box& box) {
    constexpr Index fewest_points = 1500, most_cells_per_point = 40;
    if (positions.dims > 2 || positions.size < fewest_points) return false;
    const Lattice lattice(positions.size, box);
    // Beyond this, float32 cannot tell which cell a point is in.
    if (std::max({-box.low[0], -box.low[1], box.high[0], box.high[1]}) > 1e5) return false;
    return lattice.sides[0] * lattice.sides[1] <= most_cells_per_point * positions.size;
}

double Mesh::repel(const Layout& positions, const Box& box, Layout& forces, Job& job) {
    const Lattice lattice(positions.size, box);
    spread(positions, lattice, pyramid_.charges(), job);
    const Grid& potential = pyramid_.potential(lattice.spacing, job);
    const auto of_block = [&](Index begin, Index end) {
        double total = 0;
        for (Index i = begin; i < end; i += batch) {
            const int count = std::min<Index>(batch, end - i);
            total += read_batch(potential, lattice, positions[i], count, forces[i]);
        }
        if (positions.dims == 1) {
            for (Index i = begin; i < end; ++i) forces[i][1] = 0;
        }
        return total;
    };
    return job.reduce(positions.size, 1024, 0.0, of_block, std::plus<>{});
}

}  // namespace starfold::sne
