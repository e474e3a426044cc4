#include <memory>
#include <vector>

#include "bindings/c/convert.hpp"
#include "bindings/c/guard.hpp"

namespace tomoprep::c {

class Shared;

/// A result that the caller holds. It keeps the pipeline, and so its pixels, alive.
// NOLINTNEXTLINE(misc-use-internal-linkage): the handle, which C sees, holds these.
struct Held : tomoprep_result {
  std::shared_ptr<Shared> owner;
  int slot = 0;
};

/// The state that a pipeline's handle and its unreleased results own together.
class Shared : public std::enable_shared_from_this<Shared> {
 public:
  Shared(Setup setup, const CalibrationSource& maps, const tomoprep_options& options)
      : pipeline(with_callbacks(std::move(setup), options), maps),
        device(pipeline.backend().description()),
        held_(pipeline.stream().slot_count()) {}

  const tomoprep_result* hold(const Delivery& delivery) {
    return &(
        held_[delivery.slot] = {to_result(delivery, pipeline), shared_from_this(), delivery.slot});
  }

  LivePipeline pipeline;
  std::string device;

 private:
  Setup with_callbacks(Setup setup, const tomoprep_options& options) {
    static_assert(static_cast<int>(LogLevel::warning) == TOMOPREP_WARNING &&
                  static_cast<int>(LogLevel::error) == TOMOPREP_ERROR);
    if (options.on_log != nullptr) {
      setup.stream.log = [options](LogLevel severity, const std::string& message) {
        options.on_log(options.user, static_cast<tomoprep_severity>(severity), message.c_str());
      };
    }
    if (options.on_result != nullptr) {
      setup.stream.deliver = [this, options](const Delivery& delivery) {
        options.on_result(options.user, hold(delivery));
      };
    }
    return setup;
  }

  std::vector<Held> held_;  ///< One result for each slot.
};

namespace {

void release(const tomoprep_result* result, std::optional<void*> after) {
  if (result == nullptr) return;
  Held& held = *static_cast<Held*>(const_cast<tomoprep_result*>(result));
  // Take the owner before freeing the slot, whose next result may overwrite `held` at once.
  const std::shared_ptr<Shared> owner = std::move(held.owner);
  if (owner) guard([&] { owner->pipeline.stream().release(held.slot, after); });
}

}  // namespace
}  // namespace tomoprep::c

using namespace tomoprep;
using namespace tomoprep::c;

struct tomoprep_pipeline {
  /// Runs `body` on the pipeline under guard(). Once the pipeline has failed, every error is fatal.
  template <class Body>
  static tomoprep_status call(const tomoprep_pipeline* handle, const Body& body) noexcept {
    const tomoprep_status status =
        guard([&] { return body(required(handle, "pipeline")->shared->pipeline); });
    const bool is_error = status > TOMOPREP_TIMEOUT && handle != nullptr;
    return is_error && handle->shared->pipeline.stream().has_failed() ? TOMOPREP_FATAL : status;
  }

  std::shared_ptr<Shared> shared;
};

tomoprep_status tomoprep_memory_need(const tomoprep_config* config, const tomoprep_options* options,
                                     const tomoprep_image* images, size_t image_count,
                                     size_t* host_bytes, size_t* device_bytes) {
  return guard([&] {
    const Setup setup = to_setup(config, read_struct(options, "options"));
    const Footprint need =
        LivePipeline::memory_need(setup, to_maps(images, image_count, setup.size));
    give(host_bytes, need.host);
    give(device_bytes, need.device);
  });
}

tomoprep_status tomoprep_create(const tomoprep_config* config, const tomoprep_options* options,
                                const tomoprep_image* images, size_t image_count,
                                tomoprep_pipeline** pipeline) {
  return guard([&] {
    *required(pipeline, "pipeline") = nullptr;
    const tomoprep_options own = read_struct(options, "options");
    const Setup setup = to_setup(config, own);
    const CalibrationSource maps = to_maps(images, image_count, setup.size);
    *pipeline =
        std::make_unique<tomoprep_pipeline>(std::make_shared<Shared>(setup, maps, own)).release();
  });
}

tomoprep_status tomoprep_close(tomoprep_pipeline* pipeline) {
  return tomoprep_pipeline::call(pipeline, [](LivePipeline& own) {
    if (own.stream().is_delivering())
      throw UsageError("the result callback cannot close its pipeline, which would wait for it");
    own.close();
  });
}

void tomoprep_destroy(tomoprep_pipeline* pipeline) {
  if (pipeline != nullptr) pipeline->shared->pipeline.close();
  delete pipeline;
}

tomoprep_status tomoprep_get_info(const tomoprep_pipeline* pipeline, tomoprep_info* info) {
  return tomoprep_pipeline::call(pipeline, [&](const LivePipeline& own) {
    const std::size_t size = size_given(info, "info");
    const DefectCounts defects = own.defects();
    const tomoprep_info known{
        .struct_size = size,
        .device = pipeline->shared->device.c_str(),
        .backend = own.backend().name() == "cuda" ? TOMOPREP_CUDA : TOMOPREP_CPU,
        .queue = own.options().slots,
        .result_width = own.output().size.width,
        .result_height = own.output().size.height,
        .dead = defects.dead,
        .repaired = defects.repaired,
        .unrepaired = defects.unrepaired,
        .slices = static_cast<std::uint64_t>(own.output().heights ? own.output().views : 0)};
    std::memset(info, 0, size);
    std::memcpy(info, &known, std::min(size, sizeof(known)));
  });
}

tomoprep_status tomoprep_set_calibration(tomoprep_pipeline* pipeline, const tomoprep_image* images,
                                         size_t image_count) {
  return tomoprep_pipeline::call(pipeline, [&](LivePipeline& own) {
    own.recalibrate(to_maps(images, image_count, own.input().size));
  });
}

tomoprep_status tomoprep_begin_sweep(tomoprep_pipeline* pipeline, const tomoprep_sweep* sweep,
                                     uint64_t* number) {
  return tomoprep_pipeline::call(pipeline, [&](LivePipeline& own) {
    const tomoprep_sweep given = sweep == nullptr ? tomoprep_sweep{} : read_struct(sweep, "sweep");
    give(number, own.begin(to_schedule(given), to_start(given)));
  });
}

tomoprep_status tomoprep_end_sweep(tomoprep_pipeline* pipeline, uint64_t* missing) {
  return tomoprep_pipeline::call(pipeline,
                                 [&](LivePipeline& own) { give(missing, own.stream().end()); });
}

tomoprep_status tomoprep_abort_sweep(tomoprep_pipeline* pipeline, const uint64_t* number) {
  return tomoprep_pipeline::call(pipeline,
                                 [&](LivePipeline& own) { own.stream().abort(pointed(number)); });
}

tomoprep_status tomoprep_submit(tomoprep_pipeline* pipeline, const tomoprep_frame* frames,
                                size_t count, double timeout) {
  return tomoprep_pipeline::call(pipeline, [&](LivePipeline& own) {
    const auto frame = [frames](int i) { return to_submission(read_struct(frames, "frames", i)); };
    return own.stream().submit(count, frame, in_seconds(timeout));
  });
}

tomoprep_status tomoprep_borrow(tomoprep_pipeline* pipeline, double timeout, void** data) {
  return tomoprep_pipeline::call(pipeline, [&](LivePipeline& own) {
    *required(data, "data") = nullptr;
    *data = own.stream().borrow(in_seconds(timeout));
    return *data != nullptr;
  });
}

tomoprep_status tomoprep_give_back(tomoprep_pipeline* pipeline, void* data) {
  return tomoprep_pipeline::call(
      pipeline, [&](LivePipeline& own) { own.stream().give_back(static_cast<std::byte*>(data)); });
}

tomoprep_status tomoprep_register_memory(tomoprep_pipeline* pipeline, void* data, size_t bytes,
                                         int32_t* pinned) {
  return tomoprep_pipeline::call(
      pipeline, [&](LivePipeline& own) { give(pinned, own.register_memory(data, bytes)); });
}

tomoprep_status tomoprep_unregister_memory(tomoprep_pipeline* pipeline, void* data) {
  return tomoprep_pipeline::call(pipeline, [&](LivePipeline& own) { own.unregister_memory(data); });
}

tomoprep_status tomoprep_wait(tomoprep_pipeline* pipeline, double timeout,
                              const tomoprep_result** result) {
  return tomoprep_pipeline::call(pipeline, [&](LivePipeline& own) {
    *required(result, "result") = nullptr;
    const std::optional<Delivery> next = own.stream().next(in_seconds(timeout));
    if (next) *result = pipeline->shared->hold(*next);
    return next.has_value();
  });
}

tomoprep_status tomoprep_drain(tomoprep_pipeline* pipeline, double timeout) {
  return tomoprep_pipeline::call(
      pipeline, [&](LivePipeline& own) { return own.stream().drain(in_seconds(timeout)); });
}

void tomoprep_release(const tomoprep_result* result) { release(result, std::nullopt); }

void tomoprep_release_after(const tomoprep_result* result, void* stream) {
  release(result, stream);
}
