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

bool keep_trying(double seconds, const std::function<bool(Timeout)>& attempt) {
  constexpr std::chrono::nanoseconds kSlice = std::chrono::milliseconds(50);
  const Timeout timeout = in_seconds(seconds);
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    const auto left = timeout ? *timeout - (std::chrono::steady_clock::now() - start) : 2 * kSlice;
    {
      const nb::gil_scoped_release unlocked;
      if (attempt(std::clamp(left, {}, kSlice))) return true;
    }
    if (left <= kSlice) return false;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
}

}  // namespace tomoprep::python

NB_MODULE(_native, module) {
  namespace nb = nanobind;
  using namespace tomoprep::python;
  nb::set_leak_warnings(false);  // A daemon thread may hold a pipeline until exit.
  nb::register_exception_translator(translate);
  module.attr("version") = TOMOPREP_VERSION;
  nb::class_<Options>(module, "Options").def("__init__", make_options);
  bind_files(module);
  bind_pipeline(module);
}
