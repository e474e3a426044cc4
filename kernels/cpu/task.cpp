#include "kernels/cpu/task.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/cpu/half.hpp"
#include "kernels/samples.hpp"

namespace tomoprep::cpu {
namespace {

/// Returns the moments of `count` values, without those where `excluded`, which may be null, is
/// non-zero. It keeps independent sums, one for each lane of the widest vector.
Moments moments_of(const float* values, const float* excluded, int count) {
  constexpr int kPartials = 16;
  std::array<float, kPartials> counts{};
  std::array<double, kPartials> sums{};
  std::array<double, kPartials> squares{};
  std::array<float, kPartials> mins{};
  std::array<float, kPartials> maxes{};
  mins.fill(kLargestFloat);
  maxes.fill(-kLargestFloat);
  const auto add = [&](int lane, float value, bool included) {
    const double term = included ? value : 0;
    counts[lane] += included ? 1 : 0;
    sums[lane] += term;
    squares[lane] += term * term;
    mins[lane] = at_most(included ? value : kLargestFloat, mins[lane]);
    maxes[lane] = at_least(included ? value : -kLargestFloat, maxes[lane]);
  };
  const auto add_all = [&](auto is_included) {
    int i = 0;
    for (; i + kPartials <= count; i += kPartials) {
#pragma GCC unroll 1
      for (int lane = 0; lane < kPartials; ++lane)
        add(lane, values[i + lane], is_included(i + lane));
    }
    for (; i < count; ++i) add(0, values[i], is_included(i));
  };
  if (excluded == nullptr) {
    add_all([](int) { return true; });
  } else {
    add_all([&](int i) { return excluded[i] == 0; });
  }

  Moments total;
  for (int lane = 0; lane < kPartials; ++lane) {
    total = total + Moments{counts[lane], sums[lane], squares[lane], mins[lane], maxes[lane]};
  }
  return total;
}

}  // namespace

template <class Use>
void Task::in_runs(int x, int y, std::span<float> values, bool counted, Use use) {
  auto* counts = counted && pass_.output.place != Place::none ? &counts_ : nullptr;
  const int size = static_cast<int>(values.size());
  for (int done = 0, length = 0; done < size; done += length) {
    const int into_word = (x + done) % kRowAlignment;
    length = std::min(into_word == 0 ? PixelRun::kMaxSize : kRowAlignment - into_word, size - done);
    PixelRun run{&values[done], length, x + done, y, &view_, memory_, counts};
    use(run);
  }
}

void Task::read(int x, int y, std::span<float> values, bool counted) {
  in_runs(x, y, values, counted, [&](PixelRun& run) {
    load(run);
    if (pass_.input.prologue.length > 0) apply_(pass_.input.prologue, run);
  });
}

void Task::read_with_samples(int x, int y, std::span<float> values, float* samples) {
  in_runs(x, y, values, false, [&](PixelRun& run) {
    load(run);
    std::copy_n(run.values, run.length, samples + (run.x - x));
    if (pass_.input.prologue.length > 0) apply_(pass_.input.prologue, run);
  });
}

void Task::read_extended(int y, float* row, int reach, Border border, bool counted) {
  const Size size = pass_.input.size;
  const int source = source_position(y, size.height, border);
  if (source < 0) {
    std::fill(row - reach, row + size.width + reach, 0.0F);
    return;
  }
  read(0, source, {row, row + size.width}, counted);
  for (int beyond = 0; beyond < reach; ++beyond) {
    for (const int x : {-1 - beyond, size.width + beyond}) {
      const int from = source_position(x, size.width, border);
      row[x] = from < 0 ? 0 : row[from];
    }
  }
}

void Task::write(int x, int y, std::span<float> values) {
  in_runs(x, y, values, true, [&](PixelRun& run) {
    if (pass_.output.epilogue.length > 0) apply_(pass_.output.epilogue, run);
    vectorized([&] { check_output(run, largest_of(pass_.output.type)); });
    store(run);
    if (pass_.output.measure) measure(run);
  });
}

void Task::load(PixelRun& run) const {
  const Input& input = pass_.input;
  if (input.place == Place::none) {
    std::fill_n(run.values, run.length, 0.0F);
  } else if (input.place == Place::image) {
    std::copy_n(run.read(input.image), run.length, run.values);
  } else {
    const std::byte* row = view_.input + (static_cast<std::size_t>(run.y) * view_.input_pitch);
    vectorized([&] {
      with_sample_type(input.type, [&]<class T>(T) {
        PixelRun local = run;
        const T* samples = reinterpret_cast<const T*>(row) + local.x;
        for (int i = 0; i < local.size(); ++i) local[i] = static_cast<float>(samples[i]);
        check_input<T>(local, input.saturation);
      });
    });
  }
}

void Task::store(const PixelRun& run) const {
  const Output& output = pass_.output;
  if (output.place == Place::image) {
    std::copy_n(run.values, run.length, memory_.at(output.image, run.x, run.y));
  } else if (output.place == Place::frame) {
    std::byte* row = view_.output + (static_cast<std::size_t>(run.y) * view_.output_pitch);
    if (output.type == DType::float32) {
      std::copy_n(run.values, run.length, reinterpret_cast<float*>(row) + run.x);
      return;
    }
    vectorized([run, halves = reinterpret_cast<std::uint16_t*>(row) + run.x] {
      for (int i = 0; i < run.size(); ++i) halves[i] = to_half(run[i]);
    });
  }
}

void Task::measure(const PixelRun& run) {
  const Measure& wanted = pass_.output.measure;
  const int begin = std::max(run.x, wanted.region.x);
  const int end = std::min(run.x + run.length, wanted.region.x + wanted.region.width);
  if (begin >= end || !wanted.region.contains(begin, run.y)) return;
  std::array<float, PixelRun::kMaxSize> marks;
  const float* excluded = nullptr;
  if (wanted.excluded) {
    vectorized([&] { wanted.excluded.draw(run, marks); });
    excluded = &marks[begin - run.x];
  }
  vectorized([&] { moments_ = moments_ + moments_of(&run[begin - run.x], excluded, end - begin); });
}

}  // namespace tomoprep::cpu
