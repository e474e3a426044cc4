#include "runs/in_memory.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "runs/sweep.hpp"

namespace tomoprep {

StackInMemory process_in_memory(const Request& request, const BackendOptions& backend,
                                const RunOptions& options,
                                std::map<std::string, FrameSource> given) {
  RunSummary summary;
  const Warn warn = [&](const std::string& message) { summary.warnings.push_back(message); };
  const Configuration config = load_config(request, warn);
  Device device(backend);
  ExecutorCache executors(device);
  Study study(request, config, warn);
  if (study.makes_slices()) study.limit_volume(device.volume_bytes(options.volume_bytes));
  Planned planned;
  with_threads(device.threads(), [&] {
    study.settle_direction(true);
    planned.plan = study.plan(options.fuse, std::move(given));
  });
  planned.thumbnails = study.thumbnails();

  StackInMemory result;
  const SweepSink sink{.begin =
                           [&](const Plan& plan) {
                             result.shape = plan.result();
                             result.frames =
                                 allocate_host(result.shape.frame_bytes() * result.shape.views);
                           },
                       .started = {},
                       .write =
                           [&](int index, std::span<const std::byte> frame) {
                             std::ranges::copy(frame, result.frames.get() + (index * frame.size()));
                           },
                       .step = request.poll};
  summary.stages = study.config().stages.size();
  sweep_study(study, executors, std::move(planned), {options.fuse, options.graph, options.watchdog},
              sink, summary);
  result.report = make_report(study, std::vector<std::string>(study.files().size()), summary);
  return result;
}

}  // namespace tomoprep
