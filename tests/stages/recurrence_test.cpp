
#include "tests/reference/filters.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

BACKEND_TEST("recurrence matches its formula for each kind of feedback", "[stage]") {
  const Size size = GENERATE(from_range(kAwkwardSizes));
  const char axis = GENERATE('x', 'y');
  const std::string kind = GENERATE("constant", "line", "pixel");
  const FloatFrame line = random_frame({axis == 'x' ? size.width : size.height, 1}, 0.5F, 0.99F);
  const FloatFrame pixel = random_frame(size, -0.99F, 0.99F);
  const auto a = reference::generate(size.width, size.height, [&](int x, int y) {
    if (kind == "constant") return 0.97F;
    return kind == "line" ? line(axis == 'x' ? x : y, 0) : pixel(x, y);
  });
  for (const auto& variant : {std::pair{"forward", false}, std::pair{"backward", true},
                              std::pair{"both", kind == "line"}}) {
    Trial trial{one_stage("recurrence",
                          concat("a = ", kind == "constant" ? "0.97" : "'" + kind + "'",
                                 ", b = 0.3, axis = '", axis, "', direction = '", variant.first,
                                 "', initial = '", variant.second ? "steady" : "zero", "'")),
                random_frames(size, 1, 0.1F, 1)};
    trial.images = {{"line", {line}}, {"pixel", {pixel}}};
    check_against(backend, trial, [&](const auto& in, int) {
      return reference::recurrence(in, a, 0.3, axis, variant.first, variant.second);
    });
  }
}

BACKEND_TEST("recurrence does not drift on the longest line with feedback near 1", "[stage]") {
  const char axis = GENERATE('x', 'y');
  const double a = GENERATE(1.0, 0.9999, -0.9999, -1.0);
  const Size size = axis == 'x' ? Size{kMaxSide, 2} : Size{2, kMaxSide};
  check_against(
      backend,
      {one_stage("recurrence", concat("a = ", a, ", axis = '", axis, "'")),
       {random_frame(size, 0, 1), FloatFrame(size, 0.1F)}},
      [&](const auto& in, int) {
        return reference::recurrence(in, reference::filled(in, reference::rounded(a)), 1, axis,
                                     "forward", false);
      },
      kChainTolerance);
}

BACKEND_TEST("recurrence from a steady state keeps a constant line", "[stage]") {
  check_against(
      backend,
      {one_stage("recurrence", "a = 0.75, b = 0.25, initial = 'steady', direction = 'both'"),
       {FloatFrame({700, 3}, 5)}},
      [](const auto& in, int) { return in; });
}

TEST_CASE("recurrence refuses feedback that it cannot use") {
  const auto plan = [](const std::string& keys) {
    Trial trial{one_stage("recurrence", keys), {FloatFrame({3, 2})}};
    trial.images = {{"short", {FloatFrame({2, 1})}},
                    {"big", {FloatFrame({3, 1}, 1.5F)}},
                    {"column", {frame_of({1, 3}, {0, 0, 1})}}};
    return trial.plan();
  };
  CHECK_FAILS(UsageError, "recurrence.a is required", plan(""));
  CHECK_FAILS(UsageError, "in [-1, 1]", plan("a = 1.1"));
  CHECK_FAILS(UsageError, "outside [-1, 1]", plan("a = 'big'"));
  CHECK_FAILS(DataError, "one line of 3 values", plan("a = 'short'"));
  CHECK_FAILS(UsageError, "no steady state", plan("a = 1, initial = 'steady'"));
  CHECK_NOTHROW(plan("a = 'column', initial = 'steady'"));
  CHECK_FAILS(UsageError, "no steady state",
              plan("a = 'column', initial = 'steady', direction = 'both'"));
}

}  // namespace tomoprep::test
