// A CUDA kernel of one's own as a stage, and a whole sweep inside one's own CUDA Graph.
// The stage undoes a filter that the beam crosses more obliquely at larger angles.

#include <cmath>
#include <iostream>
#include <tomoprep/tomoprep.hpp>
#include <vector>

namespace {

constexpr int kSide = 512;
constexpr int kPixels = kSide * kSide;
constexpr int kViews = 5;
constexpr int kFlat = 12000;
constexpr float kFilter = 0.8F;  // The filter's line integral at angle 0.

/// The views are read on the device, when the kernel runs, so one graph serves every sweep.
__global__ void undo_filter(tomoprep::StageCall call) {
  const int x = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (x >= call.width) return;
  const std::size_t at =
      (((blockIdx.z * call.frame_pitch) + (blockIdx.y * call.pitch)) / sizeof(float)) + x;
  const float slant = 1 / cospif(static_cast<float>(call.views[blockIdx.z].angle_deg) / 180);
  call.output[at] = call.input[at] * expf(kFilter * (slant - 1));
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

int run() {
  tomoprep::Config config;
  config.set_number("calibration.flat", kFlat).add_stage("flat_field");
  config.add_stage("filter", [](const tomoprep::StageCall& call) {
    const dim3 grid((call.width + 255) / 256, call.height, call.frames);
    undo_filter<<<grid, 256, 0, static_cast<cudaStream_t>(call.stream)>>>(call);
    check(cudaGetLastError());
  });
  config.add_stage("log");
  tomoprep::Pipeline pipeline(config, {.width = kSide,
                                       .height = kSide,
                                       .frame_memory = tomoprep::Memory::device,
                                       .result_memory = tomoprep::Memory::device,
                                       .external_results = true});
  std::uint16_t* counts = nullptr;
  float* lines = nullptr;
  cudaStream_t stream = nullptr;
  check(cudaMalloc(&counts, sizeof(std::uint16_t) * kPixels * kViews));
  check(cudaMalloc(&lines, sizeof(float) * kPixels * kViews));
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const std::vector<double> angles = {-30, -15, 0, 15, 30};
  std::vector<tomoprep::Frame> frames;
  for (std::uint64_t view = 0; view < kViews; ++view)
    frames.push_back(
        {.data = counts + (view * kPixels), .id = view, .output = lines + (view * kPixels)});
  const auto sweep = [&] {
    pipeline.begin_sweep({.angles_deg = angles});
    pipeline.enqueue(frames, stream);
    pipeline.end_sweep();
  };

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t captured = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  sweep();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiateWithFlags(&captured, graph, 0));

  // Once through the pipeline's own graph, and twice through this program's, each with new counts.
  int right = 0;
  for (const int level : {3000, 5000, 7000}) {
    const std::vector<std::uint16_t> raw(kPixels * kViews, level);
    std::vector<float> result(raw.size());
    check(cudaMemcpyAsync(counts, raw.data(), sizeof(raw[0]) * raw.size(), cudaMemcpyDefault,
                          stream));
    level == 3000 ? sweep() : check(cudaGraphLaunch(captured, stream));
    check(cudaMemcpyAsync(result.data(), lines, sizeof(float) * raw.size(), cudaMemcpyDefault,
                          stream));
    check(cudaStreamSynchronize(stream));
    for (int view = 0; view < kViews; ++view) {
      const double slant = 1 / std::cos(angles[view] * std::acos(-1.0) / 180);
      const double truth = -std::log(level / double{kFlat}) - (kFilter * (slant - 1));
      int pixels = 0;
      for (int i = 0; i < kPixels; ++i)
        pixels += std::abs(result[(view * kPixels) + i] - truth) < 1e-5 ? 1 : 0;
      right += pixels == kPixels ? 1 : 0;
    }
  }
  check(cudaGraphExecDestroy(captured));
  check(cudaGraphDestroy(graph));
  check(cudaStreamDestroy(stream));
  check(cudaFree(lines));
  check(cudaFree(counts));
  std::cout << right << " of " << 3 * kViews << " views right\n";
  return right == 3 * kViews ? 0 : 1;
}

}  // namespace

int main() {
  try {
    return run();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
