#pragma once

#include <algorithm>
#include <array>

#include "stages/api/stage.hpp"

namespace tomoprep::stages {

struct Polynomial {
  static constexpr int kMaxTerms = 12;

  static StageInfo info() {
    return {.type = "polynomial",
            .summary = "Applies a polynomial, which after log corrects beam hardening",
            .details =
                "The sum over i of c[i] x^i. The dark and the flat of a later flat_field go "
                "through it too.",
            .parameters = {{.name = "coefficients",
                            .form = Form::list,
                            .required = true,
                            .help = concat("c[0], c[1], ...: up to ", kMaxTerms, " of them")}},
            .rank = Rank::polynomial};
  }

  struct Evaluate {
    /// Most polynomials are cubics at most, and skip the other terms.
    static constexpr int kFewTerms = 4;

    std::array<float, kMaxTerms> c{};
    bool has_few_terms = false;

    template <int kTerms = kMaxTerms>
    [[nodiscard]] TOMOPREP_PORTABLE float of(float x) const {
      float sum = c[kTerms - 1];
      TOMOPREP_UNROLL
      for (int k = kTerms - 2; k >= 0; --k) sum = mad(sum, x, c[k]);
      return sum;
    }

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
      if (has_few_terms) {
        for (int i = 0; i < run.size(); ++i) run[i] = of<kFewTerms>(run[i]);
      } else {
        for (int i = 0; i < run.size(); ++i) run[i] = of(run[i]);
      }
    }

    bool operator==(const Evaluate&) const = default;
  };
  using Ops = TypeList<Evaluate>;

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    const std::vector<double>& coefficients = arguments.list("coefficients");
    if (coefficients.size() > kMaxTerms) {
      throw UsageError(arguments.key("coefficients"), " has ", coefficients.size(),
                       " values; float32 does not bear more than ", kMaxTerms);
    }
    Evaluate op{.has_few_terms = coefficients.size() <= Evaluate::kFewTerms};
    std::ranges::transform(coefficients, op.c.begin(),
                           [](double c) { return static_cast<float>(c); });
    builder.point(op);
    state.change_counts([op](FloatFrame map) {
      for (float& value : map.pixels) value = op.of(value);
      return map;
    });
  }
};

}  // namespace tomoprep::stages
