// A stream's own threads: one that writes feeds, one that drives the executor, and one for the
// callback.

#include <algorithm>
#include <array>
#include <limits>

#include "base/trace.hpp"
#include "pipeline/stream/stream.hpp"

namespace tomoprep {
namespace {

using namespace std::chrono_literals;

/// The sleep between polls, once a launch has outlasted the spin-wait.
constexpr auto kNap = 200us;

}  // namespace

void Stream::feed() {
  trace::name_thread("tomoprep feed");
  Lock lock(mutex_);
  std::uint64_t next = 0;
  // A feed room is free again once the frame that had it before is finished.
  const auto can_feed = [&](std::uint64_t position) {
    return position < std::min(accepted_, finished_ + executor_.feed_rooms()) &&
           at(position).phase == Phase::unfed;
  };
  const auto is_over = [&] { return is_closing_ && finished_ == accepted_; };
  while (!is_over()) {
    // Frames are queued in batches, so that they can share a launch.
    const std::uint64_t first = next = std::max(next, started_);
    while (can_feed(next) && std::cmp_less(next - first, executor_.options().launch_views)) ++next;
    write_feeds(lock, first, next);
    feed_came_.wait(lock, {}, [&] { return can_feed(std::max(next, started_)) || is_over(); });
  }
}

void Stream::write_feeds(Lock& lock, std::uint64_t first, std::uint64_t end) {
  for (std::uint64_t position = first; position < end; ++position) {
    Slot& slot = at(position);
    if (failure_ || slot.sweep->is_aborted) continue;
    std::byte* room = executor_.feed_room(static_cast<int>(position % executor_.feed_rooms()));
    slot.work.feeds = room;
    lock.unlock();
    try {
      const trace::Range range("feed", slot.delivery.id);
      fill_feeds(*slot.sweep, slot.delivery.arrival.view, room);
      lock.lock();
    } catch (...) {
      lock.lock();
      fail(lock, std::current_exception());
    }
  }
  for (std::uint64_t position = first; position < end; ++position)
    at(position).phase = Phase::queued;
  if (first < end) work_came_.notify();
}

void Stream::fill_feeds(const LiveSweep& sweep, std::uint64_t view, std::byte* room) const {
  const auto index = static_cast<int>(std::min<std::uint64_t>(view, kMaxViews));
  for (const Feed& feed : plan_.feeds) {
    if (executor_.reads(feed)) feed.fill(sweep.planned, index, {room + feed.staged, feed.bytes});
  }
}

void Stream::dispatch() {
  trace::name_thread("tomoprep launch");
  Lock lock(mutex_);
  const auto is_over = [&] { return is_closing_ && finished_ == accepted_; };
  while (!is_over()) {
    if (is_launchable() && launch(lock)) continue;
    if (finished_ < started_) {
      collect(lock);
    } else if (has_next()) {
      // Frames that still wait for the volume when the stream closes are dropped.
      LiveSweep& sweep = *at(started_++).sweep;
      sweep.is_aborted = sweep.is_aborted || !failure_;
      finish(lock, sweep.is_aborted ? FrameOutcome::aborted : FrameOutcome::failed);
    } else {
      work_came_.wait(lock, {}, [&] { return has_next() || is_over(); });
    }
  }
}

bool Stream::waits_for_volume() {
  return is_volume_taken_ && started_ < accepted_ && !at(started_).sweep->is_aborted && !failure_ &&
         !is_closing_;
}

bool Stream::has_next() {
  return started_ < accepted_ && at(started_).phase == Phase::queued && !waits_for_volume();
}

/// Whether frames that could share the next launch still lack their feeds, while the executor has
/// work to go on with. Two launches would cost more than the wait.
bool Stream::waits_for_feeds() {
  const std::uint64_t end = std::min(accepted_, started_ + executor_.room());
  for (std::uint64_t position = started_; position < end && finished_ < started_; ++position) {
    if (at(position).sweep != at(started_).sweep) break;
    if (at(position).phase == Phase::unfed) return true;
  }
  return false;
}

bool Stream::is_launchable() {
  return has_next() && !failure_ && !is_volume_taken_ && !at(started_).sweep->is_aborted &&
         !waits_for_feeds();
}

/// Advances the executor's state to a view, and returns the frame periods that pass. 0 resets the
/// state.
int Stream::periods_until(const LiveSweep& sweep, std::uint64_t view) {
  const auto& periods = sweep.planned.periods;
  const std::uint64_t tick = sweep.first_tick + (periods.empty() ? view : periods[view]);
  if (!launched_ || launched_->epoch != sweep.epoch) {
    launched_ = {sweep.epoch, tick};
    return 0;
  }
  // A late frame counts as the next one, as the state cannot go back.
  const std::uint64_t elapsed = std::max(tick, launched_->tick) - launched_->tick;
  launched_->tick += elapsed;
  return static_cast<int>(std::clamp<std::uint64_t>(elapsed, 1, std::numeric_limits<int>::max()));
}

/// Fills `work` with the next frames that can share a launch, and returns their number.
std::size_t Stream::gather(std::span<Work> work) {
  const std::uint64_t end = std::min(accepted_, started_ + executor_.room());
  LiveSweep& sweep = *at(started_).sweep;
  std::size_t count = 0;
  for (; started_ + count < end; ++count) {
    Slot& slot = at(started_ + count);
    if (slot.phase != Phase::queued || slot.sweep.get() != &sweep || slot.delivery.is_volume) break;
    if (sweep.backprojector) {
      slot.work.projection.is_first = sweep.added.empty();
      sweep.added.push_back(slot.work.projection);
    }
    slot.work.view.elapsed = periods_until(sweep, slot.delivery.arrival.view);
    work[count] = slot.work;
    slot.work.after_released = false;
  }
  return count;
}

/// Launches the next frames, or the end of a volume. Returns false if the executor has no room.
bool Stream::launch(Lock& lock) {
  if (executor_.room() == 0) return false;
  LiveSweep& sweep = *at(started_).sweep;
  const bool ends_volume = at(started_).delivery.is_volume;
  std::array<Work, kMaxLaunchViews> work;
  const std::size_t count = ends_volume ? 1 : gather(work);

  const std::uint64_t id = at(started_).delivery.id;
  lock.unlock();
  try {
    const trace::Range range("launch", id);
    if (ends_volume) {
      const bool is_as_planned =
          sweep.backprojector.value().follow_arrivals(sweep.arrivals, sweep.added);
      executor_.finish_volume(sweep.added, is_as_planned);
    } else {
      executor_.start(std::span(work).first(count), plan_.feeds);
    }
    lock.lock();
    progress_ = Clock::now();
    started_ += count;
    is_volume_taken_ = ends_volume;
    expect(result_came_);
  } catch (...) {
    lock.lock();
    fail(lock, std::current_exception());
  }
  return true;
}

void Stream::collect(Lock& lock) {
  const auto waited = Clock::now() - progress_;
  const bool is_overdue = options_.watchdog && waited > *options_.watchdog;
  std::span<const ViewReadings> counts;
  std::exception_ptr failure;
  lock.unlock();
  try {
    counts = executor_.collect();
    if (counts.empty()) std::this_thread::yield();
    judge(counts);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  if (!failure && counts.empty() && is_overdue) {
    is_stuck_ = true;
    failure = std::make_exception_ptr(HungDevice(
        "the GPU has finished no frame for ", std::chrono::duration<double>(waited).count(),
        " s; it has hung, or so has a stream that a frame waits for"));
  }
  if (failure) {
    fail(lock, failure);
    while (finished_ < started_) finish(lock, FrameOutcome::failed);
  } else if (!counts.empty()) {
    for (std::size_t i = 0; i < counts.size(); ++i) finish(lock, FrameOutcome::done);
    progress_ = Clock::now();
  } else if (waited > Signal::kSpin) {
    work_came_.wait(lock, kNap, [&] { return is_launchable() && executor_.room() > 0; });
  }
}

/// Gives the frames of a launch that has ended their counts and flags. Only this thread touches an
/// unfinished frame or adds to its sweep, so it needs no lock. All are judged before any is
/// published, as waking the waiters for each one would take longer than the judging.
void Stream::judge(std::span<const ViewReadings> launch) {
  for (std::size_t i = 0; i < launch.size(); ++i) {
    Slot& slot = at(finished_ + i);
    if (slot.delivery.is_volume) continue;
    const View& view = slot.work.view;
    slot.delivery.counts =
        slot.sweep->warnings.add(slot.delivery.arrival.view, launch[i], view,
                                 executor_.options().frames == Side::host ? view.input : nullptr);
    slot.delivery.thumbnail = view.thumbnail;
  }
}

void Stream::finish(Lock& lock, FrameOutcome outcome) {
  Slot& slot = at(finished_);
  slot.delivery.outcome = outcome;
  trace::end(slot.range);
  const std::shared_ptr<LiveSweep> sweep = std::move(slot.sweep);
  if (outcome != FrameOutcome::done) slot.delivery.data = nullptr;
  // Warn before the result is published, so that whoever waits for it has the warnings too.
  warn_of_gap(lock, slot.delivery);
  if (--sweep->unfinished == 0 && sweep->is_over) report(lock, *sweep);
  ++finished_;
  if (finished_ < accepted_ ? !plan_.feeds.empty() : is_closing_) feed_came_.notify();
  result_came_.notify();
}

/// Logs a missing or late frame. Doing so in submit() would let the log callback delay the caller.
void Stream::warn_of_gap(Lock& lock, const Delivery& delivery) const {
  const Arrival& arrival = delivery.arrival;
  if (arrival.missed == 0 && !arrival.is_late) return;
  lock.unlock();
  log(LogLevel::warning,
      arrival.is_late
          ? concat("frame ", delivery.id, " has come late, so any lag is corrected out of turn")
          : concat(counted(arrival.missed, "frame"), " missing before frame ", delivery.id,
                   ", which is view ", arrival.view));
  lock.lock();
}

void Stream::announce() {
  trace::name_thread("tomoprep result");
  Lock lock(mutex_);
  announcing_ = std::this_thread::get_id();
  const auto is_over = [&] { return is_closing_ && delivered_ == accepted_; };
  while (result_came_.wait(lock, {}, [&] { return delivered_ < finished_ || is_over(); }) &&
         !is_over()) {
    const Delivery delivery = take();
    lock.unlock();
    {
      const trace::Range range("callback", delivery.id);
      options_.deliver(delivery);
    }
    lock.lock();
    ++announced_;
    result_came_.notify();
  }
}

}  // namespace tomoprep
