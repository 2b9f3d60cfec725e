#include "casters.hpp"
namespace starfold::bindings {
namespace {

// Models and Adam's state cross as dicts of plain values, which starfold.neural._types describes.

template <class Visit>
void for_fields(Autoencoder& model, const Visit& visit) {
    visit("widths", model.widths), visit("variational", model.variational);
    visit("beta", model.beta), visit("origins", model.origins), visit("scales", model.scales);
    visit("mean", model.mean), visit("axes", model.axes), visit("variances", model.variances);
    visit("leftover", model.leftover), visit("weights", model.weights);
    visit("error_floor", model.error_floor), visit("noise", model.noise);
    visit("misfit", model.misfit);
}

template <class Visit>
void for_fields(Adam& adam, const Visit& visit) {
    visit("steps", adam.steps), visit("means", adam.means), visit("squares", adam.squares);
}

template <class Visit>
void for_fields(TrainingOptions& options, const Visit& visit) {
    visit("max_epochs", options.max_epochs), visit("batch", options.batch);
    visit("learning_rate", options.learning_rate), visit("tolerance", options.tolerance);
    visit("patience", options.patience), visit("held_out", options.held_out);
    visit("streaming", options.streaming), visit("seed", options.seed);
}

template <class T>
void read_field(py::handle source, T& field) {
    field = source.cast<T>();
}

template <class T>
void read_field(py::handle source, Array<T>& field) {
    const auto values = source.cast<VectorView<T>>();
    field.resize(values.size);
    std::copy(values.begin(), values.end(), field.data());
}

template <class Record>
struct RecordCaster {
    PYBIND11_TYPE_CASTER(Record, py::detail::const_name("dict"));

    bool load(py::handle source, bool) {
        for_fields(value, [&](const char* key, auto& field) {
            try {
                read_field(source.attr("get")(key), field);
            } catch (const py::cast_error&) {
                throw py::value_error(std::string("the model's ") + key + " is missing or damaged");
            }
        });
        return true;
    }

    static py::handle cast(Record record, py::return_value_policy, py::handle) {
        py::dict fields;
        for_fields(record, [&](const char* key, auto& field) { fields[key] = std::move(field); });
        return fields.release();
    }
};

}  // namespace
}  // namespace starfold::bindings

namespace pybind11::detail {

template <>
struct type_caster<starfold::Autoencoder>
    : starfold::bindings::RecordCaster<starfold::Autoencoder> {};
template <>
struct type_caster<starfold::Adam> : starfold::bindings::RecordCaster<starfold::Adam> {};
template <>
struct type_caster<starfold::TrainingOptions>
    : starfold::bindings::RecordCaster<starfold::TrainingOptions> {};

}  // namespace pybind11::detail

namespace starfold::bindings {
namespace {

template <class T>
void bind_neural_precision(py::module_& module) {
    using Table = MatrixView<T>;
    const auto bind_use = [&](const char* name, auto use) {
        module.def(
            name,
            [use](Table points, std::optional<Table> errors, const Autoencoder& model,
                  const Execution& execution) {
                return use(points, or_empty(errors), model, execution);
            },
            WithoutGil());
    };
    bind_use("encode", &encode<T>);
    bind_use("denoise", &denoise<T>);
    bind_use("reconstruction_scores", &reconstruction_scores<T>);
    bind_use("training_set", &training_set<T>);
    module.def("decode", &decode<T>, WithoutGil());
    module.def(
        "wild_cells",
        [](Table points, std::optional<Table> errors, int scaling, const Execution& execution) {
            return wild_cells(points, or_empty(errors), ColumnScaling{scaling}, execution);
        },
        WithoutGil());
    module.def(
        "start_autoencoder",
        [](Table points, std::optional<Table> errors, Index components, std::vector<Index> hidden,
           std::optional<double> beta, int scaling, const TrainingOptions& training,
           const Execution& execution) {
            const AutoencoderOptions options{components, hidden, beta.has_value(), beta.value_or(0),
                                             ColumnScaling{scaling}};
            return start_autoencoder(points, or_empty(errors), options, training, execution);
        },
        WithoutGil());
}

/// A view that keeps its set alive.
auto cells(Array<float> TrainingSet::* member) {
    return [member](py::object set) {
        const Array<float>& values = set.cast<const TrainingSet&>().*member;
        return py::array_t<float>(values.size(), values.data(), set);
    };
}

}  // namespace

void bind_neural(py::module_& module) {
    py::class_<TrainingSet>(module, "TrainingSet")
        .def_property_readonly("targets", cells(&TrainingSet::targets))
        .def_property_readonly("inputs", cells(&TrainingSet::inputs))
        .def_property_readonly("weights", cells(&TrainingSet::weights))
        .def_readonly("mean_weight", &TrainingSet::mean_weight)
        .def_readonly("noise", &TrainingSet::noise);
    py::class_<Schedule>(module, "Schedule")
        .def(py::init<Index, const TrainingOptions&, Index>())
        .def_readonly_static("mean_decay", &Schedule::mean_decay)
        .def_readonly_static("square_decay", &Schedule::square_decay)
        .def_readonly_static("epsilon", &Schedule::epsilon)
        .def("held_out", [](const Schedule& schedule) { return Array<Index>(schedule.held_out()); })
        .def("batch", &Schedule::batch)
        .def("steps", &Schedule::steps)
        .def("finished", &Schedule::finished)
        .def("progress", &Schedule::progress)
        .def("record", &Schedule::record)
        .def("next", [](Schedule& schedule) {
            auto [rows, rates] = schedule.next();
            return std::pair(std::move(rows), std::move(rates));
        });
    bind_neural_precision<float>(module);
    bind_neural_precision<double>(module);
    module.def("layer_shapes", [](const Autoencoder& model) {
        std::vector<std::pair<Index, Index>> shapes;
        for (const auto [inputs, outputs] : layer_shapes(model))
            shapes.emplace_back(inputs, outputs);
        return shapes;
    });
    module.def(
        "train_autoencoder",
        [](Autoencoder model, Adam adam, const TrainingSet& set, const TrainingOptions& options,
           const Execution& execution) {
            auto [learnt, held_out] = train_autoencoder(model, adam, set, options, execution);
            return std::tuple(std::move(model), std::move(adam), std::move(learnt),
                              std::move(held_out));
        },
        WithoutGil());
    module.def(
        "standardize_components",
        [](Autoencoder model, const TrainingSet& set, const Execution& execution) {
            standardize_components(model, set, execution);
            return model;
        },
        WithoutGil());
    module.def("layer_pace", &layer_pace);
    module.def("intrinsic_variance",
               [](const Autoencoder& model) { return intrinsic_variance(model); });
    module.def("sample_autoencoder", &sample_autoencoder, WithoutGil());
}

}  // namespace starfold::bindings
