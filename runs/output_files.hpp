#pragma once

#include <deque>
#include <span>

#include "io/disk/pending_file.hpp"
#include "runs/exports.hpp"
#include "runs/report.hpp"

namespace tomoprep {

/// An output stack that is being written, with the report and the geometry files beside it.
class OutputFiles {
 public:
  /// Claims the names of all the files, and of earlier geometry files for other packages, which
  /// commit() removes. Throws as PendingFile does.
  OutputFiles(const Path& path, std::span<const Package> packages, bool overwrite);

  /// The output's path, as the user gave it.
  [[nodiscard]] const Path& name() const { return name_; }
  /// The temporary path that the stack is written to.
  [[nodiscard]] const Path& temporary() const { return stack_.temporary(); }
  /// The stack and the geometry files.
  [[nodiscard]] std::vector<const PendingFile*> files() const;

  /// Marks a file of an earlier output for removal at commit(). Throws UsageError if `may` is
  /// false.
  void displace(const Path& earlier, bool may);

  /// Throws UsageError if an output file would replace or remove one of `inputs`.
  void refuse_to_replace(std::span<const Path> inputs) const;

  void write_stack(const std::function<void()>& body) { stack_.write(body); }
  void write_geometry(const SweepInfo& output);
  void write_report(const Json& report);

  /// Puts all files in place, the stack last. Whenever the process is killed, a stack under its
  /// final name thus has its own report and geometry beside it.
  void commit();

  RunSummary summary;

 private:
  Path name_;
  std::vector<Package> packages_;
  PendingFile stack_;
  PendingFile report_;
  std::deque<PendingFile> geometry_;  ///< One file for each package.
  std::deque<PendingFile> displaced_;
};

}  // namespace tomoprep
