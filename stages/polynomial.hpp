#pragma once

#include <algorithm>
#include <array>

#include "stages/stage.hpp"

namespace tomoprep::stages {

struct Polynomial {
  static constexpr int kMaxTerms = 12;

  static StageInfo info() {
    return {.type = "polynomial",
            .summary = "Applies a polynomial, which after log corrects beam hardening",
            .details = "The sum over i of c[i] x^i.",
            .parameters = {{.name = "coefficients",
                            .form = Form::list,
                            .required = true,
                            .help = concat("c[0], c[1], ...: up to ", kMaxTerms, " of them")}}};
  }

  struct Evaluate {
    std::array<float, kMaxTerms> c{};

    template <class Run>
    TOMOPREP_PORTABLE void operator()(Run& run) const {
      for (int i = 0; i < run.size(); ++i) {
        float sum = c[kMaxTerms - 1];
        TOMOPREP_UNROLL
        for (int k = kMaxTerms - 2; k >= 0; --k) sum = mad(sum, run[i], c[k]);
        run[i] = sum;
      }
    }
  };
  using Ops = TypeList<Evaluate>;

  static void plan(const Arguments& arguments, Scene& /*scene*/, Builder& builder) {
    const std::vector<double>& coefficients = arguments.list("coefficients");
    if (coefficients.size() > kMaxTerms) {
      throw UsageError(arguments.key("coefficients"), " has ", coefficients.size(),
                       " values; float32 does not bear more than ", kMaxTerms);
    }
    Evaluate op;
    std::ranges::transform(coefficients, op.c.begin(),
                           [](double c) { return static_cast<float>(c); });
    builder.point(op);
  }
};

}  // namespace tomoprep::stages
