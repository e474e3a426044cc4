#include "pipeline/backend/backend.hpp"

namespace tomoprep {

std::unique_ptr<ComputeBackend> ComputeBackend::open(const BackendOptions& options) {
  if (options.kind == BackendKind::cpu) return open_cpu_backend(options.threads, "");
  try {
#ifdef TOMOPREP_WITH_CUDA
    return open_cuda_backend(options);
#else
    throw DeviceError("this build has no CUDA back end, as nvcc was not found or not wanted");
#endif
  } catch (const DeviceError& error) {
    if (options.kind == BackendKind::automatic) {
      return open_cpu_backend(options.threads, error.what());
    }
    throw DeviceError("cannot use CUDA: ", error.what(), "; the back end cpu runs without it");
  }
}

}  // namespace tomoprep
