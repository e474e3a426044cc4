#pragma once

// Finds the pixels at the ends of each line that lie outside the collimator's field.

#include <algorithm>
#include <cmath>
#include <string_view>

#include "kernels/blades.hpp"
#include "kernels/lines.hpp"

namespace tomoprep {

/// The values that replace a line's outside pixels, before and after its extent.
struct EndValues {
  float first = 0;
  float last = 0;
};

/// Takes a line's pixels from one end inwards, and finds the run among them that may have no
/// signal.
///
/// Noise lifts up to half of such a run's pixels over `faint`, the least signal. So a lit pixel
/// adds to a score, a dark one takes twice as much off, and the run ends where the score was last
/// 0.
class DarkRun {
 public:
  /// Starts a run at the depth `start`; the pixels before it are known to be outside. A value over
  /// `faint` is lit.
  TOMOPREP_PORTABLE DarkRun(int start, float faint, float threshold)
      : faint_(faint),
        threshold_(threshold),
        bright_(at_least(64 * faint, 0.1F)),
        next_(start),
        marked_(start),
        end_(start) {}

  /// Takes the pixel at the depth next(). Padding is marked as outside, and so is an unbroken run
  /// under the threshold.
  TOMOPREP_PORTABLE void take(float value, bool is_padding) {
    const bool is_marked = is_padding || (marked_ == next_ && value < threshold_);
    const bool is_lit = !is_marked && value > faint_;
    score_ = std::max(0, score_ + (is_lit ? (value > bright_ ? kBrightScore : 1) : -2));
    if (!is_marked) {
      deepest_ = at_least(-value, deepest_);
      latest_ = at_least(value, latest_);
    }
    if (score_ == 0) highest_ = latest_;
    // The last few pixels before an edge may be lit by noise, and no dark one follows them.
    const bool is_noise = end_ == next_ && value <= 1.5F * at_most(deepest_, highest_);
    if (is_marked && marked_ == next_) ++marked_;
    ++next_;
    if (score_ == 0 || is_noise) end_ = next_;
  }

  /// Whether the pixels have been lit for too long for the run to go on.
  [[nodiscard]] TOMOPREP_PORTABLE bool is_over() const { return score_ >= kFinalScore; }
  [[nodiscard]] TOMOPREP_PORTABLE int next() const { return next_; }
  /// The depth up to which every pixel is marked as outside.
  [[nodiscard]] TOMOPREP_PORTABLE int marked() const { return marked_; }
  [[nodiscard]] TOMOPREP_PORTABLE int end() const { return end_; }
  /// Whether no pixel of the run is lit.
  [[nodiscard]] TOMOPREP_PORTABLE bool is_silent() const { return highest_ <= faint_; }

 private:
  /// Noise reaches this score in well under one run in a thousand.
  static constexpr int kFinalScore = 24;
  /// Three bright pixels end the run, but a stray hit does not.
  static constexpr int kBrightScore = 8;

  float faint_;
  float threshold_;
  float bright_;
  int next_;
  int marked_;
  int end_;
  int score_ = 0;
  float deepest_ = 0;  ///< How far under 0 a pixel has been.
  float highest_ = 0;  ///< The greatest value in the run.
  float latest_ = 0;   ///< The greatest value taken so far, in the run or after it.
};

/// A window of pixels over the inner end of a dark run, on its own line and on those to one side of
/// it.
struct RunWindow {
  static constexpr int kLongest = 64;
  /// The pixels wanted in a window: enough to tell one photon a pixel from none, under a read noise
  /// of three.
  static constexpr int kPixels = 512;

  int first_depth;
  int depths;
  int first_line;
  int lines;

  /// `side` is 0 for the lines before `line`, and 1 for those after it.
  TOMOPREP_PORTABLE RunWindow(const DarkRun& run, int line, int side, int all_lines)
      : first_depth(std::max(run.marked(), run.end() - kLongest)),
        depths(run.end() - first_depth),
        first_line(side == 0 ? line + 1 - divide_up(+kPixels, depths) : line),
        lines(std::min(divide_up(+kPixels, depths), all_lines)) {
    first_line = std::max(0, std::min(first_line, all_lines - lines));
  }

  [[nodiscard]] TOMOPREP_PORTABLE int pixels() const { return depths * lines; }

  /// Whether noise alone explains `lit` lit pixels in the window: half of them, within three
  /// standard deviations. A window of fewer than kLongest pixels never passes.
  [[nodiscard]] TOMOPREP_PORTABLE bool has_no_signal(int lit) const {
    const int excess = (2 * lit) - pixels();
    return pixels() >= kLongest && (excess <= 0 || excess * excess <= 9 * pixels());
  }
};

/// Finds each line's extent: what remains without the pixels outside the field, and a margin after
/// them, at each end. It writes no image.
struct LineEnds {
  static constexpr std::string_view kName = "line ends";

  Lines lines;
  bool has_blades = false;
  PerView<Blade> blades;
  float threshold = 0;  ///< An unbroken run under this value is outside, whatever its signal.
  Table<float> faint;   ///< The least signal: a value over it is lit.
  int margin = 0;
  float blank = 0;  ///< The end values of a line with nothing left.
  PerView<Extent> extents;
  PerView<EndValues> end_values;

  /// Returns the depth of the blade's edge on a line. It is negative where the edge is beyond the
  /// frame, or there is no blade.
  [[nodiscard]] TOMOPREP_PORTABLE int blade_depth(PlanMemory memory, int line, int end) const {
    const Blade blade = has_blades ? memory.at(blades)[end] : Blade{};
    const float from_middle = static_cast<float>((2 * line) + 1 - lines.count) / 2;
    return static_cast<int>(rintf(mad(blade.slope, from_middle, blade.depth)));
  }

  [[nodiscard]] TOMOPREP_PORTABLE DarkRun begin(PlanMemory memory, int line, int end) const {
    return {std::max(blade_depth(memory, line, end), lines.unlit_depth(memory, line, end)),
            *memory.at(faint), threshold};
  }

  /// Returns how many pixels at this end of the line are outside, the margin included.
  /// `count_lit(window)` counts the window's pixels that are over `faint` and are not padding.
  template <class CountLit>
  [[nodiscard]] TOMOPREP_PORTABLE int outside_depth(PlanMemory memory, int line, int end,
                                                    const DarkRun& run, CountLit count_lit) const {
    const int blade = blade_depth(memory, line, end);
    const int unmarked = run.end() - run.marked();
    // A long run with no lit pixel is outside with no further test, as are a few pixels next to a
    // blade. Any other run is judged together with the neighbouring lines.
    bool is_outside =
        unmarked == 0 || (unmarked >= 32 && run.is_silent()) || (unmarked <= 4 && blade > 0);
    for (int side = 0; side < 2 && !is_outside; ++side) {
      const RunWindow window(run, line, side, lines.count);
      is_outside = window.has_no_signal(count_lit(window));
    }
    const int depth = is_outside ? run.end() : run.marked();
    return std::max(depth > 0 ? depth + margin : 0, blade + margin);
  }

  /// Stores a line's extent and end values, given the depths `head` and `tail` that are outside at
  /// its ends. `value(position)` reads the line.
  template <class Value>
  TOMOPREP_PORTABLE void record(PlanMemory memory, int line, int head, int tail,
                                Value value) const {
    const int end = lines.length - tail;
    memory.at(extents)[line] = Extent::of(head, end);
    memory.at(end_values)[line] =
        head < end ? EndValues{head > 0 ? value(head) : 0, tail > 0 ? value(end - 1) : 0}
                   : EndValues{blank, blank};
  }

  bool operator==(const LineEnds&) const = default;
};

}  // namespace tomoprep
