// A question is a run of words: the number of a pass, and then its arguments.
#pragma once

#include <cstring>

#include "parts/source.hpp"

namespace starfold {

struct Question {
    void put(const void* data, std::size_t bytes) {
        const std::size_t end = words.size();
        words.resize(end + (bytes + 7) / 8, 0.0);
        if (bytes) std::memcpy(&words[end], data, bytes);
    }

    Array<double> words;
};

/// A part, reading a question.
struct Hearing {
    const double* take(Index bytes) {
        const Index count = (bytes + 7) / 8;
        require(bytes >= 0 && count <= rest.size, "the question is not from this version");
        return std::exchange(rest, {rest.data + count, rest.size - count}).data;
    }

    VectorView<double> rest;
    const Source& part;
    Job& job;
};

/// How an argument is written and read. Whatever stands for the rows is read as the part's own.
/// This one is for plain values, which must hold no pointer.
template <class T>
struct Wire {
    static_assert(std::is_trivially_copyable_v<T>);

    static void put(Question& question, const T& value) { question.put(&value, sizeof value); }
    static T take(Hearing& hearing) {
        alignas(T) unsigned char bytes[sizeof(T)];
        std::memcpy(bytes, hearing.take(sizeof(T)), sizeof(T));
        return *std::launder(reinterpret_cast<T*>(bytes));
    }
};

template <class... T>
void put_all(Question& question, const T&... values) {
    (Wire<T>::put(question, values), ...);
}

template <class... T>
void take_all(Hearing& hearing, T&... values) {
    ((values = Wire<T>::take(hearing)), ...);
}

template <>
struct Wire<VectorView<double>> {
    static void put(Question& question, VectorView<double> values) {
        put_all(question, values.size);
        question.put(values.data, 8 * values.size);
    }
    static VectorView<double> take(Hearing& hearing) {
        const Index size = Wire<Index>::take(hearing);
        return {hearing.take(8 * size), size};
    }
};

template <class Allocator>
struct Wire<std::vector<double, Allocator>> : Wire<VectorView<double>> {
    static std::vector<double, Allocator> take(Hearing& hearing) {
        const VectorView<double> values = Wire<VectorView<double>>::take(hearing);
        return {values.begin(), values.end()};
    }
};

template <>
struct Wire<Frame> {
    static void put(Question& question, const Frame& frame) {
        put_all(question, frame.origin, frame.scale);
    }
    static Frame take(Hearing& hearing) {
        Frame frame;
        take_all(hearing, frame.origin, frame.scale);
        frame.admit_shape(hearing.part.points);
        return frame;
    }
};

template <>
struct Wire<Source> {
    static void put(Question& question, const Source& rows) { put_all(question, rows.noise); }
    static Source take(Hearing& hearing) {
        Source part = hearing.part;
        take_all(hearing, part.noise);
        return part;
    }
};

template <>
struct Wire<Job> {
    static void put(Question&, const Job&) {}
    static Job& take(Hearing& hearing) { return hearing.job; }
};

/// Values that each go to one part, which is known by its first row. It hears only its own.
struct Dealt {
    std::vector<double> values;
    std::vector<double> owners = {};  ///< Ascending.
};

template <>
struct Wire<Dealt> {
    static void put(Question& question, const Dealt& dealt) {
        put_all(question, dealt.values, dealt.owners);
    }
    static Dealt take(Hearing& hearing) {
        VectorView<double> values, owners;
        take_all(hearing, values, owners);
        const auto own = std::equal_range(owners.begin(), owners.end(), hearing.part.first_row);
        return {
            {values.data + (own.first - owners.data), values.data + (own.second - owners.data)}};
    }
};

/// The same bytes as a vector of other plain items, each a whole number of words.
template <class To, class From>
To recast(From items) {
    if constexpr (std::is_same_v<To, From>) {
        return items;
    } else {
        static_assert(sizeof items[0] % 8 == 0);
        To others(items.size() * sizeof items[0] / sizeof(typename To::value_type));
        if (!others.empty())
            std::memcpy(static_cast<void*>(others.data()), items.data(),
                        others.size() * sizeof others[0]);
        return others;
    }
}

}  // namespace starfold
