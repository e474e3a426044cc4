#include "pipeline/files/product.hpp"
#include "data/formats/text_file.hpp"

namespace tomoprep {

Product::Product(const Path& path, std::span<const Package> packages, bool overwrite)
    : name_(path),
      packages_(packages.begin(), packages.end()),
      stack_(path, overwrite),
      // A report without its output is left over; any other file of that name is somebody's own.
      report_(report_path(path), overwrite || is_report(report_path(path))) {
  for (const Package package : packages) {
    geometry_.emplace_back(geometry_path(package, path), overwrite || is_report(report_.path()));
  }
}

std::vector<const PendingFile*> Product::files() const {
  std::vector all = {&stack_};
  for (const PendingFile& file : geometry_) all.push_back(&file);
  return all;
}

void Product::check_spares(std::span<const Path> inputs) const {
  for (const PendingFile* file : files()) file->check_spares(inputs);
  report_.check_spares(inputs);
}

void Product::write_geometry(const Sweep& output) {
  auto pending = geometry_.begin();
  for (const GeometryFile& file : geometry_files(packages_, name_, output)) {
    pending->write([&] { write_text_file(pending->temporary(), file.text); });
    ++pending;
  }
}

void Product::write_report(const Json& report) {
  report_.write([&] { write_text_file(report_.temporary(), to_text(report)); });
}

void Product::commit() {
  stack_.make_way();
  for (PendingFile& file : geometry_) file.make_way();
  report_.make_way();
  report_.commit();
  for (PendingFile& file : geometry_) file.commit();
  stack_.commit();
}

}  // namespace tomoprep
