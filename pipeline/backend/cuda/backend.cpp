
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/resources.hpp"
#include "pipeline/backend/cuda/executor.hpp"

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

class CudaBackend final : public ComputeBackend {
 public:
  explicit CudaBackend(int device) : device_(device) {
    const cuda::DeviceScope scope(device_);
    cuda::check(cudaSetDevice(device_), "open the GPU");
    cudaDeviceProp properties{};
    cuda::check(cudaGetDeviceProperties(&properties, device_), "describe the GPU");
    card_ = properties.name;
    memory_bytes_ = properties.totalGlobalMem;
    if (!cuda::has_kernels()) {
      throw DeviceError("this build has no code for the ", card_,
                        ", so build it with CUDAARCHS=", properties.major, properties.minor);
    }
    copies_ = cuda::make_stream("tomoprep copies");
  }

  CudaBackend(const CudaBackend&) = delete;
  CudaBackend& operator=(const CudaBackend&) = delete;
  ~CudaBackend() override {
    const cuda::DeviceScope scope(device_);
    copies_.reset();
  }

  [[nodiscard]] std::string name() const override { return "cuda"; }
  [[nodiscard]] std::string description() const override { return card_; }
  [[nodiscard]] std::size_t memory_bytes() const override { return memory_bytes_; }

  std::unique_ptr<Executor> build(const Plan& plan, const ExecutorOptions& options) override {
    const cuda::DeviceScope scope(device_);
    return make_cuda_executor(plan, options, device_);
  }

  Footprint memory_need(const Plan& plan, const ExecutorOptions& options) override {
    const cuda::DeviceScope scope(device_);
    return cuda_memory_need(plan, options);
  }

  std::shared_ptr<void> pin(void* memory, std::size_t bytes) override {
    const cuda::DeviceScope scope(device_);
    return pin_for_cuda(memory, bytes, device_);
  }

  Buffer allocate(std::size_t bytes) override {
    const cuda::DeviceScope scope(device_);
    return {cuda::allocate_device(bytes).release(), [device = device_](std::byte* memory) {
              const cuda::DeviceScope freeing(device);
              const cuda::DeviceMemory owned(memory);
            }};
  }

  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    const cuda::DeviceScope scope(device_);
    cuda::copy(to, from, bytes, copies_.get());
  }

  void finish_copies() override {
    const cuda::DeviceScope scope(device_);
    cuda::wait(copies_.get());
  }

 private:
  int device_;
  std::string card_;
  std::size_t memory_bytes_ = 0;
  cuda::Stream copies_;
};

}  // namespace

std::unique_ptr<ComputeBackend> open_cuda_backend(const BackendOptions& options) {
  return std::make_unique<CudaBackend>(find_device(options.device, options.device_wraps));
}

}  // namespace tomoprep
