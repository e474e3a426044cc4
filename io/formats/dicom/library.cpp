#include "io/formats/dicom/library.hpp"

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcdict.h>
#include <dcmtk/dcmdata/dcobject.h>
#include <dcmtk/oflog/oflog.h>
#include <dlfcn.h>

#include <mutex>

#include "io/disk/file.hpp"

namespace tomoprep::dicom {
namespace {

/// The path of a bundle's DICOM dictionary. A bundle has that in share/, and this code in bin/ or
/// in python/tomoprep/.
Path bundled_dictionary() {
  Dl_info own{};
  if (dladdr(reinterpret_cast<const void*>(&bundled_dictionary), &own) != 0 &&
      Path(own.dli_fname).extension() == ".so") {
    return Path(own.dli_fname).parent_path() / "../../share/dicom.dic";
  }
  std::error_code absent;
  return std::filesystem::read_symlink("/proc/self/exe", absent).parent_path() /
         "../share/dicom.dic";
}

}  // namespace

void prepare_library() {
  static std::once_flag once;
  std::call_once(once, [] {
    OFLog::getLogger("dcmtk").setLogLevel(OFLogger::OFF_LOG_LEVEL);
    // Archives that do not know an attribute pass it on as UN.
    dcmEnableUnknownVRConversion.set(true);
    DcmDataDictionary& dictionary = dcmDataDict.wrlock();
    const auto is_loaded = [&] { return dictionary.findEntry(DCM_Rows, nullptr) != nullptr; };
    if (!is_loaded()) dictionary.loadDictionary(bundled_dictionary().c_str(), false);
    const bool loaded = is_loaded();
    dcmDataDict.wrunlock();
    if (!loaded) throw BaseError("DCMTK finds no dictionary; name its dicom.dic in DCMDICTPATH");
  });
}

}  // namespace tomoprep::dicom
