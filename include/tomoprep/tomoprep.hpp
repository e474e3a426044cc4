#pragma once

// tomoprep's C++20 interface. docs/embedding.md is the manual. It is inline code over the C one,
// whose header has each call's details, so it works with any compiler and standard library.
//
// Threads: any thread may make any call on a Pipeline at any time, also from the result callback,
// except to move it, or to destroy it while another thread is in a call. A Config or a Result is
// for one thread at a time. The log callback must not call the library.

#include <tomoprep/tomoprep.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

// Qt defines `forever` as a macro.
#pragma push_macro("forever")
#undef forever

namespace tomoprep::v1 {

enum class Type : std::uint8_t {
  uint8 = TOMOPREP_UINT8,
  uint16 = TOMOPREP_UINT16,
  int16 = TOMOPREP_INT16,
  float16 = TOMOPREP_FLOAT16,
  float32 = TOMOPREP_FLOAT32,
  uint32 = TOMOPREP_UINT32,
  int32 = TOMOPREP_INT32,
  mono12p = TOMOPREP_MONO12P,  ///< Two pixels in three bytes.
};
enum class Backend : std::uint8_t {
  automatic = TOMOPREP_AUTO,
  cuda = TOMOPREP_CUDA,
  cpu = TOMOPREP_CPU
};
enum class Memory : std::uint8_t { host = TOMOPREP_HOST, device = TOMOPREP_DEVICE };
enum class Severity : std::uint8_t {
  info = TOMOPREP_INFO,
  warning = TOMOPREP_WARNING,
  error = TOMOPREP_ERROR
};
/// Problems that a view can have, as in a report.
enum class Flag : std::uint8_t {
  no_air = TOMOPREP_NO_AIR,
  air_saturated = TOMOPREP_AIR_SATURATED,
  not_normalized = TOMOPREP_NOT_NORMALIZED,
  blank = TOMOPREP_BLANK,
  partial = TOMOPREP_PARTIAL,
  duplicate = TOMOPREP_DUPLICATE,
  exposure = TOMOPREP_EXPOSURE,
};
enum class Outcome : std::uint8_t {
  done = TOMOPREP_DONE,
  aborted = TOMOPREP_ABORTED,
  failed = TOMOPREP_FAILED
};

/// A time-out, to which any std::chrono duration converts. 0 does not wait.
using Seconds = std::chrono::duration<double>;
inline constexpr Seconds forever{TOMOPREP_FOREVER};
inline constexpr Seconds no_timeout = forever;  ///< The name to use with Qt.

inline std::string version() { return tomoprep_version(); }

/// An error from the library. Unless it is fatal, the call has changed nothing and the pipeline is
/// still usable.
class Error : public std::runtime_error {
 public:
  Error(tomoprep_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  [[nodiscard]] tomoprep_status status() const noexcept { return status_; }
  [[nodiscard]] bool fatal() const noexcept { return status_ == TOMOPREP_FATAL; }

 private:
  tomoprep_status status_;
};

namespace detail {

/// Throws Error for an error status. Returns false for a time-out.
inline bool check(tomoprep_status status) {
  if (status > TOMOPREP_TIMEOUT) throw Error(status, tomoprep_last_error());
  return status == TOMOPREP_OK;
}

template <auto kEnd>
struct End {
  template <class T>
  void operator()(T* object) const noexcept {
    kEnd(object);
  }
};

template <class T>
const T* address(const std::optional<T>& value) {
  return value ? &*value : nullptr;
}

}  // namespace detail

using StageView = tomoprep_stage_view;
using StageCall = tomoprep_stage_call;
/// A stage of your own. tomoprep_stage_function says when it is called. An exception fails the
/// pipeline.
using StageFunction = std::function<void(const StageCall&)>;

/// Settings and stages, from TOML or put together in code.
class Config {
 public:
  /// Parses `toml`. Without a `stage` key, the stages are the preset "line-integrals".
  explicit Config(const std::string& toml = {}) {
    tomoprep_config* made = nullptr;
    detail::check(tomoprep_config_create(toml.c_str(), &made));
    handle_.reset(made);
  }

  Config& use_preset(const std::string& name) {
    return after(tomoprep_config_use_preset(handle_.get(), name.c_str()));
  }
  Config& use_scanner(const std::string& name) {
    return after(tomoprep_config_use_scanner(handle_.get(), name.c_str()));
  }
  /// Appends a stage. The first one added replaces the default stages.
  Config& add_stage(const std::string& type, const std::string& name = {}) {
    return after(tomoprep_config_add_stage(handle_.get(), type.c_str(), name.c_str()));
  }
  /// Appends a stage of your own, under this name.
  Config& add_stage(const std::string& name, StageFunction function) {
    return add_stage("custom", name).bind_stage(name, std::move(function));
  }
  /// Gives a function to the stage of the type "custom" that has this name.
  Config& bind_stage(const std::string& name, StageFunction function) {
    // The library catches what the function throws, and puts its message in the error.
    const auto call = [](void* own, const StageCall* given) {
      (*static_cast<StageFunction*>(own))(*given);
      return 0;
    };
    functions_.push_back(std::make_shared<StageFunction>(std::move(function)));
    return after(
        tomoprep_config_bind_stage(handle_.get(), name.c_str(), call, functions_.back().get()));
  }
  /// Sets a key, such as "ramp.window". `value` is TOML, such as "true", or else a string.
  Config& set(const std::string& key, const std::string& value) {
    return after(tomoprep_config_set(handle_.get(), key.c_str(), value.c_str()));
  }
  Config& set_number(const std::string& key, double value) {
    return after(tomoprep_config_set_number(handle_.get(), key.c_str(), value));
  }
  Config& set_list(const std::string& key, const std::vector<double>& values) {
    return after(
        tomoprep_config_set_list(handle_.get(), key.c_str(), values.data(), values.size()));
  }

 private:
  friend class Pipeline;

  Config& after(tomoprep_status status) {
    detail::check(status);
    return *this;
  }

  std::unique_ptr<tomoprep_config, detail::End<tomoprep_config_destroy>> handle_;
  std::vector<std::shared_ptr<StageFunction>> functions_;
};

/// A view of calibration frames in host memory. A width or height of 0 means the projections'.
struct Image {
  const void* data = nullptr;
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): so that leaving it out is caught.
  Type type{};  ///< Required.
  int frames = 1;
  int width = 0;
  int height = 0;
  std::size_t pitch = 0;  ///< Bytes from row to row; 0 for no gaps, like `frame_pitch`.
  std::size_t frame_pitch = 0;
};

/// Calibration images, which are read only during the call that they are given to. An image with
/// neither data nor a type counts as not given.
struct Calibration {
  Image dark{};  ///< The dark's frames are averaged, as the flat's are.
  Image flat{};
  Image bad_pixels{};  ///< Non-zero where bad.
  /// Images that stand in for the files that the configuration names, by path.
  std::map<std::string, Image> named{};
};

struct Sweep {
  /// The number of views. 0 takes the length of the lists, here or in the configuration; without
  /// any, the sweep has no set end.
  int views = 0;
  /// The planned angles and mAs. An empty list defaults to the configuration's.
  std::vector<double> angles_deg{};
  std::vector<double> detector_angles_deg{};
  std::vector<double> mas{};
  /// The id of view 0. std::nullopt takes the first frame to arrive, so that losing the true first
  /// shifts all angles.
  std::optional<std::uint64_t> first_id = 0;
  bool carry_lag = false;  ///< Whether `lag` carries over from the last sweep.
  int idle_frames = 0;     ///< With `carry_lag`, the frame periods between the two sweeps.
  /// 12 numbers for each view, as in `geometry.poses`, in place of the angles.
  std::vector<double> poses{};
  /// For a counter that wraps, the id after `highest_id` is `lowest_id`. GigE Vision's 16 bits have
  /// 1 and 65535.
  std::uint64_t lowest_id = 0;
  std::uint64_t highest_id = 0;
};

struct Frame {
  const void* data = nullptr;
  std::size_t pitch = 0;  ///< Bytes from row to row; 0 for no gaps, like `output_pitch`.
  std::uint64_t id = 0;   ///< Rises by one from view to view.
  /// The measured angle and mAs, which replace the planned ones.
  std::optional<double> angle_deg{};
  std::optional<double> mas{};
  /// If set, host data is not copied, and must stay unchanged until the result has come. That
  /// always holds for data on the device.
  bool in_place = false;
  void* output = nullptr;  ///< Where the result goes, if not to the pipeline's own memory.
  std::size_t output_pitch = 0;
  void* stream = nullptr;  ///< The cudaStream_t in whose order device memory is ready.
  void* user = nullptr;    ///< Yours. The frame's result carries it.
};

/// Counts of one frame's pixels, as in a report.
struct Counts {
  std::uint64_t outside = 0;
  std::uint64_t clamped = 0;
  std::uint64_t saturated = 0;
  std::uint64_t non_finite = 0;
  std::uint64_t overflowed = 0;

  bool operator==(const Counts&) const = default;
};

/// A frame's attenuation, with air at 0 and the densest part at 255. Its rows have no gaps.
struct Thumbnail {
  const std::uint8_t* data = nullptr;  ///< In host memory. Null if there is none.
  int width = 0;
  int height = 0;
};

/// Holds a frame's result, and its slot in the queue, until it is released or destroyed. It may
/// outlive its pipeline.
class Result {
 public:
  Result() = default;

  /// Whether a result is held. If not, only release() and release_after() may be called.
  explicit operator bool() const noexcept { return held_ != nullptr; }

  [[nodiscard]] Outcome outcome() const { return static_cast<Outcome>(held_->outcome); }
  [[nodiscard]] std::uint64_t id() const { return held_->id; }
  [[nodiscard]] std::uint64_t sweep() const { return held_->sweep; }
  /// The view's number in the sweep.
  [[nodiscard]] std::uint64_t view() const { return held_->view; }
  /// How many views just before this one had not arrived.
  [[nodiscard]] std::uint64_t missed() const { return held_->missed; }
  /// Whether an earlier result has counted this view as missed.
  [[nodiscard]] bool late() const { return held_->late != 0; }

  /// The pixels, or null unless the outcome is `done`. They are complete, so any thread or stream
  /// can read them.
  [[nodiscard]] const void* data() const { return held_->data; }
  [[nodiscard]] std::size_t pitch() const { return held_->pitch; }
  [[nodiscard]] int width() const { return held_->width; }
  [[nodiscard]] int height() const { return held_->height; }
  [[nodiscard]] Type type() const { return static_cast<Type>(held_->type); }
  [[nodiscard]] Memory memory() const { return static_cast<Memory>(held_->memory); }
  [[nodiscard]] Counts counts() const {
    return {held_->outside, held_->clamped, held_->saturated, held_->non_finite, held_->overflowed};
  }
  [[nodiscard]] bool has(Flag flag) const {
    return (held_->flags & static_cast<std::uint64_t>(flag)) != 0;
  }
  /// The level by which the first air search divided the view, or 0.
  [[nodiscard]] double air_level() const { return held_->air_level; }
  /// The frame's mean. In a frame of over a million pixels, that of some of its rows.
  [[nodiscard]] double mean() const { return held_->mean; }
  /// The frame's mean in the options' region.
  [[nodiscard]] double region_mean() const { return held_->region_mean; }
  [[nodiscard]] void* user() const { return held_->user; }
  [[nodiscard]] Thumbnail thumbnail() const {
    return {held_->thumbnail, held_->thumbnail_width, held_->thumbnail_height};
  }
  /// The number of slices, if this is a sweep's volume. 0 for a frame's result.
  [[nodiscard]] int slices() const { return static_cast<int>(held_->slices); }

  void release() noexcept { held_.reset(); }
  /// Releases a result on the device that work in this cudaStream_t has yet to read. Does not wait.
  void release_after(void* stream) noexcept { tomoprep_release_after(held_.release(), stream); }

 private:
  friend class Pipeline;

  explicit Result(const tomoprep_result* held) : held_(held) {}

  std::unique_ptr<const tomoprep_result, detail::End<tomoprep_release>> held_;
};

struct Region {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
};

struct Options {
  int width = 0;
  int height = 0;
  Type frame_type = Type::uint16;
  Type result_type = Type::float32;  ///< float32 or float16.
  /// How many frames can be between their submission and their result's release.
  int queue = 8;
  Backend backend = Backend::automatic;
  int device = 0;
  int threads = 0;  ///< CPU threads; 0 for all that the process may use.
  Memory frame_memory = Memory::host;
  Memory result_memory = Memory::host;
  bool external_results = false;  ///< Each frame brings an `output`, so none is allocated.
  bool fusion = true;             ///< Turn `fusion` and `graph` off for profiling.
  bool graph = true;
  Seconds watchdog{30};  ///< A GPU that finishes no frame for this long is considered hung.
  /// The result callback, which replaces wait(). It gets each result in order, on a thread of the
  /// pipeline's own. Its exceptions are logged, and the first is rethrown by drain(), begin_sweep()
  /// or close().
  std::function<void(Result)> on_result{};
  /// The log callback. It gets each message in order, on a thread of the pipeline's own.
  std::function<void(Severity, const std::string&)> on_log{};
  Region region{};          ///< A rectangle of the frames, whose mean each result gives.
  bool thumbnails = false;  ///< Each frame's result has a thumbnail.
};

struct MemoryNeed {
  std::size_t host_bytes = 0;
  std::size_t device_bytes = 0;
};

struct Info {
  Backend backend = Backend::cpu;
  std::string device;  ///< The GPU's name, or the CPU's threads.
  int queue = 0;
  int result_width = 0;
  int result_height = 0;
  std::uint64_t dead = 0;  ///< This and the next two count pixels, under the current calibration.
  std::uint64_t repaired = 0;
  std::uint64_t unrepaired = 0;
  int slices = 0;  ///< In a volume. 0 if the configuration asks for none.
};

namespace detail {

/// Wraps the user's callbacks. An exception cannot pass through the C interface, so the first that
/// a callback throws is kept for rethrow().
class Callbacks : public std::enable_shared_from_this<Callbacks> {
 public:
  Callbacks(const Options& options, std::vector<std::shared_ptr<StageFunction>> functions)
      : on_result_(options.on_result), on_log_(options.on_log), functions_(std::move(functions)) {}

  void give(Result result) noexcept {
    try {
      on_result_(std::move(result));
    } catch (const std::exception& error) {
      keep();
      log(Severity::error, "on_result has thrown: ", error.what());
    } catch (...) {
      keep();
      log(Severity::error, "on_result has thrown");
    }
  }

  void log(Severity severity, const char* message, const char* more = "") noexcept {
    try {
      const std::scoped_lock lock(logging_);
      if (on_log_) on_log_(severity, std::string(message) + more);
    } catch (...) {
      keep();
    }
  }

  void rethrow() {
    const std::scoped_lock lock(keeping_);
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  }

 private:
  void keep() noexcept {
    const std::scoped_lock lock(keeping_);
    if (!thrown_) thrown_ = std::current_exception();
  }

  std::function<void(Result)> on_result_;
  std::function<void(Severity, const std::string&)> on_log_;
  std::vector<std::shared_ptr<StageFunction>> functions_;
  std::mutex logging_;
  std::mutex keeping_;
  std::exception_ptr thrown_;
};

inline std::vector<tomoprep_image> to_c(const Calibration& calibration) {
  std::vector<tomoprep_image> images;
  const auto add = [&](const char* name, const Image& image) {
    if (image.data == nullptr && static_cast<int>(image.type) == TOMOPREP_DEFAULT_TYPE) return;
    tomoprep_image& own = images.emplace_back(tomoprep_blank<tomoprep_image>());
    own.name = name;
    own.data = image.data;
    own.pitch = image.pitch;
    own.frame_pitch = image.frame_pitch;
    own.type = static_cast<std::int32_t>(image.type);
    own.width = image.width;
    own.height = image.height;
    own.frames = image.frames;
  };
  add("dark", calibration.dark);
  add("flat", calibration.flat);
  add("bad_pixels", calibration.bad_pixels);
  for (const auto& [name, image] : calibration.named) add(name.c_str(), image);
  return images;
}

inline tomoprep_options to_c(const Options& options) {
  auto own = tomoprep_blank<tomoprep_options>();
  own.width = options.width;
  own.height = options.height;
  own.frame_type = static_cast<std::int32_t>(options.frame_type);
  own.result_type = static_cast<std::int32_t>(options.result_type);
  own.queue = options.queue;
  own.backend = static_cast<std::int32_t>(options.backend);
  own.device = options.device;
  own.threads = options.threads;
  own.frame_memory = static_cast<std::int32_t>(options.frame_memory);
  own.result_memory = static_cast<std::int32_t>(options.result_memory);
  own.external_results = options.external_results ? 1 : 0;
  own.no_fusion = options.fusion ? 0 : 1;
  own.no_graph = options.graph ? 0 : 1;
  own.watchdog = options.watchdog.count();
  own.region_x = options.region.x;
  own.region_y = options.region.y;
  own.region_width = options.region.width;
  own.region_height = options.region.height;
  own.thumbnails = options.thumbnails ? 1 : 0;
  return own;
}

inline tomoprep_frame to_c(const Frame& frame) {
  auto own = tomoprep_blank<tomoprep_frame>();
  own.data = frame.data;
  own.pitch = frame.pitch;
  own.id = frame.id;
  own.angle_deg = address(frame.angle_deg);
  own.mas = address(frame.mas);
  own.output = frame.output;
  own.output_pitch = frame.output_pitch;
  own.stream = frame.stream;
  own.in_place = frame.in_place ? 1 : 0;
  own.user = frame.user;
  return own;
}

/// Checks what `call` returns for the frames as C has them.
template <class Call>
bool with_frames(std::span<const Frame> frames, Call call) {
  constexpr std::size_t kFew = 32;  // Up to this many frames need no allocation.
  std::array<tomoprep_frame, kFew> few;
  std::vector<tomoprep_frame> many(frames.size() > kFew ? frames.size() : 0);
  tomoprep_frame* own = many.empty() ? few.data() : many.data();
  for (std::size_t i = 0; i < frames.size(); ++i) own[i] = to_c(frames[i]);
  return check(call(own));
}

}  // namespace detail

/// A streaming pipeline. The destructor closes it, as tomoprep_destroy() does.
class Pipeline {
 public:
  /// The memory that a pipeline would hold, excluding CUDA's own context and code.
  static MemoryNeed memory_need(const Config& config, const Options& options,
                                const Calibration& calibration = {}) {
    const tomoprep_options own = detail::to_c(options);
    const std::vector images = detail::to_c(calibration);
    MemoryNeed need;
    detail::check(tomoprep_memory_need(config.handle_.get(), &own, images.data(), images.size(),
                                       &need.host_bytes, &need.device_bytes));
    return need;
  }

  /// Does all allocation, graph capture and warm-up.
  Pipeline(const Config& config, const Options& options, const Calibration& calibration = {})
      : callbacks_(std::make_shared<detail::Callbacks>(options, config.functions_)) {
    tomoprep_options own = detail::to_c(options);
    own.on_result = options.on_result ? &give_result : nullptr;
    own.on_log = options.on_log ? &give_message : nullptr;
    own.user = callbacks_.get();
    const std::vector images = detail::to_c(calibration);
    detail::check(
        tomoprep_create(config.handle_.get(), &own, images.data(), images.size(), &handle_));
  }

  ~Pipeline() { tomoprep_destroy(handle_); }
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  Pipeline(Pipeline&& other) noexcept
      : callbacks_(std::move(other.callbacks_)), handle_(std::exchange(other.handle_, nullptr)) {}
  Pipeline& operator=(Pipeline&& other) noexcept {
    if (this == &other) return *this;
    tomoprep_destroy(handle_);
    callbacks_ = std::move(other.callbacks_);
    handle_ = std::exchange(other.handle_, nullptr);
    return *this;
  }

  [[nodiscard]] Info info() const {
    auto own = tomoprep_blank<tomoprep_info>();
    detail::check(tomoprep_get_info(handle_, &own));
    return {static_cast<Backend>(own.backend),
            own.device,
            own.queue,
            own.result_width,
            own.result_height,
            own.dead,
            own.repaired,
            own.unrepaired,
            static_cast<int>(own.slices)};
  }

  /// What was built, as JSON: the resolved stages, the passes, and the result's geometry.
  [[nodiscard]] std::string describe() const {
    std::string text;
    std::size_t length = 0;
    do {  // Another thread may begin a longer sweep between the calls.
      text.resize(length + 1);
      detail::check(tomoprep_describe(handle_, text.data(), text.size(), &length));
    } while (length >= text.size());
    text.resize(length);
    return text;
  }

  /// Replaces the images that are given, and keeps the others. Allowed only between sweeps.
  void set_calibration(const Calibration& calibration) {
    const std::vector images = detail::to_c(calibration);
    detail::check(tomoprep_set_calibration(handle_, images.data(), images.size()));
  }

  /// Opens a sweep and returns its number, counted from 0. Earlier sweeps may still be in flight.
  std::uint64_t begin_sweep(const Sweep& sweep = {}) {
    rethrow();
    auto own = tomoprep_blank<tomoprep_sweep>();
    own.views = sweep.views;
    const auto list = [&](const char* name, const std::vector<double>& values,
                          std::size_t each = 1) -> const double* {
      if (values.empty()) return nullptr;
      if (own.views == 0) own.views = static_cast<std::int32_t>(values.size() / each);
      if (values.size() == each * static_cast<std::size_t>(own.views)) return values.data();
      throw Error(TOMOPREP_INVALID, "the sweep has " + std::to_string(own.views) + " views, but " +
                                        std::to_string(values.size()) + " values in " + name);
    };
    own.angles_deg = list("angles_deg", sweep.angles_deg);
    own.detector_angles_deg = list("detector_angles_deg", sweep.detector_angles_deg);
    own.mas = list("mas", sweep.mas);
    own.poses = list("poses", sweep.poses, 12);
    own.first_id = sweep.first_id.value_or(0);
    own.any_first_id = sweep.first_id ? 0 : 1;
    own.carry_lag = sweep.carry_lag ? 1 : 0;
    own.idle_frames = sweep.idle_frames;
    own.lowest_id = sweep.lowest_id;
    own.highest_id = sweep.highest_id;
    std::uint64_t number = 0;
    detail::check(tomoprep_begin_sweep(handle_, &own, &number));
    return number;
  }

  /// Ends the open sweep, and returns how many views never arrived. It does not wait: the sweep's
  /// results keep coming.
  std::uint64_t end_sweep() {
    std::uint64_t missing = 0;
    detail::check(tomoprep_end_sweep(handle_, &missing));
    return missing;
  }

  /// Aborts the open sweep, or the one with this number. Frames that have been launched come back
  /// as done, and the rest as aborted.
  void abort_sweep(std::optional<std::uint64_t> number = {}) {
    detail::check(tomoprep_abort_sweep(handle_, detail::address(number)));
  }

  /// Queues frames, waiting for room. Of several frames, all are accepted or none.
  void submit(const Frame& frame) { submit(std::span(&frame, 1)); }
  void submit(std::span<const Frame> frames) { static_cast<void>(try_submit(frames, forever)); }

  /// Queues frames, or returns false if the queue stays full. By default it does not block.
  [[nodiscard]] bool try_submit(const Frame& frame, Seconds timeout = {}) {
    return try_submit(std::span(&frame, 1), timeout);
  }
  [[nodiscard]] bool try_submit(std::span<const Frame> frames, Seconds timeout = {}) {
    return detail::with_frames(frames, [&](const tomoprep_frame* own) {
      return tomoprep_submit(handle_, own, frames.size(), timeout.count());
    });
  }

  /// Processes frames from device to device in your own cudaStream_t, which may be capturing. It
  /// does not wait, and the frames give no Result.
  void enqueue(std::span<const Frame> frames, void* stream) {
    detail::with_frames(frames, [&](const tomoprep_frame* own) {
      return tomoprep_enqueue(handle_, own, frames.size(), stream);
    });
  }

  /// Lends host memory for one frame, without gaps between rows; null if the queue stays full. Fill
  /// it and submit it as a frame's data, which then needs no copy and no further slot; or give it
  /// back.
  [[nodiscard]] void* borrow(Seconds timeout = forever) {
    void* data = nullptr;
    detail::check(tomoprep_borrow(handle_, timeout.count(), &data));
    return data;
  }
  void give_back(void* data) { detail::check(tomoprep_give_back(handle_, data)); }

  /// Pins host memory for `in_place` frames and for outputs. False if the driver refuses: they then
  /// go through its staging buffers.
  bool register_memory(void* data, std::size_t bytes) {
    std::int32_t pinned = 0;
    detail::check(tomoprep_register_memory(handle_, data, bytes, &pinned));
    return pinned != 0;
  }
  /// Undoes register_memory(). Allowed only between sweeps.
  void unregister_memory(void* data) { detail::check(tomoprep_unregister_memory(handle_, data)); }

  /// Waits for the next result. The Result is empty if none comes in time, or if the pipeline is
  /// closed and none is left. After a fatal error, this returns those that remain and then throws.
  [[nodiscard]] Result wait(Seconds timeout = forever) {
    const tomoprep_result* result = nullptr;
    const tomoprep_status status = tomoprep_wait(handle_, timeout.count(), &result);
    if (status != TOMOPREP_CLOSED) detail::check(status);
    return Result(result);
  }

  /// Waits until all frames so far are finished, and the callback, if any, has had them. False if
  /// the time runs out.
  bool drain(Seconds timeout = forever) {
    const bool done = detail::check(tomoprep_drain(handle_, timeout.count()));
    rethrow();
    return done;
  }

  /// Aborts an open sweep, and finishes the frames of ended ones; the result callback gets them all
  /// before this returns. Threads that wait in other calls return. Must not be called from a
  /// callback.
  void close() {
    detail::check(tomoprep_close(handle_));
    rethrow();
  }

 private:
  void rethrow() {
    if (callbacks_) callbacks_->rethrow();
  }

  // Each of these two shares the callbacks while one runs, as it may destroy the pipeline.

  static void give_result(void* user, const tomoprep_result* result) {
    static_cast<detail::Callbacks*>(user)->shared_from_this()->give(Result(result));
  }

  static void give_message(void* user, tomoprep_severity severity, const char* message) {
    static_cast<detail::Callbacks*>(user)->shared_from_this()->log(static_cast<Severity>(severity),
                                                                   message);
  }

  std::shared_ptr<detail::Callbacks> callbacks_;
  tomoprep_pipeline* handle_ = nullptr;
};

}  // namespace tomoprep::v1

namespace tomoprep {
using namespace v1;
}  // namespace tomoprep

#pragma pop_macro("forever")
