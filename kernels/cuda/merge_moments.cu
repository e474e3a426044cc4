#include "kernels/cuda/sink.cuh"

namespace tomoprep::cuda {
namespace {

/// Merges the partial sums of a pass's blocks into statistics. A block takes one view.
__global__ void __launch_bounds__(kThreads)
    merge_partials(Buffers buffers, PerView<Statistics> result, int blocks) {
  const int slot = blockIdx.x;
  if (slot >= buffers.descriptor->count) return;
  // Each thread adds up a strided share of the partial sums.
  Moments own;
  for (int i = threadIdx.x; i < blocks; i += kThreads) {
    own = own + buffers.partials[(slot * blocks) + i];
  }
  // A block reduction gives the total, from which thread 0 stores the statistics.
  const Moments total = block_sum(own);
  if (threadIdx.x == 0) *buffers.memory(slot).at(result) = total.statistics();
}

}  // namespace

void merge_moments(const Buffers& buffers, const Measure& measure, int blocks, int views,
                   cudaStream_t stream) {
  launch(merge_partials, views, {kThreads}, stream, buffers, measure.result, blocks);
}

}  // namespace tomoprep::cuda
