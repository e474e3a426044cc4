#pragma once

#include <array>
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
  LogSink log{};  ///< Receives messages, one at a time, on any thread.
  /// The result callback, which replaces next() and runs on a thread of its own. It must not throw.
  std::function<void(const Delivery&)> deliver{};
  Timeout watchdog{};  ///< If no launch finishes for this long, the GPU is considered hung.
};

/// Keeps a result's pixels and thumbnail valid, even after their stream and executor have gone.
using ResultShare = std::array<std::shared_ptr<void>, 2>;

/// The queue of frames in front of an executor, for scanners and for files alike.
///
/// A frame holds a slot from its submission until its result is released. One thread makes all
/// launches, in the order of submission, and polls for their completion. So no caller waits for
/// CUDA, and nothing relies on host callbacks, which a lost GPU never runs.
///
/// A plan's feeds are written on another thread, as one may have to read a flat from disk.
///
/// Any thread may make any call. After a failure of the executor, every accepted frame is still
/// delivered, and calls then throw that failure.
///
/// With slices, each frame's result has no pixels, and the end of a sweep queues one more result:
/// the volume. There is one volume's memory, so later frames wait until that is released.
class Stream {
 public:
  /// `executor` and `plan` must outlive the stream. The plan need not keep its constants.
  Stream(Executor& executor, const Plan& plan, StreamOptions options = {});
  ~Stream() { close(); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// Opens a sweep and returns its number. Earlier sweeps may still be in flight.
  std::uint64_t begin(SweepInfo sweep, const SweepStart& start = {});
  /// Restarts the open sweep with corrected air levels, if its views together show that some had
  /// the wrong one. True if it did, and all frames must then be submitted again. The caller must
  /// hold the whole stack, and have taken all of the sweep's results.
  bool repeat();
  /// The flags of the open sweep's views, judged together. All its results must have been taken.
  [[nodiscard]] std::vector<std::uint32_t> flags() const;
  /// Ends the open sweep, and returns how many views never arrived.
  std::uint64_t end();
  /// Aborts the open sweep, or the one with this number: ends it, and drops its frames that have
  /// not been launched.
  void abort(std::optional<std::uint64_t> number = {});

  /// Lends a slot's input buffer, to be filled and submitted. Null if no slot is free in time.
  std::byte* borrow(Timeout timeout = {});
  void give_back(const std::byte* input);

  /// Accepts all of `frame(0)` to `frame(frames - 1)` or none. False if the queue stays too full.
  /// If `sweep` is given, throws UsageError unless that is the open sweep's number.
  bool submit(std::size_t frames, const std::function<Submission(int)>& frame, Timeout timeout = {},
              std::optional<std::uint64_t> sweep = {});

  /// Puts frames of the open sweep into the caller's CUDA stream, from device to device, past the
  /// queue, which must have finished its own. They give no Delivery.
  void enqueue(std::size_t frames, const std::function<Submission(int)>& frame, void* stream);

  std::optional<Delivery> next(Timeout timeout = {});
  [[nodiscard]] ResultShare share(int slot) const;
  /// Frees a result's slot. With `after`, the slot is not overwritten until the work enqueued so
  /// far in that CUDA stream has ended.
  void release(int slot, std::optional<void*> after = {});

  /// Waits until all frames accepted so far are finished, and have been through `deliver`. False if
  /// the time runs out.
  bool drain(Timeout timeout = {});
  /// Waits until no frame is in flight. The executor and the plan may then be changed, until the
  /// next begin(). Throws UsageError if a sweep is open.
  void pause();
  /// Stops the next sweep from carrying state over. False if there was no state to carry.
  bool forget();
  /// Fails the stream, after an error in a call on the executor that the stream did not make.
  void fail(const std::exception_ptr& failure);

  /// Drops all frames that have not been launched, and waits for the others. `deliver` may call it.
  void wind_down();
  /// Aborts an open sweep, finishes the other frames, and joins the threads. Results stay valid.
  /// Must not be called from `deliver`.
  void close() noexcept;

  void log(LogLevel severity, const std::string& message) const;
  /// An upper bound on Delivery::slot.
  [[nodiscard]] std::size_t slot_count() const { return slots_.size(); }
  /// Whether the calling thread is in `deliver`.
  [[nodiscard]] bool is_delivering() const { return std::this_thread::get_id() == announcing_; }
  /// Throws UsageError if a result has yet to be taken, or if a volume is held.
  void check_idle() const;
  [[nodiscard]] bool has_failed() const;
  /// Whether the watchdog has fired, so that waiting for the executor might never end.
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
  void queue_volume();

  // In intake.cpp:
  [[nodiscard]] int slot_of(const std::byte* input) const;
  void check_can_wait(Timeout timeout) const;
  void check_memory(const Submission& frame) const;
  void check_turns(int count, const std::function<Submission(int)>& frame) const;
  void check_can_enqueue() const;
  void accept(const Submission& frame);
  void fill(Slot& slot, const Submission& frame, bool marks);

  // In dispatch.cpp:
  void feed();
  void write_feeds(Lock& lock, std::uint64_t first, std::uint64_t end);
  void dispatch();
  bool has_next();
  bool is_launchable();
  bool waits_for_volume();
  bool waits_for_feeds();
  void fill_feeds(const LiveSweep& sweep, std::uint64_t view, std::byte* room) const;
  int periods_until(const LiveSweep& sweep, std::uint64_t view);
  std::size_t gather(std::span<Work> work);
  bool launch(Lock& lock);
  void collect(Lock& lock);
  void judge(std::span<const ViewReadings> launch);
  void finish(Lock& lock, FrameOutcome outcome);
  void warn_of_gap(Lock& lock, const Delivery& delivery) const;
  void announce();

  Executor& executor_;
  const Plan& plan_;
  const StreamOptions options_;
  const SweepInfo input_;
  const SweepInfo output_;
  std::vector<const std::byte*> inputs_;  ///< The slots' input buffers, by rising address.

  mutable std::mutex mutex_;
  mutable std::mutex logging_;
  Signal feed_came_;
  Signal work_came_;
  Signal slot_came_;
  Signal result_came_;
  std::vector<Slot> slots_;
  std::vector<int> free_;
  /// The slots that stand for volumes. Each sweep whose frames wait in the queue may need one.
  std::vector<int> free_volumes_;
  std::vector<int> order_;
  const std::size_t thumbnail_bytes_;
  const std::shared_ptr<std::vector<std::uint8_t>> thumbnails_;  ///< One for each frame's slot.
  // How many frames have reached each step. No count exceeds the one above it.
  std::uint64_t accepted_ = 0;
  std::uint64_t started_ = 0;
  std::uint64_t finished_ = 0;
  std::uint64_t delivered_ = 0;
  std::uint64_t announced_ = 0;

  std::shared_ptr<LiveSweep> open_;
  std::uint64_t sweeps_ = 0;
  Moment due_{};  ///< When the frame after the last sweep's end is due.
  /// When the latest frame that the executor's state has seen was due.
  std::optional<Moment> launched_;
  Clock::time_point progress_;
  std::exception_ptr failure_;
  bool is_stuck_ = false;
  bool is_volume_taken_ = false;  ///< From the launch of a volume's end until its release.
  bool is_closing_ = false;

  std::atomic<std::thread::id> announcing_;
  std::mutex joining_;
  std::jthread dispatcher_;
  std::jthread feeder_;
  std::jthread announcer_;
};

}  // namespace tomoprep
