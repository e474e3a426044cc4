#include "pipeline/backend/out_of_memory.hpp"
#include "pipeline/backend/slot_memory.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {
namespace {

/// The CPU's back end, with room for so many slots.
class Cramped final : public ComputeBackend {
 public:
  explicit Cramped(int room) : room_(room) {}

  [[nodiscard]] std::string name() const override { return real_->name(); }
  [[nodiscard]] std::string description() const override { return real_->description(); }
  [[nodiscard]] std::size_t memory_bytes() const override { return real_->memory_bytes(); }
  std::unique_ptr<Executor> build(const Plan& plan, const ExecutorOptions& options) override {
    if (options.slots > room_) throw OutOfMemory("no room");
    return real_->build(plan, options);
  }
  Footprint memory_need(const Plan& /*plan*/, const ExecutorOptions& options) override {
    return {std::size_t{3 << 20} * options.slots, std::size_t{5 << 20} * options.slots};
  }
  std::shared_ptr<void> pin(void* /*memory*/, std::size_t /*bytes*/) override { return {}; }
  Buffer allocate(std::size_t bytes) override { return real_->allocate(bytes); }
  void copy(std::byte* /*to*/, const std::byte* /*from*/, std::size_t /*bytes*/) override {}
  void finish_copies() override {}

 private:
  int room_;
  std::unique_ptr<ComputeBackend> real_ = ComputeBackend::open({.kind = BackendKind::cpu});
};

}  // namespace

TEST_CASE("with too little memory there are fewer slots and then the need is said") {
  const Plan plan = Trial{"", {FloatFrame({8, 8})}}.plan();
  const ExecutorOptions wanted{
      .slots = 13, .launch_views = 4, .memory = std::make_shared<SlotMemory>(1 << 20)};
  for (const auto& [room, slots] : {std::pair{13, 13}, {12, 6}, {3, 3}, {2, 1}}) {
    Cramped backend(room);
    const ExecutorOptions got = build_what_fits(backend, plan, wanted)->options();
    CHECK(got.slots == slots);
    CHECK(got.launch_views <= slots);
    CHECK((got.memory != nullptr) == (slots == 13));
  }
  Cramped full(0);
  CHECK_FAILS(OutOfMemory,
              concat("no room; with 1 frame in flight, these stages need ", byte_size(3 << 20),
                     " on the host and ", byte_size(5 << 20), " on the GPU"),
              build_what_fits(full, plan, wanted));
  CHECK_FAILS(OutOfMemory, "with 13 frames", build_or_explain(full, plan, wanted));
}

}  // namespace tomoprep::test
