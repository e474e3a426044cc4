// Streams a sweep from a GenICam camera through Aravis. The camera is Aravis's own fake one, which
// runs inside this process. Like a GigE Vision camera, it numbers its frames up to 65535 and then
// from 1.

#include <arv.h>

#include <cmath>
#include <iostream>
#include <tomoprep/tomoprep.hpp>

namespace {

constexpr int kWidth = 128;
constexpr int kHeight = 96;
constexpr int kViews = 160;  // The fake camera starts at the id 65401, so these cross its wrap.
constexpr int kBuffers = 16;
constexpr double kDark = -1000;  // The fake camera's counts start at 0.
constexpr double kFlat = 70000;

template <class T>
using Owned = std::unique_ptr<T, decltype(&g_object_unref)>;

/// Calls an Aravis function, and throws the error that it reports.
template <class Function, class... Arguments>
auto checked(Function function, Arguments... arguments) {
  GError* error = nullptr;
  const auto check = [&] {
    if (error != nullptr) throw std::runtime_error(error->message);
  };
  if constexpr (std::is_void_v<decltype(function(arguments..., &error))>) {
    function(arguments..., &error);
    check();
  } else {
    const auto result = function(arguments..., &error);
    check();
    return result;
  }
}

/// Whether a result has the line integrals of the counts in its buffer.
bool is_right(const tomoprep::Result& result, ArvBuffer* buffer) {
  const auto* counts = static_cast<const std::uint16_t*>(arv_buffer_get_data(buffer, nullptr));
  const auto* lines = static_cast<const float*>(result.data());
  bool right = result.outcome() == tomoprep::Outcome::done;
  for (int i = 0; right && i < kWidth * kHeight; ++i)
    right = std::abs(lines[i] + std::log((counts[i] - kDark) / (kFlat - kDark))) < 1e-5;
  return right;
}

int acquire() {
  // A real camera needs the interface that it is on. Without these two, nothing uses the network.
  arv_disable_interface("GigEVision");
  arv_disable_interface("USB3Vision");
  arv_enable_interface("Fake");
  const Owned<ArvCamera> camera(checked(arv_camera_new, "Fake_1"), g_object_unref);
  checked(arv_camera_set_region, camera.get(), 0, 0, kWidth, kHeight);
  checked(arv_camera_set_pixel_format, camera.get(), ARV_PIXEL_FORMAT_MONO_16);
  checked(arv_camera_set_frame_rate, camera.get(), 200.0);
  const Owned<ArvStream> stream(checked(arv_camera_create_stream, camera.get(), nullptr, nullptr),
                                g_object_unref);
  const std::size_t payload = checked(arv_camera_get_payload, camera.get());
  for (int i = 0; i < kBuffers; ++i)
    arv_stream_push_buffer(stream.get(), arv_buffer_new(payload, nullptr));

  int right = 0;
  int wraps = 0;
  std::uint64_t last_id = 0;
  std::uint64_t due = 0;
  // Each frame is used where the camera has put it, and its buffer goes back with its result.
  const auto on_result = [&](tomoprep::Result result) {
    auto* buffer = static_cast<ArvBuffer*>(result.user());
    right += is_right(result, buffer) && result.view() == due + result.missed() ? 1 : 0;
    wraps += result.id() < last_id ? 1 : 0;
    last_id = result.id();
    due = result.view() + 1;
    arv_stream_push_buffer(stream.get(), buffer);
  };
  tomoprep::Config config;
  config.set_number("calibration.dark", kDark).set_number("calibration.flat", kFlat);
  tomoprep::Pipeline pipeline(
      config, {.width = kWidth, .height = kHeight, .queue = kBuffers, .on_result = on_result});

  pipeline.begin_sweep({.first_id = std::nullopt, .lowest_id = 1, .highest_id = 65535});
  checked(arv_camera_start_acquisition, camera.get());
  for (int taken = 0; taken < kViews;) {
    constexpr guint64 kMicroseconds = 10'000'000;
    ArvBuffer* buffer = arv_stream_timeout_pop_buffer(stream.get(), kMicroseconds);
    if (buffer == nullptr) throw std::runtime_error("the camera has sent no frame");
    if (arv_buffer_get_status(buffer) != ARV_BUFFER_STATUS_SUCCESS) {
      arv_stream_push_buffer(stream.get(), buffer);  // The next result counts it as missed.
      continue;
    }
    pipeline.submit({.data = arv_buffer_get_data(buffer, nullptr),
                     .id = arv_buffer_get_frame_id(buffer),
                     .in_place = true,
                     .user = buffer});
    ++taken;
  }
  checked(arv_camera_stop_acquisition, camera.get());
  const std::uint64_t missing = pipeline.end_sweep();
  pipeline.drain();
  std::cout << right << " of " << kViews << " frames right, " << missing << " missing, " << wraps
            << " wrap\n";
  return right == kViews && missing == 0 && wraps == 1 ? 0 : 1;
}

}  // namespace

int main() {
  try {
    return acquire();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
