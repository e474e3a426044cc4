// Frames start on the device and results stay there, for a reconstructor in the caller's stream.
// This one adds the views up, which gives the plane of the detector itself.

#include <cmath>
#include <iostream>
#include <tomoprep/tomoprep.hpp>
#include <vector>

namespace {

constexpr int kSide = 1024;
constexpr int kPixels = kSide * kSide;
constexpr int kViews = 25;
constexpr int kFlat = 12000;

__host__ __device__ int seen(int view, int pixel) { return 1000 + (300 * view) + (pixel % 997); }

__global__ void acquire(std::uint16_t* frame, int view) {
  const int pixel = (blockIdx.x * blockDim.x) + threadIdx.x;
  frame[pixel] = seen(view, pixel);
}

__global__ void backproject(float* plane, const float* view) {
  const int pixel = (blockIdx.x * blockDim.x) + threadIdx.x;
  plane[pixel] += view[pixel];
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

int reconstruct() {
  tomoprep::Config config;
  config.set_number("calibration.flat", kFlat);
  tomoprep::Pipeline pipeline(config, {.width = kSide,
                                       .height = kSide,
                                       .queue = 4,
                                       .frame_memory = tomoprep::Memory::device,
                                       .result_memory = tomoprep::Memory::device});
  cudaStream_t stream = nullptr;
  std::uint16_t* frames = nullptr;
  float* plane = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMalloc(&frames, sizeof(std::uint16_t) * kPixels * kViews));
  check(cudaMalloc(&plane, sizeof(float) * kPixels));
  check(cudaMemsetAsync(plane, 0, sizeof(float) * kPixels, stream));

  const auto consume = [&] {
    tomoprep::Result result = pipeline.wait();
    if (result.outcome() != tomoprep::Outcome::done) throw std::runtime_error("a view has failed");
    backproject<<<kPixels / 256, 256, 0, stream>>>(plane, static_cast<const float*>(result.data()));
    result.release_after(stream);  // Its memory is not reused before that kernel has run.
  };
  int consumed = 0;
  pipeline.begin_sweep({.views = kViews});
  for (int view = 0; view < kViews; ++view) {
    std::uint16_t* frame = frames + (view * kPixels);
    acquire<<<kPixels / 256, 256, 0, stream>>>(frame, view);
    // The pipeline waits for that kernel, but this thread does not.
    const auto id = static_cast<std::uint64_t>(view);
    for (; !pipeline.try_submit({.data = frame, .id = id, .stream = stream}); ++consumed) consume();
  }
  pipeline.end_sweep();
  for (; consumed < kViews; ++consumed) consume();

  std::vector<float> sums(kPixels);
  check(cudaMemcpyAsync(sums.data(), plane, sizeof(float) * kPixels, cudaMemcpyDefault, stream));
  check(cudaStreamSynchronize(stream));
  check(cudaFree(plane));
  check(cudaFree(frames));
  check(cudaStreamDestroy(stream));

  int right = 0;
  for (int pixel = 0; pixel < kPixels; ++pixel) {
    double truth = 0;
    for (int view = 0; view < kViews; ++view) truth -= std::log(seen(view, pixel) / double{kFlat});
    right += std::abs(sums[pixel] - truth) < 1e-4 ? 1 : 0;
  }
  std::cout << right << " of " << kPixels << " pixels right\n";
  return right == kPixels ? 0 : 1;
}

}  // namespace

int main() {
  try {
    return reconstruct();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
