#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <algorithm>
#include "kernels/view.hpp"
#include "pipeline/plan/plan.hpp"

namespace tomoprep {

class SlotMemory;

/// Whose memory something is in. For the CPU back end the two are the same.
enum class Side : std::uint8_t { host, device };

struct ExecutorOptions {
  /// Frames in flight. One is read, one or two cross the bus, and one is written.
  int slots = 4;
  Side frames = Side::host;
  Side results = Side::host;
  bool external_results = false;  ///< The slots have no room for results.
  /// The most views that go in one launch. On a GPU, more than 1 needs frames and results on the
  /// device.
  int launch_views = 1;
  bool graph = true;   ///< Off: plain launches, for profiling and testing.
  bool timed = false;  ///< For pass_ms(). It then takes one launch at a time.
  /// For the slots, in place of memory of the executor's own. It needs a SlotLayout's bytes for
  /// each.
  std::shared_ptr<SlotMemory> memory{};

  /// Enough for the launch that runs, and for the next to be made ready meanwhile.
  [[nodiscard]] int feed_rooms() const { return std::min(slots, std::max(4, 2 * launch_views)); }
};

/// Points in a caller's CUDA stream that a slot's next view can wait for.
enum class Mark : std::uint8_t {
  submitted,  ///< The frame has been written.
  released,   ///< The slot's last result has been read.
};

/// One view on its way through an executor.
struct Work {
  View view;  ///< Its frames are on the options' sides. The executor sets the counts.
  const std::byte* feeds = nullptr;  ///< A feed room that holds the view's feeds.
  int slot = 0;
  bool after_submitted = false;
  bool after_released = false;
};

/// Runs a plan's passes on views, in the order of the calls, without allocating. A Stream drives
/// it. Unless a call says otherwise, it is for one thread at a time.
class Executor {
 public:
  explicit Executor(ExecutorOptions options) : options_(std::move(options)) {}
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  /// Waits for the work in flight.
  virtual ~Executor() = default;

  // For any thread at any time:

  [[nodiscard]] const ExecutorOptions& options() const { return options_; }
  /// A slot's frames, without gaps between rows. Null where the options leave it none.
  [[nodiscard]] virtual std::byte* input(int slot) const = 0;
  [[nodiscard]] virtual std::byte* output(int slot) const = 0;
  /// Whether its work leaves the processor free, so that threads can afford to spin for it.
  [[nodiscard]] virtual bool is_remote() const = 0;
  /// Whether kernels can use this address. It does not block.
  [[nodiscard]] virtual bool reaches(const void* address) const = 0;
  /// Notes how far `stream` has come. It does not block.
  virtual void mark(int slot, Mark mark, void* stream) = 0;

  /// Host memory for the feeds of one view, laid out by Feed::staged. There are feed_rooms() of
  /// them, and one may be filled again once its view has been collected.
  [[nodiscard]] virtual std::byte* feed_room(int index) const = 0;
  [[nodiscard]] int feed_rooms() const { return options_.feed_rooms(); }

  /// How many views the next launch may have: 0 until an earlier one has been collected.
  [[nodiscard]] virtual int room() const = 0;
  /// Launches views of one sweep. A GPU returns at once.
  virtual void start(std::span<const Work> work, std::span<const Feed> feeds) = 0;
  /// The counts of the oldest launch's views, valid until the next start(). Empty if it is still
  /// running.
  virtual std::span<const ViewCounts> collect() = 0;
  /// What each pass took in the launch that was last collected.
  [[nodiscard]] virtual std::span<const double> pass_ms() const = 0;

  // Only with no launch in flight:

  /// Does what the first view would otherwise pay for.
  virtual void warm_up() = 0;
  /// Takes the constants of a plan of the same structure.
  virtual void load(const Plan& plan) = 0;
  /// Takes any plan for the same frames, and keeps only the slots. A failure changes nothing.
  virtual void rebuild(const Plan& plan) = 0;

 private:
  ExecutorOptions options_;
};

}  // namespace tomoprep
