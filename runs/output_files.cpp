#include "runs/output_files.hpp"

#include <algorithm>

#include "io/disk/text_file.hpp"

namespace tomoprep {

OutputFiles::OutputFiles(const Path& path, std::span<const Package> packages, bool overwrite)
    : name_(path),
      packages_(packages.begin(), packages.end()),
      stack_(path, overwrite),
      // A report without its output is stale and may be replaced. Any other file of that name is
      // the user's.
      report_(report_path(path), overwrite || is_report(report_path(path))) {
  const bool may_replace = overwrite || is_report(report_.path());
  for (const Package package : kPackages) {
    const Path file = geometry_path(package, path);
    if (std::ranges::count(packages, package) > 0) {
      geometry_.emplace_back(file, may_replace);
    } else if (std::error_code absent; std::filesystem::is_regular_file(file, absent)) {
      displace(file, may_replace);
    }
  }
}

void OutputFiles::displace(const Path& earlier, bool may) { displaced_.emplace_back(earlier, may); }

std::vector<const PendingFile*> OutputFiles::files() const {
  std::vector all = {&stack_};
  for (const PendingFile& file : geometry_) all.push_back(&file);
  return all;
}

void OutputFiles::refuse_to_replace(std::span<const Path> inputs) const {
  for (const PendingFile* file : files()) file->refuse_to_replace(inputs);
  report_.refuse_to_replace(inputs);
  for (const PendingFile& file : displaced_) file.refuse_to_replace(inputs);
}

void OutputFiles::write_geometry(const SweepInfo& output) {
  auto pending = geometry_.begin();
  for (const GeometryFile& file : geometry_files(packages_, name_, output)) {
    // A sweep that starts afresh with fewer views writes its geometry again.
    std::filesystem::resize_file(pending->temporary(), 0);
    pending->write([&] { write_text_file(pending->temporary(), file.text); });
    ++pending;
  }
}

void OutputFiles::write_report(const Json& report) {
  report_.write([&] { write_text_file(report_.temporary(), to_text(report)); });
}

void OutputFiles::commit() {
  stack_.make_way();
  for (PendingFile& file : geometry_) file.make_way();
  for (PendingFile& file : displaced_) file.make_way();
  report_.make_way();
  report_.commit();
  for (PendingFile& file : geometry_) file.commit();
  stack_.commit();
  for (PendingFile& file : displaced_) file.commit_removal();
}

}  // namespace tomoprep
