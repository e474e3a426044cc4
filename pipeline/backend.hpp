#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/view.hpp"
#include "pipeline/plan.hpp"

namespace tomoprep {

class SlotMemory;

enum class BackendKind : std::uint8_t { automatic, cuda, cpu };

struct BackendOptions {
  BackendKind kind = BackendKind::automatic;
  int device = 0;
  int threads = 0;  ///< 0 for all that the process may use.
  /// Whether `device` counts round the GPUs that there are, as a rank among a node's processes
  /// does.
  bool device_wraps = false;
  /// Leaves the GPU current on the threads that call, for a program with no other use for CUDA.
  /// Going back to a thread's default device would open a context on GPU 0 as well.
  bool device_stays_current = false;
};

struct ExecutorOptions {
  /// Host frames in flight. One is read, one or two cross the bus, and one is written.
  int slots = 4;
  int launch_views = 1;  ///< The most resident views that go in one launch.
  bool graph = true;     ///< Off: plain launches, for profiling and testing.
  /// For the slots, in place of memory of the executor's own. It needs a SlotLayout's bytes for
  /// each.
  std::shared_ptr<SlotMemory> memory{};
};

/// Runs a plan, view by view in the order of the calls, without allocating. Slots may be started
/// from any thread, one at a time, while other threads finish theirs. View 0 begins a sweep.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  /// Waits for the work in flight.
  virtual ~Executor() = default;

  [[nodiscard]] virtual int slots() const = 0;
  /// A slot's frames, in host memory, without gaps between rows.
  virtual std::span<std::byte> input(int slot) = 0;
  virtual std::span<const std::byte> output(int slot) = 0;

  /// Takes the angles and the feeds for the sweeps to come from `plan`, and keeps its graphs and
  /// memory. In all else, `plan` must equal the one it was built for. Not while views are in
  /// flight.
  virtual void adopt(const Plan& plan) = 0;

  /// Starts on the slot's input as view `index` of a sweep, and returns at once.
  virtual void start(int slot, int index) = 0;
  /// Waits until the slot's output is there.
  virtual Counts finish(int slot) = 0;

  /// Starts on up to ExecutorOptions::launch_views views whose frames are in the back end's own
  /// memory. Not while slots are in flight.
  virtual void start_resident(std::span<const View> views) = 0;
  /// Waits for them, and gives the counts of the last launch's views.
  virtual std::span<const Counts> finish_resident() = 0;
};

/// Where work runs: a GPU, or the CPU's threads.
class Backend {
 public:
  using Buffer = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

  /// Throws DeviceError if CUDA is asked for and does not work.
  static std::unique_ptr<Backend> open(const BackendOptions& options);

  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// "cuda" or "cpu".
  [[nodiscard]] virtual std::string name() const = 0;
  /// The card; or the threads and vector instructions, and why no GPU was taken.
  [[nodiscard]] virtual std::string description() const = 0;

  /// Does all allocation, capture and warm-up. The executor must not outlive this.
  virtual std::unique_ptr<Executor> build(Plan plan, const ExecutorOptions& options) = 0;

  /// Memory for resident frames.
  virtual Buffer allocate(std::size_t bytes) = 0;
  /// Starts a copy between any of host memory and Buffers, at the best rate the back end has.
  virtual void copy(std::byte* to, const std::byte* from, std::size_t bytes) = 0;
  virtual void finish_copies() = 0;
};

}  // namespace tomoprep
