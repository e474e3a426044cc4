// How frames enter a stream, on their callers' threads.

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "base/trace.hpp"
#include "pipeline/stream/stream.hpp"

namespace tomoprep {
namespace {

void check_layout(const char* what, std::uint64_t id, const std::byte* data, std::size_t pitch,
                  const SweepInfo& shape) {
  const std::size_t sample = size_of(shape.given_type());
  if (pitch != 0 && (pitch < shape.pitch() || pitch > std::numeric_limits<int>::max())) {
    throw UsageError("frame ", id, ": the pitch of its ", what, " is ", pitch, ", but a row has ",
                     shape.pitch(), " bytes; give the bytes from one row to the next");
  }
  if (pitch % sample != 0 || reinterpret_cast<std::uintptr_t>(data) % sample != 0) {
    throw UsageError("frame ", id, ": the address and the pitch of its ", what,
                     " must be multiples of ", sample, " bytes");
  }
}

std::uint32_t pitch_of(std::size_t given, const SweepInfo& shape) {
  return given == 0 ? shape.pitch() : given;
}

}  // namespace

std::byte* Stream::borrow(Timeout timeout) {
  if (inputs_.empty()) throw UsageError("a pipeline for frames on the device has no slot to lend");
  Lock lock(mutex_);
  if (free_.empty()) check_can_wait(timeout);
  slot_came_.wait(lock, timeout, [&] { return !free_.empty() || failure_ || is_closing_; });
  check_usable();
  if (free_.empty()) return nullptr;
  const int slot = free_.back();
  free_.pop_back();
  slots_[slot].phase = Phase::lent;
  expect(work_came_);
  return executor_.input(slot);
}

void Stream::give_back(const std::byte* input) {
  const int slot = slot_of(input);
  const Lock lock(mutex_);
  if (slot < 0 || slots_[slot].phase != Phase::lent)
    throw UsageError("the address that is given back is not that of a borrowed slot");
  free(slot);
}

bool Stream::submit(std::size_t frames, const std::function<Submission(int)>& frame,
                    Timeout timeout, std::optional<std::uint64_t> sweep) {
  const trace::Range range("submit");
  if (std::cmp_greater(frames, executor_.options().slots)) {
    throw UsageError(counted(frames, "frame"), " cannot be submitted at once to a queue of ",
                     executor_.options().slots, "; submit fewer, or build a deeper one");
  }
  const auto count = static_cast<int>(frames);
  int needed = 0;
  for (int i = 0; i < count; ++i) {
    check_memory(frame(i));
    needed += slot_of(frame(i).data) < 0 ? 1 : 0;
  }

  Lock lock(mutex_);
  check_usable();
  if (!open_) throw UsageError("no sweep is open; begin one before submitting frames");
  const auto is_over = [&, number = sweep.value_or(open_->number)] {
    return !open_ || open_->number != number;
  };
  const auto has_room = [&] { return std::ssize(free_) >= needed; };
  if (!has_room()) check_can_wait(timeout);
  slot_came_.wait(lock, timeout, [&] { return has_room() || failure_ || is_over(); });
  check_usable();
  if (is_over()) throw UsageError("the sweep ended while this frame waited for a slot");
  if (!has_room()) return false;
  check_turns(count, frame);
  const std::uint64_t first = accepted_;
  for (int i = 0; i < count; ++i) accept(frame(i));
  const bool is_fed = !plan_.feeds.empty();
  if (is_fed) expect(feed_came_);
  expect(work_came_);

  // The frames' order is fixed, so copy without the lock: several callers can then copy at once.
  lock.unlock();
  std::exception_ptr failure;
  try {
    for (int i = 0; i < count; ++i)
      fill(at(first + i), frame(i), i == 0 || frame(i).stream != frame(i - 1).stream);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  if (failure) fail(lock, failure);
  for (int i = 0; i < count; ++i) at(first + i).phase = is_fed ? Phase::unfed : Phase::queued;
  lock.unlock();
  (is_fed ? feed_came_ : work_came_).notify();
  return true;
}

void Stream::check_can_enqueue() const {
  const ExecutorOptions& options = executor_.options();
  if (options.frames != Side::device || options.results != Side::device)
    throw UsageError("enqueue needs a pipeline whose frames and results are both on the device");
  if (plan_.volume) throw UsageError("a volume is a result of the queue, so submit its frames");
  if (!plan_.can_be_captured())
    throw UsageError("a stage that the host calls for each launch needs submit");
  // Feeds travel as kernels' arguments, about 4 KiB to a launch.
  constexpr std::size_t kMostFeedBytes = 1 << 20;
  if (plan_.feed_bytes > kMostFeedBytes)
    throw UsageError("a flat for each view is too large for enqueue; submit the frames");
  if (!open_) throw UsageError("no sweep is open; begin one before enqueueing frames");
  if (finished_ != accepted_)
    throw UsageError("submitted frames are still in flight; drain them before enqueueing others");
}

void Stream::enqueue(std::size_t frames, const std::function<Submission(int)>& frame,
                     void* stream) {
  const trace::Range range("enqueue");
  // With the queue idle and the lock held, no other thread uses the executor or its feed rooms.
  Lock lock(mutex_);
  check_usable();
  check_can_enqueue();
  if (frames > kMaxViews) throw UsageError("up to ", kMaxViews, " frames can be enqueued at once");
  const auto count = static_cast<int>(frames);
  for (int i = 0; i < count; ++i) {
    if (frame(i).output == nullptr)
      throw UsageError("frame ", frame(i).id, " needs an output to be enqueued");
    check_memory(frame(i));
  }
  check_turns(count, frame);
  try {
    const int at_once = executor_.options().launch_views;
    std::array<Work, kMaxLaunchViews> work;
    for (int first = 0; first < count; first += at_once) {
      const int views = std::min(at_once, count - first);
      for (int i = 0; i < views; ++i) {
        const Submission one = frame(first + i);
        const std::uint64_t view = open_->counter.take(one.id).view;
        Work& own = work.at(i) = open_->work(view, one);
        own.view.input_pitch = pitch_of(one.pitch, input_);
        own.view.output_pitch = pitch_of(one.output_pitch, output_);
        own.view.elapsed = periods_until(*open_, view);
        own.feeds = executor_.feed_room(i);
        fill_feeds(*open_, view, executor_.feed_room(i));
      }
      executor_.enqueue(std::span(work).first(views), plan_.feeds, stream);
    }
  } catch (...) {
    fail(lock, std::current_exception());
    throw;
  }
}

int Stream::slot_of(const std::byte* input) const {
  const auto found = std::ranges::lower_bound(inputs_, input);
  if (found == inputs_.end() || *found != input) return -1;
  return static_cast<int>(found - inputs_.begin());
}

void Stream::check_can_wait(Timeout timeout) const {
  if (timeout || !is_delivering()) return;
  throw UsageError("the queue is full, and the result callback cannot wait for ever for room that ",
                   "only later results would make; release its result first, or give a time-out");
}

void Stream::check_memory(const Submission& frame) const {
  const ExecutorOptions& options = executor_.options();
  if (frame.data == nullptr) throw UsageError("frame ", frame.id, " has no data");
  if (frame.output != nullptr && plan_.volume)
    throw UsageError("frame ", frame.id, " has an output, but goes into the volume");
  if (frame.output == nullptr && options.external_results)
    throw UsageError("frame ", frame.id, " needs an output, as the results are external");
  check_layout("data", frame.id, frame.data, frame.pitch, input_);
  check_layout("output", frame.id, frame.output, frame.output_pitch, output_);
  if (slot_of(frame.data) >= 0 && pitch_of(frame.pitch, input_) != input_.pitch())
    throw UsageError("frame ", frame.id, " is in a borrowed slot, whose rows have no gaps");
  // A kernel that touched an unreachable address would destroy the caller's whole CUDA context.
  const auto check_reach = [&](const char* what, const std::byte* address) {
    if (!executor_.reaches(address))
      throw UsageError("frame ", frame.id, ": its ", what, " is not on this pipeline's GPU");
  };
  if (options.frames == Side::device) check_reach("data", frame.data);
  if (options.results == Side::device && frame.output != nullptr)
    check_reach("output", frame.output);
}

/// Throws whatever accept() would for any of the frames, so that all are accepted or none.
void Stream::check_turns(int count, const std::function<Submission(int)>& frame) const {
  ViewCounter counter = open_->counter;
  for (int i = 0; i < count; ++i) {
    const Submission one = frame(i);
    static_cast<void>(open_->view(counter.take(one.id).view, one));
    const int slot = slot_of(one.data);
    if (slot < 0) continue;
    bool is_lent = slots_[slot].phase == Phase::lent;
    for (int earlier = 0; earlier < i; ++earlier)
      is_lent = is_lent && frame(earlier).data != one.data;
    if (!is_lent) throw UsageError("frame ", one.id, " is in a slot that must be borrowed anew");
  }
}

void Stream::accept(const Submission& frame) {
  int number = slot_of(frame.data);
  if (number < 0) {
    number = free_.back();
    free_.pop_back();
  }
  order_[accepted_++ % order_.size()] = number;
  const Arrival arrival = open_->counter.take(frame.id);
  ++open_->unfinished;

  Slot& slot = slots_[number];
  slot.phase = Phase::filling;
  slot.sweep = open_;
  slot.range = trace::begin("frame", frame.id);
  const bool after_released = slot.work.after_released;
  slot.work = open_->work(arrival.view, frame);
  slot.work.slot = number;
  slot.work.after_released = after_released;
  View& view = slot.work.view;
  if (thumbnail_bytes_ > 0) view.thumbnail = &(*thumbnails_)[number * thumbnail_bytes_];
  if (open_->backprojector) {
    const ArrivedView& arrived =
        open_->arrivals.emplace_back(static_cast<int>(arrival.view), open_->measured_angle(frame));
    slot.work.projection = open_->backprojector->projection(arrived);
  }
  view.input_pitch = pitch_of(frame.pitch, input_);
  view.output = frame.output != nullptr ? frame.output : executor_.output(number);
  view.output_pitch = pitch_of(frame.output != nullptr ? frame.output_pitch : 0, output_);
  slot.delivery = {number,      FrameOutcome::done, frame.id, open_->number, arrival,
                   view.output, view.output_pitch,  {},       false,         frame.user};
}

void Stream::fill(Slot& slot, const Submission& frame, bool marks) {
  const ExecutorOptions& options = executor_.options();
  View& view = slot.work.view;
  std::byte* own = executor_.input(slot.work.slot);
  if (own != nullptr && !frame.in_place && frame.data != own) {
    const std::size_t row = input_.pitch();
    const int rows = view.input_pitch == row ? 1 : input_.size.height;
    for (std::size_t y = 0; std::cmp_less(y, rows); ++y)
      std::memcpy(own + (y * row), frame.data + (y * view.input_pitch),
                  input_.frame_bytes() / rows);
    view.input = own;
    view.input_pitch = row;
  }
  slot.work.after_submitted = options.frames == Side::device
                                  ? marks
                                  : options.results == Side::device && frame.output != nullptr;
  if (slot.work.after_submitted) executor_.mark(slot.work.slot, Mark::submitted, frame.stream);
}

}  // namespace tomoprep
