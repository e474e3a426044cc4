#include "io/formats/tiff/handle.hpp"

#include <array>
#include <cstdarg>
#include <cstdio>
#include <new>

namespace tomoprep {
namespace tiff {
namespace {

int keep_first(TIFF* /*tiff*/, void* kept, const char* /*module*/, const char* format,
               va_list arguments) {
  auto& error = *static_cast<std::string*>(kept);
  std::array<char, 512> text{};
  if (error.empty() && std::vsnprintf(text.data(), text.size(), format, arguments) > 0) {
    error = text.data();
  }
  return 1;
}

int ignore(TIFF* /*tiff*/, void* /*kept*/, const char* /*module*/, const char* /*format*/,
           va_list /*arguments*/) {
  return 1;
}

}  // namespace

Handle::Handle(const Path& path) : path_(path) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_first, &error_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), ignore, nullptr);
  // m: no memory mapping. c: strips stay as they are stored.
  tiff_.reset(TIFFOpenExt(path.c_str(), "rmc", options.get()));
  if (tiff_) clear();
  check(tiff_ != nullptr);
}

void Handle::check(bool succeeded) const {
  if (succeeded && error_.empty()) return;
  throw file_error(path_, "is damaged or cut short", error_.empty() ? "" : " (" + error_ + ")",
                   "; copy it again");
}

}  // namespace tiff

Format tiff_format() {
  const auto recognizes = [](const File& file) {
    using namespace std::string_view_literals;
    const std::string start = file.read_text(0, 4);
    return start == "II*\0"sv || start == "MM\0*"sv || start == "II+\0"sv || start == "MM\0+"sv;
  };
  return {"TIFF", {".tif", ".tiff"}, recognizes, tiff::open, tiff::create};
}

}  // namespace tomoprep
