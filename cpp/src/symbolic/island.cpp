#include "symbolic/island.hpp"

#include <utility>

#include "base/serial_job.hpp"
#include "symbolic/exponents.hpp"
#include "symbolic/variation.hpp"

namespace starfold::symbolic {
namespace {

constexpr std::size_t population_size = 24, remembered_shapes = 1 << 14, seeded_columns = 12;
constexpr Index founders = 100;
/// An island starts again after this many candidates without this gain in its best score.
constexpr Index island_patience = 400;
constexpr double progress = 0.2;

/// A constant, a linear function, and each column and each function of it, alone and plus a
/// constant. With their exponents loose, these hold every power law, and every one times those.
std::vector<Sum> small_forms(const Grammar& grammar) {
    const Term constant;
    std::vector<Sum> forms{{constant}, {constant}};
    for (std::size_t j = 0; j < std::min(grammar.columns.size(), seeded_columns); ++j) {
        const Term column{constant.coefficient, {variable(grammar.columns[j])}};
        forms[1].push_back(column);
        forms.insert(forms.end(), {{column}, {constant, column}});
        for (const Op op : grammar.functions) {
            const Term function{constant.coefficient, {{op, 0, {1}, {column}}}};
            forms.insert(forms.end(), {{function}, {constant, function}});
        }
    }
    return forms;
}

}  // namespace

Island::Island(const Search& search, int number, Job& job)
    : search_(search),
      job_(job),
      dice_(Random(search.options.seed).stream(number + 1)),
      fitter_(search.fitter(job)) {
    const std::vector<Sum> forms = small_forms(grammar_);
    for (std::size_t i = number; i < forms.size(); i += search.options.islands)
        seeds_.insert(seeds_.begin(), forms[i]);
}

void Island::restart() {
    const Index count = block_rows * (dice_.chance(0.125) ? 3 : 1);
    sample_ = Sample(search_.table, grammar_, some_of(search_.review.rows, count, dice_.stream()),
                     grammar_.usable, SerialJob(job_));
    price_ = dice_.log_uniform(0.02, 0.25);
    const bool takes_migrants = !search_.front.members.empty() && dice_.chance(0.4);
    for (const Candidate& migrant : search_.front.members) {
        if (takes_migrants) seeds_.push_back(migrant.tree);
    }
    founders_left_ = takes_migrants ? 0 : founders;
    ancestors_ = std::exchange(population_, {});
    if (dice_.chance(0.4)) ancestors_.clear();
    record_ = {};
    tries_.assign(remembered_shapes, 0);
    stalled_ = 0;
    best_score_ = infinity;
}

Index Island::breed(Index count) {
    if (sample_.rows.empty() || stalled_ > island_patience) restart();
    Index done = 0;
    for (; done < count && (done == 0 || !search_.is_late()); ++done, ++stalled_) {
        job_.checkpoint();
        if (!seeds_.empty())
            try_seed();
        else if (grammar_.columns.empty())
            break;
        else if (founders_left_-- > 0 || population_.empty())
            try_founder();
        else
            try_child();
    }
    review();
    return done;
}

void Island::try_seed() {
    try_tree(seeds_.back(), {});
    try_tree(std::move(seeds_.back()), 1);
    seeds_.pop_back();
}

void Island::try_founder() {
    Sum tree = ancestors_.empty() ? Sum{Term{}} : dice_.pick(ancestors_).tree;
    if (rebuild(tree, grammar_, dice_)) return try_tree(std::move(tree), dice_.among({0, 0, 1}));
    tree = {Term{}};
    do grow(tree, grammar_, dice_);
    while (dice_.chance(0.3));
    try_tree(std::move(tree), 1);
}

void Island::try_child() {
    Sum tree = parent();
    do vary(tree, parent(), grammar_, dice_);
    while (dice_.chance(0.3));
    if (dice_.chance(0.25)) return try_tree(std::move(tree), {});
    try_tree(std::move(tree), dice_.among({0, 0.5, 1}));
}

/// The best of some cost, or the winner of a tournament of two.
const Sum& Island::parent() {
    if (dice_.chance(0.3)) return dice_.pick(record_.members).tree;
    const Index size = population_.size();
    return population_[std::min(dice_.below(size), dice_.below(size))].tree;
}

double Island::worst_score() const {
    return population_.size() < population_size ? infinity : population_.back().score(price_);
}

void Island::try_tree(Sum tree, std::optional<double> loose_share) {
    if (!conform(tree, grammar_, dice_)) return;
    // Where a fit ends depends on its start, so a shape gets more chances, but ever fewer.
    const int manner = loose_share ? 1 + 2 * *loose_share : 0;
    std::uint8_t& tries = tries_[(shape_of(tree) + manner) % remembered_shapes];
    if (!dice_.chance(4.0 / (4 + tries * tries))) return;
    tries += tries < 255;

    const auto needed = [&] {
        const int cost = cost_of(tree);
        return std::max(worst_score() - price_ * cost, record_.loss_at(cost));
    };
    if (loose_share) {
        const Loosening loosening{*loose_share, price_ * dice_.uniform(), dice_.chance(0.15)};
        const Effort effort{8, 0.01, needed() + 5 * price_, true};  // Rounding may lower the cost.
        if (!fit_exponents(tree, loosening, fitter_, sample_, effort, grammar_, dice_)) return;
        if (!conform(tree, grammar_, dice_)) return;
    }
    const Effort effort{6, 0.01, needed(), true};
    admit(fitter_.fitted(std::move(tree), sample_, effort));
}

void Island::admit(Candidate candidate) {
    if (candidate.tree.empty()) return;
    if (record_.offer(candidate, 0.005)) unreviewed_.offer(candidate);
    const double score = candidate.score(price_);
    if (score >= worst_score()) return;
    if (score < best_score_ - progress) best_score_ = score, stalled_ = 0;

    // Trees of one shape, or of one loss and so most likely of the same values, keep one place.
    const std::uint64_t shape = shape_of(candidate.tree);
    const auto twin = std::find_if(population_.begin(), population_.end(), [&](const auto& other) {
        return std::abs(other.loss - candidate.loss) < 0.01 ||
               (other.cost == candidate.cost && shape_of(other.tree) == shape);
    });
    if (twin != population_.end()) {
        if (twin->score(price_) <= score) return;
        population_.erase(twin);
    }
    const auto place = std::find_if(population_.begin(), population_.end(),
                                    [&](const auto& other) { return other.score(price_) > score; });
    population_.insert(place, std::move(candidate));
    if (population_.size() > population_size) population_.pop_back();
}

void Island::review() {
    finds.clear();
    for (Candidate& candidate : std::exchange(unreviewed_.members, {})) {
        const double known = search_.front.loss_at(candidate.cost);
        if (candidate.loss > known + 0.2) continue;  // More than the luck of a few rows.
        finds.push_back(
            fitter_.fitted(std::move(candidate.tree), search_.review, {6, 1e-3, known}));
    }
}

void Island::refit() {
    std::vector<Candidate> old = std::exchange(population_, {});
    for (Candidate& member : std::exchange(record_.members, {})) old.push_back(std::move(member));
    best_score_ = infinity;
    for (Candidate& member : old) admit(fitter_.fitted(std::move(member.tree), sample_, {3, 0.01}));
}

}  // namespace starfold::symbolic
