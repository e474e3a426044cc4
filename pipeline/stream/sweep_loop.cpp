#include "pipeline/stream/sweep_loop.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/host_memory.hpp"
#include "base/parallel.hpp"
#include "base/trace.hpp"
#include "pipeline/stream/stream.hpp"

namespace tomoprep {
namespace {

/// Lets views through a step one by one, in order.
class Turns {
 public:
  explicit Turns(int slots) : waiting_(slots) {}

  /// Runs `step` once all earlier views have had their turns. After close(), it returns false
  /// without running it.
  template <class Step>
  bool take(int view, Step step) {
    std::unique_lock lock(mutex_);
    waiting_[view % waiting_.size()].wait(lock, [&] { return closed_ || next_ == view; });
    if (closed_) return false;
    lock.unlock();
    step();
    lock.lock();
    waiting_[++next_ % waiting_.size()].notify_one();
    return true;
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    for (std::condition_variable& one : waiting_) one.notify_one();
  }

 private:
  std::mutex mutex_;
  std::vector<std::condition_variable> waiting_;  ///< One condition variable for each slot.
  int next_ = 0;
  bool closed_ = false;
};

auto warnings_to(const Warn& warn) {
  return [&warn](LogLevel severity, const std::string& message) {
    if (severity == LogLevel::warning && warn) warn(message);
  };
}

/// Takes each view of the open sweep through the stream once.
void stream_views(Stream& stream, int slots, const Plan& plan, const ReadView& read,
                  const WriteView& write, Calls calls) {
  const int views = plan.input.views;
  Turns reads(slots);
  Turns starts(slots);
  Turns writes(slots);
  std::mutex mutex;
  std::exception_ptr failure;
  const auto fail = [&] {
    const std::scoped_lock lock(mutex);
    if (!failure) failure = std::current_exception();
    for (Turns* turns : {&reads, &starts, &writes}) turns->close();
  };
  const auto call = [&](Turns& turns, int view, auto step) {
    if (calls == Calls::in_order) return turns.take(view, step);
    step();
    return true;
  };
  const auto turn = [&](int view) {
    const std::span frame(stream.borrow(), plan.input.frame_bytes());
    const auto fill = [&] {
      const trace::Range range("read", view);
      read(view, frame);
    };
    const Submission submission{.data = frame.data(), .id = static_cast<std::uint64_t>(view)};
    const auto submit = [&] { stream.submit(1, [&](int) { return submission; }); };
    if (!call(reads, view, fill) || !starts.take(view, submit)) return false;

    const Delivery result = stream.next().value();
    if (result.outcome != FrameOutcome::done) stream.drain();  // drain() throws the cause.
    const auto index = static_cast<int>(result.id);
    const bool goes_on = call(writes, index, [&] {
      const trace::Range range("write", index);
      write(index, {result.data, plan.result_bytes()}, result.counts);
    });
    stream.release(result.slot);
    return goes_on;
  };
  const auto serve = [&](int first) {
    try {
      if (first > 0) trace::name_thread("tomoprep files");
      for (int view = first; view < views && turn(view);) view += slots;
    } catch (...) {
      fail();
    }
  };

  std::vector<std::jthread> others;
  try {
    for (int first = 1; first < std::min(slots, views); ++first) others.emplace_back(serve, first);
    serve(0);
  } catch (...) {
    fail();
  }
  others.clear();
  if (failure) std::rethrow_exception(failure);
}

/// Waits for the part of the volume that starts at slice `first`, and hands out its slices.
void take_volume(Stream& stream, Executor& executor, const VolumePlan& volume, int first,
                 const WriteSlice& write_slice) {
  const Delivery result = stream.next().value();
  if (result.outcome != FrameOutcome::done) stream.drain();  // Throws the cause.
  const int slices = std::min(volume.pattern.slices, volume.heights.count - first);
  const std::size_t bytes = volume.result_bytes() / volume.pattern.slices;
  const int threads = std::min(executor.options().slots, 4);
  parallel_for_blocking(threads, threads, [&](std::size_t thread) {
    const HostMemory room = allocate_host(bytes);
    for (auto slice = static_cast<int>(thread); slice < slices; slice += threads) {
      const trace::Range range("write", first + slice);
      write_slice(first + slice, executor.fetch_slice(slice, {room.get(), bytes}));
    }
  });
  stream.release(result.slot);
}

}  // namespace

void stream_sweep(Executor& executor, const Plan& plan, const ReadView& read,
                  const WriteView& write, Calls calls, const Warn& warn, Timeout watchdog,
                  const WriteSlice& write_slice, const Review& review) {
  const Warn silent;
  for (int part = 0; part < (plan.volume ? plan.volume->parts() : 1); ++part) {
    const int first_slice = plan.volume ? part * plan.volume->pattern.slices : 0;
    // Every part has the same warnings.
    Stream stream(executor, plan,
                  {.log = warnings_to(part == 0 ? warn : silent), .watchdog = watchdog});
    stream.begin(plan.input, {.first_slice = first_slice});
    for (bool again = true; again; again = stream.repeat())
      stream_views(stream, executor.options().slots, plan, read, write, calls);
    if (part == 0 && review && !review(stream.flags())) return stream.abort();
    stream.end();
    if (plan.volume) take_volume(stream, executor, *plan.volume, first_slice, write_slice);
  }
}

}  // namespace tomoprep
