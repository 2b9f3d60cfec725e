#pragma once

#include "centers/sample.hpp"
#include "linalg/panel.hpp"

namespace starfold {

/// Factors that round a bound to its safe side.
inline constexpr float round_up = 1 + 0x1p-21f, round_down = 1 - 0x1p-21f;

/// Finds the nearest centres of rows with many columns, exactly, in three stages. A product of
/// 16-bit integers, twice as quick as one of floats, bounds all distances from below. The centres
/// that could still be nearest, the *rivals*, are measured in float32; and near ties in double.
class WideSearch {
public:
    /// Whether it beats CenterSearch, which spends less on each row and more on each pair.
    static bool suits(Index dims, Index centers) {
        return dims >= 512 || (dims >= 100 && dims * centers >= 1 << 14);
    }

    /// What is known of a row, in the frame.
    struct Standing {
        Id row, label;
        float upper;   ///< At least its distance from the centre `label`.
        float* lower;  ///< For each of width() centres: at most its distance, plus its path.
    };

    /// A thread's room for a panel's worth of rows.
    struct Scratch {
        explicit Scratch(const WideSearch& search);
        Array<float> points;
        Array<std::int32_t> codes;
        Array<Id> rivals;
    };

    /// `paths` has how far each centre has moved since some fixed time, or is empty. Bounds that
    /// are stored plus those paths stay true as the centres move, without being rewritten.
    WideSearch(const Sample& sample, MatrixView<double> centers, std::vector<float> paths,
               Job& job);

    Index width() const { return paths_.size(); }

    /// Lists the rivals in the scratch, and returns their number.
    Index find_rivals(const Standing& standing, Scratch& scratch) const;

    /// Copies a row to a place in the scratch.
    void load(Index row, Index place, Scratch& scratch) const;

    /// Finds the nearest centre of the row at that place, unless it has more than `most` rivals.
    bool settle(Standing& standing, Index place, Index most, Scratch& scratch) const;

    /// Bounds anew, and settles, the rows at the first `count` places.
    void search(Standing* standings, Index count, Scratch& scratch) const;

private:
    /// A point is near length / resolution times its code; within `error` times its length.
    struct Coding {
        float square, length, error;
    };

    Coding encode(const float* point, std::int32_t* code) const;
    float bracket(const float* point, Id center, float& lower) const;

    const Sample& sample_;
    MatrixView<double> centers_;
    Index count_, stride_;
    std::vector<float> paths_, squares_, lengths_, errors_;  // By centre.
    Array<float> points_;                                    // The centres in the frame.
    Array<std::int32_t> codes_;                              // In panels.
};

}  // namespace starfold
