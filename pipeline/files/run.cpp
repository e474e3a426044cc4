#include "pipeline/files/run.hpp"

#include <algorithm>
#include <future>
#include <thread>

#include "data/formats/formats.hpp"
#include "data/formats/hash.hpp"
#include "data/formats/pending_file.hpp"
#include "pipeline/findings.hpp"
#include "pipeline/ring.hpp"

namespace tomoprep {
namespace {

void check_not_an_input(const Study& study, const Path& output) {
  for (const InputFile& file : study.files()) {
    const Path folder = std::filesystem::absolute(file.path).parent_path();
    if (is_same_file(file.path, output) || is_same_file(folder, output)) {
      throw UsageError("the output ", output.string(), " would replace the input ",
                       file.path.string(), "; choose another");
    }
  }
}

/// Hashes files on a thread of its own, beside the work on them.
class Hashing {
 public:
  explicit Hashing(const std::vector<InputFile>& files) {
    std::packaged_task task([&files](const std::stop_token& stop) {
      std::vector<std::string> hashes;
      hashes.reserve(files.size());
      for (const InputFile& file : files) {
        // A pipe has been read already, and cannot be read again.
        hashes.push_back(std::filesystem::is_regular_file(file.path) ? hash_file(file.path, stop)
                                                                     : "");
      }
      return hashes;
    });
    hashes_ = task.get_future();
    thread_ = std::jthread(std::move(task));
  }

  std::vector<std::string> get() { return hashes_.get(); }

 private:
  std::future<std::vector<std::string>> hashes_;
  std::jthread thread_;
};

/// Reports a failure under the output's own name, not the hidden one that it is written under.
template <class Body>
void naming(const PendingFile& output, Body body) {
  try {
    body();
  } catch (const DataError& error) {
    std::string message = error.what();
    if (!message.starts_with(output.temporary().string())) throw;
    throw DataError(message.replace(0, output.temporary().string().size(), output.path().string()));
  }
}

}  // namespace

Outcome run_request(const Request& request, const RunOptions& options,
                    const RunObserver& observer) {
  Outcome outcome;
  const Warn warn = [&](const std::string& message) {
    outcome.warnings.push_back(message);
    observer.warn(message);
  };
  check_output_name(request.output);
  Config config = load_config(request, warn);
  PendingFile output(request.output, options.overwrite);
  // A report without its output is left over; any other file of that name is somebody's own.
  PendingFile report(report_path(request.output),
                     options.overwrite || is_report(report_path(request.output)));

  // A CUDA context takes a quarter of a second, which passes while the calibration is read.
  auto opening = std::async(std::launch::async, Backend::open, options.backend);
  Study study(request, std::move(config), warn);
  Plan plan = study.plan(options.fuse);
  check_not_an_input(study, output.path());
  Hashing hashing(study.files());
  const std::unique_ptr<Backend> backend = opening.get();
  observer.started(study, *backend);

  const int views = plan.input.views;
  observer.progress(0, views);
  outcome.backend = backend->name();
  outcome.device = backend->description();
  outcome.output = plan.output;
  outcome.defects = plan.defects;
  Findings findings(plan, study.config());
  ExecutorOptions ring{.graph = options.graph};
  ring.slots = std::min(ring.slots, views);
  const std::unique_ptr<Executor> executor = backend->build(std::move(plan), ring);

  naming(output, [&] {
    const Sweep& result = outcome.output;
    auto writer = create_stack(request.output, output.temporary(),
                               {result.size, views, result.type, result.geometry.angles_deg});
    stream_sweep(
        *executor, views,
        [&](int view, std::span<std::byte> frame) { study.stack().read(view, frame); },
        [&](int view, std::span<const float> frame, const Counts& counts) {
          writer->write(std::as_bytes(frame));
          findings.add(counts);
          observer.progress(view + 1, views);
        });
    writer.reset();
    output.flush();
  });
  findings.report(warn);
  outcome.counts = findings.counts();
  const std::string text = to_text(make_report(study, hashing.get(), outcome));
  naming(report, [&] {
    write_text_file(report.temporary(), text);
    report.flush();
  });
  observer.progress(views, views);
  output.commit();
  report.commit();
  return outcome;
}

}  // namespace tomoprep
