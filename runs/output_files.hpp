#pragma once

#include <deque>
#include <span>

#include "io/disk/pending_file.hpp"
#include "runs/exports.hpp"
#include "runs/report.hpp"

namespace tomoprep {

/// A stack on its way to the disk, with the report and the geometry files that go beside it.
class OutputFiles {
 public:
  /// Claims all their names, and those of earlier geometry files for other packages. Throws as
  /// PendingFile does.
  OutputFiles(const Path& path, std::span<const Package> packages, bool overwrite);

  /// As the user gave it.
  [[nodiscard]] const Path& name() const { return name_; }
  /// Where the stack is written.
  [[nodiscard]] const Path& temporary() const { return stack_.temporary(); }
  /// The stack and the geometry files.
  [[nodiscard]] std::vector<const PendingFile*> files() const;

  /// Removes a file of an earlier output at commit(). Throws UsageError unless it `may`.
  void displace(const Path& earlier, bool may);

  /// Throws UsageError if any would replace one of these.
  void refuse_to_replace(std::span<const Path> inputs) const;

  void write_stack(const std::function<void()>& body) { stack_.write(body); }
  void write_geometry(const SweepInfo& output);
  void write_report(const Json& report);

  /// Puts the stack in place last, so that wherever a process is killed, a stack under its final
  /// name has its own report and geometry beside it.
  void commit();

  RunSummary summary;

 private:
  Path name_;
  std::vector<Package> packages_;
  PendingFile stack_;
  PendingFile report_;
  std::deque<PendingFile> geometry_;  ///< One for each package.
  std::deque<PendingFile> displaced_;
};

}  // namespace tomoprep
