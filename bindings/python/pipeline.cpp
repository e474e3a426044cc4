#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/arrays.hpp"
#include "pipeline/pipeline.hpp"

namespace tomoprep::python {
namespace {

using List = std::vector<double>;

/// Throws unless `out` can take the result of so many views.
void check_room(const Frames& out, const SweepInfo& result, int views) {
  const int needed = result.heights ? result.views : views;
  if (out.count != needed)
    throw UsageError("out has ", counted(out.count, "frame"), " but needs ", needed);
  if (result.heights && out.pitch != result.pitch())
    throw UsageError("out must have no gaps between its rows");
}

/// The native side of Python's Pipeline.
class Live {
 public:
  Live(const Options& options, const Sources& sources, std::pair<int, int> shape,
       const std::string& type, int queue, bool device_frames, bool device_results,
       bool external_results, std::array<int, 4> region, bool thumbnails)
      : frames_{.size = {shape.second, shape.first},
                .type = type == "mono12p" ? DType::uint16 : type_named(type),
                .output_type = options.request.output_type,
                .is_mono12p = type == "mono12p",
                .region = {region[0], region[1], region[2], region[3]},
                .draws_thumbnails = thumbnails} {
    const Unlocked unlocked;
    config_ = load_config(options.request, warn_);
    pipeline_ = std::make_shared<LivePipeline>(
        Setup{.config = config_,
              .scanner = options.request.scanner,
              .frames = frames_,
              .backend = options.backend,
              .executor = {.slots = queue,
                           .frames = device_frames ? Side::device : Side::host,
                           .results = device_results ? Side::device : Side::host,
                           .external_results = external_results,
                           .graph = options.graph},
              .fuse = options.fuse,
              .stream = {.log = std::bind_front(&Messages::add, &messages),
                         .watchdog = in_seconds(kDefaultWatchdog)},
              .fallback = LogLevel::info},
        to_maps(sources, config_, frames_, warn_));
    device = options.backend.device;
  }
  Live(const Live&) = delete;
  Live& operator=(const Live&) = delete;
  ~Live() {
    close();
    if (pipeline_->is_inherited()) abandon(std::move(pipeline_));
  }

  /// Closing waits for the launch thread, which may need the GIL for a stage's function.
  void close() const {
    if (pipeline_->is_inherited()) return;
    const Unlocked unlocked;
    pipeline_->close();
  }

  [[nodiscard]] std::weak_ptr<LivePipeline> watch() const { return pipeline_; }

  [[nodiscard]] LivePipeline& pipeline() const { return *pipeline_; }

  /// Runs `body`, and makes any error fatal once the pipeline has failed.
  template <class Body>
  auto call(const Body& body) const {  // NOLINT(modernize-use-nodiscard): some bodies are void.
    pipeline_->check_process();
    try {
      return body(pipeline_->stream());
    } catch (const BaseError& error) {
      if (pipeline_->stream().has_failed()) throw FatalError(error.what());
      throw;
    }
  }

  void recalibrate(const Sources& sources) const {
    const Unlocked unlocked;
    call([&](Stream&) { pipeline_->recalibrate(to_maps(sources, config_, frames_, warn_)); });
  }

  [[nodiscard]] std::uint64_t begin(int views, const List& angles, const List& tilts,
                                    const List& mas, const List& poses,
                                    std::optional<std::uint64_t> first_id,
                                    std::optional<int> idle_frames,
                                    std::pair<std::uint64_t, std::uint64_t> ids) const {
    const Unlocked unlocked;
    return call([&](Stream&) {
      return pipeline_->begin(
          {views, angles, tilts, mas, poses},
          {.first_id = first_id, .idle_frames = idle_frames, .ids = {ids.first, ids.second}});
    });
  }

  [[nodiscard]] bool submit(const Array& array, std::uint64_t sweep, std::uint64_t id,
                            std::optional<double> angle, std::optional<double> mas,
                            double timeout) const {
    const Frames frames(array, pipeline_->input(), pipeline_->options().frames, "the frame");
    const Submission frame{frames.data, frames.pitch, id, angle, mas};
    return call([&](Stream& stream) {
      return keep_trying(timeout, [&](Timeout slice) {
        return stream.submit(1, [&](int) { return frame; }, slice, sweep);
      });
    });
  }

  void enqueue(const Array& input, const Array& output, const std::vector<std::uint64_t>& ids,
               std::uintptr_t callers) const {
    const Frames from(input, pipeline_->input(), pipeline_->options().frames, "the frames");
    const Frames to(output, pipeline_->output(), pipeline_->options().results, "out");
    check_room(to, pipeline_->output(), from.count);
    if (std::ssize(ids) != from.count) throw UsageError("each frame needs an id");
    const auto frame = [&](int i) {
      return Submission{.data = from.at(i),
                        .pitch = from.pitch,
                        .id = ids[i],
                        .output = to.at(i),
                        .output_pitch = to.pitch};
    };
    const Unlocked unlocked;
    call([&](Stream& stream) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has handles as numbers.
      stream.enqueue(from.count, frame, reinterpret_cast<void*>(callers));
    });
  }

  /// Runs all frames through the open sweep, and ends it. Neither array is copied.
  void process(const Array& input, const Array& output) const {
    const Frames from(input, pipeline_->input(), pipeline_->options().frames, "the frames");
    const Frames to(output, pipeline_->output(), pipeline_->options().results, "out");
    const SweepInfo& result = pipeline_->output();
    check_room(to, result, from.count);
    int sent = 0;
    int received = 0;
    const auto receive = [&](Stream& stream, Timeout timeout) {
      const std::optional<Delivery> next = stream.next(timeout);
      if (!next) return;
      ++received;
      if (next->is_volume && next->data != nullptr) copy_volume(next->data, to);
      stream.release(next->slot);
    };
    call([&](Stream& stream) {
      stream.check_idle();
      try {
        keep_trying(INFINITY, [&](Timeout slice) {
          const auto end =
              std::chrono::steady_clock::now() + slice.value_or(std::chrono::seconds(0));
          while (received < from.count && std::chrono::steady_clock::now() < end) {
            if (!send(stream, from, to, sent, sent == received)) receive(stream, slice);
          }
          if (received == from.count && stream.repeat()) sent = received = 0;
          return received == from.count;
        });
        stream.end();
        if (!result.heights) return;
        ++sent;
        keep_trying(INFINITY, [&](Timeout slice) {
          receive(stream, slice);
          return received == sent;
        });
        stream.drain();  // Throws if the volume has failed.
      } catch (...) {
        // Nothing may touch the arrays once this has returned.
        const Unlocked unlocked;
        stream.abort();
        while (received < sent) receive(stream, {});
        throw;
      }
    });
  }

  Messages messages;
  int device = 0;

 private:
  void copy_volume(const std::byte* volume, const Frames& to) const {
    const std::size_t bytes = pipeline_->output().frame_bytes();
    for (int slice = 0; slice < to.count; ++slice)
      pipeline_->backend().copy(to.at(slice), volume + (slice * bytes), bytes);
    pipeline_->backend().finish_copies();
  }

  /// Submits the next batch of frames. False if there is nothing to send, or no room.
  bool send(Stream& stream, const Frames& from, const Frames& to, int& sent, bool is_idle) const {
    const auto frame = [&](int i) {
      return Submission{.data = from.at(sent + i),
                        .pitch = from.pitch,
                        .id = static_cast<std::uint64_t>(sent + i),
                        .in_place = true,
                        .output = pipeline_->output().heights ? nullptr : to.at(sent + i),
                        .output_pitch = to.pitch};
    };
    int count = std::min(pipeline_->options().launch_views, from.count - sent);
    for (; count > 0; count = is_idle ? count - 1 : 0) {
      if (!stream.submit(count, frame, std::chrono::seconds(0))) continue;
      sent += count;
      return true;
    }
    if (is_idle) throw UsageError("the queue is full of earlier results; release them");
    return false;
  }

  Warn warn_ = std::bind_front(&Messages::add, &messages, LogLevel::warning);
  LiveFrames frames_;
  Configuration config_;
  std::shared_ptr<LivePipeline> pipeline_;
};

/// It keeps its own memory alive, and not the pipeline.
class Result {
 public:
  Result(const Live& live, const Delivery& given)
      : delivery(given),
        thumbnail_size(live.pipeline().thumbnail_size()),
        owner_(live.watch()),
        memory_(live.pipeline().stream().share(given.slot)),
        size_(live.pipeline().output().size),
        type_(live.pipeline().output().type),
        slices_(live.pipeline().output().heights ? live.pipeline().output().views : 0),
        side_(live.pipeline().options().results),
        device_(live.device) {}
  Result(const Result&) = delete;
  Result& operator=(const Result&) = delete;
  ~Result() { release(0); }

  /// Frees the result's slot, on the first call only. `stream` is a cudaStream_t.
  void release(std::uintptr_t stream) noexcept {
    if (std::exchange(is_released_, true)) return;
    const std::shared_ptr<LivePipeline> owner = owner_.lock();
    if (!owner || owner->is_inherited()) return;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has handles as numbers.
    owner->stream().release(delivery.slot, reinterpret_cast<void*>(stream));
  }

  [[nodiscard]] nb::object array() const {
    if (is_released_) throw UsageError("this result has been released");
    if (slices_ > 0 && !delivery.is_volume)
      throw UsageError("frame ", delivery.id, " has gone into the volume, which follows end_sweep");
    if (delivery.data == nullptr) throw UsageError("frame ", delivery.id, " was not processed");
    void* data = const_cast<std::byte*>(delivery.data);
    std::vector<std::size_t> sides = {static_cast<std::size_t>(size_.height),
                                      static_cast<std::size_t>(size_.width)};
    if (delivery.is_volume) sides.insert(sides.begin(), slices_);
    const nb::object self = nb::find(*this);
    if (side_ == Side::host)
      return nb::ndarray<nb::numpy>(data, sides.size(), sides.data(), self, nullptr,
                                    to_dlpack(type_))
          .cast();
    return nb::ndarray<nb::array_api>(data, sides.size(), sides.data(), self, nullptr,
                                      to_dlpack(type_), nb::device::cuda::value, device_)
        .cast();
  }

  Delivery delivery;
  Size thumbnail_size;

 private:
  std::weak_ptr<LivePipeline> owner_;
  ResultShare memory_;
  Size size_;
  DType type_;
  int slices_;
  Side side_;
  int device_;
  bool is_released_ = false;
};

nb::dict facts_of(const Result& result) {
  const Delivery& delivery = result.delivery;
  nb::dict counts;
  counts["outside"] = delivery.counts[Counter::outside];
  counts["clamped"] = delivery.counts[Counter::clamped];
  counts["saturated"] = delivery.counts[Counter::saturated];
  counts["non_finite"] = delivery.counts[Counter::non_finite];
  counts["overflowed"] = delivery.counts[Counter::overflowed];
  nb::dict facts;
  facts["outcome"] = std::array{"done", "aborted", "failed"}.at(static_cast<int>(delivery.outcome));
  facts["id"] = delivery.id;
  facts["sweep"] = delivery.sweep;
  facts["view"] = delivery.arrival.view;
  facts["missed"] = delivery.arrival.missed;
  facts["late"] = delivery.arrival.is_late;
  facts["is_volume"] = delivery.is_volume;
  facts["counts"] = counts;
  facts["mean"] = delivery.counts.mean;
  facts["region_mean"] = delivery.counts.region_mean;
  const std::array<std::size_t, 2> sides = {static_cast<std::size_t>(result.thumbnail_size.height),
                                            static_cast<std::size_t>(result.thumbnail_size.width)};
  facts["thumbnail"] =
      delivery.thumbnail == nullptr
          ? nb::none()
          : nb::object(nb::ndarray<nb::numpy, std::uint8_t>(
                           const_cast<std::uint8_t*>(delivery.thumbnail), 2, sides.data())
                           .cast(nb::rv_policy::copy));
  nb::list flags;
  for (const std::string_view flag : names_of_flags(delivery.counts.flags))
    flags.append(to_str(std::string(flag)));
  facts["flags"] = nb::tuple(flags);
  const float air_level = delivery.counts.air.front().level;
  facts["air_level"] = air_level > 0 ? nb::cast(air_level) : nb::none();
  return facts;
}

Result* wait(Live& live, double timeout) {
  std::optional<Delivery> next;
  live.call([&](Stream& stream) {
    try {
      return keep_trying(timeout,
                         [&](Timeout slice) { return (next = stream.next(slice)).has_value(); });
    } catch (const Closed&) {
      return false;
    }
  });
  return next ? new Result(live, *next) : nullptr;
}

}  // namespace

void bind_pipeline(nb::module_& module) {
  nb::class_<Result>(module, "Result")
      .def("facts", facts_of)
      .def("array", &Result::array)
      .def("release", &Result::release);
  nb::class_<Live>(module, "Pipeline")
      .def(nb::init<const Options&, const Sources&, std::pair<int, int>, const std::string&, int,
                    bool, bool, bool, std::array<int, 4>, bool>())
      .def("messages", [](Live& live) { return live.messages.take(); })
      .def("backend", [](const Live& live) { return live.pipeline().backend().name(); })
      .def("result_shape",
           [](const Live& live) {
             const Size size = live.pipeline().output().size;
             return std::pair(size.height, size.width);
           })
      .def("heights",
           [](const Live& live) {
             List heights;
             const SliceHeights all =
                 live.pipeline().output().heights.value_or(SliceHeights{.count = 0});
             for (int slice = 0; slice < all.count; ++slice) heights.push_back(all.at(slice));
             return heights;
           })
      .def("recalibrate", &Live::recalibrate)
      .def("begin", &Live::begin)
      .def("end", [](const Live& live) { return live.call([](Stream& own) { return own.end(); }); })
      .def("abort",
           [](const Live& live, std::optional<std::uint64_t> sweep) {
             live.pipeline().check_process();
             live.pipeline().stream().abort(sweep);
           })
      .def("submit", &Live::submit)
      .def("wait", wait, nb::rv_policy::take_ownership)
      .def("process", &Live::process)
      .def("enqueue", &Live::enqueue)
      .def("describe",
           [](const Live& live) {
             return live.call([&](Stream&) { return to_str(live.pipeline().describe()); });
           })
      .def("device", [](const Live& live) { return live.pipeline().backend().description(); })
      .def("close", &Live::close);
}

}  // namespace tomoprep::python
