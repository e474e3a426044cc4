#include "data/parameters/settings.hpp"

#include <algorithm>
#include <limits>

namespace tomoprep {

std::span<const Parameter> setting_parameters() {
  constexpr double kLargestInt = std::numeric_limits<int>::max();
  static const std::vector<Parameter> parameters = {
      {.name = "input.domain",
       .form = Form::choice,
       .choices = {"counts", "transmission", "line_integral", "filtered"},
       .help = "What the input's numbers mean. Undeclared input is accepted by any first stage"},
      {.name = "input.dataset",
       .form = Form::text,
       .help = "The HDF5 dataset that holds the frames, where the file leaves a doubt"},
      {.name = "input.series",
       .form = Form::integer,
       .range = {.low = -kLargestInt, .high = kLargestInt},
       .help = "The DICOM Series Number to read, where a folder has several"},
      {.name = "input.sweep",
       .form = Form::text,
       .help = "The sweep to read, by the name that `info` lists, where a folder has several"},
      {.name = "input.select", .form = Form::frames, .help = "The frames to take. Default: all"},
      {.name = "input.skip", .form = Form::frames, .help = "The frames to leave out"},
      {.name = "input.raw.width",
       .form = Form::integer,
       .unit = "pixels",
       .range = {.low = 1, .high = kMaxSide},
       .help = "Of the frames in files that have no header"},
      {.name = "input.raw.height",
       .form = Form::integer,
       .unit = "pixels",
       .range = {.low = 1, .high = kMaxSide},
       .help = "Of the frames in files that have no header"},
      {.name = "input.raw.dtype",
       .form = Form::choice,
       // The choices are in DType's order.
       .choices = {"uint8", "uint16", "int16", "float32", "int8", "uint32", "int32", "uint64",
                   "int64", "float16", "float64"},
       .help = "The type of their samples"},
      {.name = "input.raw.byte_order",
       .form = Form::choice,
       .choices = {"little", "big"},
       .help = "The order of each sample's bytes. Default: little"},
      {.name = "input.raw.offset",
       .form = Form::integer,
       .unit = "bytes",
       .range = {.low = 0, .high = 1e15},
       .help = "What comes before the first frame, in each file. Default: 0"},
      {.name = "input.saturation",
       .help =
           "A sample at or above it counts as saturated. Default: the largest that can be stored"},
      {.name = "input.padding",
       .form = Form::number_or_pair,
       .help = "The value of samples that are no image, or the two ends of a range of them"},
      {.name = "calibration.dark",
       .form = Form::number_or_paths,
       .help = "Dark frames, or one number for all pixels"},
      {.name = "calibration.flat",
       .form = Form::number_or_paths,
       .choices = {"auto"},
       .help = "Flat frames, one number for all pixels, or auto for each view's air level"},
      {.name = "calibration.bad_pixels",
       .form = Form::path,
       .help = "An image that is non-zero where a pixel is bad, or a text file of x y pairs"},
      {.name = "geometry.trajectory",
       .form = Form::choice,
       .choices = {"arc", "linear", "circular"},
       .fallback = "arc",
       .help = "The source's path. The detector turns with it only on a circular one"},
      {.name = "geometry.pixel_mm",
       .form = Form::number_or_pair,
       .unit = "mm",
       .range = kPositive,
       .help = "The pixel pitch"},
      {.name = "geometry.source_to_detector_mm",
       .unit = "mm",
       .range = {.low = 0, .high = std::numeric_limits<double>::infinity(), .excludes_low = true},
       .help = "The source's height above the detector at angle 0; inf for a parallel beam"},
      {.name = "geometry.pivot_height_mm",
       .unit = "mm",
       .help =
           "The height above the detector of the point that the source turns about. Default: 0"},
      {.name = "geometry.sweep_axis",
       .form = Form::choice,
       .choices = {"x", "y"},
       .help = "The image axis along which the source moves. Default: y for DICOM, else x"},
      {.name = "geometry.chest_wall",
       .form = Form::choice,
       .choices = {"left", "right", "top", "bottom"},
       .help = "Puts the source's foot on the middle of this edge"},
      {.name = "geometry.source_foot_px",
       .form = Form::point,
       .unit = "pixels",
       .help = "The point of the detector under the source at angle 0. Default: the centre"},
      {.name = "geometry.angles_deg",
       .form = Form::per_view,
       .unit = "degrees",
       .help = "The source's angle in each view. Positive moves it towards growing index"},
      {.name = "geometry.detector_angles_deg",
       .form = Form::per_view,
       .unit = "degrees",
       .help = "The detector's tilt in each view of an arc"},
      {.name = "geometry.reverse_angles",
       .form = Form::boolean,
       .fallback = false,
       .help = "Negates the source's and the detector's angles"},
  };
  return parameters;
}

std::vector<std::string> setting_tables() { return {"input", "calibration", "geometry"}; }

bool is_setting_table(std::string_view name) {
  return std::ranges::count(setting_tables(), name) > 0;
}

}  // namespace tomoprep
