#pragma once

// Messages and progress. Both go to stderr, as printable lines.

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace tomoprep::app {

void print_error(const char* message) noexcept;
void print_warning(const std::string& message);
/// A line of a summary, with its label in a column.
void print_note(std::string_view label, std::string_view text);

/// A bar with the time left, shown only on a terminal.
class Progress {
 public:
  explicit Progress(bool quiet);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// Also checks for an interrupt.
  void update(int done, int total) { update(done, total, 1.0 * done / total, ""); }
  /// For steps of unequal size. The clock starts afresh with each new `unit`.
  void update(int done, int total, double fraction, std::string_view unit);

 private:
  using Clock = std::chrono::steady_clock;

  bool shown_;
  std::optional<std::string> unit_;
  Clock::time_point start_;
  Clock::time_point drawn_;
};

/// Takes the bar off the screen, before something goes to stdout.
void clear_progress() noexcept;

/// "8 s", "12 min 5 s", "3 h 20 min".
std::string duration(double seconds);

/// Breaks text into indented lines that fit a terminal.
std::string wrap(std::string_view text, std::size_t indent);

}  // namespace tomoprep::app
