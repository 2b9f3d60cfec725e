// The seam between a fit and rows that are elsewhere. A *pass* is a function that reads all the
// rows, and whose results for separate parts add or join. It starts with one line,
//
//     if (rows.remote) return rows.remote->add(this_function, its, own, arguments);
//
// which has every part run the rest of it. workers/answer.cpp lists the passes.
#pragma once

#include "parts/wire.hpp"
#include "starfold/parts.hpp"

namespace starfold {

using AnyPass = void (*)();

/// Its place in that list.
Index pass_number(AnyPass);

/// Checks that the parts have rows, and the same columns. `weights` are those of a fit's options.
Source source_of(const Parts&, VectorView<double> weights = {});

class Remote {
    template <class T>
    using Given = const std::decay_t<T>&;  // Converted to the parameter's type, not deduced.

public:
    /// Every question follows `prefix`.
    Remote(Parts, Question prefix);

    template <class... P>
    Array<double> add(Array<double> (*pass)(P...), Given<P>... arguments) const {
        return parts_.ask(pose(pass, arguments...).words, filled_, Gathering::added);
    }

    template <class Items, class... P>
    Items join(Items (*pass)(P...), Given<P>... arguments) const {
        return join_some(filled_, pass, arguments...);
    }

    /// The rows that `change` makes of these, one for each. A part makes them anew for each pass.
    template <class... P>
    Source derive(Source (*change)(P...), Given<P>... arguments) const {
        return derived(pose(change, arguments...));
    }

    /// Gives one of the values to each part that has rows.
    Dealt one_each(std::vector<double> values) const;

    /// Deals out row numbers, or levels of the running weight, to the parts that they fall in, as
    /// counted from there. Returns what the pass gives for each, in the keys' own order.
    using Lookup = Array<double> (*)(const Source&, const Dealt&);
    Array<double> look_up(Lookup, const std::vector<double>& keys, bool by_weight) const;

    const PartSummary& whole() const { return whole_; }

private:
    template <class Result, class... P>
    Question pose(Result (*pass)(P...), Given<P>... arguments) const {
        Question question = prefix_;
        put_all(question, pass_number(reinterpret_cast<AnyPass>(pass)), arguments...);
        return question;
    }

    template <class Items, class... P>
    Items join_some(const std::vector<Index>& numbers, Items (*pass)(P...),
                    Given<P>... arguments) const {
        return recast<Items>(
            parts_.ask(pose(pass, arguments...).words, numbers, Gathering::joined));
    }

    Source derived(Question prefix) const;

    Parts parts_;
    Question prefix_;
    PartSummary whole_;
    std::vector<Index> filled_;                        // The parts that have rows,
    std::vector<double> rows_before_, weight_before_;  // and what precedes each.
};

// The passes behind source.hpp.
std::vector<PartSummary> summary_of(const Source&, Job&);
Array<double> picked_values(const Source&, const Dealt& rows);
Array<double> rows_at_levels(const Source&, const Dealt& levels);

}  // namespace starfold
