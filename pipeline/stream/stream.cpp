// A stream's sweeps, the delivery of its results, and its shutdown.

#include "pipeline/stream/stream.hpp"

#include <numeric>
#include <utility>

namespace tomoprep {

Stream::Stream(Executor& executor, const Plan& plan, StreamOptions options)
    : executor_(executor),
      plan_(plan),
      options_(std::move(options)),
      input_(plan.input),
      output_(plan.output),
      slots_(plan.volume ? (2 * executor.options().slots) + 1 : executor.options().slots),
      free_(executor.options().slots),
      free_volumes_(slots_.size() - free_.size()),
      order_(slots_.size()),
      thumbnail_bytes_(plan.survey.kernel.thumbnail_bytes()),
      thumbnails_(std::make_shared<std::vector<std::uint8_t>>(thumbnail_bytes_ * free_.size())) {
  std::iota(free_.rbegin(), free_.rend(), 0);
  std::iota(free_volumes_.begin(), free_volumes_.end(), executor.options().slots);
  for (int slot = 0; slot < std::ssize(free_) && executor.input(slot) != nullptr; ++slot)
    inputs_.push_back(executor.input(slot));
  dispatcher_ = std::jthread(&Stream::dispatch, this);
  try {
    feeder_ = std::jthread(&Stream::feed, this);
    if (options_.deliver) announcer_ = std::jthread(&Stream::announce, this);
  } catch (...) {
    close();
    throw;
  }
}

std::uint64_t Stream::begin(SweepInfo sweep, const SweepStart& start) {
  for (const Requirement& require : plan_.requirements) require(sweep);
  const ViewCounter counter(sweep.views, start.first_id, start.ids);
  SweepWarnings warnings(plan_, sweep.views);
  for (const Advice& advise : plan_.advice) {
    if (const std::string advice = advise(sweep); !advice.empty()) log(LogLevel::warning, advice);
  }
  auto live = std::make_shared<LiveSweep>(std::move(sweep), start, counter, std::move(warnings));
  if (plan_.volume) {
    live->backprojector.emplace(*plan_.volume, live->planned, start.first_slice);
    live->added.reserve(live->planned.views);
    live->arrivals.reserve(live->planned.views);
  }
  const Lock lock(mutex_);
  check_usable();
  if (open_) throw UsageError("a sweep is open already; end or abort it first");
  if (!start.idle_frames) due_ = {due_.epoch + 1, 0};
  live->epoch = due_.epoch;
  live->first_tick = due_.tick + start.idle_frames.value_or(0);
  live->number = sweeps_++;
  open_ = std::move(live);
  return open_->number;
}

bool Stream::repeat() {
  const Lock lock(mutex_);
  check_usable();
  if (!open_ || open_->unfinished > 0 || !open_->warnings.air().revise(open_->air_levels))
    return false;
  open_->counter = {open_->planned.views, open_->start.first_id, open_->start.ids};
  open_->warnings = {plan_, open_->planned.views};
  open_->added.clear();
  open_->arrivals.clear();
  due_ = {due_.epoch + 1, 0};
  open_->epoch = due_.epoch;
  open_->first_tick = 0;
  return true;
}

std::vector<std::uint32_t> Stream::flags() const {
  const Lock lock(mutex_);
  return open_->warnings.flags();
}

std::uint64_t Stream::end() {
  Lock lock(mutex_);
  check_usable();
  if (!open_) throw UsageError("no sweep is open, so none can end");
  const std::uint64_t missing = open_->counter.missing();
  const std::uint64_t number = open_->number;
  if (plan_.volume) {
    queue_volume();
    open_->is_aborted = open_->arrivals.empty();
  }
  conclude(lock, false);
  lock.unlock();
  if (missing > 0) {
    log(LogLevel::warning,
        concat("sweep ", number, " has ended with ", counted(missing, "view"), " missing"));
  }
  return missing;
}

void Stream::queue_volume() {
  if (free_volumes_.empty())
    throw UsageError("too many results of earlier sweeps are still held; release them first");
  const int number = order_[accepted_++ % order_.size()] = free_volumes_.back();
  free_volumes_.pop_back();
  ++open_->unfinished;
  slots_[number] = {.phase = Phase::queued,
                    .work = {},
                    .delivery = {.slot = number,
                                 .sweep = open_->number,
                                 .arrival = {},
                                 .data = executor_.volume(),
                                 .pitch = output_.pitch(),
                                 .counts = {},
                                 .is_volume = true},
                    .sweep = open_,
                    .range = trace::begin("volume", open_->number)};
  work_came_.notify();
}

void Stream::abort(std::optional<std::uint64_t> number) {
  Lock lock(mutex_);
  if (number && *number >= sweeps_)
    throw UsageError("there has been no sweep ", *number, " to abort");
  if (open_ && (!number || number == open_->number)) return conclude(lock, true);
  for (std::uint64_t position = started_; position < accepted_; ++position) {
    LiveSweep& sweep = *at(position).sweep;
    if (number == sweep.number) sweep.is_aborted = true;
  }
  work_came_.notify();
}

void Stream::conclude(Lock& lock, bool aborted) {
  const std::shared_ptr<LiveSweep> sweep = std::move(open_);
  sweep->is_over = true;
  sweep->is_aborted = sweep->is_aborted || aborted;
  if (aborted) work_came_.notify();  // Its frames may be waiting for the volume.
  due_.tick = sweep->first_tick + (aborted ? sweep->counter.reached() : sweep->counter.length());
  slot_came_.notify();
  if (sweep->unfinished == 0) report(lock, *sweep);
}

void Stream::report(Lock& lock, const LiveSweep& sweep) const {
  lock.unlock();
  sweep.warnings.report([&](const std::string& message) { log(LogLevel::warning, message); });
  lock.lock();
}

std::optional<Delivery> Stream::next(Timeout timeout) {
  if (options_.deliver) throw UsageError("this pipeline gives its results to its callback");
  Lock lock(mutex_);
  const auto is_spent = [&] { return (failure_ || is_closing_) && delivered_ == accepted_; };
  result_came_.wait(lock, timeout, [&] { return delivered_ < finished_ || is_spent(); });
  if (is_spent()) check_usable();
  return delivered_ < finished_ ? std::optional(take()) : std::nullopt;
}

Delivery Stream::take() {
  Slot& slot = at(delivered_++);
  slot.phase = Phase::delivered;
  // Wake other waiters, as no result may be left for them.
  if (failure_ || is_closing_) result_came_.notify();
  return slot.delivery;
}

ResultShare Stream::share(int slot) const { return {executor_.share(slot), thumbnails_}; }

void Stream::release(int slot, std::optional<void*> after) {
  Lock lock(mutex_);
  if (slots_.at(slot).phase != Phase::delivered) throw UsageError("a result is released twice");
  if (after && executor_.options().results == Side::device && !failure_ && !is_closing_) {
    slots_[slot].work.after_released = true;
    lock.unlock();
    try {
      executor_.mark(std::min(slot, executor_.options().slots), Mark::released, *after);
      lock.lock();
    } catch (const DeviceError&) {
      lock.lock();
      fail(lock, std::current_exception());
    }
  }
  free(slot);
}

void Stream::free(int slot) {
  slots_[slot].phase = Phase::free;
  if (slot >= executor_.options().slots) {
    free_volumes_.push_back(slot);
    if (slots_[slot].delivery.outcome == FrameOutcome::done) is_volume_taken_ = false;
    return work_came_.notify();
  }
  free_.push_back(slot);
  slot_came_.notify();
}

bool Stream::drain(Timeout timeout) {
  Lock lock(mutex_);
  // The result callback cannot wait for its own return.
  const bool announces = options_.deliver && !is_delivering();
  const std::uint64_t& done = announces ? announced_ : finished_;
  if (!result_came_.wait(lock, timeout, [&, goal = accepted_] { return done >= goal; }))
    return false;
  check_usable();
  return true;
}

void Stream::pause() {
  Lock lock(mutex_);
  check_usable();
  if (open_) throw UsageError("this can only be done between sweeps; end or abort the open one");
  const auto is_held_up = [&] {
    return !options_.deliver && finished_ == started_ && waits_for_volume();
  };
  result_came_.wait(lock, {}, [&] { return finished_ == accepted_ || is_held_up(); });
  check_usable();
  if (finished_ != accepted_)
    throw UsageError("frames wait for an earlier volume; release that first");
}

bool Stream::forget() {
  const Lock lock(mutex_);
  return std::exchange(launched_, std::nullopt).has_value();
}

void Stream::wind_down() {
  Lock lock(mutex_);
  if (open_) conclude(lock, true);
  for (std::uint64_t position = started_; position < accepted_; ++position)
    at(position).sweep->is_aborted = true;
  work_came_.notify();
  result_came_.wait(lock, {}, [&] { return finished_ == accepted_; });
}

void Stream::close() noexcept {
  Lock lock(mutex_);
  is_closing_ = true;
  if (open_) conclude(lock, true);
  for (auto* changed : {&feed_came_, &work_came_, &slot_came_, &result_came_}) changed->notify();
  lock.unlock();
  const std::scoped_lock joining(joining_);
  for (std::jthread* thread : {&dispatcher_, &feeder_, &announcer_}) {
    if (thread->joinable()) thread->join();
  }
}

void Stream::fail(const std::exception_ptr& failure) {
  Lock lock(mutex_);
  fail(lock, failure);
}

void Stream::fail(Lock& lock, const std::exception_ptr& failure) {
  if (failure_) return;
  failure_ = failure;
  for (auto* changed : {&feed_came_, &work_came_, &slot_came_, &result_came_}) changed->notify();
  lock.unlock();
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    log(LogLevel::error, error.what());
  }
  lock.lock();
}

void Stream::expect(Signal& change) const {
  if (executor_.is_remote()) change.expect();
}

void Stream::check_usable() const {
  if (failure_) std::rethrow_exception(failure_);
  if (is_closing_) throw Closed();
}

void Stream::log(LogLevel severity, const std::string& message) const {
  const std::scoped_lock lock(logging_);
  if (options_.log) options_.log(severity, message);
}

void Stream::check_idle() const {
  const Lock lock(mutex_);
  if (delivered_ < accepted_) throw UsageError("wait for the results of earlier sweeps first");
  if (is_volume_taken_) throw UsageError("an earlier volume is still held; release it first");
}

bool Stream::has_failed() const {
  const Lock lock(mutex_);
  return failure_ != nullptr;
}

bool Stream::is_stuck() const {
  const Lock lock(mutex_);
  return is_stuck_;
}

}  // namespace tomoprep
