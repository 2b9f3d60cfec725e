#include <optional>

#include "base/instantiate.hpp"
#include "centers/partition.hpp"
#include "som/chain.hpp"
#include "som/start.hpp"

namespace starfold {
namespace {

/// Sums the rows by winning node, and only then spreads the sums over the neighbourhoods.
class Trainer {
public:
    Trainer(const Cells& data, const Grid& grid, Index epochs, Job& job)
        : data_(data), grid_(grid), job_(job) {
        if (data.is_even()) partition_.emplace(data.sample, grid.size(), epochs, job);
    }

    /// With a sigma of zero, each node takes the mean of its own rows.
    void run_epoch(Array<double>& prototypes, double sigma) {
        const Frame& frame = data_.sample.frame;
        const Index dims = frame.dims();
        if (partition_) {
            partition_->follow(prototypes, job_);
            const CenterSums& sums = partition_->sums();
            const CenterSums spreads{dims, spread(sums.values, sums.width(), sigma)};
            return spreads.place(frame, prototypes, job_);
        }
        const Index width = simd::padded<double>(2 * dims);
        const Array<double> sums = spread(cell_sums(data_, prototypes, width, job_), width, sigma);
        for (Index node = 0; node < grid_.size(); ++node) {
            for (Index j = 0; j < dims; ++j) {
                const double total = sums[node * width + j], weight = sums[node * width + dims + j];
                if (weight > 0) prototypes[node * dims + j] = frame.from_frame(total / weight, j);
            }
        }
    }

private:
    Array<double> spread(const Array<double>& sums, Index width, double sigma) const {
        return sigma > 0 ? grid_.smooth(sums, width, sigma, job_) : sums;
    }

    const Cells& data_;
    const Grid& grid_;
    Job& job_;
    std::optional<Partition> partition_;
};

Array<double> train(const Source& rows, const SomOptions& options, Job& job) {
    const Grid grid(options.grid);
    require_at_least("max_iter", options.epochs, 1);
    if (options.first_sigma != 0) require_positive("sigma", options.first_sigma);
    if (options.last_sigma != 0) require_positive("final_sigma", options.last_sigma);
    const Cells data(Sample::to_fit(rows, job, Gaps::allowed), rows.errors, job);
    require_memory(128.0 * grid.size() * (data.sample.dims() + 8), "the map",
                   "use a smaller shape");

    // The width shrinks by a constant factor. A chain spends half its epochs as plain clusters.
    const bool as_clusters = grid.is_chain() && options.last_sigma == 0;
    const Index annealed = as_clusters ? options.epochs / 2 : options.epochs;
    const double wide =
        options.first_sigma
            ? options.first_sigma
            : std::max({grid.rows / 4.0, grid.columns / 4.0, options.last_sigma, 0.5});
    const double narrow = options.last_sigma ? options.last_sigma : std::min(wide, 0.25);

    Array<double> prototypes = first_prototypes(data, grid, options, job);
    Trainer trainer(data, grid, options.epochs, job);
    for (Index epoch = 0; epoch < options.epochs; ++epoch) {
        job.stage("Training the map", epoch, options.epochs);
        const double progress = annealed > 1 ? 1.0 * epoch / (annealed - 1) : 1;
        trainer.run_epoch(prototypes,
                          epoch < annealed ? wide * std::pow(narrow / wide, progress) : 0);
        if (epoch >= annealed && epoch + 2 < options.epochs) redeploy_nodes(data, prototypes, job);
    }
    return prototypes;
}

SomQuality quality(const Cells& data, MatrixView<double> prototypes, const Grid& grid, Job& job) {
    require_size("the map's prototypes", prototypes.rows, grid.size());
    const Array<Match> matches = match_rows(data, prototypes, nullptr, job);
    const auto add_rows = [&](Index begin, Index end, double* sums) {
        for (Index row = begin; row < end; ++row) {
            const auto& [node, runner_up, square, next_square] = matches[row];
            const double weight = node < 0 ? 0 : data.sample.weight(row);
            sums[0] += weight;
            sums[1] += weight * std::sqrt(square);
            sums[2] += weight * (runner_up >= 0 && !grid.touch(node, runner_up));
        }
    };
    const Array<double> sums = job.sum(matches.size(), light_grain, 3, add_rows);
    require(sums[0] > 0, "no row has both a value and a weight");
    return {sums[1] / sums[0] / (data.has_errors() ? 1 : data.sample.frame.scale),
            sums[2] / sums[0]};
}

}  // namespace

template <class T>
Array<double> self_organizing_map(MatrixView<T> points, MatrixView<T> errors,
                                  const SomOptions& options, const Execution& execution) {
    Job job(execution);
    return train(Observations{points, Noise::sigmas, errors, options.weights}, options, job);
}

Array<double> self_organizing_map(const Parts& parts, const SomOptions& options,
                                  const Execution& execution) {
    Job job(execution);
    return train(source_of(parts, options.weights), options, job);
}

template <class T>
Array<Index> winning_nodes(MatrixView<T> points, MatrixView<T> errors,
                           MatrixView<double> prototypes, const Execution& execution) {
    Job job(execution);
    job.stage("Labelling");
    const Cells data(Sample::to_place(points, {}, prototypes, job, Gaps::allowed), errors, job);
    return winning_nodes(data, prototypes, job);
}

template <class T>
SomQuality som_quality(MatrixView<T> points, MatrixView<T> errors, MatrixView<double> prototypes,
                       const SomGrid& grid, VectorView<double> weights,
                       const Execution& execution) {
    Job job(execution);
    job.stage("Matching");
    const Cells data(Sample::to_place(points, weights, prototypes, job, Gaps::allowed), errors,
                     job);
    return quality(data, prototypes, Grid(grid), job);
}

#define INSTANTIATE(T)                                                                          \
    template Array<double> self_organizing_map(MatrixView<T>, MatrixView<T>, const SomOptions&, \
                                               const Execution&);                               \
    template Array<Index> winning_nodes(MatrixView<T>, MatrixView<T>, MatrixView<double>,       \
                                        const Execution&);                                      \
    template SomQuality som_quality(MatrixView<T>, MatrixView<T>, MatrixView<double>,           \
                                    const SomGrid&, VectorView<double>, const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
