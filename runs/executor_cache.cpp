#include "runs/executor_cache.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>

#include "io/disk/hash.hpp"
#include "pipeline/backend/out_of_memory.hpp"
#include "pipeline/backend/slot_memory.hpp"
#include "runs/slots.hpp"

namespace tomoprep {
namespace {

/// The mutex for building and destroying executors. Freeing memory synchronises a GPU, so it must
/// wait while another thread captures a graph.
std::mutex& building() {
  static std::mutex mutex;
  return mutex;
}

/// Allocates host memory for slots. Null if there is not enough.
std::shared_ptr<SlotMemory> slot_memory(std::size_t bytes) {
  try {
    return std::make_shared<SlotMemory>(bytes);
  } catch (const OutOfMemory&) {
    return nullptr;
  }
}

std::string hash_of_constants(const Plan& plan) {
  Hasher hasher;
  for (const Constant& constant : plan.constants) hasher.add(constant.bytes);
  return hasher.digest();
}

Plan without_constants(Plan& plan) {
  std::vector<Constant> constants = std::exchange(plan.constants, {});
  Plan copy = plan;
  plan.constants = std::move(constants);
  return copy;
}

}  // namespace

void ExecutorCache::expect(const SweepInfo& input, DType output_type) {
  if (memory_ || !device_.may_be_gpu()) return;
  Plan likely;
  likely.input = likely.output = input;
  likely.output.type = output_type;
  const int threads = device_.threads();
  memory_ =
      slot_memory(SlotLayout(likely, {}).bytes() * options_for_files(likely, threads, false).slots);
  if (!memory_) return;
  touching_ = std::jthread([memory = memory_, threads](const std::stop_token& stop) {
    memory->touch(divide_up(threads, 3), stop);
  });
}

const Planned* ExecutorCache::recall(const std::string& plan_key, const SweepInfo& input) {
  const auto found = std::ranges::find_if(kept_, [&](const Kept& kept) {
    return !plan_key.empty() && kept.planned.plan_key == plan_key;
  });
  if (found == kept_.end()) return nullptr;
  kept_.splice(kept_.begin(), kept_, found);
  found->planned.plan.input = input;  // The new study's mAs may differ.
  return &found->planned;
}

void ExecutorCache::provide(Planned planned, bool graph) {
  if (device_.is_hung()) throw HungDevice("the GPU has hung");
  const std::string constants = hash_of_constants(planned.plan);
  ComputeBackend& backend = device_.backend();
  ExecutorOptions options =
      options_for_files(planned.plan, device_.threads(), backend.name() == "cpu");
  options.graph = graph;
  Plan plan = std::exchange(planned.plan, {});
  planned.plan = without_constants(plan);

  const auto found = std::ranges::find_if(kept_, [&](const Kept& kept) {
    return kept.constants == constants && kept.executor->options().graph == graph &&
           kept.planned.plan.has_layout_of(plan);
  });
  if (found != kept_.end() && found->slots_asked >= options.slots) {
    found->planned = std::move(planned);
    return kept_.splice(kept_.begin(), kept_, found);
  }
  const std::size_t bytes = least_bytes(plan, options);
  if (touching_.joinable()) touching_.join();
  const std::scoped_lock lock(building());
  if (found != kept_.end()) kept_.erase(found);
  make_room(bytes);
  const int slots = options.slots;
  kept_.push_front(
      {std::move(planned), constants, bytes, slots, build(backend, plan, std::move(options))});
  ++builds_;
}

void ExecutorCache::sweep(const ReadView& read, const WriteView& write, const Warn& warn,
                          double watchdog, const WriteSlice& write_slice, const Review& review) {
  try {
    stream_sweep(current(), current_plan(), read, write, Calls::at_once, warn, in_seconds(watchdog),
                 write_slice, review);
  } catch (const HungDevice&) {
    device_.mark_hung();
    throw;
  }
}

void ExecutorCache::clear() {
  if (device_.is_hung()) return abandon(std::pair(std::exchange(kept_, {}), std::move(memory_)));
  const std::scoped_lock lock(building());
  kept_.clear();
  memory_.reset();
}

std::unique_ptr<Executor> ExecutorCache::build(ComputeBackend& backend, const Plan& plan,
                                               ExecutorOptions options) {
  const std::size_t bytes = SlotLayout(plan, options).bytes() * options.slots;
  if (!memory_ || memory_->size() < bytes) memory_ = slot_memory(bytes);
  options.memory = memory_;
  if (!kept_.empty()) {
    try {
      return backend.build(plan, options);
    } catch (const DeviceError&) {
      kept_.clear();  // The cached executors may hold the memory that is needed.
    }
  }
  memory_.reset();  // Drop this reference, so that a retry with fewer slots frees the memory.
  std::unique_ptr<Executor> executor = build_what_fits(backend, plan, std::move(options));
  memory_ = executor->options().memory;
  return executor;
}

void ExecutorCache::make_room(std::size_t bytes) {
  const auto add = [](std::size_t sum, const Kept& kept) { return sum + kept.bytes; };
  while (!kept_.empty() && (kept_.size() >= kMostExecutors ||
                            std::accumulate(kept_.begin(), kept_.end(), bytes, add) > kMostBytes)) {
    kept_.pop_back();
  }
}

}  // namespace tomoprep
