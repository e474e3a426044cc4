#include "tests/support/trial.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "pipeline/stream/stream.hpp"
#include "pipeline/stream/sweep_loop.hpp"
#include "tests/support/files.hpp"

namespace tomoprep::test {
namespace {

std::mt19937& engine() {
  static std::string test;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): tests are meant to repeat.
  static std::mt19937 numbers;
  if (const std::string now = Catch::getResultCapture().getCurrentTestName(); now != test) {
    test = now;
    numbers.seed();  // NOLINT(bugprone-random-generator-seed)
  }
  return numbers;
}

void through_slots(Executor& executor, const Plan& plan, const Trial& trial, Result& result) {
  stream_sweep(
      executor, plan,
      [&](int view, std::span<std::byte> frame) {
        std::ranges::copy(to_samples(trial.frames[view], trial.type), frame.begin());
      },
      [&](int view, std::span<const std::byte> frame, const ViewCounts& counts) {
        to_float(plan.output.type, frame.data(), result.frames[view].pixels);
        result.views[view] = counts;
      });
}

/// Runs the trial on device-resident frames. Each frame has its own buffer, with row padding that
/// must stay untouched. Pitches differ from view to view, and keep the rows aligned only if
/// `launch_views` is even.
void as_residents(ComputeBackend& backend, Executor& executor, const Plan& plan, const Trial& trial,
                  Result& result) {
  constexpr std::byte kPoison{0xff};  // As a float, these bytes are a NaN.
  std::vector<ComputeBackend::Buffer> buffers;
  const auto upload = [&](const std::vector<std::byte>& bytes) {
    std::byte* buffer = buffers.emplace_back(backend.allocate(bytes.size())).get();
    backend.copy(buffer, bytes.data(), bytes.size());
    backend.finish_copies();
    return buffer;
  };
  const int step = trial.launch_views % 2 == 0 ? 16 : 1;
  const std::size_t in_row = plan.input.pitch();
  const std::size_t out_row = plan.output.pitch();
  std::vector<Submission> views(plan.input.views);
  for (std::size_t index = 0; index < views.size(); ++index) {
    Submission& view = views[index];
    view.id = index;
    view.pitch = in_row + (index % 3 * step * size_of(trial.type));
    view.output_pitch = out_row + (index % 5 * step * size_of(plan.output.type));
    const std::vector<std::byte> tight = to_samples(trial.frames[index], trial.type);
    std::vector padded(view.pitch * plan.input.size.height, kPoison);
    for (std::size_t y = 0; y * view.pitch < padded.size(); ++y)
      std::memcpy(&padded[y * view.pitch], &tight[y * in_row], in_row);
    view.data = upload(padded);
    view.output = upload(std::vector(view.output_pitch * plan.output.size.height, kPoison));
  }
  Stream stream(executor, plan);
  stream.begin(plan.input);
  for (bool again = true; again; again = stream.repeat()) {
    for (std::size_t first = 0; first < views.size(); first += trial.launch_views) {
      const auto count = std::min<std::size_t>(trial.launch_views, views.size() - first);
      stream.submit(count, [&](int i) { return views[first + i]; });
      for (std::size_t i = 0; i < count; ++i) {
        const Delivery done = stream.next().value();
        result.views[done.id] = done.counts;
        stream.release(done.slot);
      }
    }
  }
  stream.drain();
  std::size_t overrun = 0;
  for (const Submission& view : views) {
    std::vector<std::byte> padded(view.output_pitch * plan.output.size.height);
    backend.copy(padded.data(), view.output, padded.size());
    backend.finish_copies();
    for (int y = 0; y < plan.output.size.height; ++y) {
      const auto row = std::span(padded).subspan(view.output_pitch * y, view.output_pitch);
      to_float(plan.output.type, row.data(),
               std::span(&result.frames[view.id](0, y), plan.output.size.width));
      overrun +=
          std::ranges::count_if(row.subspan(out_row), [&](std::byte b) { return b != kPoison; });
    }
  }
  CHECK(overrun == 0);
}

}  // namespace

FloatFrame random_frame(Size size, float low, float high) {
  FloatFrame frame(size);
  // Unless it is optimised, uniform_real_distribution takes two logarithms for each number.
  auto& numbers = engine();
  for (float& pixel : frame.pixels) {
    const float share = std::min(static_cast<float>(numbers()) * 0x1p-32F, 1 - 0x1p-24F);
    pixel = (share * (high - low)) + low;
  }
  return frame;
}

Frames random_frames(Size size, int count, float low, float high) {
  Frames frames(count);
  std::ranges::generate(frames, [&] { return random_frame(size, low, high); });
  return frames;
}

Frames random_counts(Size size, int count, float low, float high) {
  Frames frames = random_frames(size, count, low, high);
  for (FloatFrame& frame : frames) {
    for (float& value : frame.pixels) value = std::floor(value);
  }
  return frames;
}

Mask random_mask(Size size, float fraction) {
  Mask mask(size);
  std::ranges::transform(random_frame(size, 0, 1).pixels, mask.pixels.begin(),
                         [&](float u) { return u < fraction ? 1 : 0; });
  return mask;
}

FloatFrame frame_of(Size size, std::vector<float> pixels) {
  REQUIRE(pixels.size() == size.pixels());
  FloatFrame frame(size);
  frame.pixels = std::move(pixels);
  return frame;
}

std::string one_stage(const std::string& type, const std::string& keys) {
  return concat("stage = [{type = '", type, "'", keys.empty() ? "" : ", ", keys, "}]\n");
}

std::string stage_list(const std::vector<std::string>& types) {
  return concat("stage = [{type = '", join(types, "'}, {type = '"), "'}]\n");
}

Plan Trial::plan() const {
  Configuration config = Configuration::parse(toml);
  PlanInputs plan_inputs =
      make_plan_inputs(config, frames.front().size, static_cast<int>(frames.size()), type);
  const bool flat_is_air = plan_inputs.calibration.flat_is_air;
  plan_inputs.calibration = calibration;
  plan_inputs.calibration.flat_is_air = flat_is_air;
  plan_inputs.output_type = output_type;
  for (const auto& [path, wanted] : needs_of(plan_inputs.stages).stacks) {
    if (std::ssize(images.at(path)) != wanted)
      throw DataError(path, " has another number of frames");
    plan_inputs.calibration.images[path] = std::make_shared<const Frames>(images.at(path));
  }
  return make_plan(std::move(plan_inputs), fuse);
}

Result process(BackendKind backend, const Trial& trial) {
  const Plan plan = trial.plan();
  const auto opened = ComputeBackend::open({.kind = backend, .threads = trial.threads});
  const bool resident = trial.launch_views > 0;
  const Side side = resident ? Side::device : Side::host;
  const auto executor = opened->build(plan, {.slots = resident ? trial.launch_views : 2,
                                             .frames = side,
                                             .results = side,
                                             .external_results = resident,
                                             .launch_views = std::max(1, trial.launch_views),
                                             .graph = trial.graph});
  Result result{Frames(trial.frames.size(), FloatFrame(plan.output.size)),
                {},
                plan.defects,
                std::vector<ViewCounts>(trial.frames.size())};
  resident ? as_residents(*opened, *executor, plan, trial, result)
           : through_slots(*executor, plan, trial, result);
  for (const ViewCounts& view : result.views) result.counts += view;
  return result;
}

reference::Picture widen(const FloatFrame& frame) {
  return {frame.size.width, frame.size.height, {frame.pixels.begin(), frame.pixels.end()}};
}

reference::Picture widen(const Mask& mask) {
  return {mask.size.width, mask.size.height, {mask.pixels.begin(), mask.pixels.end()}};
}

std::vector<reference::Picture> widen(const Frames& frames) {
  std::vector<reference::Picture> images(frames.size());
  std::ranges::transform(frames, images.begin(),
                         [](const FloatFrame& frame) { return widen(frame); });
  return images;
}

void check_close(const FloatFrame& out, const reference::Picture& expected, double tolerance,
                 double slack) {
  REQUIRE(out.size == Size{expected.width, expected.height});
  const double error = reference::distance(widen(out), expected);
  const double allowed = (tolerance * reference::norm(expected)) + slack;
  CHECK(error <= allowed);
}

}  // namespace tomoprep::test
