#pragma once

#include "casters.hpp"
#include "starfold/map_input.hpp"

namespace pybind11::detail {

/// From starfold.manifold._neighbor_map.MapSearch.
template <>
struct type_caster<starfold::MapSearchOptions> {
    PYBIND11_TYPE_CASTER(starfold::MapSearchOptions, const_name("MapSearch"));

    bool load(handle source, bool) {
        using namespace starfold;
        static const std::map<std::string, Accuracy> accuracies{
            {"auto", Accuracy::automatic},
            {"exact", Accuracy::exact},
            {"approximate", Accuracy::approximate}};
        value = {source.attr("search").cast<SearchOptions>(),
                 accuracies.at(source.attr("accuracy").cast<std::string>()),
                 source.attr("seed").cast<std::uint64_t>()};
        if (const object given = source.attr("given"); !given.is_none()) {
            const auto [distances, indices] =
                given.cast<std::pair<MatrixView<double>, MatrixView<Index>>>();
            value.given = {distances, indices};
        }
        return true;
    }
};

}  // namespace pybind11::detail
