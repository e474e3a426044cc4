#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <vector>

#include "app/interrupt.hpp"
#include "base/order_statistics.hpp"

namespace tomoprep::app {

template <class Work>
float elapsed_ms(Work work) {
  check_interrupt();
  const auto begin = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<float, std::milli>(std::chrono::steady_clock::now() - begin).count();
}

/// Returns the median ms per call of `start`. Each sample queues calls back to back for a few
/// milliseconds and then calls `finish` once, so the cost of synchronising is amortised.
template <class Start, class Finish>
double median_ms(Start start, Finish finish, std::optional<int> samples = {}) {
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
  std::vector<float> times(samples.value_or(estimate < 100 ? 15 : 5));
  for (float& time : times) time = sample(repeats);
  return quantile(times, 0.5);
}

}  // namespace tomoprep::app
