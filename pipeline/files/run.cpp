#include "pipeline/files/run.hpp"

#include <algorithm>
#include <deque>
#include <future>
#include <iomanip>
#include <thread>

#include "data/formats/formats.hpp"
#include "data/formats/hash.hpp"
#include "data/formats/pending_file.hpp"
#include "pipeline/files/metadata.hpp"
#include "pipeline/findings.hpp"
#include "pipeline/ring.hpp"

namespace tomoprep {
namespace {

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

/// A stack and its report, from the first `stages` stages.
struct Product {
  // A report without its output is left over; any other file of that name is somebody's own.
  Product(const Path& path, std::size_t stage_count, bool overwrite)
      : name(path),
        stages(stage_count),
        stack(path, overwrite),
        report(report_path(path), overwrite || is_report(report_path(path))) {}

  Path name;
  std::size_t stages;
  PendingFile stack;
  PendingFile report;
  Outcome outcome;
};

/// 01-flat_field.tif, 02-log.tif, ... in the output's format.
void add_dumps(std::deque<Product>& products, const Config& config, const RunOptions& options) {
  make_folder(options.dump_folder);
  const Path extension =
      products.front().name.has_filename() ? products.front().name.extension() : ".tif";
  for (std::size_t done = 1; done <= config.stages.size(); ++done) {
    const std::string name = concat(std::setfill('0'), std::setw(2), done, '-',
                                    config.stages[done - 1].info->type, extension.string());
    products.emplace_back(options.dump_folder / name, done, options.overwrite);
  }
}

void write_stack(Product& product, Plan plan, const Study& study, Backend& backend, bool graph,
                 const std::function<void()>& tick) {
  Outcome& outcome = product.outcome;
  outcome.backend = backend.name();
  outcome.device = backend.description();
  outcome.stages = product.stages;
  outcome.output = plan.output;
  outcome.defects = plan.defects;
  const Sweep& result = outcome.output;
  Findings findings(plan, study.config());
  ExecutorOptions ring{.graph = graph};
  ring.slots = std::min(ring.slots, result.views);
  const std::unique_ptr<Executor> executor = backend.build(std::move(plan), ring);

  naming(product.stack, [&] {
    const auto writer = create_stack(product.name, product.stack.temporary(), output_info(result));
    stream_sweep(
        *executor, result.views,
        [&](int view, std::span<std::byte> frame) { study.stack().read(view, frame); },
        [&](int view, std::span<const float> frame, const Counts& counts) {
          writer->write(view, std::as_bytes(frame));
          findings.add(counts);
          tick();
        });
    writer->finish();
    product.stack.flush();
  });
  outcome.counts = findings.counts();
  findings.report([&](const std::string& message) { outcome.warnings.push_back(message); });
}

}  // namespace

Outcome run_request(const Request& request, const RunOptions& options,
                    const RunObserver& observer) {
  std::vector<std::string> warnings;
  const Warn warn = [&](const std::string& message) {
    warnings.push_back(message);
    observer.warn(message);
  };
  check_output_name(request.output);
  Config config = load_config(request, warn);
  std::deque<Product> products;
  Product& main = products.emplace_back(request.output, config.stages.size(), options.overwrite);

  // A CUDA context takes a quarter of a second, which passes while the calibration is read.
  auto opening = std::async(std::launch::async, Backend::open, options.backend);
  Study study(request, std::move(config), warn);
  Plan plan = study.plan(options.fuse);
  if (!options.dump_folder.empty()) add_dumps(products, study.config(), options);
  for (const Product& product : products) product.stack.check_spares(study.paths());
  Hashing hashing(study.files());
  const std::unique_ptr<Backend> backend = opening.get();
  observer.started(study, *backend);

  // Each dump is a run of its own, so that asking for them changes nothing in the main one.
  const int total = plan.input.views * static_cast<int>(products.size());
  int done = 0;
  observer.progress(done, total);
  const auto tick = [&] { observer.progress(++done, total); };
  write_stack(main, std::move(plan), study, *backend, options.graph, tick);
  for (const std::string& finding : main.outcome.warnings) observer.warn(finding);
  for (auto dump = products.begin() + 1; dump != products.end(); ++dump) {
    write_stack(*dump, study.plan_first(dump->stages, options.fuse), study, *backend, options.graph,
                tick);
  }

  const std::vector<std::string> hashes = hashing.get();
  for (Product& product : products) {
    product.outcome.warnings.insert(product.outcome.warnings.begin(), warnings.begin(),
                                    warnings.end());
    naming(product.report, [&] {
      write_text_file(product.report.temporary(),
                      to_text(make_report(study, hashes, product.outcome)));
      product.report.flush();
    });
  }
  observer.progress(total, total);
  for (Product& product : products) {
    product.stack.commit();
    product.report.commit();
  }
  return main.outcome;
}

}  // namespace tomoprep
