#include <memory>
#include <thread>
#include <vector>

#include "bindings/c/callbacks.hpp"
#include "bindings/c/convert.hpp"
#include "bindings/c/guard.hpp"

namespace tomoprep::c {

class Shared;

/// A result that the caller holds. It keeps its own memory alive, and not the pipeline.
// NOLINTNEXTLINE(misc-use-internal-linkage): the handle, which C sees, holds these.
struct Held : tomoprep_result {
  std::weak_ptr<Shared> owner;
  int slot = 0;
  ResultShare memory;
  std::shared_ptr<void> storage;  ///< The array that this struct is in. Null once it is released.
};

namespace {

void release(const tomoprep_result* result, std::optional<void*> after);

}  // namespace

/// What a pipeline's handle owns. A call that releases a result shares it meanwhile.
class Shared : public std::enable_shared_from_this<Shared> {
 public:
  Shared(Setup setup, const CalibrationSource& maps, const tomoprep_options& options)
      : callbacks(options),
        pipeline(with_callbacks(std::move(setup), options), maps),
        device(pipeline.backend().description()),
        held_(std::make_shared<std::vector<Held>>(pipeline.stream().slot_count())) {}

  const tomoprep_result* hold(const Delivery& delivery) {
    return &((*held_)[delivery.slot] = {to_result(delivery, pipeline), weak_from_this(),
                                        delivery.slot, pipeline.stream().share(delivery.slot),
                                        held_});
  }

  void close() {
    pipeline.close();
    callbacks.flush();
  }

  Callbacks callbacks;
  LivePipeline pipeline;
  std::string device;

 private:
  Setup with_callbacks(Setup setup, const tomoprep_options& options) {
    setup.stream.log = std::bind_front(&Callbacks::log, &callbacks);
    if (options.on_result != nullptr) {
      setup.stream.deliver = [this](const Delivery& delivery) {
        const tomoprep_result* result = hold(delivery);
        if (!callbacks.give(result)) release(result, std::nullopt);
      };
    }
    return setup;
  }

  std::shared_ptr<std::vector<Held>> held_;  ///< One result for each slot.
};

namespace {

void release(const tomoprep_result* result, std::optional<void*> after) {
  if (result == nullptr) return;
  Held& held = *static_cast<Held*>(const_cast<tomoprep_result*>(result));
  const std::shared_ptr<Shared> owner = held.owner.lock();
  if (owner && owner->pipeline.is_inherited()) return;
  // Take all of it before freeing the slot, whose next result may overwrite `held` at once.
  const Held taken = std::move(held);
  if (owner && taken.storage) guard([&] { owner->pipeline.stream().release(taken.slot, after); });
}

}  // namespace
}  // namespace tomoprep::c

using namespace tomoprep;
using namespace tomoprep::c;

struct tomoprep_pipeline {
  /// Runs `body` on the pipeline under guard(). Once the pipeline has failed, every error is fatal.
  template <class Body>
  static tomoprep_status call(const tomoprep_pipeline* handle, const Body& body) noexcept {
    const tomoprep_status usable =
        guard([&] { required(handle, "pipeline")->shared->pipeline.check_process(); });
    if (usable != TOMOPREP_OK) return usable;
    LivePipeline& pipeline = handle->shared->pipeline;
    const tomoprep_status status = guard([&] { return body(pipeline); });
    return status > TOMOPREP_TIMEOUT && pipeline.stream().has_failed() ? TOMOPREP_FATAL : status;
  }

  std::shared_ptr<Shared> shared;
};

tomoprep_status tomoprep_memory_need(const tomoprep_config* config, const tomoprep_options* options,
                                     const tomoprep_image* images, size_t image_count,
                                     size_t* host_bytes, size_t* device_bytes) {
  return guard([&] {
    const Setup setup = to_setup(config, read_struct(options, "options"));
    const Footprint need =
        LivePipeline::memory_need(setup, to_maps(images, image_count, setup.frames.size));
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
    const CalibrationSource maps = to_maps(images, image_count, setup.frames.size);
    *pipeline =
        std::make_unique<tomoprep_pipeline>(std::make_shared<Shared>(setup, maps, own)).release();
    (*pipeline)->shared->callbacks.flush();
  });
}

tomoprep_status tomoprep_close(tomoprep_pipeline* pipeline) {
  return tomoprep_pipeline::call(pipeline, [&](const LivePipeline&) {
    if (pipeline->shared->callbacks.is_calling())
      throw UsageError("a callback cannot close its pipeline, which would wait for it");
    pipeline->shared->close();
  });
}

void tomoprep_destroy(tomoprep_pipeline* pipeline) {
  if (pipeline == nullptr || pipeline->shared->pipeline.is_inherited()) return;
  const auto end = [pipeline] {
    pipeline->shared->close();
    delete pipeline;
  };
  Callbacks& callbacks = pipeline->shared->callbacks;
  if (!callbacks.is_calling()) return end();
  // Closing waits for the callback's thread, so another thread must do it.
  guard([&] {
    callbacks.mute();
    pipeline->shared->pipeline.stream().wind_down();
    std::thread(end).detach();
  });
}

tomoprep_status tomoprep_describe(const tomoprep_pipeline* pipeline, char* text, size_t capacity,
                                  size_t* length) {
  return tomoprep_pipeline::call(pipeline, [&](const LivePipeline& own) {
    const std::string json = own.describe();
    if (capacity > 0) text[json.copy(required(text, "text"), capacity - 1)] = '\0';
    give(length, json.size());
  });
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
    pipeline->shared->callbacks.flush();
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

tomoprep_status tomoprep_enqueue(tomoprep_pipeline* pipeline, const tomoprep_frame* frames,
                                 size_t count, void* stream) {
  return tomoprep_pipeline::call(pipeline, [&](LivePipeline& own) {
    const auto frame = [frames](int i) { return to_submission(read_struct(frames, "frames", i)); };
    own.stream().enqueue(count, frame, stream);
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
  return tomoprep_pipeline::call(pipeline, [&](LivePipeline& own) {
    const auto start = std::chrono::steady_clock::now();
    const Timeout limit = in_seconds(timeout);
    if (!own.stream().drain(limit)) return false;
    Callbacks& callbacks = pipeline->shared->callbacks;
    callbacks.flush(limit ? Timeout(*limit - (std::chrono::steady_clock::now() - start)) : limit);
    callbacks.report_exception();
    return true;
  });
}

void tomoprep_release(const tomoprep_result* result) { release(result, std::nullopt); }

void tomoprep_release_after(const tomoprep_result* result, void* stream) {
  release(result, stream);
}
