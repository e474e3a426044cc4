#include "data/formats/dicom/library.hpp"

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcdict.h>
#include <dcmtk/dcmdata/dcobject.h>
#include <dcmtk/oflog/oflog.h>

#include <mutex>

#include "data/formats/file.hpp"

namespace tomoprep::dicom {
namespace {

Path bundled_dictionary() {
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
    if (!loaded) throw Error("DCMTK finds no dictionary; name its dicom.dic in DCMDICTPATH");
  });
}

}  // namespace tomoprep::dicom
