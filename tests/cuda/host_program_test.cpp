// A pipeline beside a program that uses CUDA itself.

#include <dlfcn.h>

#include <atomic>
#include <future>
#include <thread>

#include "kernels/cuda/resources.hpp"
#include "tests/support/rig.hpp"

namespace tomoprep::test {
namespace {

/// Holds a stream up until it is opened, or a test has had time to fail.
class Gate {
 public:
  explicit Gate(cudaStream_t stream) : stream_(stream) {
    const auto hold = [](void* self) { static_cast<Gate*>(self)->opened_.wait_for(10s); };
    cuda::check(cudaLaunchHostFunc(stream, hold, this), "close a gate");
  }
  ~Gate() { open(); }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  [[nodiscard]] bool holds() const { return cudaStreamQuery(stream_) == cudaErrorNotReady; }

  void open() noexcept {
    if (!std::exchange(is_open_, true)) opening_.set_value();
    static_cast<void>(cudaStreamSynchronize(stream_));
  }

 private:
  cudaStream_t stream_;
  std::promise<void> opening_;
  std::future<void> opened_ = opening_.get_future();
  bool is_open_ = false;
};

/// A rig whose frames and results are on the device.
struct DeviceRig : Rig {
  explicit DeviceRig(int views, int queue) : Rig(BackendKind::cuda, views) {
    options.queue = queue;
    options.frame_memory = options.result_memory = v1::Memory::device;
    for (int view = 0; view < views; ++view) {
      cuda::copy(at(view), frame(view).data, bytes, stream.get());
    }
    cuda::wait(stream.get());
  }

  [[nodiscard]] std::byte* at(int view) const { return memory.get() + (view * bytes); }
  [[nodiscard]] v1::Frame on_device(int view) const {
    return {.data = at(view), .id = frame(view).id, .stream = stream.get()};
  }
  [[nodiscard]] FloatFrame fetch(const void* pixels) const {
    FloatFrame host(size);
    cuda::copy(host.pixels.data(), pixels, 2 * bytes, stream.get());
    cuda::wait(stream.get());
    return host;
  }

  std::size_t bytes = 2 * size.pixels();
  cuda::Stream stream = cuda::make_stream("the caller's");
  cuda::DeviceMemory memory = cuda::allocate_device(bytes * frames.size());
};

}  // namespace

TEST_CASE("enqueue works in the caller's stream without a wait, and can be captured",
          "[cuda][stream][gated]") {
  DeviceRig rig(6, 4);
  rig.options.external_results = true;
  rig.options.graph = GENERATE(true, false);
  v1::Pipeline pipeline = rig.build();
  const Frames expected = rig.fresh(rig.sweep());
  cudaStream_t stream = rig.stream.get();
  const std::size_t all = 2 * rig.bytes * expected.size();
  const cuda::DeviceMemory results = cuda::allocate_device(all);
  std::vector<v1::Frame> frames;
  for (int view = 0; view < std::ssize(expected); ++view) {
    frames.push_back(rig.on_device(view));
    frames.back().output = results.get() + (2 * rig.bytes * view);
  }
  const auto sweep = [&] {
    pipeline.begin_sweep(rig.sweep());
    pipeline.enqueue(std::span(frames).first(1), stream);
    pipeline.enqueue(std::span(frames).subspan(1), stream);
    CHECK(pipeline.end_sweep() == 0);
  };
  const auto check_and_clear = [&] {
    for (std::size_t view = 0; view < expected.size(); ++view)
      check_close(rig.fetch(frames[view].output), widen(expected[view]), kStageTolerance);
    cuda::check(cudaMemsetAsync(results.get(), 0, all, stream), "clear the results");
  };

  Gate gate(stream);
  sweep();
  sweep();
  CHECK(gate.holds());
  gate.open();
  check_and_clear();

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t captured = nullptr;
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  sweep();
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiateWithFlags(&captured, graph, 0) == cudaSuccess);
  // The graph keeps its own angles, whatever sweep has come since.
  v1::Sweep other = rig.sweep();
  for (double& angle : other.angles_deg) angle /= 2;
  pipeline.begin_sweep(other);
  pipeline.submit(frames[0]);
  CHECK(next_of(pipeline).outcome() == v1::Outcome::done);
  for (int round = 0; round < 2; ++round) {
    REQUIRE(cudaGraphLaunch(captured, stream) == cudaSuccess);
    check_and_clear();
  }
  cuda::wait(stream);
  CHECK(cudaGraphExecDestroy(captured) == cudaSuccess);
  CHECK(cudaGraphDestroy(graph) == cudaSuccess);
}

TEST_CASE("enqueue refuses a pipeline whose frames are on the host", "[cuda][stream]") {
  const Rig rig(BackendKind::cuda);
  v1::Pipeline pipeline = rig.build();
  pipeline.begin_sweep(rig.sweep());
  const v1::Frame frame = rig.frame(0);
  CHECK_FAILS(v1::Error, "device", (pipeline.enqueue({&frame, 1}, nullptr), 0));
}

TEST_CASE("another thread may allocate and copy while pipelines are built", "[cuda][stream]") {
  Rig rig(BackendKind::cuda, 3, {300, 200});
  rig.toml.insert(rig.toml.find("{type = \"log"),
                  "{type = 'deglare', fraction = 0.1, range_mm = 5}, ");
  const Frames expected = rig.fresh(rig.sweep());
  std::atomic<int> rounds = 0;
  std::atomic<int> failures = 0;
  const std::jthread other([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++rounds) {
      void* memory = nullptr;
      const int sent = rounds;
      int back = -1;
      const bool works = cudaMalloc(&memory, 1 << 20) == cudaSuccess &&
                         cudaMemcpy(memory, &sent, sizeof(int), cudaMemcpyDefault) == cudaSuccess &&
                         cudaMemcpy(&back, memory, sizeof(int), cudaMemcpyDefault) == cudaSuccess &&
                         cudaFree(memory) == cudaSuccess;
      failures += works && back == sent ? 0 : 1;
    }
  });
  for (int built = 0; built < 8 || rounds < 100; ++built) {
    v1::Pipeline pipeline = rig.build();
    CHECK((rig.scan(pipeline, rig.sweep()) == expected));
  }
  CHECK(failures == 0);
}

TEST_CASE("frames on the device go together and equal those from the host", "[cuda][stream]") {
  DeviceRig rig(45, 45);
  if (GENERATE(false, true))  // Each view of a launch has feeds of its own.
    rig.toml.insert(rig.toml.find("{type = \"cosine"), "{type = 'ramp', slice_cutoff = 0.3}, ");
  const bool to_host = GENERATE(false, true);
  if (to_host) rig.options.result_memory = v1::Memory::host;
  v1::Pipeline pipeline = rig.build();
  pipeline.begin_sweep(rig.sweep());
  CHECK_FAILS(v1::Error, "not on this pipeline's GPU", pipeline.try_submit(rig.frame(0)));
  CHECK_FAILS(v1::Error, "no slot to lend", pipeline.borrow());
  std::vector<v1::Frame> frames(45);
  for (int view = 0; view < 45; ++view) frames[view] = rig.on_device(view);
  pipeline.submit(frames);
  for (const FloatFrame& expected : rig.fresh(rig.sweep())) {
    const v1::Result result = next_of(pipeline);
    CHECK(((to_host ? pixels_of(result) : rig.fetch(result.data())) == expected));
  }
}

TEST_CASE("a frame waits for the caller's stream and submit does not", "[cuda][stream][gated]") {
  const DeviceRig rig(2, 2);
  const Frames expected = rig.fresh(rig.sweep());
  const cuda::DeviceMemory late = cuda::allocate_device(rig.bytes);
  v1::Pipeline pipeline = rig.build();
  pipeline.begin_sweep(rig.sweep());
  Gate gate(rig.stream.get());
  cuda::copy(late.get(), rig.at(0), rig.bytes, rig.stream.get());
  REQUIRE(pipeline.try_submit({.data = late.get(), .stream = rig.stream.get()}));
  CHECK_FALSE(pipeline.wait(100ms));
  CHECK(gate.holds());
  gate.open();
  CHECK((rig.fetch(next_of(pipeline).data()) == expected[0]));
}

TEST_CASE("a result is not overwritten before the caller's stream has read it",
          "[cuda][stream][gated]") {
  const DeviceRig rig(2, 1);
  const Frames expected = rig.fresh(rig.sweep());
  const cuda::Stream consumer = cuda::make_stream("the consumer's");
  const cuda::DeviceMemory copy = cuda::allocate_device(2 * rig.bytes);
  v1::Pipeline pipeline = rig.build();
  pipeline.begin_sweep(rig.sweep());
  pipeline.submit(rig.on_device(0));
  v1::Result first = next_of(pipeline);
  Gate gate(consumer.get());
  cuda::copy(copy.get(), first.data(), 2 * rig.bytes, consumer.get());
  first.release_after(consumer.get());
  REQUIRE(pipeline.try_submit(rig.on_device(1)));
  CHECK_FALSE(pipeline.wait(100ms));
  gate.open();
  CHECK((rig.fetch(next_of(pipeline).data()) == expected[1]));
  CHECK((rig.fetch(copy.get()) == expected[0]));
}

TEST_CASE("a sweep waits neither for the default stream nor for the device",
          "[cuda][stream][gated]") {
  const Rig rig(BackendKind::cuda);
  const Frames expected = rig.fresh(rig.sweep());
  v1::Pipeline pipeline = rig.build();
  const Gate gate(cudaStreamLegacy);
  CHECK((rig.scan(pipeline, rig.sweep()) == expected));
  pipeline.set_calibration(rig.calibration());
  CHECK((rig.scan(pipeline, rig.sweep()) == expected));
  CHECK(gate.holds());
}

TEST_CASE("a sweep does not spoil the caller's own capture", "[cuda][stream]") {
  const Rig rig(BackendKind::cuda);
  const Frames expected = rig.fresh(rig.sweep());
  v1::Pipeline pipeline = rig.build();
  const cuda::Stream stream = cuda::make_stream("the caller's");
  REQUIRE(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  CHECK((rig.scan(pipeline, rig.sweep()) == expected));
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamEndCapture(stream.get(), &graph) == cudaSuccess);
  const cuda::Graph owned(graph);
}

TEST_CASE("a GPU that does not answer gives a fatal error and no hang", "[cuda][stream][gated]") {
  DeviceRig rig(3, 3);
  rig.options.watchdog = 300ms;
  // A copy to pageable memory would block the thread that keeps watch.
  FloatFrame pageable(rig.size);
  const bool to_host = GENERATE(false, true);
  if (to_host) rig.options.result_memory = v1::Memory::host;
  std::array held_up = {rig.on_device(1), rig.on_device(2)};
  if (to_host) held_up[0].output = pageable.pixels.data();
  std::optional<v1::Pipeline> pipeline = rig.build();
  pipeline->begin_sweep(rig.sweep());
  pipeline->submit(rig.on_device(0));
  CHECK(pipeline->drain(kLongWait));
  Gate gate(rig.stream.get());
  pipeline->submit(held_up);
  for (const auto outcome : {v1::Outcome::done, v1::Outcome::failed, v1::Outcome::failed})
    CHECK(next_of(*pipeline).outcome() == outcome);
  try {
    const v1::Result extra = pipeline->wait();
    FAIL_CHECK("a result too many: " << extra.id());
  } catch (const v1::Error& error) {
    CHECK(error.fatal());
    CHECK_HAS(error.what(), "has hung");
  }
  pipeline.reset();
  CHECK(gate.holds());
  gate.open();
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
}

TEST_CASE("a thread keeps the context it had even if that is none", "[cuda][stream]") {
  const DeviceRig rig(1, 1);
  using GetCurrent = int (*)(void**);
  const auto get_current =
      reinterpret_cast<GetCurrent>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxGetCurrent"));
  const auto contexts_around_a_sweep = [&] {
    std::pair<void*, void*> contexts;
    get_current(&contexts.first);
    {
      v1::Pipeline pipeline = rig.build();
      pipeline.set_calibration(rig.calibration());
      pipeline.begin_sweep(rig.sweep());
      pipeline.submit(rig.on_device(0));
      next_of(pipeline).release_after(rig.stream.get());
    }
    get_current(&contexts.second);
    return contexts;
  };
  const auto own = contexts_around_a_sweep();
  CHECK((own.first != nullptr && own.second == own.first));
  CHECK(std::async(std::launch::async, contexts_around_a_sweep).get().second == nullptr);
}

TEST_CASE("the device memory need is what a pipeline takes for good", "[cuda][stream][alone]") {
  Rig rig(BackendKind::cuda, 1, {2048, 2048});
  rig.toml.insert(rig.toml.find("{type = \"cosine"), "{type = 'ramp', axis = 'y'}, ");
  if (GENERATE(false, true))
    rig.options.frame_memory = rig.options.result_memory = v1::Memory::device;
  const auto free_bytes = [] {
    std::size_t free = 0;
    std::size_t total = 0;
    cuda::check(cudaMemGetInfo(&free, &total), "look at the memory");
    return static_cast<double>(free);
  };
  const v1::MemoryNeed need = v1::Pipeline::memory_need(v1::Config(rig.toml), rig.options);
  static_cast<void>(rig.build());  // It loads the code.
  const double before = free_bytes();
  v1::Pipeline pipeline = rig.build();
  const double built = free_bytes();
  CHECK(std::abs(((before - built) / static_cast<double>(need.device_bytes)) - 1) < 0.1);
  if (rig.options.frame_memory == v1::Memory::device) return;
  for (int sweep = 0; sweep < 50; ++sweep) static_cast<void>(rig.scan(pipeline, rig.sweep()));
  CHECK(free_bytes() == built);
}

}  // namespace tomoprep::test
