// Hands a call its arguments, one of which it spoils in one way.
#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "starfold/views.hpp"

class Spoiler {
public:
    using Index = starfold::Index;

    /// Spoils the argument that is asked for as number `target`; with -1, none.
    Spoiler(int target, int way) : target_(target), way_(way) {}

    int arguments = 0;        ///< That were asked for.
    int ways = 0;             ///< In which the target can be spoilt.
    bool is_broken = false;   ///< Whether no answer could be right.
    bool is_endless = false;  ///< Whether the work may rightly take for ever.

    Index count(Index good) {
        if (!is_target(6)) return good;
        const Index bad[] = {
            0, -1, 1, Index{513} << 31, Limits<Index>::max(), Limits<Index>::min()};
        is_endless = bad[way_] > 1;
        return bad[way_];
    }

    double real(double good) {
        if (!is_target(6)) return good;
        is_broken = std::isnan(extreme<double>(way_));
        return extreme<double>(way_);
    }

    template <class Enum>
    Enum choice(Enum good) {
        return is_target(1) ? static_cast<Enum>(99) : good;
    }

    /// Null, with a wrong size, or with an extreme value.
    template <class T>
    starfold::MatrixView<T> matrix(const T* cells, Index rows, Index cols) {
        if (!is_target(13)) return {cells, rows, cols};
        is_broken = way_ < 3;
        switch (way_) {
            case 0:
                return {nullptr, rows, cols};
            case 1:
                return {cells, -rows, cols};
            case 2:
                return {cells, rows, -cols};
            case 3:
                return {cells, 0, cols};
            case 4:
                return {cells, rows, 0};
            case 5:
                return {copy(cells, (rows - 1) * cols), rows - 1, cols};
            case 6:
                return {copy(cells, rows * (cols - 1)), rows, cols - 1};
        }
        return {with_extreme(cells, rows * cols, way_ - 7), rows, cols};
    }

    template <class Values>
    auto matrix(const Values& values, Index cols) {
        return matrix(values.data(), static_cast<Index>(values.size()) / cols, cols);
    }

    template <class Values, class T = typename Values::value_type>
    starfold::VectorView<T> vector(const Values& values) {
        const Index size = values.size();
        if (!is_target(std::is_arithmetic_v<T> ? 10 : 4)) return values;
        is_broken = way_ < 2;
        switch (way_) {
            case 0:
                return {nullptr, size};
            case 1:
                return {values.data(), -size};
            case 2:
                return {};
            case 3:
                return {copy(values.data(), size - 1), size - 1};
        }
        return {with_extreme(values.data(), size, way_ - 4), size};
    }

    /// An array that a model owns: empty, short, or with an extreme value.
    template <class Values>
    Values owned(Values values) {
        if (!is_target(8)) return values;
        if (way_ < 2) return Values(values.begin(), way_ ? values.end() - 1 : values.begin());
        values[values.size() / 2] = extreme<typename Values::value_type>(way_ - 2);
        return values;
    }

private:
    template <class T>
    using Limits = std::numeric_limits<T>;

    bool is_target(int count) {
        if (arguments++ != target_) return false;
        ways = count;
        return true;
    }

    template <class T>
    static T extreme(int way) {
        if constexpr (std::is_floating_point_v<T>) {
            return std::vector<T>{
                0, -1, NAN, INFINITY, Limits<T>::max(), Limits<T>::denorm_min()}[way];
        } else if constexpr (std::is_integral_v<T>) {
            return std::vector<T>{0, -1, -2, 1 << 30, Limits<T>::max(), Limits<T>::min()}[way];
        } else {
            return {};
        }
    }

    /// In a block of just that size, so that a sanitizer sees any read past it.
    template <class T>
    T* copy(const T* cells, Index size) {
        const char* const bytes = reinterpret_cast<const char*>(cells);
        spoilt_ = std::vector<char>(bytes, bytes + size * sizeof(T));
        return reinterpret_cast<T*>(spoilt_.data());
    }

    template <class T>
    const T* with_extreme(const T* cells, Index size, int way) {
        T* const changed = copy(cells, size);
        changed[size / 2] = extreme<T>(way);
        return changed;
    }

    int target_, way_;
    std::vector<char> spoilt_;
};
