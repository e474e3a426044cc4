#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <future>

#include "base/host_memory.hpp"
#include "base/parallel.hpp"
#include "bindings/python/arrays.hpp"
#include "runs/run.hpp"

namespace tomoprep::python {
namespace {

/// Runs `work` on another thread, and passes it a function to poll, which throws after Ctrl-C.
void interruptibly(const std::function<void(const std::function<void()>&)>& work) {
  std::atomic<bool> stop = false;
  std::future<void> done = std::async(std::launch::async, work, [&] {
    if (stop) throw Interrupted();
  });
  try {
    keep_trying(INFINITY, [&](Timeout slice) {
      return done.wait_for(slice.value_or(std::chrono::seconds(0))) == std::future_status::ready;
    });
  } catch (...) {
    stop = true;
    const nb::gil_scoped_release unlocked;
    done.wait();
    throw;
  }
  done.get();
}

/// Processes a stack from file to file, and returns the report as JSON text.
nb::str run(Options options, std::vector<Path> inputs, Path output, bool overwrite,
            const std::string& packages) {
  options.request.inputs = std::move(inputs);
  options.request.output = std::move(output);
  std::string report;
  interruptibly([&](const std::function<void()>& check) {
    options.request.poll = check;
    run_request(options.request, options.backend,
                {.fuse = options.fuse,
                 .graph = options.graph,
                 .overwrite = overwrite,
                 .exports = parse_packages(packages)},
                {.warn = {},
                 .progress = [&](int, int) { check(); },
                 .reporting = [&](Json& json, const auto&, auto) { report = to_text(json); }});
  });
  return to_str(report);
}

/// Processes a stack on disk into memory, and returns the array and the messages.
nb::tuple process_files(Options options, std::vector<Path> inputs,
                        const std::map<std::string, Array>& calibration) {
  options.request.inputs = std::move(inputs);
  std::map<std::string, FrameSource> given;
  for (const auto& [role, array] : calibration) given[role] = to_frame_source(array);
  Messages messages;
  const Warn warn = [&](const std::string& text) { messages.add(LogLevel::warning, text); };
  SweepInfo shape;
  auto memory = std::make_unique<HostMemory>();
  interruptibly([&](const std::function<void()>& check) {
    options.request.poll = check;
    const Configuration config = load_config(options.request, warn);
    Device device(options.backend);
    ExecutorCache executors(device);
    Study study(options.request, config, warn);
    Planned planned;
    with_threads(device.threads(), [&] { planned.plan = study.plan(options.fuse, given); });
    shape = planned.plan.output;
    *memory = allocate_host(shape.frame_bytes() * shape.views);
    executors.provide(std::move(planned), options.graph);
    executors.sweep(
        [&](int view, std::span<std::byte> frame) {
          check();
          study.stack().read(view, frame);
        },
        [&](int view, std::span<const std::byte> frame, const ViewCounts&) {
          std::ranges::copy(frame, memory->get() + (view * frame.size()));
        },
        warn, kDefaultWatchdog);
  });
  void* data = memory->get();
  const nb::capsule owner(memory.release(),
                          [](void* held) noexcept { delete static_cast<HostMemory*>(held); });
  const std::array<std::size_t, 3> sides = {static_cast<std::size_t>(shape.views),
                                            static_cast<std::size_t>(shape.size.height),
                                            static_cast<std::size_t>(shape.size.width)};
  return nb::make_tuple(nb::ndarray<nb::numpy>(data, sides.size(), sides.data(), owner, nullptr,
                                               to_dlpack(shape.type)),
                        messages.take());
}

}  // namespace

void bind_files(nb::module_& module) {
  module.def("run", run);
  module.def("process_files", process_files);
}

}  // namespace tomoprep::python
