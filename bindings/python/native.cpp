#include "bindings/python/native.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <nanobind/stl/pair.h>
#include <algorithm>

namespace tomoprep::python {
namespace {

void raise(const char* name, const BaseError& error) {
  PyErr_SetObject(nb::module_::import_("tomoprep._errors").attr(name).ptr(),
                  to_str(error.what()).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const UsageError& error) {
    raise("UsageError", error);
  } catch (const DataError& error) {
    raise("DataError", error);
  } catch (const DeviceError& error) {
    raise("DeviceError", error);
  } catch (const FatalError& error) {
    raise("FatalError", error);
  } catch (const BaseError& error) {
    raise("Error", error);
  }
}

std::vector<std::string> paths(const nb::kwargs& given, const char* name) {
  const auto all = item<std::vector<Path>>(given, name);
  return {all.begin(), all.end()};
}

/// Wraps the method `run` of a Stage, which is called for each frame, with the GIL.
CustomFunction function_of(const std::string& name, nb::handle stage, int device) {
  const std::shared_ptr<nb::object> run(new nb::object(stage.attr("run")), [](nb::object* held) {
    if (!nb::is_alive()) return;
    const nb::gil_scoped_acquire locked;
    delete held;
  });
  const auto call = [name, run, device](const CustomCall& own) {
    if (own.views->view < 0) return;  // Python has nothing to warm up.
    const nb::gil_scoped_acquire locked;
    const auto wrapped = [&](const float* first, std::size_t frame) -> nb::object {
      void* data = const_cast<float*>(first) + (frame * own.frame_pitch / sizeof(float));
      const std::array<std::size_t, 2> sides = {static_cast<std::size_t>(own.size.height),
                                                static_cast<std::size_t>(own.size.width)};
      const std::array<std::int64_t, 2> strides = {
          static_cast<std::int64_t>(own.pitch / sizeof(float)), 1};
      if (!own.is_on_device)
        return nb::ndarray<nb::numpy, float>(data, 2, sides.data(), {}, strides.data())
            .cast(nb::rv_policy::reference);
      return nb::ndarray<nb::array_api, float>(data, 2, sides.data(), {}, strides.data(),
                                               nb::dtype<float>(), nb::device::cuda::value, device)
          .cast(nb::rv_policy::reference);
    };
    for (int frame = 0; frame < own.frames; ++frame) {
      const CustomView& view = own.views[frame];
      const auto problem = nb::cast<std::string>(
          (*run)(wrapped(own.input, frame), wrapped(own.output, frame),
                 nb::make_tuple(view.view, view.angle_deg, view.mas, view.elapsed),
                 reinterpret_cast<std::uintptr_t>(own.stream)));
      if (!problem.empty()) throw UsageError("the stage ", name, " has raised ", problem);
    }
  };
  const bool is_numpy = nb::cast<std::string>(stage.attr("library")) == "numpy";
  return {call, is_numpy ? CustomFunction::Mode::on_host : CustomFunction::Mode::each_launch};
}

void make_options(Options* options, const nb::kwargs& given) {
  new (options)
      Options{.request = {.inputs = {},
                          .config_files = item<std::vector<Path>>(given, "config"),
                          .preset = item<std::string>(given, "preset"),
                          .stages = item<std::string>(given, "stages"),
                          .scanner = item<std::string>(given, "scanner"),
                          .dark = paths(given, "dark"),
                          .flat = paths(given, "flat"),
                          .bad_pixels = item<Path>(given, "bad_pixels"),
                          .angles_file = item<Path>(given, "angles"),
                          .overrides = item<std::vector<std::string>>(given, "settings"),
                          .output_type = type_named(item<std::string>(given, "dtype")),
                          .config_texts = item<std::vector<std::pair<std::size_t, std::string>>>(
                              given, "config_texts")},
              .backend = {static_cast<BackendKind>(item<int>(given, "backend")),
                          item<int>(given, "device"), item<int>(given, "threads")},
              .fuse = item<bool>(given, "fusion"),
              .graph = item<bool>(given, "graph")};
  for (const auto [key, stage] : item<nb::dict>(given, "functions")) {
    const auto name = nb::cast<std::string>(key);
    options->request.functions[name] = function_of(name, stage, options->backend.device);
  }
}

}  // namespace

nb::list Messages::take() {
  std::unique_lock lock(mutex_);
  const auto taken = std::exchange(kept_, {});
  lock.unlock();
  nb::list list;
  for (const auto& [is_warning, text] : taken)
    list.append(nb::make_tuple(is_warning, to_str(text)));
  return list;
}

nb::str to_str(const std::string& text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

DType type_named(const std::string& name) {
  for (int index = 0; index <= static_cast<int>(DType::float64); ++index) {
    const auto type = static_cast<DType>(index);
    if (tomoprep::name(type) == name) return type;
  }
  throw UsageError("the type ", name, " cannot be used here");
}

nb::dlpack::dtype to_dlpack(DType type) {
  using Code = nb::dlpack::dtype_code;
  const NumberKind kind = kind_of(type);
  const Code code = kind == NumberKind::real             ? Code::Float
                    : kind == NumberKind::signed_integer ? Code::Int
                                                         : Code::UInt;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

}  // namespace tomoprep::python

NB_MODULE(_native, module) {
  namespace nb = nanobind;
  using namespace tomoprep::python;
  nb::set_leak_warnings(false);  // A daemon thread may hold a pipeline until exit.
  nb::register_exception_translator(translate);
  module.attr("version") = TOMOPREP_VERSION;
  nb::class_<Options>(module, "Options").def("__init__", make_options);
  module.def("prepare_exit", prepare_exit);
  bind_files(module);
  bind_pipeline(module);
}
