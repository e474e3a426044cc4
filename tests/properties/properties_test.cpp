// What holds for any stage list. A failure shows the seed and its configuration.

#include <algorithm>
#include <cmath>

#include "tests/properties/draw.hpp"

namespace tomoprep::test {

BACKEND_TEST("each stage of a random list is its formula of the stage before",
             "[property][large]") {
  const int seed = GENERATE(range(0, seeds()));
  const Draw drawn = draw(seed, Lists::checkable);
  Model model(drawn.inputs, drawn.config.settings);
  for (std::size_t done = 0; done < drawn.config.stages.size(); ++done) {
    const Model::Images before = model.frames;
    REQUIRE(model.apply(drawn.config.stages[done], drawn.inputs.images));
    Trial trial = drawn.first(done + 1);
    trial.fuse = false;
    const Frames results = process(backend, trial).frames;
    for (std::size_t view = 0; view < results.size(); ++view) {
      CAPTURE(seed, trial.toml, trial.frames.front().size, view);
      check_close(results[view], model.frames[view], model.tolerance,
                  1e-6 * model.gains[view] * reference::norm(before[view]));
    }
    model.frames = widen(results);
  }
}

BACKEND_TEST("a random list matches the reference fused or not and transposed or not",
             "[property][large]") {
  const int seed = GENERATE(range(0, seeds()));
  const Draw drawn = draw(seeds() + seed, Lists::checkable);
  Model model(drawn.inputs, drawn.config.settings);
  for (const StageConfig& stage : drawn.config.stages)
    REQUIRE(model.apply(stage, drawn.inputs.images));
  for (const bool fuse : {true, false}) {
    for (const bool transposes : {false, true}) {
      CAPTURE(seed, fuse, transposes);
      Trial trial = (transposes ? drawn.transposed() : drawn).all();
      trial.fuse = fuse;
      const auto expected = [&](const auto&, int view) {
        return transposes ? reference::transpose(model.frames[view]) : model.frames[view];
      };
      check_against(backend, trial, expected, kChainTolerance);
    }
  }
}

BACKEND_TEST("a random list gives the same finite bits however it is run", "[property][large]") {
  const int seed = GENERATE(range(0, seeds()));
  Trial trial = draw((2 * seeds()) + seed, Lists::any).all();
  trial.fuse = seed % 3 > 0;
  CAPTURE(seed, trial.toml, trial.frames.front().size);
  const Result first = process(backend, trial);
  for (const FloatFrame& frame : first.frames)
    CHECK(std::ranges::all_of(frame.pixels, [](float value) { return std::isfinite(value); }));
  trial.threads = 1 + (seed % 5);
  trial.launch_views = 1 + (seed % 4);
  trial.graph = seed % 7 > 2;
  const Result second = process(backend, trial);
  CHECK((first.frames == second.frames));
  CHECK((first.views == second.views));
}

}  // namespace tomoprep::test
