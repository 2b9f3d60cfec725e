// A part's side of parts/remote.hpp.
#include <tuple>

#include "centers/memberships.hpp"
#include "centers/partition.hpp"
#include "centers/pool_draws.hpp"
#include "decomposition/krylov.hpp"
#include "decomposition/scatter.hpp"
#include "decomposition/weighted_sums.hpp"
#include "mixture/columns.hpp"
#include "mixture/first_shares.hpp"
#include "som/chain.hpp"
#include "som/start.hpp"

namespace starfold {
namespace {

Array<double> reply(Hearing&);

template <class Result, class... P>
Array<double> run(Result (*pass)(P...), Hearing& hearing) {
    // The braces read the arguments in order.
    std::tuple<decltype(Wire<std::decay_t<P>>::take(hearing))...> arguments{
        Wire<std::decay_t<P>>::take(hearing)...};
    if constexpr (std::is_same_v<Result, Source>) {
        Source changed = std::apply(pass, arguments);
        changed.first_row = hearing.part.first_row;
        Hearing rest{hearing.rest, changed, hearing.job};
        return reply(rest);
    } else {
        return recast<Array<double>>(std::apply(pass, arguments));
    }
}

template <auto... passes>
struct List {
    static Index number_of(AnyPass wanted) {
        const AnyPass all[] = {reinterpret_cast<AnyPass>(passes)...};
        return std::find(std::begin(all), std::end(all), wanted) - all;
    }

    static Array<double> answer(Index number, Hearing& hearing) {
        Array<double> (*const all[])(Hearing&) = {[](Hearing& h) { return run(passes, h); }...};
        require(number >= 0 && number < Index{sizeof...(passes)},
                "the question is not from this version");
        return all[number](hearing);
    }
};

// clang-format off
using Passes = List<
    summary_of, picked_values, rows_at_levels, counted_rows,
    potential_about, draws_about, overall_sums, pull_sums,
    Partition::sums_about, Partition::inertia_about, Partition::strays_about,
    known_sums, cell_sums, node_uses,
    check_part, part_boxes, exact_rows, gauged_rows,
    whole_moments, random_moments, cluster_moments, expected_moments,
    plain_moments, bucket_sums, scatter_products,
    weight_sums, share_sums, filled_rows, step_sums>;
// clang-format on

Array<double> reply(Hearing& hearing) {
    const Index number = Wire<Index>::take(hearing);
    return Passes::answer(number, hearing);
}

}  // namespace

Index pass_number(AnyPass pass) { return Passes::number_of(pass); }

Array<double> answer(VectorView<double> question, const Observations& part, Index first_row,
                     const Execution& execution) {
    Job job(execution);
    require_shape(part.points);
    Source source(part);
    source.first_row = first_row;
    Hearing hearing{question, source, job};
    return reply(hearing);
}

}  // namespace starfold
