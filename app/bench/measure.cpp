#include "app/bench/measure.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>

#include "app/terminal.hpp"
#include "data/order_statistics.hpp"
#include "pipeline/ring.hpp"

namespace tomoprep::app {
namespace {

/// Each sample queues sweeps back to back for a few milliseconds and then waits, so the host clock
/// measures the work and not the waiting.
template <class Start, class Finish>
double median_ms(Start start, Finish finish) {
  const auto sample = [&](int repeats) {
    check_interrupt();
    const auto begin = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i) start();
    finish();
    const std::chrono::duration<float, std::milli> elapsed =
        std::chrono::steady_clock::now() - begin;
    return elapsed.count() / static_cast<float>(repeats);
  };
  sample(1);
  const float estimate = sample(1);
  const int repeats = std::clamp(static_cast<int>(10 / estimate), 1, 100);
  std::vector<float> times(estimate < 100 ? 15 : 5);
  for (float& time : times) time = sample(repeats);
  return quantile(times, 0.5);
}

double worst_error(Backend& backend, const Recipe& recipe, std::span<const std::byte> frames,
                   const std::byte* results) {
  const auto cpu = Backend::open({.kind = BackendKind::cpu});
  const auto executor = cpu->build(make_plan(recipe, false), {});
  std::vector<float> timed;
  double worst = 0;
  stream_sweep(
      *executor, recipe.input.views,
      [&](int view, std::span<std::byte> frame) {
        std::ranges::copy(frames.subspan(view * frame.size(), frame.size()), frame.begin());
      },
      [&](int view, std::span<const std::byte> frame, const Counts&) {
        const std::span expected(reinterpret_cast<const float*>(frame.data()),
                                 frame.size() / sizeof(float));
        timed.resize(expected.size());
        backend.copy(reinterpret_cast<std::byte*>(timed.data()),
                     results + (view * expected.size_bytes()), expected.size_bytes());
        backend.finish_copies();
        double off = 0;
        double norm = std::numeric_limits<double>::min();
        for (std::size_t i = 0; i < timed.size(); ++i) {
          const double difference = timed[i] - expected[i];
          off += difference * difference;
          norm += double{expected[i]} * expected[i];
        }
        worst = std::isfinite(off) ? std::max(worst, std::sqrt(off / norm)) : INFINITY;
      });
  return worst;
}

}  // namespace

Timing time_resident(Backend& backend, const Recipe& recipe, std::span<const std::byte> frames,
                     bool fuse, bool graph) {
  Plan plan = make_plan(recipe, fuse);
  const int views = plan.input.views;
  const std::size_t in_bytes = plan.input_bytes() * views;
  const std::size_t out_bytes = plan.output_bytes() * views;
  const std::size_t floor_bytes = (in_bytes + out_bytes) / 2;  // A copy reads and writes each byte.
  const Backend::Buffer input = backend.allocate(std::max(in_bytes, floor_bytes));
  const Backend::Buffer output = backend.allocate(std::max(out_bytes, floor_bytes));
  for (std::size_t done = 0; done < std::max(in_bytes, floor_bytes); done += in_bytes) {
    backend.copy(input.get() + done, frames.data(),
                 std::min(in_bytes, std::max(in_bytes, floor_bytes) - done));
  }
  backend.finish_copies();

  // The floor goes first, and so leaves the output full of wrong values.
  Timing timing;
  timing.floor_ms = median_ms([&] { backend.copy(output.get(), input.get(), floor_bytes); },
                              [&] { backend.finish_copies(); });

  std::vector<View> sweep;
  sweep.reserve(views);
  for (int view = 0; view < views; ++view) {
    sweep.push_back(plan.view(view, input.get() + (view * plan.input_bytes()),
                              output.get() + (view * plan.output_bytes())));
  }
  const int at_once = std::min(views, kMaxLaunchViews);
  const auto executor =
      backend.build(std::move(plan), {.slots = 0, .launch_views = at_once, .graph = graph});
  timing.ms = median_ms(
      [&] {
        for (int first = 0; first < views; first += at_once) {
          executor->start_resident(
              std::span(sweep).subspan(first, std::min(at_once, views - first)));
        }
      },
      [&] { executor->finish_resident(); });

  timing.error = worst_error(backend, recipe, frames, output.get());
  constexpr double kChainTolerance = 1e-4;
  if (timing.error > kChainTolerance) {
    throw DeviceError("the timed result differs from the CPU's by ", timing.error, " of its norm");
  }
  return timing;
}

}  // namespace tomoprep::app
