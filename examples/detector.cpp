// A simulated detector feeds a sweep at a scanner's cadence, out of one buffer that it reuses.
//
//   example_detector [WIDTH HEIGHT FRAMES_PER_SECOND]

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <thread>
#include <tomoprep/tomoprep.hpp>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

constexpr int kViews = 25;
constexpr std::uint16_t kDark = 400;
constexpr std::uint16_t kFlat = 12400;

/// What the detector sees in a view, through a slab that gets thicker from view to view.
std::uint16_t signal(std::uint64_t view) { return kFlat - (400 * (view + 1)); }

/// Stands in for a detector's SDK, which calls back on its own thread.
template <class Callback>
std::jthread expose(std::size_t pixels, double frames_per_second, Callback on_frame) {
  return std::jthread([=] {
    std::vector<std::uint16_t> buffer(pixels);
    const Clock::time_point start = Clock::now();
    for (int id = 0; id < kViews; ++id) {
      std::ranges::fill(buffer, signal(id));
      std::this_thread::sleep_until(start + tomoprep::Seconds(id / frames_per_second));
      on_frame(buffer.data(), id);
    }
  });
}

int scan(int width, int height, double frames_per_second) {
  const std::size_t pixels = static_cast<std::size_t>(width) * height;
  const std::vector dark(pixels, kDark);
  std::vector flat(pixels, kFlat);
  flat.back() = kDark;  // A dead pixel.

  std::vector<Clock::time_point> arrived(kViews);
  std::vector<double> latencies_ms;
  int right = 0;
  tomoprep::Options options{.width = width, .height = height, .queue = kViews};
  options.on_log = [](tomoprep::Severity, const std::string& text) { std::cerr << text << '\n'; };
  options.on_result = [&](const tomoprep::Result& result) {
    if (result.outcome() != tomoprep::Outcome::done) return;
    latencies_ms.push_back(1000 * tomoprep::Seconds(Clock::now() - arrived[result.id()]).count());
    const float line_integral = static_cast<const float*>(result.data())[pixels - 1];
    const double truth = -std::log((signal(result.view()) - kDark) / double{kFlat - kDark});
    right += std::abs(line_integral - truth) < 1e-5 ? 1 : 0;
  };
  tomoprep::Config config;
  config.add_stage("flat_field").add_stage("bad_pixels").add_stage("log");
  constexpr auto kType = tomoprep::Type::uint16;
  tomoprep::Pipeline pipeline(config, options,
                              {.dark = {dark.data(), kType}, .flat = {flat.data(), kType}});

  pipeline.begin_sweep({.views = kViews});
  expose(pixels, frames_per_second, [&](const void* data, std::uint64_t id) {
    arrived[id] = Clock::now();
    try {
      // The queue is as deep as the sweep, so it is never full.
      if (!pipeline.try_submit({.data = data, .id = id})) std::cerr << "the queue is full\n";
    } catch (const tomoprep::Error& error) {
      std::cerr << error.what() << '\n';
    }
  }).join();
  const std::uint64_t missing = pipeline.end_sweep();
  pipeline.drain();

  std::cout << right << " of " << kViews << " frames right, " << missing << " missing\n";
  if (right != kViews) return 1;
  std::ranges::sort(latencies_ms);
  for (const int percent : {50, 90, 99})
    std::cout << "latency p" << percent << ": " << latencies_ms[kViews * percent / 100] << " ms\n";
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc == 4) return scan(std::stoi(argv[1]), std::stoi(argv[2]), std::stod(argv[3]));
    return scan(2048, 1664, 15);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
