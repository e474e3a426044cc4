#pragma once

#include <tomoprep/tomoprep.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>
#include <thread>

#include "pipeline/stream/messages.hpp"

namespace tomoprep::c {

/// The caller's callbacks. Messages reach theirs on a thread of its own, so that a slow one holds
/// up no frame. An exception from either is logged, and goes no further.
class Callbacks {
 public:
  explicit Callbacks(const tomoprep_options& options);
  ~Callbacks() = default;  ///< Its thread gives out the messages that are left.
  Callbacks(const Callbacks&) = delete;
  Callbacks& operator=(const Callbacks&) = delete;

  void log(LogLevel severity, const std::string& message);
  /// Waits until the messages so far have been given out, or the time is up.
  void flush(Timeout timeout = {});
  /// Hands a result to its callback. False, with the result still held, after mute().
  bool give(const tomoprep_result* result);
  /// Throws UsageError, once, if the result callback has thrown.
  void report_exception();

  /// Whether the calling thread is in one of the callbacks.
  [[nodiscard]] bool is_calling() const;
  /// Ends all calls, once those on other threads have returned.
  void mute();

 private:
  template <class Body>
  bool call(std::recursive_mutex& turn, const char* name, const Body& body);
  void serve(const std::stop_token& stop);

  const tomoprep_options options_;
  std::recursive_mutex giving_;
  std::recursive_mutex logging_;
  std::mutex mutex_;  ///< Guards the members below.
  bool is_muted_ = false;
  std::string thrown_;
  std::condition_variable_any changed_;
  std::deque<std::pair<LogLevel, std::string>> messages_;
  std::uint64_t queued_ = 0;
  std::uint64_t given_ = 0;
  std::uint64_t dropped_ = 0;
  std::jthread thread_;
};

}  // namespace tomoprep::c
