#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <future>

#include "base/host_memory.hpp"
#include "base/parallel.hpp"
#include "bindings/python/arrays.hpp"
#include "data/parameters/scanners.hpp"
#include "runs/direction.hpp"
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
    if (study.makes_slices()) study.limit_volume(device.volume_bytes(0));
    Planned planned;
    with_threads(device.threads(), [&] {
      study.settle_direction();
      planned.plan = study.plan(options.fuse, given);
    });
    shape = planned.plan.result();
    *memory = allocate_host(shape.frame_bytes() * shape.views);
    executors.provide(std::move(planned), options.graph);
    const WriteSlice store = [&](int index, std::span<const std::byte> frame) {
      std::ranges::copy(frame, memory->get() + (index * frame.size()));
    };
    executors.sweep(
        [&](int view, std::span<std::byte> frame) {
          check();
          study.stack().read(view, frame);
        },
        [&](int view, std::span<const std::byte> frame, const ViewCounts&) { store(view, frame); },
        warn, kDefaultWatchdog, store);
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

/// Looks at an array's views for the sweep's direction. `read` gives one view, in host memory.
/// Returns the settings that this settles, and the messages.
nb::tuple direction_of(const Options& options, int views, std::pair<int, int> shape,
                       const std::function<Array(int)>& read) {
  Messages messages;
  Configuration config = load_config(options.request, [](const std::string&) {});
  const Size size{shape.second, shape.first};
  if (!options.request.scanner.empty())
    find_scanner(options.request.scanner).apply(config.settings, size);
  const SweepInfo sweep = resolve_sweep(config, size, views, DType::float32);
  const FrameSource frames{
      size, DType::float32, views, [&](int view, std::span<std::byte> samples) {
        const nb::gil_scoped_acquire locked;
        const FloatFrame frame = to_frame_source(read(view)).frame(0);
        std::ranges::copy(std::as_bytes(std::span(frame.pixels)), samples.begin());
      }};
  {
    const nb::gil_scoped_release unlocked;
    with_threads(usable_threads(options.backend.threads), [&] {
      settle_direction(config, sweep, frames,
                       std::bind_front(&Messages::add, &messages, LogLevel::warning));
    });
  }
  nb::dict settled;
  for (const std::string& key : config.settings.with_origin(Origin::images)) {
    const Value& value = config.settings.value(key);
    const auto* flag = std::get_if<bool>(&value);
    settled[key.c_str()] =
        flag != nullptr ? nb::cast(*flag) : nb::cast(std::get<std::string>(value));
  }
  return nb::make_tuple(settled, messages.take());
}

/// Whether the options ask for a volume.
bool makes_slices(const Options& options) {
  return asks_for_slices(load_config(options.request, [](const std::string&) {}).settings);
}

}  // namespace

void bind_files(nb::module_& module) {
  module.def("run", run);
  module.def("process_files", process_files);
  module.def("direction_of", direction_of);
  module.def("makes_slices", makes_slices);
}

}  // namespace tomoprep::python
