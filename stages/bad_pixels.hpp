#pragma once

#include <algorithm>
#include <cstdint>

#include "data/defects.hpp"
#include "stages/api/stage.hpp"

namespace tomoprep::stages {

struct BadPixels {
  static StageInfo info() {
    return {.type = "bad_pixels",
            .summary = "Repairs defective pixels from their neighbours",
            .details =
                "A pixel is bad if the bad-pixel map says so, or an earlier flat_field found it "
                "dead. It becomes the median of the good pixels in the smallest centred window "
                "(3x3, 5x5, ..., cut at the frame's edge) that holds any. An even count gives the "
                "mean of the middle two. With none in reach it stays as it is, and is counted. "
                "Before flat_field, it repairs the dark and the flat too.",
            .parameters = {{.name = "max_radius",
                            .form = Form::integer,
                            .unit = "pixels",
                            .range = {1, SparseMedians::kMaxSources / 8.0},
                            .fallback = 8.0,
                            .help = "How far to look for good pixels"}},
            .rank = Rank::bad_pixels,
            .needs = [](const Arguments&) { return Needs{.defect_map = true}; }};
  }

  /// A bitmap word for 32 pixels of a row: which of them have a patch (a replacement value), and
  /// the index of the first one's patch.
  struct alignas(8) Word {
    std::uint32_t bits = 0;
    std::uint32_t before = 0;
  };

  /// Replaces bad pixels with the medians that a SparseMedians pass has left in a list. Computing
  /// them here would make most warps diverge.
  struct Patch {
    Table<Word> words;
    int words_in_row = 0;
    PerView<float> patches;

    template <class PixelRun>
    [[nodiscard]] TOMOPREP_PORTABLE const Word& word_at(const PixelRun& run, int start) const {
      const Word* row = run.at(words) + (run.y * words_in_row);
      return row[static_cast<unsigned>(run.x + start) / 32];
    }

    template <class PixelRun>
    [[nodiscard]] TOMOPREP_PORTABLE std::uint32_t fetch(const PixelRun& run) const {
      return word_at(run, 0).bits;
    }

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run, std::uint32_t first) const {
      // A run lies within one word, or starts at the beginning of one.
      for (int start = 0; start < run.size(); start += 32) {
        const auto x = static_cast<unsigned>(run.x + start);
        const std::uint32_t all = start == 0 ? first : word_at(run, start).bits;
        const int count = run.size() - start < 32 ? run.size() - start : 32;
        const std::uint32_t bits = (all >> x % 32) & (~0U >> (32 - count));
        if (bits == 0) continue;
        const float* patch =
            run.at(patches) + word_at(run, start).before + count_ones(all & ((1U << x % 32) - 1));
        for (int i = 0; i < count; ++i) {
          if ((bits >> i & 1) != 0) run[start + i] = *patch++;
        }
      }
    }

    bool operator==(const Patch&) const = default;
  };
  using Ops = TypeList<Patch>;

  /// The number of words in a row, padded to kOverhang. A GPU kernel may read words beyond the
  /// row's end and follow them to a patch, so those must be valid too.
  static int words_in(int width) { return round_up(width, kOverhang) / 32; }

  static std::vector<Word> words_of(const Repairs& repairs, Size size) {
    const int words_in_row = words_in(size.width);
    std::vector<Word> words(static_cast<std::size_t>(words_in_row) * size.height);
    std::uint32_t done = 0;
    for (const Point target : repairs.targets) {
      Word& word = words[(target.y * words_in_row) + (target.x / 32)];
      if (word.bits == 0) word.before = done;
      word.bits |= 1U << target.x % 32;
      ++done;
    }
    return words;
  }

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    const int radius = state.repair_radius = arguments.integer("max_radius");
    const auto repairs = remembered([radius, panel = state.panel()](int view) {
      return find_repairs(panel(view).bad, panel(view).outside, radius);
    });
    if (!state.beam && state.later.dark) {
      state.calibration.change_levels([marked = repairs(0)](FloatFrame map) {
        marked.apply(map);
        return map;
      });
    }
    // With a flat for each view, the tables are sized for the worst of them.
    const bool varies = state.beam_varies;
    std::size_t lists = 0;
    std::size_t sources = 0;
    state.defects.unrepaired = 0;
    for (int view = 0; view < (varies ? state.views : 1); ++view) {
      lists = std::max(lists, repairs(view).targets.size());
      sources = std::max(sources, repairs(view).sources.size());
      state.defects.unrepaired = std::max(state.defects.unrepaired, repairs(view).unrepaired);
    }
    state.defects.repaired = lists;
    if (state.repair_step > 0) {
      lists = round_up(lists + 1, state.repair_step);
      sources = round_up(sources + 1, 8 * lists);
    }
    if (lists == 0) return;

    const auto first = [=](int view) {
      std::vector<std::uint32_t> starts = repairs(view).first;
      starts.resize(lists + 1, starts.back());
      return starts;
    };
    const auto patches = builder.per_view<float>(lists);
    builder.probe(SparseMedians{
        static_cast<int>(lists), builder.table(varies, lists + 1, first),
        builder.table(varies, sources, [=](int view) { return repairs(view).sources; }), patches});
    const int words_in_row = words_in(state.size.width);
    const auto words = [=, size = state.size](int view) { return words_of(repairs(view), size); };
    builder.point(Patch{
        builder.table(varies, static_cast<std::size_t>(words_in_row) * state.size.height, words),
        words_in_row, patches});
  }
};

}  // namespace tomoprep::stages
