#include "centers/center_sums.hpp"

#include "centers/distance.hpp"

namespace starfold {

// Each row has a 1, so the turnover is at least the weight that has left.
bool CenterSums::is_worn(Index cluster) const {
    const double turnover = simd::sum(simd::load(of(cluster) + width() - double_lanes));
    return !(turnover <= 1e4 * weight(cluster));
}

double CenterSums::variance() const {
    std::vector<double> totals(dims + 1);
    for (Index c = 0; c < clusters(); ++c) {
        for (Index j = 0; j <= dims; ++j) totals[j] += of(c)[j];
    }
    const double total = totals[dims];
    double spread = squares() / total;
    for (Index j = 0; j < dims; ++j) spread -= (totals[j] / total) * (totals[j] / total);
    return std::max(spread, 0.0) / dims;
}

// The sum of w |x - c|^2 is that of w |x|^2, less c . (2 S - W c) for a cluster with sums S and W.
std::optional<double> CenterSums::inertia(const Frame& frame, const Array<double>& centers) const {
    double explained = 0, size = squares();
    for (Index c = 0; c < clusters(); ++c) {
        double part = 0;
        for (Index j = 0; j < dims; ++j) {
            const double center = frame.to_frame(centers[c * dims + j], j);
            part += center * (2 * of(c)[j] - weight(c) * center);
        }
        explained += part, size += weight(c);
    }
    const double left = squares() - explained;
    if (!(left > 1e-4 * size && left < infinity)) return {};
    return left;
}

void CenterSums::place(const Frame& frame, Array<double>& centers, Job& job) const {
    job.for_each(clusters(), grain_for(dims), [&](Index c) {
        const double total = weight(c), unit = 1 / frame.scale;
        if (!(total > 0)) return;
        const double *const sums = of(c), *const origin = frame.origin.data();
        double* const center = &centers[c * dims];
        for (Index j = 0, end = dims; j < end; ++j) center[j] = sums[j] / total * unit + origin[j];
    });
}

// The last vector comes twice: with the 1, and without.
Array<double> Tally::shifts_of(const Frame& frame) {
    const Index dims = frame.dims();
    Array<double> shifts(CenterSums::width(dims), 0.0);
    for (Index j = 0; j < dims; ++j) shifts[j] = -frame.origin[j] * frame.scale;
    std::copy_n(shifts.end() - 2 * double_lanes, double_lanes, shifts.end() - double_lanes);
    shifts[dims] = 1;
    return shifts;
}

double squared_shift(const Array<double>& before, const Array<double>& after, const Frame& frame) {
    return squared_distance(before.data(), after.data(), before.size(), frame.scale);
}

Array<double> overall_sums(const Sample& sample, Job& job) {
    if (sample.remote) return sample.remote->add(overall_sums, sample, job);
    const Index length = CenterSums::length(sample.dims(), 1);
    const Array<double> shifts = Tally::shifts_of(sample.frame);
    const auto add_rows = [&](Index begin, Index end, double* sums) {
        const auto add = [&](auto view) {
            Tally tally(sample.frame, shifts);
            for (Index i = begin; i < end; ++i) tally.add(view.row(i), sample.weight(i), sums);
            sums[length - 1] += tally.squares();
        };
        std::visit(add, sample.rows);
    };
    return job.sum(sample.size(), grain_for(sample.dims()), length, add_rows);
}

double mean_variance(const Sample& sample, Job& job) {
    return CenterSums{sample.dims(), overall_sums(sample, job)}.variance();
}

}  // namespace starfold
