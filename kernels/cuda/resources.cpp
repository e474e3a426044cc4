#include "kernels/cuda/resources.hpp"

#include <algorithm>

#include "data/error.hpp"

namespace tomoprep::cuda {

void check(cudaError_t status, std::string_view doing) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // Reported here, so it must not surface again.
  throw DeviceError("CUDA failed to ", doing, ": ", cudaGetErrorString(status));
}

DeviceMemory allocate_device(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, std::max<std::size_t>(bytes, 1)),
        concat("allocate ", byte_size(bytes), " on the GPU"));
  return DeviceMemory(static_cast<std::byte*>(memory));
}

PinnedMemory allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), concat("allocate ", byte_size(bytes), " of pinned memory"));
  return PinnedMemory(static_cast<std::byte*>(memory));
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return Stream(stream);
}

Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  return Event(event);
}

void copy(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copy memory");
}

void wait(cudaStream_t stream) { check(cudaStreamSynchronize(stream), "finish its work"); }

void order(cudaStream_t working, const Event& event, cudaStream_t waiting) {
  check(cudaEventRecord(event.get(), working), "record an event");
  check(cudaStreamWaitEvent(waiting, event.get()), "join two streams");
}

DeviceScope::DeviceScope(int device) {
  check(cudaGetDevice(&previous_), "find the current device");
  changed_ = previous_ != device;
  check(cudaSetDevice(device), "select the device");
}

DeviceScope::~DeviceScope() {
  if (changed_) static_cast<void>(cudaSetDevice(previous_));
}

}  // namespace tomoprep::cuda
