// One walk over the symbols serves both notations. It keeps their order of evaluation, and moves
// only signs, which rounds nothing.
#include "starfold/formula_text.hpp"

#include <cmath>

#include "base/check.hpp"
#include "notation/spelling.hpp"

namespace starfold {
namespace {

using namespace notation;
using Op = FormulaOp;
using std::string;

/// How tightly a piece holds together.
enum Binding { sum, product, power, atom };

struct Piece {
    string text;
    Binding binding = atom;
    bool negative = false;  ///< The sign is not yet in the text.
    bool is_quotient = false;
};

class Writer {
public:
    explicit Writer(bool latex) : latex_(latex) {}

    /// The piece with its sign, in brackets unless it holds at least as tightly as `needed`.
    string closed(const Piece& piece, Binding needed = sum) const {
        const string text = piece.negative ? '-' + closed(positive(piece), product) : piece.text;
        return (piece.negative ? sum : piece.binding) < needed ? bracketed(text) : text;
    }

    Piece column(const string& name) const {
        return {latex_ ? latex_name(name) : python_name(name)};
    }

    Piece number(double value, int digits, bool is_exponent) const {
        if (value < 0) return negated(number(-value, digits, is_exponent));
        const auto fraction = fraction_of(value);
        if (fraction && (decimal(value, 0).size() > 12 || (is_exponent && fraction->below == 2)))
            return ratio(*fraction, is_exponent);
        const string text = decimal(value, digits);
        const std::size_t e = text.find('e');
        if (!latex_ || e == string::npos) return {text};
        const string tens = "10^{" + std::to_string(std::stoi(text.substr(e + 1))) + '}';
        return {text.substr(0, e) == "1" ? tens : text.substr(0, e) + " \\times " + tens, product};
    }

    Piece binary(Op op, const Piece& a, const Piece& b) const {
        if (op == Op::add || op == Op::subtract) {
            const char* const sign = (op == Op::subtract) != b.negative ? " - " : " + ";
            return {closed(a) + sign + closed(positive(b), product), sum};
        }
        if (op == Op::power) {
            const string exponent = latex_ ? "^{" + closed(b) + '}' : "**" + closed(b, atom);
            return {closed(a, atom) + exponent, power};
        }
        const Piece result =
            op == Op::divide ? over(positive(a), positive(b)) : times(positive(a), positive(b));
        return a.negative != b.negative ? negated(result) : result;
    }

    Piece unary(Op op, const Piece& a) const {
        static const char* const names[] = {"sqrt", "exp",  "log", "sin",    "cos",
                                            "tan",  "tanh", "abs", "arcsin", "arctan"};
        if (op == Op::negate) return negated(a);
        const string name = names[static_cast<Index>(op) - static_cast<Index>(Op::sqrt)];
        if (!latex_) return {name + bracketed(closed(a))};
        if (op == Op::sqrt) return {"\\sqrt{" + closed(a) + '}', power};
        if (op == Op::abs) return {"\\left|" + closed(a) + "\\right|"};
        return {'\\' + (op == Op::log ? "ln" : name) + bracketed(closed(a)), power};
    }

private:
    static Piece positive(const Piece& a) { return {a.text, a.binding, false, a.is_quotient}; }
    static Piece negated(const Piece& a) { return {a.text, a.binding, !a.negative, a.is_quotient}; }

    string bracketed(const string& text) const {
        return latex_ ? "\\left(" + text + "\\right)" : '(' + text + ')';
    }

    Piece times(const Piece& a, const Piece& b) const {
        if (a.text == "1") return b;
        const string right = closed(b, latex_ ? product : power);
        const bool numeral = right[0] >= '0' && right[0] <= '9';
        return {closed(a, product) +
                    (!latex_   ? "*"
                     : numeral ? " \\cdot "
                               : "\\,") +
                    right,
                product};
    }

    Piece over(const Piece& a, const Piece& b) const {
        if (latex_) return {"\\frac{" + a.text + "}{" + b.text + '}', product};
        return {closed(a, a.is_quotient ? power : product) + '/' + closed(b, power), product, false,
                true};
    }

    Piece ratio(Fraction fraction, bool is_exponent) const {
        const auto part = [&](int whole, bool with_pi) {
            const Piece count{std::to_string(whole)}, pi{latex_ ? "\\pi" : "pi"};
            return !with_pi ? count : whole == 1 ? pi : times(count, pi);
        };
        const Piece above = part(fraction.above, fraction.pi_power > 0);
        const Piece below = part(fraction.below, fraction.pi_power < 0);
        if (below.text == "1") return above;
        return is_exponent ? Piece{above.text + '/' + closed(below, power), product}
                           : over(above, below);
    }

    bool latex_;
};

/// An epoch must keep its fraction, and a round origin all of its digits.
int origin_digits(double value, int digits) {
    if (digits == 0 || decimal(std::abs(value), 0).size() <= 12) return 0;
    const double places = std::log10(std::abs(value));
    return places > 3 ? std::fmin(digits + places + 1, 17) : digits;
}

string written(const Formula& formula, const std::vector<string>& names, int digits,
               const Writer& writer) {
    require(digits >= 0 && digits <= 17, "digits must be from 0 to 17, but is ", digits);
    const std::vector<double> row(names.size());
    evaluate(formula, MatrixView<double>{row.data(), 1, Index(row.size())});  // To check it.
    const Index size = formula.codes.size();
    const auto op_at = [&](Index i) {
        return i >= 0 && i < size ? Op{formula.codes[i]} : Op::constant;
    };
    std::vector<Piece> stack;
    for (Index i = 0; i < size; ++i) {
        const Op op = op_at(i), next = op_at(i + 1);
        if (op == Op::constant) {
            const bool is_origin =
                op_at(i - 1) == Op::variable && (next == Op::add || next == Op::subtract);
            stack.push_back(writer.number(
                formula.values[i], is_origin ? origin_digits(formula.values[i], digits) : digits,
                next == Op::power));
        } else if (op == Op::variable) {
            stack.push_back(writer.column(names[formula.values[i]]));
        } else if (op <= Op::power) {
            const Piece right = std::move(stack.back());
            stack.pop_back();
            stack.back() = writer.binary(op, stack.back(), right);
        } else {
            stack.back() = writer.unary(op, stack.back());
        }
    }
    return writer.closed(stack.back());
}

}  // namespace

string to_text(const Formula& formula, const std::vector<string>& names, int digits,
               detail::CpuCheck) {
    return written(formula, names, digits, Writer(false));
}

string to_latex(const Formula& formula, const std::vector<string>& names, int digits,
                detail::CpuCheck) {
    return written(formula, names, digits, Writer(true));
}

}  // namespace starfold
