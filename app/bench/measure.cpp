#include "app/bench/measure.hpp"

#include <algorithm>
#include <chrono>

#include "app/bench/check.hpp"
#include "app/terminal.hpp"
#include "data/order_statistics.hpp"

namespace tomoprep::app {
namespace {

template <class Work>
float elapsed_ms(Work work) {
  check_interrupt();
  const auto begin = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<float, std::milli>(std::chrono::steady_clock::now() - begin).count();
}

/// Each sample queues sweeps back to back for a few milliseconds and then waits, so the host clock
/// measures the work and not the waiting.
template <class Start, class Finish>
double median_ms(Start start, Finish finish) {
  const auto sample = [&](int repeats) {
    const float total = elapsed_ms([&] {
      for (int i = 0; i < repeats; ++i) start();
      finish();
    });
    return total / static_cast<float>(repeats);
  };
  sample(1);
  const float estimate = sample(1);
  const int repeats = std::clamp(static_cast<int>(10 / estimate), 1, 100);
  std::vector<float> times(estimate < 100 ? 15 : 5);
  for (float& time : times) time = sample(repeats);
  return quantile(times, 0.5);
}

Timing time_resident(Backend& backend, const Recipe& recipe, std::span<const std::byte> frames,
                     const BenchOptions& options) {
  const Plan plan = make_plan(recipe, options.fuse);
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
      backend.build(plan, {.slots = 0, .launch_views = at_once, .graph = options.graph});
  timing.ms = median_ms(
      [&] {
        for (int first = 0; first < views; first += at_once) {
          executor->start_resident(
              std::span(sweep).subspan(first, std::min(at_once, views - first)));
        }
      },
      [&] { executor->finish_resident(); });

  std::vector<std::byte> result(plan.output_bytes());
  timing.error = checked_error(
      recipe,
      [&](int view) { return frames.subspan(view * plan.input_bytes(), plan.input_bytes()); },
      [&](int view) {
        backend.copy(result.data(), sweep[view].output, result.size());
        backend.finish_copies();
        return std::span<const std::byte>(result);
      });
  return timing;
}

/// A sweep in an executor's slots. Views beyond their number repeat the frames.
class Streamed {
 public:
  Streamed(Backend& backend, const Recipe& recipe, std::span<const std::byte> frames,
           const BenchOptions& options)
      : recipe_(recipe),
        views_(recipe.input.views),
        slots_(std::min(views_, kStandardViews)),
        executor_(backend.build(make_plan(recipe, options.fuse),
                                {.slots = slots_, .graph = options.graph})),
        up_(backend),
        down_(Backend::open(options.backend)),
        uploaded_(backend.allocate(executor_->input(0).size())),
        downloaded_(backend.allocate(executor_->output(0).size())) {
    for (int slot = 0; slot < slots_; ++slot) {
      const std::span<std::byte> input = executor_->input(slot);
      std::ranges::copy(frames.subspan(slot * input.size(), input.size()), input.begin());
    }
  }

  Timing time_sweeps() {
    const auto copy_all = [&] {
      for (int view = 0; view < views_; ++view) {
        upload(view);
        download(view);
      }
    };
    const double floor_ms = median_ms(copy_all, [&] {
      up_.finish_copies();
      down_->finish_copies();
    });
    const auto process_all = [&] {
      for (int view = 0; view < views_ + slots_; ++view) {
        if (view >= slots_) executor_->finish(view % slots_);
        if (view < views_) executor_->start(view % slots_, view);
      }
    };
    const double ms = median_ms(process_all, [] {});
    return {ms, floor_ms, error()};
  }

  Timing time_frames() {
    const double floor_ms = quantile(each_ms([&](int view) {
                                       upload(view);
                                       up_.finish_copies();
                                       download(view);
                                       down_->finish_copies();
                                     }),
                                     0.5);
    const double ms = quantile(each_ms([&](int view) {
                                 executor_->start(view % slots_, view);
                                 executor_->finish(view % slots_);
                               }),
                               0.99);
    return {ms, floor_ms, error()};
  }

 private:
  void upload(int view) {
    const std::span<const std::byte> input = executor_->input(view % slots_);
    up_.copy(uploaded_.get(), input.data(), input.size());
  }

  /// It leaves the slot full of wrong values.
  void download(int view) {
    const std::span<const std::byte> output = executor_->output(view % slots_);
    down_->copy(const_cast<std::byte*>(output.data()), downloaded_.get(), output.size());
  }

  /// Whole sweeps, frame by frame: enough frames for a 99th percentile.
  template <class Work>
  [[nodiscard]] std::vector<float> each_ms(Work work) const {
    std::vector<float> times(round_up(500, views_));
    for (int n = 0; n < std::ssize(times); ++n) times[n] = elapsed_ms([&] { work(n % views_); });
    return times;
  }

  double error() {
    return checked_error(
        recipe_, [&](int view) { return executor_->input(view % slots_); },
        [&](int view) {
          return view + slots_ < views_ ? std::span<const std::byte>()
                                        : executor_->output(view % slots_);
        });
  }

  const Recipe& recipe_;
  int views_;
  int slots_;
  std::unique_ptr<Executor> executor_;
  Backend& up_;
  std::unique_ptr<Backend> down_;  ///< A second one, so that copies go both ways at once.
  Backend::Buffer uploaded_;
  Backend::Buffer downloaded_;
};

}  // namespace

Timing time_case(Route route, Backend& backend, const Recipe& recipe,
                 std::span<const std::byte> frames, const BenchOptions& options) {
  if (route == Route::resident) return time_resident(backend, recipe, frames, options);
  Streamed streamed(backend, recipe, frames, options);
  return route == Route::host ? streamed.time_sweeps() : streamed.time_frames();
}

}  // namespace tomoprep::app
