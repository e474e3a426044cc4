#pragma once

// Move-only owners of CUDA objects. All act on the calling thread's current device.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <string_view>
#include <type_traits>

namespace tomoprep::cuda {

/// Throws DeviceError, which says what was being done, unless `status` is success.
void check(cudaError_t status, std::string_view doing);

template <auto kDestroy>
struct Destroy {
  template <class T>
  void operator()(T* object) const {
    static_cast<void>(kDestroy(object));  // It fails only once the context is lost.
  }
};

template <class Handle, auto kDestroy>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<kDestroy>>;

using DeviceMemory = Owner<std::byte*, cudaFree>;
using PinnedMemory = Owner<std::byte*, cudaFreeHost>;
using Stream = Owner<cudaStream_t, cudaStreamDestroy>;
using Event = Owner<cudaEvent_t, cudaEventDestroy>;
using Graph = Owner<cudaGraph_t, cudaGraphDestroy>;
using GraphExec = Owner<cudaGraphExec_t, cudaGraphExecDestroy>;

DeviceMemory allocate_device(std::size_t bytes);
PinnedMemory allocate_pinned(std::size_t bytes);
/// Creates a stream that does not wait for the default stream. Profilers show its name.
Stream make_stream(const char* name);
/// Creates an event for ordering streams. It records times only if `timed`.
Event make_event(bool timed = false);

/// Enqueues a copy between any two kinds of memory.
void copy(void* to, const void* from, std::size_t bytes, cudaStream_t stream);
/// Enqueues a pitched copy of `rows` rows of `bytes` each, between any two kinds of memory.
void copy_rows(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
               std::size_t bytes, int rows, cudaStream_t stream);
/// Waits for the stream, and reports any failure of the work on it.
void wait(cudaStream_t stream);

/// Records the event after the work so far on the stream.
void record(const Event& event, cudaStream_t stream);
/// Makes later work on the stream wait for the event.
void follow(cudaStream_t stream, const Event& event);

/// Makes later work on `waiting` wait for the work so far on `working`, by means of `event`.
void order(cudaStream_t working, const Event& event, cudaStream_t waiting);

/// Makes a device current for a scope, and then gives the thread back the context that it had, or
/// none. Within the scope, the thread's calls cannot invalidate a stream capture that another
/// thread has begun in global mode.
class DeviceScope {
 public:
  /// Does not throw if the device cannot be set; the failure shows in the next CUDA call.
  explicit DeviceScope(int device);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  void* previous_ = nullptr;
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// Turns an owner into a shared one, which frees its memory on `device` whatever thread drops it.
template <class Memory>
std::shared_ptr<std::byte> shared(Memory memory, int device) {
  return {memory.release(), [device](std::byte* address) {
            const DeviceScope scope(device);
            const Memory owned(address);
          }};
}

}  // namespace tomoprep::cuda
