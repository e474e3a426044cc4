#pragma once

#include <deque>
#include <span>
#include <string>

#include "io/disk/pending_file.hpp"
#include "io/disk/text_file.hpp"
#include "io/formats/formats.hpp"

namespace tomoprep {

/// A stack that takes its frames in order.
class OutputStack {
 public:
  explicit OutputStack(std::unique_ptr<StackWriter> writer) : writer_(std::move(writer)) {}

  template <class T>
  void add(const Raster<T>& frame) {
    writer_->write(next_++, std::as_bytes(std::span(frame.pixels)));
  }
  void finish() const { writer_->finish(); }

 private:
  std::unique_ptr<StackWriter> writer_;
  int next_ = 0;
};

/// Files in one folder that appear together, once all are written.
class OutputFolder {
 public:
  OutputFolder(Path path, bool overwrite) : path_(std::move(path)), overwrite_(overwrite) {}

  void add_text(const std::string& name, const std::string& text) {
    write_text_file(add(name), text);
  }
  OutputStack& add_stack(const std::string& name, const OutputInfo& info) {
    return stacks_.emplace_back(create_stack(name, add(name), info));
  }
  /// Registers a file and returns the temporary path to write it to. `name` may include a
  /// subfolder.
  const Path& add(const std::string& name) {
    make_folder((path_ / name).parent_path());
    return files_.emplace_back(path_ / name, overwrite_).temporary();
  }

  /// Runs `body`, which adds the files, and flushes them. Errors name the final paths, not the
  /// temporary ones.
  void write(const std::function<void()>& body) {
    try {
      body();
      for (const OutputStack& stack : stacks_) stack.finish();
      for (PendingFile& file : files_) file.flush();
    } catch (const DataError& error) {
      for (const PendingFile& file : files_) file.adopt(error);
      throw;
    }
  }

  /// Puts all files in place. Throws UsageError first if any would replace one of `inputs`.
  void commit(std::span<const Path> inputs) {
    for (const PendingFile& file : files_) file.refuse_to_replace(inputs);
    for (PendingFile& file : files_) file.commit();
  }

 private:
  Path path_;
  bool overwrite_;
  std::deque<PendingFile> files_;
  std::deque<OutputStack> stacks_;
};

}  // namespace tomoprep
