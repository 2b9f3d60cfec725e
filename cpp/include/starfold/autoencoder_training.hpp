// Fitting an autoencoder: wild_cells, start_autoencoder, training_set, train_autoencoder and last
// standardize_components.
#pragma once

#include "starfold/autoencoder.hpp"

namespace starfold {

enum class ColumnScaling {
    automatic,  ///< `shared` if neighbouring columns vary together, as pixels do.
    columns,    ///< Each column by its own standard deviation.
    shared,     ///< All by the root mean square of those.
};

struct AutoencoderOptions {
    Index components = 2;
    std::vector<Index> hidden = {128, 64};  ///< The encoder's layers; wider ones can bend more.
    bool variational = false;
    double beta = 1;  ///< Raising it trades reconstruction for more nearly normal components.
    ColumnScaling scaling = ColumnScaling::automatic;
};

struct TrainingOptions {
    Index max_epochs = 200;
    Index batch = 0;  ///< Rows a step; 0 follows the number of rows.
    double learning_rate = 3e-3;
    /// The relative fall in the loss that counts as progress. With 0, every epoch is run.
    double tolerance = 1e-3;
    Index patience = 0;  ///< Epochs without progress before winding down; 0 follows their length.
    double held_out = 0.1;  ///< The share of the rows that judge the epochs, and are not learnt.
    /// Whether these rows are one batch of many. They get one epoch, and none is held out.
    bool streaming = false;
    std::uint64_t seed = 0;
};

/// Which rows each step takes, at what rate, and when to stop.
///
/// The rate rises, holds, and falls to zero: by `max_epochs`, or sooner once progress stalls.
class STARFOLD_API Schedule {
public:
    struct Epoch {
        Array<Index> rows;   ///< Each step takes the next batch() of them; the last, the rest.
        Array<float> rates;  ///< One a step, with Adam's correction for its start at zero.
    };
    /// How much of Adam's running means a step keeps, and what it adds to the root of the second.
    static constexpr float mean_decay = 0.9f, square_decay = 0.99f, epsilon = 1e-8f;

    /// For a stream, `steps_taken` are those of its earlier batches.
    Schedule(Index rows, const TrainingOptions&, Index steps_taken = 0, detail::CpuCheck = {});

    const Array<Index>& learnt() const { return learnt_; }
    const Array<Index>& held_out() const { return held_out_; }
    Index batch() const { return batch_; }
    Index steps() const { return steps_; }  ///< In an epoch.
    bool finished() const { return epoch_ >= end_; }
    double progress() const { return epoch_ / end_; }

    Epoch next();

    /// Takes the loss after the latest epoch, or before the first. Returns whether to keep these
    /// weights: if they are the best so far, or no rows are held out to tell.
    /// @throws std::invalid_argument if training has diverged.
    bool record(double loss);

private:
    TrainingOptions options_;
    Array<Index> learnt_, held_out_;
    Index batch_, steps_, steps_taken_, patience_;
    double epoch_ = 0, cooling_from_, end_;  // In epochs.
    double best_, to_beat_, last_progress_ = 0;
};

/// What multiplies the learning rate in a layer. Adam moves every weight about as far, so a unit
/// with many inputs would otherwise move further than the rest.
inline double layer_pace(Index inputs) { return inputs > 32 ? 32.0 / inputs : 1; }

/// The places, row by row, of cells that should be set to NaN for the fit, as one sentinel or
/// cosmic ray can outweigh all the rest. A gap of a factor of 8 or more parts them from the rest of
/// their column, or of all the columns if those share a scale. At most 2% of the rows have any.
template <class T>
STARFOLD_API Array<Index> wild_cells(MatrixView<T> points, MatrixView<T> errors,
                                     ColumnScaling = ColumnScaling::automatic,
                                     const Execution& = {});

/// An untrained network that equals PCA of the rows that are to be learnt, as far as its layers
/// have two units for each component.
template <class T>
STARFOLD_API Autoencoder start_autoencoder(MatrixView<T> points, MatrixView<T> errors,
                                           const AutoencoderOptions& = {},
                                           const TrainingOptions& = {}, const Execution& = {});

/// Rows in a model's units. Without errors or gaps, there are only the targets.
struct TrainingSet {
    Array<float> targets;
    Array<float> inputs;   ///< The same, with gaps filled and doubtful cells drawn in.
    Array<float> weights;  ///< The model's error_floor over each squared error, or at most 1.
    /// The means, over the cells that are not gaps, of the weights; and of the squared errors, by
    /// weight.
    double mean_weight = 1, noise = 0;
};

template <class T>
STARFOLD_API TrainingSet training_set(MatrixView<T> points, MatrixView<T> errors,
                                      const Autoencoder&, const Execution& = {});

/// The optimiser's state, which a stream carries from batch to batch.
struct Adam {
    Index steps = 0;
    Array<float> means, squares;  ///< Of the gradient, laid out as the weights; or empty.
};

/// The weighted mean squared residual of each epoch. For a variational model it is the same in
/// kind, but its logarithm is -2 times the evidence lower bound of a cell, plus a constant.
struct LossHistory {
    Array<double> learnt, held_out;
};

/// Trains with Adam (Kingma & Ba 2015), and leaves in `model` the weights that did best.
STARFOLD_API LossHistory train_autoencoder(Autoencoder& model, Adam&, const TrainingSet&,
                                           const TrainingOptions& = {}, const Execution& = {});

/// Shifts and scales the components to a mean of 0 and a mean square of 1 on these rows, and the
/// decoder's first layer to match. That changes no reconstruction, and is the least divergence that
/// a variational model can have for it, which Adam is slow to find if the columns are many.
STARFOLD_API void standardize_components(Autoencoder& model, const TrainingSet&,
                                         const Execution& = {});

}  // namespace starfold
