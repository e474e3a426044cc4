#include "pipeline/cuda/backend.hpp"

#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/resources.hpp"
#include "pipeline/cuda/executor.hpp"

namespace tomoprep {
namespace {

int find_device(int device, bool wraps) {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    throw DeviceError("no NVIDIA driver was found");
  }
  if (driver / 1000 < CUDART_VERSION / 1000) {
    throw DeviceError("the NVIDIA driver supports CUDA ", driver / 1000, " but this build needs ",
                      CUDART_VERSION / 1000,
                      ", so update the driver or build with an older toolkit");
  }
  int count = 0;
  cuda::check(cudaGetDeviceCount(&count), "find a GPU");
  if (wraps && count > 0) return device % count;
  if (device >= count) {
    throw DeviceError("there is no GPU number ", device, ": the machine has ", count,
                      ", numbered from 0");
  }
  return device;
}

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(Gpu gpu) : gpu_(gpu) {
    const cuda::DeviceScope scope = gpu_.scope();
    cudaDeviceProp properties{};
    cuda::check(cudaGetDeviceProperties(&properties, gpu.number), "describe the GPU");
    card_ = properties.name;
    if (!cuda::has_kernels()) {
      throw DeviceError("this build has no code for the ", card_,
                        ", so build it with CUDAARCHS=", properties.major, properties.minor);
    }
    copies_ = cuda::make_stream();
  }

  CudaBackend(const CudaBackend&) = delete;
  CudaBackend& operator=(const CudaBackend&) = delete;
  ~CudaBackend() override { gpu_.settle(); }

  [[nodiscard]] std::string name() const override { return "cuda"; }
  [[nodiscard]] std::string description() const override { return card_; }

  std::unique_ptr<Executor> build(Plan plan, const ExecutorOptions& options) override {
    const cuda::DeviceScope scope = gpu_.scope();
    return make_cuda_executor(std::move(plan), options, gpu_);
  }

  Buffer allocate(std::size_t bytes) override {
    const cuda::DeviceScope scope = gpu_.scope();
    return cuda::allocate_device(bytes);
  }

  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    const cuda::DeviceScope scope = gpu_.scope();
    cuda::copy(to, from, bytes, copies_.get());
  }

  void finish_copies() override {
    const cuda::DeviceScope scope = gpu_.scope();
    cuda::wait(copies_.get());
  }

 private:
  Gpu gpu_;
  std::string card_;
  cuda::Stream copies_;
};

}  // namespace

std::unique_ptr<Backend> open_cuda_backend(const BackendOptions& options) {
  return std::make_unique<CudaBackend>(
      Gpu{find_device(options.device, options.device_wraps), options.device_stays_current});
}

}  // namespace tomoprep
