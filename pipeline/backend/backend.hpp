#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "pipeline/backend/executor.hpp"

namespace tomoprep {

enum class BackendKind : std::uint8_t { automatic, cuda, cpu };

struct BackendOptions {
  BackendKind kind = BackendKind::automatic;
  int device = 0;
  int threads = 0;  ///< CPU threads; 0 for all that the process may use.
  /// Whether `device` is taken modulo the number of GPUs, so that it can be a process's rank on its
  /// node.
  bool device_wraps = false;
};

struct Footprint {
  std::size_t host = 0;
  std::size_t device = 0;
};

/// Where work runs: a GPU, or the CPU's threads.
class ComputeBackend {
 public:
  using Buffer = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

  /// Opens the back end that `options` ask for. `automatic` falls back to the CPU; `cuda` throws
  /// DeviceError if CUDA does not work.
  static std::unique_ptr<ComputeBackend> open(const BackendOptions& options);

  ComputeBackend() = default;
  ComputeBackend(const ComputeBackend&) = delete;
  ComputeBackend& operator=(const ComputeBackend&) = delete;
  virtual ~ComputeBackend() = default;

  /// The back end's name: "cuda" or "cpu".
  [[nodiscard]] virtual std::string name() const = 0;
  /// The GPU's name; or the CPU's thread count and SIMD instruction set, and why no GPU is used.
  [[nodiscard]] virtual std::string description() const = 0;
  [[nodiscard]] std::string in_words() const { return name() + " (" + description() + ')'; }
  /// All of the memory that its kernels work in, used or not.
  [[nodiscard]] virtual std::size_t memory_bytes() const = 0;

  /// Builds an executor, doing all allocation and graph capture. It must not outlive the back end.
  virtual std::unique_ptr<Executor> build(const Plan& plan, const ExecutorOptions& options) = 0;
  /// The bytes that build() would allocate.
  virtual Footprint memory_need(const Plan& plan, const ExecutorOptions& options) = 0;

  /// Pins host memory for as long as the returned handle lives. Null if the driver refuses.
  virtual std::shared_ptr<void> pin(void* memory, std::size_t bytes) = 0;

  /// Allocates memory for frames that stay on the device. The CPU back end gives host memory.
  virtual Buffer allocate(std::size_t bytes) = 0;
  /// Starts a copy, at the back end's best rate. Either end may be host memory or a Buffer.
  virtual void copy(std::byte* to, const std::byte* from, std::size_t bytes) = 0;
  virtual void finish_copies() = 0;
};

/// Opens the CPU back end. `instead_of_gpu` says why no GPU is used, if one was looked for.
std::unique_ptr<ComputeBackend> open_cpu_backend(int threads, std::string instead_of_gpu);
/// Opens the CUDA back end. Throws DeviceError, with the cause, unless this build's kernels run on
/// the chosen device.
std::unique_ptr<ComputeBackend> open_cuda_backend(const BackendOptions& options);

}  // namespace tomoprep
