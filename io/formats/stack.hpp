#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/dtype.hpp"
#include "data/frame.hpp"
#include "data/frame_source.hpp"
#include "data/parameters/parameter.hpp"
#include "data/selection.hpp"
#include "io/disk/file.hpp"

namespace tomoprep {

/// What a file's header says about a key of the configuration.
struct Statement {
  std::string key;
  Value value;
  bool is_guess = false;
  /// A warning for the user, given unless the value is overridden.
  std::string warning{};

  bool operator==(const Statement&) const = default;
};

struct StackInfo {
  std::string format;
  Size size;
  int frames = 0;
  DType type = DType::float32;  ///< The sample type as stored.
  std::optional<double> top;    ///< The largest value, where that is not the type's own.
  std::vector<double> angles_deg;
  bool angles_have_unit = false;
  std::vector<double> mas;  ///< Each frame's mAs, or empty.
  std::vector<Statement> statements;
  std::vector<std::string> warnings;
  std::string refusal;       ///< Why the stack can be described but not processed, naming the file.
  std::vector<Path> files;   ///< Every file that the pixels come from.
  std::vector<Path> linked;  ///< Other files that the stack links to, for angles, darks or flats.
  bool has_darks = false;
  bool has_flats = false;
  bool decodes_slowly = false;  ///< A frame costs far more to read again than to keep.
  Gaps gaps;
  Channels channels;
  /// Why the frames are not one sweep, so that some must be selected. In a message, this text
  /// follows the file's name.
  std::string mixture;
  /// The angle of the detector's normal from the vertical, if a DICOM header gives it.
  double gantry_deg = 0;
  /// The side, L, R or B, and the view, such as CC, if a DICOM header gives them as standard terms.
  std::string side;
  std::string view;
  /// Why the values are not proportional to the beam, if the header says so.
  std::string not_counts;
  /// Whether the first release read other frames or values from this file, so that a batch must
  /// redo its study.
  bool is_revised = false;

  /// Sets the shape from a header's numbers. Throws DataError if it is empty or over the limits.
  void set_shape(const Path& path, std::uint64_t views, std::uint64_t rows, std::uint64_t columns);

  [[nodiscard]] std::size_t stored_bytes() const { return size.pixels() * size_of(type); }
};

/// Frames on disk, read one at a time, as a stack may be larger than memory. Opening one checks
/// all that can be checked without decoding it.
class Stack {
 public:
  Stack() = default;
  Stack(const Stack&) = delete;
  Stack& operator=(const Stack&) = delete;
  virtual ~Stack() = default;

  [[nodiscard]] const StackInfo& info() const { return info_; }

  /// Fills `samples` with a frame, in the type that working_type() gives for the stored one.
  /// Several threads may call it at once: compressed frames then decode in parallel, and plain ones
  /// go from the file straight into `samples`.
  virtual void read(int frame, std::span<std::byte> samples) = 0;
  FloatFrame read_frame(int frame);
  /// A frame source that reads from this stack, and must not outlive it.
  FrameSource frame_source();

  /// The calibration frames that are in the same file, or null.
  virtual std::unique_ptr<Stack> darks() { return nullptr; }
  virtual std::unique_ptr<Stack> flats() { return nullptr; }

 protected:
  /// Implements read() with a function that fills a frame of the stored type.
  void read_converted(std::span<std::byte> samples,
                      const std::function<void(std::span<std::byte>)>& read_stored) const;
  /// Implements read() for an uncompressed, contiguous frame, whose byte order may be swapped.
  void read_plain(const File& file, std::uint64_t offset, bool swapped,
                  std::span<std::byte> samples) const;

  StackInfo info_;
};

/// Thrown when a scan that has only darks or flats is opened for its projections.
class NoProjections : public DataError {
 public:
  using DataError::DataError;
};

/// A stack of only the frames with these indices, and their angles and mAs. It keeps the darks and
/// flats.
std::unique_ptr<Stack> only(std::unique_ptr<Stack> stack, std::vector<int> frames);

/// A stack of frames that are in no file. Messages call it by `frames.file`.
std::unique_ptr<Stack> stack_of(FrameSource frames);

/// A header that claims up to this many bytes of pixels costs little memory, so the claim is left
/// for the decoder to check.
inline constexpr std::size_t kSmallClaim = 16 << 20;

/// Throws DataError if a header claims more bytes of pixels than both kSmallClaim and what `stored`
/// bytes can decompress to at `most_ratio` to one.
void check_claim(const Path& path, double claimed, std::uint64_t stored, double most_ratio);

/// Fills `grey` with the first of each pixel's `channels` samples, which have `sample_bytes` each.
/// Throws DataError, naming `path`, where a pixel's samples differ.
void take_grey(const Path& path, std::span<const std::byte> colour, std::size_t channels,
               std::size_t sample_bytes, std::span<std::byte> grey);

}  // namespace tomoprep
