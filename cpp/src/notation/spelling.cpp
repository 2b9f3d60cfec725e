#include "notation/spelling.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <locale>
#include <sstream>
#include <string_view>

namespace starfold::notation {
namespace {

constexpr std::string_view keywords =
    " False None True and as assert async await break class continue def del elif else except "
    "finally for from global if import in is lambda nonlocal not or pass raise return try while "
    "with yield __debug__ __builtins__ col ";
constexpr std::string_view mathematics =
    " pi inf nan sqrt exp log ln sin cos tan tanh abs arcsin arctan ";
constexpr std::string_view greek =
    " alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Sigma Phi Psi Omega ";

// Those of <cctype> would follow the locale.
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_control(char c) { return (c >= 0 && c < ' ') || c == '\x7f'; }

bool is_identifier(const std::string& name) {
    const auto fits = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
    return !name.empty() && !is_digit(name[0]) && std::all_of(name.begin(), name.end(), fits);
}

bool is_among(std::string_view words, const std::string& identifier) {
    return words.find(' ' + identifier + ' ') != words.npos;
}

std::string hexadecimal(char c) { return {'x', "01234567"[c >> 4], "0123456789abcdef"[c & 15]}; }

std::string latex_character(char c) {
    if (is_control(c)) return "{\\backslash}" + hexadecimal(c);
    if (c == '\\') return "{\\backslash}";
    if (c == '^') return "{\\wedge}";
    if (c == '~') return "{\\sim}";
    if (c == '&') return "\\text{\\&}";
    if (c == '"' || c == '`') return std::string("\\text{") + c + '}';
    if (std::string_view(" #$%_{}").find(c) != std::string_view::npos) return {'\\', c};
    // Braces take away the space around an operator.
    return is_letter(c) || is_digit(c) || c & 0x80 ? std::string{c} : std::string{'{', c, '}'};
}

}  // namespace

std::string python_name(const std::string& name) {
    if (is_identifier(name) && !is_among(keywords, name) && !is_among(mathematics, name))
        return name;
    std::string quoted = "col[\"";
    for (const char c : name) {
        if (is_control(c) || c == '"' || c == '\\') quoted += '\\';
        quoted += is_control(c) ? hexadecimal(c) : std::string{c};
    }
    return quoted + "\"]";
}

std::string latex_name(const std::string& name) {
    const bool plain = is_identifier(name) && !is_among(mathematics, name);
    if (plain && is_among(greek, name)) return '\\' + name;
    if (plain && is_letter(name[0]) && std::all_of(name.begin() + 1, name.end(), is_digit))
        return name.size() == 1 ? name : name.substr(0, 1) + "_{" + name.substr(1) + '}';
    std::string escaped;
    for (const char c : name) escaped += latex_character(c);
    return "\\mathrm{" + (plain ? escaped : '[' + escaped + ']') + '}';
}

double rounded(double value, int digits) {
    char text[40];
    const auto written =
        std::to_chars(text, std::end(text), value, std::chars_format::general, digits);
    // libc++ has no from_chars for doubles, and strtod follows the locale.
    std::istringstream reader(std::string(text, written.ptr));
    reader.imbue(std::locale::classic());
    double read = 0;
    return reader >> read ? read : value;
}

std::string decimal(double value, int digits) {
    using Format = std::chars_format;
    char text[40];
    if (digits > 0) value = rounded(value, digits);
    const double size = std::abs(value);
    const bool moderate = size == 0 || (size >= 1e-4 && size < 1e7);
    return {text, std::to_chars(text, std::end(text), value,
                                moderate ? Format::fixed : Format::scientific)
                      .ptr};
}

std::optional<Fraction> fraction_of(double value) {
    constexpr double pi = 3.141592653589793;
    for (const int pi_power : {0, 1, -1}) {
        for (int below = 1; below <= 180; ++below) {
            const double above = value * below / std::pow(pi, pi_power), whole = std::round(above);
            if (whole >= 1 && whole <= 360 && std::abs(above - whole) <= 5e-16 * whole)
                return Fraction{static_cast<int>(whole), below, pi_power};
        }
    }
    return {};
}

}  // namespace starfold::notation
