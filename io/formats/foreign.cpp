#include "io/formats/foreign.hpp"

#include <array>
#include <string_view>

namespace tomoprep {

std::string foreign_format(const Path& file) {
  using namespace std::string_view_literals;
  struct Signature {
    std::string_view name;
    std::size_t offset;
    std::string_view bytes;
    std::string_view way_round;
  };
  constexpr std::string_view kUnpack = "unpack it first";
  constexpr std::string_view kItk = "save it as MetaImage with ITK or SimpleITK";
  constexpr std::string_view kFabio = "save it as TIFF with FabIO";
  constexpr std::string_view kScreen = "export the raw projections, as TIFF or DICOM";
  static constexpr auto kSignatures = std::to_array<Signature>({
      {"HDF4", 0, "\x0e\x03\x13\x01", "convert it with h4toh5"},
      {"netCDF 3", 0, "CDF\x01", "convert it with nccopy -k nc4"},
      {"netCDF 3", 0, "CDF\x02", "convert it with nccopy -k nc4"},
      {"FITS", 0, "SIMPLE  =", "save it as TIFF with ImageJ, or as NPY with Astropy"},
      {"NRRD", 0, "NRRD000", kItk},
      {"NIfTI", 344, "n+1\0"sv, kItk},
      {"MRC", 208, "MAP ", "convert it with IMOD's mrc2tif"},
      {"ESRF's EDF", 0, "{\nHeaderID", kFabio},
      {"ESRF's EDF", 0, "{\nEDF_", kFabio},
      {"CBF", 0, "###CBF", kFabio},
      {"a MAT-file of version 5", 0, "MATLAB 5.0", "save it with -v7.3, which is HDF5"},
      {"an OLE container, such as Zeiss's TXRM", 0, "\xd0\xcf\x11\xe0", "export it as TIFF"},
      {"Varian's XIM", 0, "VMS.XI", "convert it with RTK's rtkprojections"},
      {"Varian's HND", 0, "VARIAN_VA_INTERNAL", "convert it with RTK's rtkprojections"},
      {"JPEG", 0, "\xff\xd8\xff", kScreen},
      {"JPEG 2000 outside DICOM", 4, "jP  \r\n", "convert it to TIFF with opj_decompress"},
      {"GIF", 0, "GIF8", kScreen},
      {"a ZIP or NPZ archive", 0, "PK\x03\x04", kUnpack},
      {"a tar archive", 257, "ustar", kUnpack},
      {"a gzip archive", 0, "\x1f\x8b\x08", kUnpack},
      {"a bzip2 archive", 4, "1AY&SY", kUnpack},
      {"an xz archive", 0, "\xfd\x37zXZ", kUnpack},
      {"a Zstandard archive", 0, "\x28\xb5\x2f\xfd", kUnpack},
      {"a 7z archive", 0, "7z\xbc\xaf", kUnpack},
      {"a RAR archive", 0, "Rar!\x1a", kUnpack},
  });
  const File opened = File::open(file);
  for (const auto& [name, offset, bytes, way_round] : kSignatures) {
    if (opened.read_text(offset, bytes.size()) == bytes)
      return concat("is ", name, ", which tomoprep does not read; ", way_round);
  }
  return {};
}

}  // namespace tomoprep
