#include <cmath>

#include "base/check.hpp"
#include "spectral/eigenpairs.hpp"
#include "spectral/inverse.hpp"

namespace starfold {
namespace {

/// Applies `first`, and then `second`.
SymmetricOperator compose(const SymmetricOperator& second, const SymmetricOperator& first) {
    SymmetricOperator both = second;
    both.apply = [=](const double* vectors, Index count, double* products) {
        Array<double> between(count * first.size);
        first.apply(vectors, count, between.data());
        second.apply(between.data(), count, products);
    };
    return both;
}

class Problem {
public:
    Problem(const SymmetricMatrix& matrix, const EigshOptions& options, Job& job)
        : matrix_(matrix),
          options_(options),
          job_(job),
          plain_(checked_operator(matrix, "A", job)) {
        if (options.mass) mass_ = checked_operator(*options.mass, "M", job);
        require(!mass_ || mass_->size == plain_.size, "M must have the shape of A");
        require(!options.inverse || options.shift || options.mass, "an inverse needs sigma or M");
        require(std::isfinite(options.shift.value_or(0)), "sigma must be finite");
    }

    /// The right vectors, with the values of whichever operator found them.
    Eigenpairs solve() {
        LanczosOptions wanted = options_.lanczos;
        if (options_.shift) return near(*options_.shift, options_.inverse, wanted);
        const SymmetricOperator matrix =
            mass_ ? compose(inverse_of(*options_.mass, 0, nullptr, options_.inverse), plain_)
                  : plain_;
        if (wanted.which != Spectrum::smallest_magnitude) return iterate(matrix, wanted);
        // Lanczos is slow and unsure inside a spectrum, so only a semidefinite matrix is left as it
        // is.
        LanczosOptions lowest = wanted;
        lowest.which = Spectrum::smallest;
        Eigenpairs pairs = iterate(matrix, lowest);
        if (pairs.values[0] >= -1e-9 * std::abs(pairs.values.back()) - 1e-13 * norm()) return pairs;
        wanted.which = Spectrum::largest_magnitude;
        return near(0, {}, wanted);
    }

    Eigenpairs measured(Eigenpairs pairs) {
        measure(pairs, plain_, mass_ ? &*mass_ : nullptr, job_);
        // Taking away so large a shift rounds A away. The values rule that out for next to nothing.
        const double least = 1e-10 * std::abs(options_.shift.value_or(0));
        if (!mass_ && std::abs(pairs.values[0]) < least) {
            const double reach = norm();
            require(reach == 0 || reach >= least, "sigma is ", *options_.shift,
                    ", too far from the eigenvalues, which reach about ", reach);
        }
        return pairs;
    }

private:
    /// Roughly the largest magnitude of an eigenvalue.
    double norm() {
        LanczosOptions rough{1, Spectrum::largest_magnitude, 0.5, 1};
        return std::abs(lanczos(plain_, rough, job_).values[0]);
    }

    Eigenpairs iterate(const SymmetricOperator& matrix, const LanczosOptions& wanted) {
        job_.stage("Lanczos");
        return lanczos(matrix, wanted, job_, mass_ ? &*mass_ : nullptr);
    }

    SymmetricOperator inverse_of(const SymmetricMatrix& matrix, double shift,
                                 const SymmetricMatrix* mass,
                                 const std::optional<SymmetricMatrix>& given) {
        if (!given) return shifted_inverse(matrix, shift, mass, plain_.size, job_);
        // Rounding can leave the inverse of a nearly singular matrix far from symmetric.
        const auto* const unchecked = std::get_if<SymmetricOperator>(&*given);
        const SymmetricOperator inverse =
            unchecked ? *unchecked : checked_operator(*given, "the inverse", job_);
        require(inverse.size == plain_.size, "the inverse must have the shape of A");
        return inverse;
    }

    // Eigenvalues very near the shift drown the others in rounding. They are found first and set
    // aside, and the rest are sought among the vectors orthogonal to theirs.
    Eigenpairs near(double shift, const std::optional<SymmetricMatrix>& given,
                    LanczosOptions wanted) {
        SymmetricOperator matrix =
            inverse_of(matrix_, shift, mass_ ? &*options_.mass : nullptr, given);
        if (mass_) matrix = compose(matrix, *mass_);
        const Index count = wanted.count, size = plain_.size;
        Array<double> known(wanted.known.begin(), wanted.known.end());
        Eigenpairs found;
        for (bool is_clean = false; !is_clean;) {
            const Index room = size - known.size() / size;
            Eigenpairs pairs = iterate(matrix, wanted);
            Eigenpairs nearest = best_of(pairs, Spectrum::largest_magnitude, wanted.count);
            const double faintest = std::abs(nearest.values.back());
            if (wanted.which != Spectrum::largest_magnitude) {
                LanczosOptions probe = wanted;
                probe.which = Spectrum::largest_magnitude, probe.count = 1;
                nearest = iterate(matrix, probe);
            }
            const double bar = 1e-4 * std::abs(nearest.values[0]);
            const auto is_loud = [bar](double value) { return std::abs(value) >= bar; };
            const Index loud = std::count_if(nearest.values.begin(), nearest.values.end(), is_loud);
            is_clean = faintest >= bar || loud == room;
            if (!is_clean) pairs = best_of(nearest, Spectrum::largest_magnitude, loud);
            append(found, pairs);
            known.insert(known.end(), pairs.vectors.begin(), pairs.vectors.end());
            wanted.known = known;
            wanted.count = wanted.which == Spectrum::largest_magnitude
                               ? wanted.count - loud
                               : std::min(count, room - loud);
        }
        return best_of(found, wanted.which, count);
    }

    const SymmetricMatrix& matrix_;
    const EigshOptions& options_;
    Job& job_;
    SymmetricOperator plain_;
    std::optional<SymmetricOperator> mass_;
};

}  // namespace

Eigenpairs eigsh(const SymmetricMatrix& matrix, const EigshOptions& options,
                 const Execution& execution) {
    Job job(execution);
    Problem problem(matrix, options, job);
    return best_of(problem.measured(problem.solve()), Spectrum::smallest, options.lanczos.count);
}

}  // namespace starfold
