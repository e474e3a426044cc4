#include "kernels/cuda/block.cuh"

namespace tomoprep::cuda {
namespace {

static_assert(ViewSurvey::kMostCells == kThreads);

/// A block averages one row of one view's cells, and a thread one cell.
__global__ void __launch_bounds__(kThreads)
    survey_cells(Buffers buffers, const __grid_constant__ Survey survey) {
  const int view = blockIdx.y;
  if (view >= buffers.descriptor->count) return;
  survey.average(buffers.descriptor->views[view], buffers.memory(view), threadIdx.x, blockIdx.x);
}

/// A thread takes one mean. Its loads are slow, so each warp is a block, and they spread widely.
__global__ void __launch_bounds__(kWarp)
    summarize_cells(Buffers buffers, const __grid_constant__ Survey survey) {
  const int view = blockIdx.z;
  if (view >= buffers.descriptor->count) return;
  survey.summarize(buffers.memory(view), blockIdx.y, (blockIdx.x * kWarp) + threadIdx.x,
                   static_cast<ViewReadings*>(buffers.descriptor->views[view].counts)->survey);
}

/// A block takes one view.
__global__ void __launch_bounds__(kThreads)
    draw_thumbnail(Buffers buffers, const __grid_constant__ Survey survey) {
  __shared__ Survey::Range ranges[kThreads];
  if (static_cast<int>(blockIdx.x) >= buffers.descriptor->count) return;
  const View& view = buffers.descriptor->views[blockIdx.x];
  const PlanMemory memory = buffers.memory(blockIdx.x);
  if (view.thumbnail == nullptr) return;
  // Each thread finds its column's range, and then draws that column on the scale of all.
  ranges[threadIdx.x] = survey.range_in(memory, threadIdx.x);
  __syncthreads();
  survey.draw(view, memory, threadIdx.x, ranges);
}

}  // namespace

void take_survey(const Buffers& buffers, const Survey& survey, int views, cudaStream_t stream) {
  launch(survey_cells, dim3(survey.rows(), views), {kThreads}, stream, buffers, survey);
  launch(summarize_cells, dim3(kThreads / kWarp, Survey::kLists, views), {kWarp}, stream, buffers,
         survey);
  if (survey.draws_thumbnail) launch(draw_thumbnail, views, {kThreads}, stream, buffers, survey);
}

}  // namespace tomoprep::cuda
