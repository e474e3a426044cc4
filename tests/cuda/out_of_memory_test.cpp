// A GPU whose memory another program has taken.

#include "pipeline/backend/out_of_memory.hpp"

#include "kernels/cuda/resources.hpp"
#include "pipeline/stream/sweep_loop.hpp"
#include "tests/support/rig.hpp"

namespace tomoprep::test {
namespace {

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  cuda::check(cudaMemGetInfo(&free, &total), "look at the memory");
  return free;
}

/// Takes the GPU's memory, but for about `left` bytes.
std::vector<cuda::DeviceMemory> crowd(std::size_t left) {
  const cuda::DeviceMemory protected_files = cuda::allocate_device(left);
  std::vector<cuda::DeviceMemory> taken;
  for (std::size_t bytes = free_bytes(); bytes >= (2 << 20);) {
    try {
      taken.push_back(cuda::allocate_device(bytes));
    } catch (const OutOfMemory&) {
      bytes /= 2;
    }
  }
  return taken;
}

}  // namespace

TEST_CASE("a crowded GPU gets fewer slots or says what is needed", "[cuda][alone]") {
  const Trial trial{one_stage("log"), random_frames({4096, 2048}, 3, 0, 1)};
  const Frames expected = process(BackendKind::cuda, trial).frames;
  const Plan plan = trial.plan();
  const auto backend = ComputeBackend::open({.kind = BackendKind::cuda});
  const std::size_t for_one = backend->memory_need(plan, {.slots = 1}).device;
  {
    const auto taken = crowd(for_one * 3 / 2);
    const auto executor = build_what_fits(*backend, plan, {.slots = 4});
    CHECK(executor->options().slots == 1);
    Frames results(3, FloatFrame(plan.output.size));
    stream_sweep(
        *executor, plan,
        [&](int view, std::span<std::byte> frame) {
          std::ranges::copy(std::as_bytes(std::span(trial.frames[view].pixels)), frame.begin());
        },
        [&](int view, std::span<const std::byte> frame, const ViewCounts&) {
          to_float(DType::float32, frame.data(), results[view].pixels);
        });
    CHECK((results == expected));
  }
  const auto taken = crowd(for_one / 2);
  CHECK_FAILS(OutOfMemory, concat(byte_size(for_one), " on the GPU"),
              build_what_fits(*backend, plan, {.slots = 4}));
  CHECK_FAILS(v1::Error, "with 8 frames in flight",
              v1::Pipeline(v1::Config(trial.toml),
                           {.width = 4096, .height = 2048, .backend = v1::Backend::cuda}));
}

}  // namespace tomoprep::test
