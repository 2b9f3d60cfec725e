#include "symbolic/exponents.hpp"

namespace starfold::symbolic {
namespace {

constexpr int most_raised = 8, most_exponents = 28;

void loosen(Sum& tree, double share, const Grammar& grammar, Dice& dice) {
    std::vector<int> columns = grammar.columns;
    if (columns.size() > most_raised) {
        for (int i = 0; i < most_raised; ++i)
            std::swap(columns[i], columns[i + dice.below(columns.size() - i)]);
        columns.resize(most_raised);
    }
    int count = 0;
    for_terms(tree, [&](Term& term) {
        // A bracket's first term stays, as the term around it can do the same.
        if (!term.coefficient.is_free() || count > most_exponents) return;
        const bool is_whole_tree = tree.size() == 1 && &term == &tree[0];
        if (!is_whole_tree && !dice.chance(term.factors.empty() ? share / 2 : share)) return;
        for (const int column : columns) {
            if (!grammar.axes[column].has_negative) power_of(column, term);
        }
        for (Factor& factor : term.factors) {
            const bool stays = factor.is_variable() ? !grammar.axes[factor.column].varies
                                                    : factor.op == Op::exp || dice.chance(0.5);
            if (stays) continue;
            factor.odd = is_odd(factor.exponent.value);
            factor.exponent.freedom = Freedom::loose;
            ++count;
        }
    });
}

/// The allowed exponent that best trades its cost against the loss in moving there.
Number nearest_simple(const Factor& factor, double value, double variance,
                      const Loosening& loosening, const Grammar& grammar) {
    Number best{0};
    double least = infinity;
    const auto consider = [&](Number exponent) {
        const double move = exponent.value - value;
        const double score =
            std::log1p(move * move / variance) / 2 + loosening.price * cost_of(exponent);
        if (score < least && (exponent.is(0) || grammar.allows_exponent(factor, exponent)))
            best = exponent, least = score;
    };
    if (std::abs(value) < 1.5) consider({0});
    consider({std::floor(value)});
    consider({std::ceil(value)});
    for (const double parts : {2, 3, 4}) consider({std::nearbyint(parts * value) / parts});
    if (loosening.may_stay) consider({value, Freedom::fitted});
    return best;
}

}  // namespace

bool fit_exponents(Sum& tree, const Loosening& loosening, Fitter& fitter, const Sample& sample,
                   const Effort& effort, const Grammar& grammar, Dice& dice) {
    loosen(tree, loosening.share, grammar, dice);
    if (!(fitter.fit(tree, sample, effort) < effort.hopeless)) return false;
    std::vector<Factor*> factors;
    std::vector<Number*> exponents;
    for_factors(tree, [&](Factor& factor) {
        if (factor.exponent.freedom != Freedom::loose) return;
        factors.push_back(&factor);
        exponents.push_back(&factor.exponent);
    });
    fitter.round(tree, exponents, [&](int i, double value, double variance) {
        const Number simple = nearest_simple(*factors[i], value, variance, loosening, grammar);
        exponents[i]->freedom = Freedom::fitted;
        return simple.is_free() ? std::nullopt : std::optional(simple.value);
    });
    return true;
}

}  // namespace starfold::symbolic
