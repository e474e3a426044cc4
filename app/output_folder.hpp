#pragma once

#include <deque>
#include <span>
#include <string>

#include "data/formats/formats.hpp"
#include "data/formats/pending_file.hpp"

namespace tomoprep::app {

template <class T>
void write(StackWriter& writer, const Raster<T>& frame) {
  writer.write(std::as_bytes(std::span(frame.pixels)));
}

/// Files in one folder that appear together, once all are written.
class OutputFolder {
 public:
  OutputFolder(Path path, bool overwrite) : path_(std::move(path)), overwrite_(overwrite) {}

  void add_text(const std::string& name, const std::string& text) {
    write_text_file(add(name), text);
  }
  std::unique_ptr<StackWriter> add_stack(const std::string& name, const OutputInfo& info) {
    return create_stack(name, add(name), info);
  }

  /// Throws UsageError if any would replace one of `inputs`.
  void commit(std::span<const Path> inputs = {}) {
    for (PendingFile& file : files_) {
      file.check_spares(inputs);
      file.flush();
    }
    for (PendingFile& file : files_) file.commit();
  }

 private:
  const Path& add(const std::string& name) {
    make_folder(path_);
    return files_.emplace_back(path_ / name, overwrite_).temporary();
  }

  Path path_;
  bool overwrite_;
  std::deque<PendingFile> files_;
};

}  // namespace tomoprep::app
