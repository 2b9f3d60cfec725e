// How the core's types cross to and from Python. Aligned arrays are never copied: the input
// layer in Python has already given them the right type and layout.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <variant>

#include "starfold/starfold.hpp"

namespace py = pybind11;

namespace starfold::bindings {

using Points = std::variant<MatrixView<float>, MatrixView<double>>;
using Distances = std::variant<DistanceMatrix<float>, DistanceMatrix<double>>;
using PointsOrDistances = std::variant<MatrixView<float>, MatrixView<double>, DistanceMatrix<float>,
                                       DistanceMatrix<double>>;

/// Arguments are converted before the GIL is released, and results after it is taken again.
using WithoutGil = py::call_guard<py::gil_scoped_release>;

/// None is an empty view.
template <class View>
View or_empty(const std::optional<View>& view) {
    return view.value_or(View{});
}

/// Views `source` if it is a C-ordered array of T with that many dimensions.
template <class T>
std::optional<py::array> as_array(py::handle source, int dimensions) {
    if (!py::isinstance<py::array_t<T, py::array::c_style>>(source)) return {};
    auto array = py::reinterpret_borrow<py::array>(source);
    if (array.ndim() != dimensions) return {};
    // One that Dask has sent is a view of its message, and may start at any byte.
    if (reinterpret_cast<std::uintptr_t>(array.data()) % alignof(T)) {
        array = array.attr("copy")();
        py::detail::loader_life_support::add_patient(array);
    }
    return array;
}

void bind_neighbors(py::module_&);
void bind_graph(py::module_&);
void bind_density(py::module_&);
void bind_centers(py::module_&);
void bind_som(py::module_&);
void bind_hierarchy(py::module_&);
void bind_mixture(py::module_&);
void bind_eigsh(py::module_&);
void bind_pca(py::module_&);
void bind_kernel_pca(py::module_&);
void bind_isomap(py::module_&);
void bind_lle(py::module_&);
void bind_mds(py::module_&);
void bind_tsne(py::module_&);
void bind_umap(py::module_&);
void bind_outlier(py::module_&);
void bind_neural(py::module_&);
void bind_symbolic(py::module_&);
void bind_implicit(py::module_&);
void bind_significance(py::module_&);
void bind_scaling(py::module_&);

}  // namespace starfold::bindings

namespace pybind11::detail {

/// A hierarchy is SciPy's linkage matrix; a vector of anything else has one dimension.
template <class T>
struct ArrayLayout {
    static constexpr bool is_merge = std::is_same_v<T, starfold::Merge>;
    using Scalar = std::conditional_t<is_merge, double, T>;
    static constexpr ssize_t width = sizeof(T) / sizeof(Scalar);
};

template <class T>
struct type_caster<starfold::VectorView<T>> {
    PYBIND11_TYPE_CASTER(starfold::VectorView<T>, const_name("numpy.ndarray"));

    bool load(handle source, bool) {
        using Layout = ArrayLayout<T>;
        using Scalar = typename Layout::Scalar;
        const auto array = starfold::bindings::as_array<Scalar>(source, Layout::is_merge ? 2 : 1);
        if (!array || array->size() != array->shape(0) * Layout::width) return false;
        value = {static_cast<const T*>(array->data()), array->shape(0)};
        return true;
    }
};

template <class T>
struct type_caster<std::vector<T, starfold::detail::BulkAllocator<T>>> {
    PYBIND11_TYPE_CASTER(starfold::Array<T>, const_name("numpy.ndarray"));

    static handle cast(starfold::Array<T>&& source, return_value_policy, handle) {
        using Layout = ArrayLayout<T>;
        using Scalar = typename Layout::Scalar;
        std::vector<ssize_t> shape{static_cast<ssize_t>(source.size())};
        if (Layout::is_merge) shape.push_back(Layout::width);
        if (source.empty()) return array_t<Scalar>(shape).release();
        // The capsule takes over the memory, from a vector that is never destroyed. At this file's
        // level of optimisation, its destructor would step through every element.
        const capsule owner(source.data(), [](void* p) { starfold::detail::deallocate(p); });
        alignas(starfold::Array<T>) char place[sizeof source];
        T* const data = (new (place) starfold::Array<T>(std::move(source)))->data();
        return array_t<Scalar>(shape, reinterpret_cast<Scalar*>(data), owner).release();
    }
};

template <class T>
struct type_caster<starfold::MatrixView<T>> {
    PYBIND11_TYPE_CASTER(starfold::MatrixView<T>, const_name("numpy.ndarray"));

    bool load(handle source, bool) {
        const auto array = starfold::bindings::as_array<T>(source, 2);
        if (array) value = {static_cast<const T*>(array->data()), array->shape(0), array->shape(1)};
        return array.has_value();
    }
};

/// From starfold._input.Distances.
template <class T>
struct type_caster<starfold::DistanceMatrix<T>> {
    PYBIND11_TYPE_CASTER(starfold::DistanceMatrix<T>, const_name("Distances"));

    bool load(handle source, bool) {
        using starfold::Index;
        using Indices = starfold::VectorView<Index>;
        if (!isinstance<tuple>(source)) return false;
        const auto values = starfold::bindings::as_array<T>(source.attr("values"), 1);
        if (!values) return false;
        const auto [rows, cols] = source.attr("shape").cast<std::pair<Index, Index>>();
        value = {static_cast<const T*>(values->data()), rows, cols};
        if (source.attr("offsets").is_none()) return values->size() == rows * cols;
        const auto offsets = source.attr("offsets").cast<Indices>();
        const auto columns = source.attr("columns").cast<Indices>();
        value.offsets = offsets.data;
        value.columns = columns.data;
        return offsets.size == rows + 1 &&
               offsets[rows] <= std::min<Index>(columns.size, values->size());
    }
};

/// From starfold._metrics.Search.
template <>
struct type_caster<starfold::SearchOptions> {
    PYBIND11_TYPE_CASTER(starfold::SearchOptions, const_name("Search"));

    bool load(handle source, bool) {
        using starfold::Metric, starfold::SearchMethod;
        static const std::map<std::string, Metric> metrics{
            {"euclidean", Metric::euclidean},
            {"manhattan", Metric::manhattan},
            {"chebyshev", Metric::chebyshev},
            {"cosine", Metric::cosine},
            {"haversine", Metric::haversine},
            {"minkowski", Metric::minkowski},
            {"sqeuclidean", Metric::squared_euclidean},
            {"correlation", Metric::correlation},
            {"precomputed", Metric{}}};
        static const std::map<std::string, SearchMethod> methods{{"auto", SearchMethod::automatic},
                                                                 {"kd_tree", SearchMethod::kd_tree},
                                                                 {"brute", SearchMethod::brute}};
        value = {metrics.at(source["metric"].cast<std::string>()),
                 source["boxsize"].cast<std::vector<double>>(),
                 methods.at(source["algorithm"].cast<std::string>())};
        if (source.contains("p")) value.p = source["p"].cast<double>();
        if (source.contains("transform")) {
            const auto transform = source["transform"].cast<starfold::VectorView<double>>();
            value.transform.assign(transform.begin(), transform.end());
        }
        return true;
    }
};

/// From starfold._execution.Execution. Both hooks take the GIL, and carry Python's exceptions,
/// KeyboardInterrupt among them, out through the core.
template <>
struct type_caster<starfold::Execution> {
    PYBIND11_TYPE_CASTER(starfold::Execution, const_name("Execution"));

    bool load(handle source, bool) {
        value.threads = source.attr("threads").cast<int>();
        value.cancelled = [] {
            const gil_scoped_acquire gil;
            if (PyErr_CheckSignals() != 0) throw error_already_set();
            return false;
        };
        value.progress = [source](const char* stage, double fraction) {
            const gil_scoped_acquire gil;
            source.attr("report")(stage, fraction);
        };
        return true;
    }
};

}  // namespace pybind11::detail
