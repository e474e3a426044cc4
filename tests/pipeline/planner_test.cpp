
#include "tests/support/trial.hpp"

namespace tomoprep::test {

namespace {

/// "kind: stage, stage" for each pass.
std::vector<std::string> passes_of(const std::string& stages, bool fuse = true) {
  const Size size{40, 30};
  Trial trial{stages + "\ngeometry = {pixel_mm = 1, source_to_detector_mm = 600, angles_deg = [0]}",
              {FloatFrame(size)},
              {{}, FloatFrame(size, 1), random_mask(size, 0.1F)}};
  trial.fuse = fuse;
  std::vector<std::string> passes;
  for (const PlannedPass& pass : trial.plan().passes)
    passes.push_back(pass.kind() + ": " + join(pass.stages));
  return passes;
}

using Passes = std::vector<std::string>;

}  // namespace

TEST_CASE("pointwise stages join the pass beside them") {
  CHECK(passes_of(stage_list({"flat_field", "log"})) == Passes{"map: flat_field, log"});
  CHECK(passes_of("stage = [{type = 'flat_field'}, {type = 'gaussian', sigma = 1}, {type = 'log'}, "
                  "{type = 'ramp'}]") ==
        Passes{"stencil: flat_field, gaussian, log", "recursive: ramp"});
  CHECK(passes_of("") == Passes{"map: "});
}

TEST_CASE("the whole of fbp writes one image") {
  CHECK(passes_of(
            stage_list({"flat_field", "bad_pixels", "field", "log", "cosine_weight", "ramp"})) ==
        Passes{"sparse medians: bad_pixels", "blades: field", "line ends: field",
               "recursive: flat_field, bad_pixels, field, log, cosine_weight, ramp"});
}

TEST_CASE("the ramp is recursive unless its taps ring") {
  for (const std::string window : {"ram_lak", "shepp_logan", "cosine", "hamming", "hann"}) {
    const std::string keys = "window = '" + window + "'";
    CHECK(passes_of(one_stage("ramp", keys)) == Passes{"recursive: ramp"});
    CHECK(passes_of(one_stage("ramp", keys + ", cutoff = 0.9")) == Passes{"fft: ramp"});
  }
  CHECK(passes_of(stage_list({"ramp", "normalize"})) ==
        Passes{"recursive: ramp", "reduce: normalize", "map: normalize"});
}

TEST_CASE("lag never shares a pass with a core or a probe") {
  CHECK(passes_of("stage = [{type = 'gaussian', sigma = 1}, {type = 'lag', decay = [1], weight = "
                  "[1]}, {type = 'normalize'},"
                  "{type = 'gaussian', sigma = 1}]") == Passes{"stencil: gaussian", "map: lag",
                                                               "reduce: normalize",
                                                               "stencil: normalize, gaussian"});
}

TEST_CASE("without fusion no two stages share a pass") {
  CHECK(passes_of(stage_list({"flat_field", "bad_pixels", "log", "ramp", "separable"}), false) ==
        Passes{"map: flat_field", "sparse medians: bad_pixels", "map: bad_pixels", "map: log",
               "fft: ramp"});
}

BACKEND_TEST("a list longer than one chain is split", "") {
  const Trial trial{stage_list(std::vector<std::string>(25, "flat_field")),
                    {FloatFrame({3, 2}, 1)},
                    {{}, FloatFrame({3, 2}, 0.5F), {}}};
  CHECK(trial.plan().passes.size() == 3);
  CHECK(process(backend, trial).frames[0] == FloatFrame({3, 2}, 1 << 25));
}

TEST_CASE("images that stages keep are freed after their last use") {
  const Size size{256, 128};
  const auto images_in = [&](const std::string& toml) {
    return Trial{toml + "\ngeometry.pixel_mm = 1", {FloatFrame(size)}, {}}.plan().view_bytes /
           (sizeof(float) * size.pixels());
  };
  // So narrow a kernel leaves the grid at the frame's own size.
  const std::string scatter = "widths_mm = [3, 6], amplitudes = [0.1, 0.1], iterations = ";
  CHECK(images_in(one_stage("scatter", scatter + "30")) ==
        images_in(one_stage("scatter", scatter + "3")));
  CHECK(images_in(one_stage("scatter", scatter + "30")) <= 9);
  const std::string unsharp = "{type = 'unsharp', sigma = 1, amount = 1}";
  CHECK(images_in("stage = [" + join(std::vector(12, unsharp)) + ']') <= 3);
}

TEST_CASE("a stage list that is wrong physics is refused with the reason") {
  CHECK_FAILS(UsageError, "taken twice", passes_of(stage_list({"log", "log"})));
  CHECK_FAILS(UsageError, "flat_field cannot run here: it comes after log",
              passes_of(stage_list({"log", "ramp", "flat_field"})));
  CHECK_FAILS(UsageError, "afterglow",
              passes_of("stage = [{type = 'log'}, {type = 'lag', decay = [1], weight = [1]}]"));
  CHECK_FAILS(UsageError, "the input's domain is line_integral",
              passes_of(one_stage("log") + "input.domain = 'line_integral'"));
  CHECK_NOTHROW(passes_of(one_stage("ramp")));
}

TEST_CASE("the plan knows the domain of its result") {
  const auto domain_of = [](const std::string& toml) {
    return Trial{toml, {FloatFrame({1, 1})}, {{}, FloatFrame({1, 1}, 1), {}}}.plan().output.domain;
  };
  CHECK(domain_of("") == Domain::unknown);
  CHECK(domain_of(stage_list({"flat_field", "normalize"})) == Domain::transmission);
  CHECK(domain_of(one_stage("log")) == Domain::line_integral);
  CHECK(domain_of(stage_list({"log", "ramp"})) == Domain::filtered);
}

}  // namespace tomoprep::test
