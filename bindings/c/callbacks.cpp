#include "bindings/c/callbacks.hpp"

#include <utility>

#include "base/trace.hpp"

namespace tomoprep::c {
namespace {

/// The callbacks that the calling thread is in, or null.
const Callbacks*& calling() {
  thread_local const Callbacks* current = nullptr;
  return current;
}

}  // namespace

Callbacks::Callbacks(const tomoprep_options& options) : options_(options) {
  if (options.on_log != nullptr) thread_ = std::jthread(std::bind_front(&Callbacks::serve, this));
}

void Callbacks::log(LogLevel severity, const std::string& message) {
  if (options_.on_log == nullptr) return;
  constexpr std::size_t kMostWaiting = 4096;
  const std::scoped_lock lock(mutex_);
  if (messages_.size() >= kMostWaiting && severity != LogLevel::error) {
    ++dropped_;
    return;
  }
  messages_.emplace_back(severity, message);
  ++queued_;
  changed_.notify_all();
}

void Callbacks::flush(Timeout timeout) {
  if (std::this_thread::get_id() == thread_.get_id()) return;
  std::unique_lock lock(mutex_);
  const auto is_done = [&, goal = queued_] { return given_ >= goal; };
  timeout ? static_cast<void>(changed_.wait_for(lock, *timeout, is_done))
          : changed_.wait(lock, is_done);
}

template <class Body>
bool Callbacks::call(std::recursive_mutex& turn, const char* name, const Body& body) {
  const std::scoped_lock in_turn(turn);
  if (const std::scoped_lock lock(mutex_); is_muted_) return false;
  calling() = this;
  std::string thrown;
  try {
    body();
  } catch (const std::exception& error) {
    thrown = concat(name, " has thrown: ", error.what());
  } catch (...) {
    thrown = concat(name, " has thrown");
  }
  calling() = nullptr;
  if (thrown.empty()) return true;
  if (&turn == &giving_) log(LogLevel::error, thrown);
  const std::scoped_lock lock(mutex_);
  if (thrown_.empty()) thrown_ = thrown;
  return true;
}

bool Callbacks::give(const tomoprep_result* result) {
  return call(giving_, "on_result", [&] { options_.on_result(options_.user, result); });
}

void Callbacks::report_exception() {
  const std::scoped_lock lock(mutex_);
  if (!thrown_.empty()) throw UsageError(std::exchange(thrown_, {}));
}

bool Callbacks::is_calling() const { return calling() == this; }

void Callbacks::mute() {
  {
    const std::scoped_lock lock(mutex_);
    is_muted_ = true;
  }
  const std::scoped_lock others_have_returned(giving_, logging_);
}

void Callbacks::serve(const std::stop_token& stop) {
  static_assert(static_cast<int>(LogLevel::warning) == TOMOPREP_WARNING &&
                static_cast<int>(LogLevel::error) == TOMOPREP_ERROR);
  trace::name_thread("tomoprep log");
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !messages_.empty(); })) {
    const std::pair<LogLevel, std::string> next = std::move(messages_.front());
    messages_.pop_front();
    if (messages_.empty() && dropped_ > 0) {
      messages_.emplace_back(LogLevel::warning, counted(std::exchange(dropped_, 0), "message") +
                                                    " lost, as on_log has fallen too far behind");
      ++queued_;
    }
    lock.unlock();
    call(logging_, "on_log", [&] {
      options_.on_log(options_.user, static_cast<tomoprep_severity>(next.first),
                      next.second.c_str());
    });
    lock.lock();
    ++given_;
    changed_.notify_all();
  }
}

}  // namespace tomoprep::c
