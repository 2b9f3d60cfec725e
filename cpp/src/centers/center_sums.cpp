#include "centers/center_sums.hpp"

#include "centers/distance.hpp"

namespace starfold {

bool CenterSums::is_worn() const {
    for (Index c = 0; c < clusters(); ++c) {
        if (!(get(c, turnover) <= 1e3 * (get(c, weight) + get(c, squares)))) return true;
    }
    return false;
}

double CenterSums::variance() const {
    std::vector<double> totals(width());
    for (Index c = 0; c < clusters(); ++c) {
        for (Index j = 0; j < width(); ++j) totals[j] += of(c)[j];
    }
    const double total = totals[place_of(weight)];
    double spread = totals[place_of(squares)] / total;
    for (Index j = 0; j < dims; ++j) spread -= (totals[j] / total) * (totals[j] / total);
    return std::max(spread, 0.0) / dims;
}

void CenterSums::place(const Frame& frame, Array<double>& centers) const {
    for (Index c = 0; c < clusters(); ++c) {
        const double total = get(c, weight);
        if (!(total > 0)) continue;
        for (Index j = 0; j < dims; ++j)
            centers[c * dims + j] = frame.from_frame(of(c)[j] / total, j);
    }
}

double squared_shift(const Array<double>& before, const Array<double>& after, const Frame& frame) {
    return squared_distance(before.data(), after.data(), before.size(), frame.scale);
}

Array<double> overall_sums(const Sample& sample, Job& job) {
    if (sample.remote) return sample.remote->add(overall_sums, sample, job);
    const CenterSums all{sample.dims()};
    const auto add_rows = [&](Index begin, Index end, double* sums) {
        const auto add = [&](auto view) {
            for (Index i = begin; i < end; ++i) {
                CenterSums::add(view.row(i), sample.weight(i), sample.frame, sums);
            }
        };
        std::visit(add, sample.rows);
    };
    return job.sum(sample.size(), grain_for(all.dims), all.width(), add_rows);
}

double mean_variance(const Sample& sample, Job& job) {
    return CenterSums{sample.dims(), overall_sums(sample, job)}.variance();
}

}  // namespace starfold
