#pragma once

#include "centers/coder.hpp"
#include "centers/sample.hpp"
#include "linalg/panel.hpp"

namespace starfold {

/// Factors that round a bound to its safe side.
inline constexpr float round_up = 1 + 0x1p-21f, round_down = 1 - 0x1p-21f;

/// Finds the nearest centres of rows with many columns, exactly, in three stages. Products of
/// 16-bit codes bound the distances. The centres that could still be nearest, the *rivals*, are
/// measured in float32; and near ties in double. Only those two stages read the row itself.
class WideSearch {
public:
    /// Whether one search beats CenterSearch, which spends less on each row and more on each pair,
    /// and whose bounds loosen with the columns.
    static bool suits(Index dims, Index centers) {
        return dims > 8000 || (dims > 48 && (dims - 48) * (centers - 16) > 24'000);
    }

    /// What is known of a row, in the frame.
    struct Standing {
        Id row, label;
        float upper;   ///< At least its distance from the centre `label`.
        float* lower;  ///< For each of width() centres: at most its distance, plus its path.
        const std::int32_t* code;
        Coding coding;
    };

    /// A thread's room for one row, and for a panel's worth of codes.
    struct Scratch {
        explicit Scratch(const WideSearch& search);
        Array<float> point;
        Array<std::int32_t> codes;
        Array<Id> rivals;
    };

    /// `paths` has how far each centre has moved since some fixed time, or is empty. Bounds that
    /// are stored plus those paths stay true as the centres move, without being rewritten.
    WideSearch(const Sample& sample, MatrixView<double> centers, std::vector<float> paths,
               Job& job);

    Index width() const { return paths_.size(); }

    /// Lists the rivals in the scratch, and returns their number, or any above `most`.
    Index find_rivals(const Standing& standing, Index most, Scratch& scratch) const;

    Coding encode(Index row, std::int32_t* code, Scratch& scratch) const;

    /// Finds a row's nearest centre, unless it has more than `most` rivals.
    bool settle(Standing& standing, Index most, Scratch& scratch) const;

    /// Bounds anew, and settles, up to a panel's worth of rows. Their codes may be in the scratch,
    /// each at its own place.
    void search(Standing* standings, Index count, Scratch& scratch) const;

private:
    /// Brackets by measure(c) the distances from the row's own centre and, unless they are more
    /// than `most`, its rivals. One that overlaps the best so far wins if prefer(rival, its upper
    /// bound).
    template <class Measure, class Prefer>
    bool contest(Standing& standing, Index most, Scratch& scratch, const Measure& measure,
                 const Prefer& prefer) const;
    /// Decides what the codes have left open.
    void resolve(Standing& standing, Scratch& scratch) const;
    Coding coding_of(Id c) const { return {squares_[c], lengths_[c], errors_[c]}; }

    const Sample& sample_;
    MatrixView<double> centers_;
    Index count_;
    Coder coder_;
    std::vector<float> paths_, squares_, lengths_, errors_;  // By centre.
    Array<float> points_;                                    // The centres in the frame.
    Array<std::int32_t> codes_, panels_;                     // Their codes, and those in panels.
};

}  // namespace starfold
