#include "implicit/explorer.hpp"

#include <numeric>

#include "symbolic/variation.hpp"

namespace starfold::implicit {
namespace {

using symbolic::Factor;
using symbolic::Term;

constexpr std::size_t largest_tree = 36;

Sum with(Sum tree, const Term& term) {
    tree.push_back(term);
    return tree;
}

Sum without(Sum tree, Index term) {
    tree.erase(tree.begin() + term);
    return tree;
}

/// Beside a logarithm, the constant stays.
Index weakest_term(const Fit& fit) {
    std::vector<double> needs = fit.needs;
    for (std::size_t t = 0; t < needs.size(); ++t) {
        if (fit.tree[t].factors.empty() && has_logarithm(fit.tree)) needs[t] = infinity;
    }
    return std::min_element(needs.begin(), needs.end()) - needs.begin();
}

bool is_alive(const Candidate& candidate) { return candidate.score > -infinity; }

}  // namespace

void Explorer::explore(Index number) {
    const std::vector<int>& columns = terrain_.grammar.columns;
    const Sum& terms = terrain_.library.terms();
    if (number < 6) return from_polynomial(columns, 1 + number / 3, number % 3 / 2.0);
    const std::size_t turn = number - 6;
    if (turn < std::min(3 * columns.size(), terms.size()) || terrain_.parents.empty())
        return from_term(terms[turn % terms.size()]);
    if (dice_.chance(0.25))  // The simplest terms come first, and most often.
        return from_term(terms[std::pow(dice_.uniform(), 3) * terms.size()]);
    if (dice_.chance(0.03)) return from_random_polynomial(used_columns(parent().tree));
    if (dice_.chance(0.05))
        return from_random_polynomial({dice_.pick(columns), dice_.pick(columns)});
    from_parent(parent());
}

void Explorer::from_term(const Term& term) {
    const Candidate start = tried({{}, term}, {}, false);
    if (is_alive(start)) climb(grown(start.tree, start));
}

// Some laws, such as a tilted ellipse, are no better than chance until nearly all their terms are
// there. They are reached from above. With a share of 0.5, relative columns are in logarithms.
void Explorer::from_polynomial(const std::vector<int>& columns, int degree, double share) {
    std::vector<Factor> factors;
    double count = 1;
    for (const int j : columns) {
        const symbolic::Axis& axis = terrain_.grammar.axes[j];
        const bool in_logarithms = share + terrain_.columns[j].scale.relative / 2.0 >= 1 &&
                                   !axis.has_negative && !axis.has_zero &&
                                   terrain_.grammar.allows(FormulaOp::log);
        factors.push_back(in_logarithms ? function_of(FormulaOp::log, j) : symbolic::variable(j));
        count += count * degree / factors.size();
    }
    if (count > largest_tree + 0.5) return;
    const Candidate whole = tried(polynomial(factors, degree));
    if (is_alive(whole) && whole.strength() > 1.7) prune(whole, infinity);
}

void Explorer::from_random_polynomial(std::vector<int> columns) {
    while (dice_.chance(0.4)) columns.push_back(dice_.pick(terrain_.grammar.columns));
    std::sort(columns.begin(), columns.end());
    columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
    const int degree = dice_.among({1, 2, 2, 3, 4});
    from_polynomial(columns, degree, degree == 1 ? dice_.among({0, 0.5, 1}) : 0);
}

void Explorer::from_parent(const Candidate& from) {
    Sum tree = from.tree;
    const double move = dice_.uniform();
    if (move < 0.1) return climb(grown(tree, from));
    if (move < 0.3) {
        do tree = without(tree, dice_.below(tree.size()));
        while (tree.size() > 2 && dice_.chance(0.4));
        return climb(grown(tree, from));
    }
    if (move < 0.36) {
        for (const Term& term : parent().tree) tree.push_back(term);
        return prune(tried(tree), 0.3);
    }
    if (move < 0.5) {  // The same surface, in a form that may lack just one term.
        Factor factor = symbolic::variable(dice_.pick(terrain_.grammar.columns), dice_.sign());
        if (const Term& term = dice_.pick(tree); !term.factors.empty() && dice_.chance(0.6))
            factor = dice_.pick(term.factors);
        factor.exponent.value *= -1;
        for (Term& term : tree) term.factors.push_back(factor);
        return climb(tried(tree));
    }
    for (int attempt = 0; attempt < 4; ++attempt) {
        Sum varied = tree;
        symbolic::vary(varied, parent().tree, terrain_.grammar, dice_);
        const Candidate child = tried(varied);
        if (child.score > from.score - 0.05) return climb(child);
    }
}

/// The best of the few most promising additions.
Candidate Explorer::grown(const Sum& kept, const Candidate& guide) {
    const Sum& terms = terrain_.library.terms();
    std::vector<double> promises = terrain_.library.promise(kept, guide);
    Candidate best;
    for (int taken = 0, fits = 0; taken < 12 && fits < 3; ++taken) {
        const auto next = std::max_element(promises.begin(), promises.end());
        *next = -infinity;
        Candidate child =
            tried(with(with(kept, {}), terms[next - promises.begin()]), guide.weights);
        fits += is_alive(child);
        if (child.score > best.score) best = std::move(child);
    }
    return best;
}

void Explorer::climb(Candidate current) {
    for (int step = 0; step < 3 && is_alive(current) && current.scatter > exact; ++step) {
        Candidate longer = grown(current.tree, current);
        if (longer.score <= current.score) break;
        current = std::move(longer);
    }
    prune(std::move(current), 0.05);
}

/// Drops the weakest term for as long as the score stays within `slack` of the best.
void Explorer::prune(Candidate current, double slack) {
    double best = -infinity;
    for (Index left = current.tree.size(); left > 2 && is_alive(current); --left) {
        best = std::max(best, current.score);
        if (current.score < best - slack) return;
        current =
            tried(without(current.tree, weakest_term(current)), current.weights, slack < infinity);
    }
}

Candidate Explorer::tried(Sum tree, const Values& weights, bool optional) {
    symbolic::tidy(tree, terrain_.grammar);
    if (tree.size() > largest_tree || !symbolic::balance_dimensions(tree, terrain_.grammar, dice_))
        return {};
    pin(tree, terrain_.grammar);
    // Another start may end elsewhere, above all if there are inner numbers.
    if (optional && terrain_.tried.count(symbolic::shape_of(tree)) &&
        dice_.chance(inner_numbers(tree).empty() ? 0.95 : 0.7))
        return {};
    return found.emplace_back(terrain_.trial.judged(std::move(tree), weights, 0.05));
}

const Candidate& Explorer::parent() {
    return terrain_.parents[std::pow(dice_.uniform(), 2) * terrain_.parents.size()];
}

}  // namespace starfold::implicit
