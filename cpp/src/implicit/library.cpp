#include "implicit/library.hpp"

#include "implicit/taubin.hpp"
#include "linalg/vectors.hpp"

namespace starfold::implicit {
namespace {

Index padded_rows(const Cloud& cloud) { return cloud.shares.size() * double_lanes; }

/// Writes the values, less `offset`, in single precision.
void narrow(const Values& values, float* target, double offset = 0) {
    for (const Doubles value : values) {
        simd::store_narrowed(target, simd::abs(value - offset) < 1e18 ? value - offset : Doubles{});
        target += double_lanes;
    }
}

/// The sum of product(i) over the vectors that start at i, for i below `size`.
template <class Product>
float total(Index size, const Product& product) {
    constexpr int step = simd::lanes<float>;
    simd::Floats even{}, odd{};
    for (Index i = 0; i < size; i += 2 * step) even += product(i), odd += product(i + step);
    return simd::sum(even + odd);
}

float dot(const float* a, const float* b, Index size) {
    return total(size, [&](Index i) { return simd::load(a + i) * simd::load(b + i); });
}

}  // namespace

Library::Library(Sum terms, const Cloud& real, Cloud shuffled, Job& job)
    : terms_(std::move(terms)),
      real_(real),
      shuffled_(std::move(shuffled)),
      on_real_(terms_.size(), padded_rows(real)),
      on_shuffled_(terms_.size(), padded_rows(shuffled_)) {
    for (const symbolic::Term& term : terms_)
        discounts_.push_back(std::exp(-2 * price_for(real.rows) * description_cost({term})));
    job.for_each(terms_.size(), 16, [&](Index t) {
        const Values values = real_.field_of({terms_[t]}).values;
        // Any typical value will do to keep an offset out of single precision.
        const double middle = simd::median(values[0][0], values[0][1], values[1][0]);
        narrow(values, on_real_.row(t), middle);
        narrow(shuffled_.field_of({terms_[t]}).values, on_shuffled_.row(t), middle);
    });
}

// Near the guide, the scatter among shuffled rows is a linear function g of the formula. Holding it
// fixed, the least weighted sum of f^2 on the real rows is 1 over the sum of g(q)^2 for an
// orthonormal basis q. So a term adds g(q)^2, where q is the part of it that is new. Identities and
// relations already found gain nothing, since they hold on the shuffled rows too.
std::vector<double> Library::promise(const Sum& kept, const Candidate& guide) const {
    const Field field = shuffled_.field_of(guide.tree);
    Values pull = field.steepness();
    for (std::size_t i = 0; i < pull.size(); ++i)
        pull[i] = 1 / (field.values[i] * field.values[i] + guide.chance * guide.chance * pull[i]);
    pull = weighted(field.values, pull);
    const Values roots = square_roots(guide.weights), ones(roots.size(), simd::broadcast(1.0));
    const Values shuffled_ones(pull.size(), simd::broadcast(1.0));

    Basis basis;
    basis.extend(ones, roots);
    std::vector<double> pulls{implicit::dot(pull, shuffled_ones)};
    for (const symbolic::Term& term : kept) {
        if (term.factors.empty()) continue;
        const Sum alone{{{1}, term.factors}};
        basis.extend(real_.field_of(alone).values, roots);
        pulls.push_back(
            implicit::dot(weighted(shuffled_.field_of(alone).values, pull), shuffled_ones));
    }

    const Index count = pulls.size(), length = on_real_.cols;
    Dense<float> probes(count + 1, length), tug(1, on_shuffled_.cols);
    std::vector<double> own_pulls(count);
    for (Index k = 0; k < count; ++k) {
        narrow(weighted(basis.vectors[k], roots), probes.row(k));
        own_pulls[k] = starfold::dot(basis.inverse[k].data(), pulls.data(), k + 1);
    }
    narrow(roots, probes.row(count));
    narrow(pull, tug.row(0));
    const double so_far = starfold::dot(own_pulls.data(), own_pulls.data(), count);

    std::vector<double> promises(terms_.size());
    for (std::size_t t = 0; t < terms_.size(); ++t) {
        const float* const term = on_real_.row(t);
        const double norm = total(length, [&](Index i) {
            const simd::Floats value = simd::load(term + i) * simd::load(probes.row(count) + i);
            return value * value;
        });
        double new_norm = norm, new_pull = dot(on_shuffled_.row(t), tug.row(0), tug.cols);
        for (Index k = 0; k < count; ++k) {
            const double along = dot(term, probes.row(k), length);
            new_norm -= along * along;
            new_pull -= along * own_pulls[k];
        }
        const double gain = new_pull * new_pull / std::max(new_norm, 1e-6 * norm);
        promises[t] = gain < infinity ? (so_far + gain) * discounts_[t] : 0;
    }
    return promises;
}

}  // namespace starfold::implicit
