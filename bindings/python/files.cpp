#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "base/parallel.hpp"
#include "bindings/python/arrays.hpp"
#include "data/parameters/scanners.hpp"
#include "io/discovery/folder.hpp"
#include "runs/calibrate/calibrate.hpp"
#include "runs/description.hpp"
#include "runs/direction.hpp"
#include "runs/in_memory.hpp"

namespace tomoprep::python {
namespace {

/// Processes a stack from file to file, and returns the report as JSON text.
nb::str run(Options options, std::vector<Path> inputs, Path output, bool overwrite, bool strict,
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
                 .strict = strict,
                 .exports = parse_packages(packages)},
                {.warn = {},
                 .progress = [&](int, int) { check(); },
                 .reporting = [&](Json& json, const auto&, auto) { report = to_text(json); }});
  });
  return to_str(report);
}

std::map<std::string, FrameSource> to_frame_sources(const std::map<std::string, Array>& arrays) {
  std::map<std::string, FrameSource> sources;
  for (const auto& [name, array] : arrays) sources[name] = to_frame_source(array);
  return sources;
}

/// Processes a stack on disk, or else `frames` with any `report` of theirs, into memory. Returns
/// the array and its report as JSON text.
nb::tuple process_whole(Options options, std::vector<Path> inputs,
                        const std::optional<Array>& frames, std::string report,
                        const std::map<std::string, Array>& calibration) {
  options.request.inputs = std::move(inputs);
  options.request.report = std::move(report);
  if (frames) options.request.frames.emplace(to_frame_source(*frames)).file = "the array";
  const auto given = to_frame_sources(calibration);
  StackInMemory result;
  interruptibly([&](const std::function<void()>& check) {
    options.request.poll = check;
    result = process_in_memory(options.request, options.backend,
                               {.fuse = options.fuse, .graph = options.graph}, given);
  });
  void* data = result.frames.get();
  const nb::capsule owner(new HostMemory(std::move(result.frames)),
                          [](void* held) noexcept { delete static_cast<HostMemory*>(held); });
  const SweepInfo& shape = result.shape;
  const std::array<std::size_t, 3> sides = {static_cast<std::size_t>(shape.views),
                                            static_cast<std::size_t>(shape.size.height),
                                            static_cast<std::size_t>(shape.size.width)};
  return nb::make_tuple(nb::ndarray<nb::numpy>(data, sides.size(), sides.data(), owner, nullptr,
                                               to_dlpack(shape.type)),
                        to_str(to_text(result.report)));
}

/// Returns what `info` prints as JSON, and the messages.
nb::tuple info(Options options, std::vector<Path> inputs) {
  Request& request = options.request;
  request.inputs = std::move(inputs);
  Messages messages;
  std::string text;
  interruptibly([&](const std::function<void()>& check) {
    request.poll = check;
    try {
      text = to_text(describe_study(
          open_input(request, std::bind_front(&Messages::add, &messages, LogLevel::warning))));
    } catch (const SeveralStacks&) {
      if (request.inputs.size() > 1) throw;
      text = to_text(describe_sweeps(request));
    }
  });
  return nb::make_tuple(to_str(text), messages.take());
}

/// Writes a folder of calibration, and returns its summary as JSON text.
nb::str calibrate(const Options& options, const nb::kwargs& given) {
  using Names = std::vector<std::string>;
  const auto arrays = item<std::map<std::string, Array>>(given, "arrays");
  CalibrationRequest request{.common = options.request,
                             .air_sweeps = item<Names>(given, "air_sweeps"),
                             .views = item<int>(given, "views"),
                             .linearity = item<Names>(given, "linearity"),
                             .step = item<std::string>(given, "step"),
                             .lag_terms = item<int>(given, "lag_terms"),
                             .saturation = item<std::optional<double>>(given, "saturation"),
                             .bead_layout = item<Path>(given, "bead_layout"),
                             .overwrite = item<bool>(given, "overwrite"),
                             .given = to_frame_sources(arrays)};
  request.common.output = item<Path>(given, "output");
  for (const Path& beads : item<std::vector<Path>>(given, "beads")) {
    if (request.given.contains(beads)) {
      request.common.frames.emplace(request.given[beads]).file = beads;
    } else {
      request.common.inputs.push_back(beads);
    }
  }
  std::string text;
  interruptibly([&](const std::function<void()>& check) {
    request.common.poll = check;
    text = to_text(calibrate_panel(request, [](const std::string&) {}).summary);
  });
  return to_str(text);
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
  interruptibly([&](const std::function<void()>&) {
    with_threads(usable_threads(options.backend.threads), [&] {
      settle_direction(config, sweep, frames,
                       std::bind_front(&Messages::add, &messages, LogLevel::warning));
    });
  });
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
  module.def("process_whole", process_whole);
  module.def("info", info);
  module.def("calibrate", calibrate);
  module.def("direction_of", direction_of);
  module.def("makes_slices", makes_slices);
}

}  // namespace tomoprep::python
