#pragma once

// Messages and progress. Both go to stderr, as printable lines.

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace tomoprep::app {

void print_error(const char* message) noexcept;
void print_warning(const std::string& message);
/// Prints one line of a summary, with its label in a fixed-width column.
void print_note(std::string_view label, std::string_view text);

/// A progress bar with the time left, shown only on a terminal.
class Progress {
 public:
  explicit Progress(bool quiet);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// Redraws the bar. Throws Interrupted if a signal has requested a stop.
  void update(int done, int total) { update(done, total, 1.0 * done / total, ""); }
  /// Redraws the bar for steps of unequal size, filled to `fraction`. The clock for the time left
  /// restarts whenever `unit` changes.
  void update(int done, int total, double fraction, std::string_view unit);

 private:
  using Clock = std::chrono::steady_clock;

  bool shown_;
  std::optional<std::string> unit_;
  Clock::time_point start_;
  Clock::time_point drawn_;
};

/// Erases the progress bar. Call it before writing to stdout.
void clear_progress() noexcept;

/// Formats a duration, such as "8 s", "12 min 5 s" or "3 h 20 min".
std::string duration(double seconds);

/// Breaks text into indented lines that fit a terminal.
std::string wrap(std::string_view text, std::size_t indent);

}  // namespace tomoprep::app
