#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "pipeline/backend/executor.hpp"
#include "pipeline/stream/live_sweep.hpp"
#include "pipeline/stream/signal.hpp"

namespace tomoprep {

struct StreamOptions {
  LogSink log{};  ///< Called one at a time, from any thread.
  /// Takes the results in place of next(), on a thread of its own. It may not throw.
  std::function<void(const Delivery&)> deliver{};
  Timeout watchdog{};  ///< A launch that takes longer is taken for a lost GPU.
};

/// The queue of frames before an executor, for scanners and for files alike.
///
/// A frame holds a slot from its submission until its result is released. One thread makes all
/// launches, in the order of the submissions, and polls for their ends. So no caller waits for
/// CUDA, and nothing rests on host callbacks, which a lost GPU never runs.
///
/// A plan's feeds are written on another thread, as one may have to read a flat from disk.
///
/// Any thread may make any call. After a failure of the executor, all that was accepted is still
/// delivered, and calls then throw that failure.
class Stream {
 public:
  /// Both must outlive this. The plan needs no constants.
  Stream(Executor& executor, const Plan& plan, StreamOptions options = {});
  ~Stream() { close(); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// Gives the sweep's number. Earlier sweeps may still be in flight.
  std::uint64_t begin(SweepInfo sweep, const SweepStart& start = {});
  /// For a caller that holds the whole stack, and has taken all results of the open sweep. If its
  /// views together show that some had the wrong air level, it begins the sweep anew with the right
  /// ones, and all frames must be submitted again.
  bool repeat();
  /// Says how many views never came.
  std::uint64_t end();
  /// Drops the frames that are not yet launched of the open sweep, or of the one with this number,
  /// and ends it.
  void abort(std::optional<std::uint64_t> number = {});

  /// A slot's input, to fill and submit. Null if none is free in time.
  std::byte* borrow(Timeout timeout = {});
  void give_back(const std::byte* input);

  /// Takes all of `frame(0)` to `frame(frames - 1)` or none. False if the queue stays too full.
  /// With `sweep`, they are only taken into the sweep of that number.
  bool submit(std::size_t frames, const std::function<Submission(int)>& frame, Timeout timeout = {},
              std::optional<std::uint64_t> sweep = {});

  std::optional<Delivery> next(Timeout timeout = {});
  /// With `after`, the slot is not written before that CUDA stream's work so far has ended.
  void release(int slot, std::optional<void*> after = {});

  /// Waits until all that is accepted so far is finished, and has been through `deliver`.
  bool drain(Timeout timeout = {});
  /// Waits until the executor and the plan may be changed, as they may until the next begin().
  /// Throws UsageError if a sweep is open.
  void pause();
  /// Keeps the next sweep from carrying state over. False if there was none.
  bool forget();
  /// For a failure of the executor in a call from outside.
  void fail(const std::exception_ptr& failure);

  /// Aborts an open sweep, finishes the rest, and ends the threads. Results stay valid.
  /// Not from `deliver`.
  void close() noexcept;

  void log(LogLevel severity, const std::string& message) const;
  /// Whether the calling thread is in `deliver`.
  [[nodiscard]] bool is_delivering() const { return std::this_thread::get_id() == announcing_; }
  [[nodiscard]] bool has_failed() const;
  /// Whether a launch has outlasted the patience, so that waiting for the executor may not end.
  [[nodiscard]] bool is_stuck() const;

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Clock = std::chrono::steady_clock;

  enum class Phase : std::uint8_t { free, lent, filling, unfed, queued, delivered };

  struct Slot {
    Phase phase = Phase::free;
    Work work;
    Delivery delivery;
    std::shared_ptr<LiveSweep> sweep;
    std::uint64_t range = 0;
  };

  struct Moment {
    std::uint64_t epoch;
    std::uint64_t tick;
  };

  /// The slot of the frame that was accepted as number `position`.
  Slot& at(std::uint64_t position) { return slots_[order_[position % order_.size()]]; }
  void check_usable() const;
  void expect(Signal& change) const;
  void free(int slot);
  void conclude(Lock& lock, bool aborted);
  void report(Lock& lock, const LiveSweep& sweep) const;
  void fail(Lock& lock, const std::exception_ptr& failure);
  Delivery take();

  // In intake.cpp:
  [[nodiscard]] int slot_of(const std::byte* input) const;
  void check_can_wait(Timeout timeout) const;
  void check_memory(const Submission& frame) const;
  void check_turns(int count, const std::function<Submission(int)>& frame) const;
  void accept(const Submission& frame);
  void fill(Slot& slot, const Submission& frame, bool marks);

  // In dispatch.cpp:
  void feed();
  void write_feeds(Lock& lock, std::uint64_t first, std::uint64_t end);
  void dispatch();
  bool has_next();
  bool is_launchable();
  bool launch(Lock& lock);
  void collect(Lock& lock);
  void finish(Lock& lock, FrameOutcome outcome, const ViewCounts& counts = {});
  void warn_of_gap(Lock& lock, const Delivery& delivery) const;
  void announce();

  Executor& executor_;
  const Plan& plan_;
  const StreamOptions options_;
  const SweepInfo input_;
  const SweepInfo output_;
  std::vector<const std::byte*> inputs_;  ///< The slots' own, in rising order.

  mutable std::mutex mutex_;
  mutable std::mutex logging_;
  Signal feed_came_;
  Signal work_came_;
  Signal slot_came_;
  Signal result_came_;
  std::vector<Slot> slots_;
  std::vector<int> free_;
  std::vector<int> order_;
  // Frames so far. None is ahead of the one before it.
  std::uint64_t accepted_ = 0;
  std::uint64_t started_ = 0;
  std::uint64_t finished_ = 0;
  std::uint64_t delivered_ = 0;
  std::uint64_t announced_ = 0;

  std::shared_ptr<LiveSweep> open_;
  std::uint64_t sweeps_ = 0;
  Moment due_{};                    ///< Of the frame after the last sweep's.
  std::optional<Moment> launched_;  ///< Of the latest frame that the executor's state has seen.
  Clock::time_point progress_;
  std::exception_ptr failure_;
  bool is_stuck_ = false;
  bool is_closing_ = false;

  std::atomic<std::thread::id> announcing_;
  std::mutex joining_;
  std::jthread dispatcher_;
  std::jthread feeder_;
  std::jthread announcer_;
};

}  // namespace tomoprep
