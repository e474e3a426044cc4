#pragma once

#include <tiffio.h>

#include <memory>
#include <string>

#include "io/formats/formats.hpp"

namespace tomoprep::tiff {

/// A TIFF that is open for reading. libtiff reports some failures, such as a file cut between two
/// pages, only to its error handler, so the handle keeps them for check().
class Handle {
 public:
  explicit Handle(const Path& path);
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() = default;

  [[nodiscard]] TIFF* get() const { return tiff_.get(); }
  [[nodiscard]] const Path& path() const { return path_; }

  /// Throws DataError if `succeeded` is false or libtiff has reported an error.
  void check(bool succeeded = true) const;
  /// Forgets errors that libtiff has recovered from.
  void clear() { error_.clear(); }

  template <class T>
  [[nodiscard]] T field(std::uint32_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }

 private:
  Path path_;
  std::string error_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

std::unique_ptr<Stack> open(const Path& path, const ReadOptions& options);
std::unique_ptr<StackWriter> create(const Path& path, const OutputInfo& info);

}  // namespace tomoprep::tiff
