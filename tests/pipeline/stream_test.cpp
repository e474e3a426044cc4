// A stream over an executor that fails or hangs when it is told to.

#include <atomic>

#include "pipeline/stream/stream.hpp"
#include "pipeline/stream/sweep_loop.hpp"
#include "tests/support/rig.hpp"

namespace tomoprep::test {
namespace {

/// Takes two launches at a time, and ends only as many as it is allowed to.
class Puppet final : public Executor {
 public:
  explicit Puppet(ExecutorOptions options = {.slots = 8,
                                             .frames = Side::device,
                                             .external_results = true})
      : Executor(std::move(options)) {}

  [[nodiscard]] std::byte* input(int slot) const override {
    return options().frames == Side::host ? pixels_.at(slot).data() : nullptr;
  }
  [[nodiscard]] std::byte* output(int slot) const override { return input(slot); }
  [[nodiscard]] bool is_remote() const override { return true; }
  [[nodiscard]] bool reaches(const void* /*address*/) const override { return true; }
  void mark(int /*slot*/, Mark /*mark*/, void* /*stream*/) override {}
  [[nodiscard]] int room() const override {
    return started - collected_ < 2 ? options().launch_views : 0;
  }
  [[nodiscard]] std::byte* feed_room(int /*index*/) const override { return nullptr; }
  [[nodiscard]] std::byte* volume() const override { return nullptr; }
  std::span<const std::byte> fetch_slice(int /*slice*/, std::span<std::byte> room) override {
    return room;
  }
  void finish_volume(std::span<const ViewProjection> /*views*/, bool /*has_all*/) override {}
  void start(std::span<const Work> work, std::span<const Feed> /*feeds*/) override {
    if (started == bad_start) throw DeviceError("cannot start");
    launches.push_back(work.size());
    ++started;
  }
  std::span<const ViewReadings> collect() override {
    if (collected_ == bad_end) throw DeviceError("fell off the bus");
    if (collected_ >= allowed) return {};
    return std::span(counts_).first(launches[collected_++]);
  }
  [[nodiscard]] std::span<const double> pass_ms() const override { return {}; }
  void warm_up() override {}
  void load(const Plan& /*plan*/) override {}
  void rebuild(const Plan& /*plan*/) override {}

  int bad_start = -1;
  int bad_end = -1;
  std::atomic<int> allowed = 100;
  std::atomic<int> started = 0;
  std::vector<std::size_t> launches;  ///< Each launch's views.

 private:
  mutable std::array<std::array<std::byte, sizeof(float)>, 8> pixels_{};
  int collected_ = 0;
  std::array<ViewReadings, 8> counts_;
};

void submit_six(Stream& stream, const Plan& plan) {
  static std::array<float, 1> pixel{};
  auto* address = reinterpret_cast<std::byte*>(pixel.data());
  stream.begin(plan.input);
  stream.submit(6, [&](int i) {
    return Submission{.data = address, .id = static_cast<std::uint64_t>(i), .output = address};
  });
}

/// A letter for each: done, aborted or failed.
std::string fates_of_six(Stream& stream) {
  std::string fates;
  for (std::uint64_t id = 0; id < 6; ++id) {
    const Delivery result = stream.next(kLongWait).value();
    CHECK(result.id == id);
    fates += std::string_view("daf").at(static_cast<int>(result.outcome));
  }
  return fates;
}

}  // namespace

TEST_CASE("after a failure each accepted frame is reported before the error", "[stream]") {
  const Plan plan = Trial{"", Frames(6, FloatFrame({1, 1}))}.plan();
  Puppet puppet;
  const std::string cause = GENERATE("cannot start", "fell off the bus", "has hung");
  if (cause == "cannot start") puppet.bad_start = 3;
  if (cause == "fell off the bus") puppet.bad_end = 3;
  if (cause == "has hung") puppet.allowed = 3;
  std::string logged;
  Stream stream(
      puppet, plan,
      {.log = [&](LogLevel, const std::string& text) { logged += text; }, .watchdog = 100ms});
  submit_six(stream, plan);
  CHECK(fates_of_six(stream) == "dddfff");
  CHECK_HAS(logged, cause);
  CHECK(stream.has_failed());
  CHECK(stream.is_stuck() == (cause == "has hung"));
  // None of these may wait.
  CHECK_FAILS(DeviceError, cause, stream.next());
  CHECK_FAILS(DeviceError, cause, stream.drain());
  CHECK_FAILS(DeviceError, cause, stream.end());
  CHECK_FAILS(DeviceError, cause, stream.begin(plan.input));
}

TEST_CASE("a sweep from files ends when its GPU hangs", "[stream]") {
  const Plan plan = Trial{"", Frames(20, FloatFrame({1, 1}))}.plan();
  Puppet puppet({.slots = 4});
  puppet.allowed = 3;
  std::atomic<int> written = 0;
  CHECK_FAILS(HungDevice, "has hung",
              (stream_sweep(
                   puppet, plan, [](int, std::span<std::byte>) {},
                   [&](int, std::span<const std::byte>, const ViewCounts&) { ++written; },
                   Calls::at_once, {}, 100ms),
               0));
  CHECK(written == 3);
}

TEST_CASE("an abort drops exactly the frames that were not launched", "[stream]") {
  const Plan plan = Trial{"", Frames(6, FloatFrame({1, 1}))}.plan();
  Puppet puppet;
  puppet.allowed = 1;
  Stream stream(puppet, plan);
  submit_six(stream, plan);
  while (puppet.started < 3) std::this_thread::yield();
  CHECK_FAILS(UsageError, "no sweep 1", (stream.abort(1), 0));
  const bool has_ended = GENERATE(false, true);
  if (has_ended) {
    stream.end();
    stream.begin(plan.input);
  }
  stream.abort(has_ended ? std::optional<std::uint64_t>(0) : std::nullopt);
  CHECK_FALSE(stream.drain(10ms));
  if (has_ended) CHECK(stream.end() == 6);  // The next sweep is left open.
  puppet.allowed = 100;
  CHECK(fates_of_six(stream) == "dddaaa");
  CHECK_FALSE(stream.has_failed());
}

TEST_CASE("while the executor is busy a launch waits for the feeds of frames that can join it",
          "[stream]") {
  Plan plan = Trial{"", Frames(6, FloatFrame({1, 1}))}.plan();
  std::atomic<int> may_feed = 3;
  std::atomic<int> feeding = 0;
  plan.feeds.push_back({.fill = [&](const SweepInfo&, int view, std::span<std::byte>) {
    feeding = view;
    while (view >= may_feed) std::this_thread::yield();
  }});
  Puppet puppet({.slots = 8, .frames = Side::device, .external_results = true, .launch_views = 4});
  puppet.allowed = 0;
  Stream stream(puppet, plan);
  std::array<float, 1> pixel{};
  auto* address = reinterpret_cast<std::byte*>(pixel.data());
  const auto submit = [&](std::uint64_t first, int count) {
    stream.submit(count, [&](int i) {
      return Submission{.data = address, .id = first + i, .output = address};
    });
  };
  stream.begin(plan.input);
  submit(0, 2);
  while (puppet.started < 1) std::this_thread::yield();
  may_feed = 2;
  submit(2, 1);
  while (feeding < 2) std::this_thread::yield();
  submit(3, 3);
  may_feed = 3;  // View 2 gets its feed, and could be launched alone.
  while (feeding < 3) std::this_thread::yield();
  CHECK_FALSE(stream.drain(20ms));
  may_feed = 6;
  // The first launch must outlast the feeds: an idle executor rightly takes what is ready.
  while (puppet.started < 2) std::this_thread::yield();
  puppet.allowed = 100;
  stream.drain();
  CHECK(puppet.launches == std::vector<std::size_t>{2, 4});
}

TEST_CASE("a late frame is taken once if it is among the last 64") {
  ViewCounter counter(0, 0);
  const std::uint64_t jump = GENERATE(2, 63, 64, 65, 1000);
  counter.take(0);
  CHECK(counter.take(jump).missed == jump - 1);
  for (std::uint64_t id = 0; id <= jump; ++id) {
    if (id > 0 && id < jump && jump - id < ViewCounter::kLatest) CHECK(counter.take(id).is_late);
    CHECK_FAILS(UsageError, "submitted already", counter.take(id));
  }
  CHECK(counter.missing() == (jump > 64 ? jump - 64 : 0));
}

}  // namespace tomoprep::test
