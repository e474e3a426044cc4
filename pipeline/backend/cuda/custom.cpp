#include "pipeline/backend/cuda/custom.hpp"

#include <vector>

#include "kernels/cuda/resources.hpp"

namespace tomoprep {

void call_on_gpu(const CustomFunction& function, const Pass& pass, const cuda::Buffers& buffers,
                 int frames, std::span<const CustomView> views, cudaStream_t stream) {
  CustomCall call = pass.custom_call(buffers.memory(0), buffers.view_bytes, frames);
  call.is_on_device = true;
  call.stream = stream;
  if (function.mode == CustomFunction::Mode::captured) {
    call.views = buffers.descriptor->custom_views.data();
    return function.call(call);
  }
  if (views.empty()) return;
  call.views = views.data();
  if (function.mode == CustomFunction::Mode::each_launch) return function.call(call);

  const std::size_t bytes = call.pitch * call.size.height;
  std::vector<float> input(bytes / sizeof(float) * frames);
  std::vector<float> output(input.size());
  cuda::copy_rows(input.data(), bytes, call.input, call.frame_pitch, bytes, frames, stream);
  cuda::wait(stream);
  function.call(
      {input.data(), output.data(), call.pitch, bytes, call.size, frames, false, call.views});
  cuda::copy_rows(call.output, call.frame_pitch, output.data(), bytes, bytes, frames, stream);
  cuda::wait(stream);
}

}  // namespace tomoprep
