#pragma once

// What one DICOM file says, as plain data. It holds nothing about the patient.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/formats/formats.hpp"

namespace tomoprep::dicom {

using Number = std::optional<double>;

/// The attributes that may differ from frame to frame. Angles are in degrees and lengths in mm.
struct View {
  Number positioner_angle;
  bool counterclockwise = false;  ///< Whether `positioner_angle` grows to the patient's left.
  bool has_direction = false;     ///< Whether the header states that angle's direction.
  /// The source's, support's and detector's angles about the isocentre, from the vertical towards
  /// the right.
  Number source_angle;
  Number support_angle;
  Number detector_angle;
  /// The attributes in which some systems give the sweep's angles: (0018,1531), (0018,1530),
  /// (0018,1511) and (0018,1450).
  std::array<Number, 4> beam_angles;
  Number mas;
  Number source_to_detector;
  Number source_to_pivot;
  std::optional<std::array<double, 2>> pitch;  ///< The pixel pitch along x, then y.
  bool pitch_is_at_detector = false;
  /// Whether `pitch` is Detector Element Spacing, chosen over Imager Pixel Spacing.
  bool pitch_is_of_elements = false;
  std::array<std::string, 2> orientation;  ///< The patient's directions of growing x and y.
  std::string relationship;                ///< Pixel Intensity Relationship: LIN or LOG.
  bool falls_with_intensity = false;
  double slope = 1;
  double intercept = 0;
};

enum class Role : std::uint8_t {
  projection,    ///< Mammography or radiography, For Processing.
  presentation,  ///< Mammography or radiography, For Presentation.
  other_image,
  slices,  ///< Breast Tomosynthesis.
  packed,  ///< Hologic's sweep in private elements.
  no_image,
};

enum class Coding : std::uint8_t { plain, deflated, jpeg_2000, other };

/// How the samples are stored.
struct Layout {
  Size size;
  int channels = 1;
  bool planar = false;
  int bits_allocated = 0;
  int bits_stored = 0;
  int high_bit = 0;
  bool is_signed = false;
  std::string photometric;
  std::string transfer_syntax;
  Coding coding = Coding::plain;
  bool big_endian = false;
  std::uint64_t deflated_from = 0;  ///< Where the deflate stream starts in the file.
  /// Where Pixel Data's value starts, in the file or the inflated stream.
  std::uint64_t offset = 0;

  [[nodiscard]] std::size_t sample_bytes() const { return bits_allocated / 8; }
  [[nodiscard]] std::size_t frame_bytes() const {
    return size.pixels() * sample_bytes() * channels;
  }
};

struct Instance {
  Path path;
  /// Why the file cannot be read, naming it. The members down to `frames` may be known even so.
  std::string problem;
  Role role = Role::other_image;
  std::string series_uid;
  std::string instance_uid;
  std::optional<int> series_number;
  std::optional<int> instance_number;
  int frames = 1;

  std::string class_name;
  std::string positioning;  ///< The laterality, view position and view code, as one key.
  std::string side;         ///< As StackInfo has it, like `view`.
  std::string view;
  std::string moment;       ///< The Acquisition Number and time, as sortable text. May be empty.
  int expected_images = 0;  ///< The acquisition's number of images, or 0 if not stated.
  Layout layout;
  bool is_lossy = false;
  bool has_modality_table = false;
  bool is_of_breast = false;
  bool source_translates = false;
  /// The range of padding values, as stored, in ascending order.
  std::optional<std::array<double, 2>> padding;
  std::vector<View> views;
  std::vector<double> packed_angles;
};

/// Reads everything but the pixels. A file that cannot be read gives an Instance with a `problem`.
Instance read_header(const Path& path);

/// A key that all readable images of one sweep share: their role, laterality, view and orientation.
std::string sweep_key(const Instance& image);

/// Adds what the headers mean to `info`: angles, distances, exposures, the domain and warnings.
void interpret(const std::vector<Instance>& images, StackInfo& info);

/// Opens the files as one stack: their frames end to end, in the order given.
std::unique_ptr<Stack> open(std::span<const Path> files, const ReadOptions& options = {});

}  // namespace tomoprep::dicom
