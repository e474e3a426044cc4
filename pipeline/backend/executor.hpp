#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "kernels/view.hpp"
#include "pipeline/plan/plan.hpp"

namespace tomoprep {

class SlotMemory;

/// Host or device memory. For the CPU back end the two are the same.
enum class Side : std::uint8_t { host, device };

struct ExecutorOptions {
  /// The number of frames in flight. By default one is being read, one or two are crossing the bus,
  /// and one is being written.
  int slots = 4;
  Side frames = Side::host;
  Side results = Side::host;
  bool external_results = false;  ///< The caller supplies each result's memory, so slots have none.
  /// The most views that go in one launch. On a GPU, more than 1 needs frames and results on the
  /// device.
  int launch_views = 1;
  bool graph = true;   ///< Whether to use CUDA graphs. Plain launches serve profiling and testing.
  bool timed = false;  ///< Whether to time passes for pass_ms(). Only one launch is then in flight.
  /// Host memory for the slots, or null to let the executor allocate it. It must hold
  /// SlotLayout::bytes() for each slot.
  std::shared_ptr<SlotMemory> memory{};

  /// The number of feed rooms (staging buffers for one view's feeds): enough for the running launch
  /// and for the next one, which is prepared meanwhile.
  [[nodiscard]] int feed_rooms() const { return std::min(slots, std::max(4, 2 * launch_views)); }
};

/// Points in a caller's CUDA stream that a slot's next view can wait for.
enum class Mark : std::uint8_t {
  submitted,  ///< The frame has been written.
  released,   ///< The slot's last result has been read.
};

/// One view on its way through an executor.
struct Work {
  /// Its frames are on the sides that ExecutorOptions name. The executor sets `counts`.
  View view;
  const std::byte* feeds = nullptr;  ///< The feed room that holds the view's feeds.
  int slot = 0;
  ViewProjection projection{};  ///< Only for a plan with slices.
  bool after_submitted = false;
  bool after_released = false;
  std::int64_t index = -1;  ///< The view's number in its sweep.
  double angle_deg = 0;     ///< As measured, or else as planned. NaN if neither is known.

  [[nodiscard]] CustomView custom_view() const {
    return {index, angle_deg, view.mas, view.elapsed};
  }
};

/// Runs a plan's passes on views, in the order of the calls, without allocating. A Stream drives
/// it. Only one thread may call it at a time, except where noted.
class Executor {
 public:
  explicit Executor(ExecutorOptions options) : options_(std::move(options)) {}
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  /// Waits for the work in flight.
  virtual ~Executor() = default;

  // Any thread may call these at any time:

  [[nodiscard]] const ExecutorOptions& options() const { return options_; }
  /// A slot's input and output frames, without gaps between rows. Null if the options give slots no
  /// such frame.
  [[nodiscard]] virtual std::byte* input(int slot) const = 0;
  [[nodiscard]] virtual std::byte* output(int slot) const = 0;
  /// The finished volume, on the options' side for results. Its Mark is that of slot number
  /// `slots`.
  [[nodiscard]] virtual std::byte* volume() const = 0;
  /// A share in the memory of a slot's output, or from slot number `slots` on, of the volume. It
  /// keeps that, and little else, after the executor has gone.
  [[nodiscard]] virtual std::shared_ptr<void> share(int /*slot*/) const { return nullptr; }
  /// Returns a slice of the volume in host memory: in place if it is there, else copied to `room`.
  virtual std::span<const std::byte> fetch_slice(int slice, std::span<std::byte> room) = 0;
  /// Whether the work runs off the CPU, so that threads can afford to spin-wait for it.
  [[nodiscard]] virtual bool is_remote() const = 0;
  /// Whether kernels can access this address. Does not block.
  [[nodiscard]] virtual bool reaches(const void* address) const = 0;
  /// Records an event in the caller's CUDA `stream`, for the slot's next view to wait on. Does not
  /// block.
  virtual void mark(int slot, Mark mark, void* stream) = 0;

  /// A host staging buffer for one view's feeds, laid out by Feed::staged. There are feed_rooms()
  /// of them, and one may be refilled once its view has been collected.
  [[nodiscard]] virtual std::byte* feed_room(int index) const = 0;
  [[nodiscard]] int feed_rooms() const { return options_.feed_rooms(); }

  /// Whether a kernel reads this feed. If not, it need not be written.
  [[nodiscard]] virtual bool reads(const Feed& /*feed*/) const { return true; }

  /// How many views the next launch may have. 0 if an earlier launch must be collected first.
  [[nodiscard]] virtual int room() const = 0;
  /// Launches views of one sweep. On a GPU the launch is asynchronous.
  virtual void start(std::span<const Work> work, std::span<const Feed> feeds) = 0;
  /// Launches the end of the volume, which these views have been added to. It needs room() like
  /// start(), and is collected like a launch of one view.
  virtual void finish_volume(std::span<const ViewProjection> views, bool has_all_views) = 0;
  /// Retires the oldest launch and returns its views' readings, which are valid until the next
  /// start(). Empty if that launch is still running.
  virtual std::span<const ViewReadings> collect() = 0;
  /// Each pass's time in the launch that was last collected.
  [[nodiscard]] virtual std::span<const double> pass_ms() const = 0;

  // These may be called only with no launch in flight:

  /// Puts a launch into the caller's CUDA stream, which may be capturing. Its frames are on the
  /// device, it has no use for the feeds' rooms once this returns, and it is never collected.
  virtual void enqueue(std::span<const Work> /*work*/, std::span<const Feed> /*feeds*/,
                       void* /*stream*/) {
    throw UsageError("only the CUDA back end can work in the caller's stream");
  }
  /// Pays the one-off costs that would otherwise delay the first view.
  virtual void warm_up() = 0;
  /// Loads the constants of a plan with the same layout (see Plan::has_layout_of()).
  virtual void load(const Plan& plan) = 0;
  /// Switches to any plan for the same frames, keeping only the slots. A failure changes nothing.
  virtual void rebuild(const Plan& plan) = 0;

 private:
  ExecutorOptions options_;
};

}  // namespace tomoprep
