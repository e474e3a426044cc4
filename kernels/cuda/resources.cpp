#include "kernels/cuda/resources.hpp"

#include <dlfcn.h>
#include <nvtx3/nvToolsExtCudaRt.h>

#include <algorithm>

#include "base/error.hpp"

namespace tomoprep::cuda {
namespace {

/// The driver's calls that save and restore a thread's context. The runtime can only restore a
/// device, which would open a context on GPU 0 for a thread that never had one. A DeviceScope is
/// only made once the runtime has found the driver.
struct Driver {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  int (*get_current)(void**) = reinterpret_cast<int (*)(void**)>(dlsym(library, "cuCtxGetCurrent"));
  int (*set_current)(void*) = reinterpret_cast<int (*)(void*)>(dlsym(library, "cuCtxSetCurrent"));
};

const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

}  // namespace

void check(cudaError_t status, std::string_view doing) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // Clears the error, so that it is reported only once.
  const std::string message = concat("CUDA failed to ", doing, ": ", cudaGetErrorString(status));
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw DeviceError(message);
}

DeviceMemory allocate_device(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, std::max<std::size_t>(bytes, 1)),
        concat("allocate ", byte_size(bytes), " on the GPU"));
  return DeviceMemory(static_cast<std::byte*>(memory));
}

PinnedMemory allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, std::max<std::size_t>(bytes, 1)),
        concat("allocate ", byte_size(bytes), " of pinned memory"));
  return PinnedMemory(static_cast<std::byte*>(memory));
}

Stream make_stream(const char* name) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  nvtxNameCudaStreamA(stream, name);
  return Stream(stream);
}

Event make_event(bool timed) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, timed ? cudaEventDefault : cudaEventDisableTiming),
        "create an event");
  return Event(event);
}

void copy(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copy memory");
}

void copy_rows(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
               std::size_t bytes, int rows, cudaStream_t stream) {
  if (to_pitch == bytes && from_pitch == bytes) return copy(to, from, bytes * rows, stream);
  check(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, rows, cudaMemcpyDefault, stream),
        "copy a frame");
}

void wait(cudaStream_t stream) { check(cudaStreamSynchronize(stream), "finish its work"); }

void record(const Event& event, cudaStream_t stream) {
  check(cudaEventRecord(event.get(), stream), "record an event");
}

void follow(cudaStream_t stream, const Event& event) {
  check(cudaStreamWaitEvent(stream, event.get()), "join two streams");
}

void order(cudaStream_t working, const Event& event, cudaStream_t waiting) {
  record(event, working);
  follow(waiting, event);
}

DeviceScope::DeviceScope(int device) {
  driver().get_current(&previous_);
  if (cudaSetDevice(device) != cudaSuccess) static_cast<void>(cudaGetLastError());
  static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode_));
}

DeviceScope::~DeviceScope() {
  static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode_));
  driver().set_current(previous_);
}

}  // namespace tomoprep::cuda
