#include "app/terminal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "app/interrupt.hpp"
#include "base/text.hpp"

namespace tomoprep::app {
namespace {

bool bar_is_drawn = false;

void put(const char* text) noexcept { static_cast<void>(std::fputs(text, stderr)); }

void print_line(const char* prefix, std::string_view text) noexcept {
  clear_progress();
  try {
    put((prefix + printable(text) + '\n').c_str());
  } catch (const std::exception&) {
    put("tomoprep: error: out of memory\n");
  }
}

}  // namespace

void print_error(const char* message) noexcept { print_line("tomoprep: error: ", message); }

void print_warning(const std::string& message) { print_line("tomoprep: warning: ", message); }

void print_note(std::string_view label, std::string_view text) {
  print_line("", fmt::format("{:<10}{}", label, text));
}

Progress::Progress(bool quiet) : shown_(!quiet && isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() { clear_progress(); }

void Progress::update(int done, int total, double fraction, std::string_view unit) {
  check_interrupt();
  const Clock::time_point now = Clock::now();
  if (unit_ != unit) {
    unit_ = unit;
    start_ = now;
  }
  if (!shown_ || (bar_is_drawn && done < total && now - drawn_ < std::chrono::milliseconds(100)))
    return;
  drawn_ = now;
  constexpr int kBarWidth = 30;
  const auto filled = static_cast<int>(kBarWidth * fraction);
  std::string bar = fmt::format("\r[{:#<{}}{:.<{}}] {}/{}{}", "", filled, "", kBarWidth - filled,
                                done, total, unit);
  if (fraction > 0) {
    const std::chrono::duration<double> elapsed = now - start_;
    bar += concat(", ", duration(elapsed.count() * (1 - fraction) / fraction), " left");
  }
  put((bar + "\033[K").c_str());
  bar_is_drawn = true;
}

void clear_progress() noexcept {
  if (bar_is_drawn) put("\r\033[K");
  bar_is_drawn = false;
}

std::string duration(double seconds) {
  const long whole = std::lround(seconds);
  if (whole < 60) return concat(whole, " s");
  if (whole < 3600) return concat(whole / 60, " min ", whole % 60, " s");
  return concat(whole / 3600, " h ", whole / 60 % 60, " min");
}

std::string wrap(std::string_view text, std::size_t indent) {
  const std::size_t room = 100 - indent;
  std::string lines;
  while (!text.empty()) {
    const std::size_t end =
        text.size() <= room ? text.size() : std::min(text.rfind(' ', room), text.size());
    lines += concat(std::string(indent, ' '), text.substr(0, end), '\n');
    text = trimmed(text.substr(end));
  }
  return lines;
}

}  // namespace tomoprep::app
