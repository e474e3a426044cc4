#include "pipeline/plan/planner.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>

#include "stages/registry.hpp"

namespace tomoprep {
namespace {

/// Appends `bytes` to a region of `used` bytes, aligned for any access, and returns their offset.
std::size_t append(std::size_t& used, std::size_t bytes) {
  constexpr std::size_t kAlignment = 256;
  return std::exchange(used, used + round_up(bytes, kAlignment));
}

int pitch_of(Size size) { return round_up(size.width, kRowAlignment); }

std::size_t padded_bytes(Size size) { return sizeof(float) * pitch_of(size) * size.height; }

void pad(const FloatFrame& values, std::span<std::byte> bytes) {
  for (int y = 0; y < values.size.height; ++y) {
    std::memcpy(&bytes[sizeof(float) * pitch_of(values.size) * y], &values(0, y),
                sizeof(float) * values.size.width);
  }
}

void note(std::vector<std::string>& stages, const std::string& stage) {
  if (stages.empty() || stages.back() != stage) stages.push_back(stage);
}

}  // namespace

Planner::Planner(Plan& plan, float saturation, bool fuse) : plan_(plan), fuse_(fuse) {
  open({}, plan.input.size);
  Input& input = open_.pass.input;
  input.place = Place::frame;
  input.type = plan.input.type;
  input.saturation = saturation;
}

void Planner::begin_stage(std::string label) {
  if (!fuse_ && !is_idle()) close();
  stage_ = std::move(label);
}

void Planner::finish() {
  const Input& input = open_.pass.input;
  // The caller's code writes only images, and its results have yet to be checked for overflow.
  if (is_stored() && !std::holds_alternative<CustomPass>(plan_.passes.back().pass.pattern)) {
    // The stages since the last pass have added nothing, so that pass can write the output.
    Output& last = plan_.passes.back().pass.output;
    if (last.place == Place::image && last.image.offset == input.image.offset) {
      last.place = Place::frame;
      last.type = plan_.output.type;
      return;
    }
  }
  open_.pass.output.place = Place::frame;
  open_.pass.output.type = plan_.output.type;
  plan_.passes.push_back(open_);
}

void Planner::backproject(const Backprojection& pattern) {
  if (!is_stored()) close();
  open_.pass.pattern = pattern;
  open_.stages = {stage_};
  plan_.passes.push_back(open_);
}

void Planner::require(Requirement requirement) {
  plan_.requirements.push_back(std::move(requirement));
}

void Planner::advise(Advice advice) { plan_.advice.push_back(std::move(advice)); }

Map Planner::map(Size size, const std::function<void(int y, std::span<float> row)>& fill) {
  std::vector<std::byte> bytes(padded_bytes(size));
  tbb::parallel_for(0, size.height, [&](int y) {
    float* row = reinterpret_cast<float*>(bytes.data()) + (pitch_of(size) * y);
    fill(y, {row, row + size.width});
  });
  map_bytes_ += sizeof(float) * size.pixels();
  const std::size_t offset = append(plan_.fixed_bytes, bytes.size());
  plan_.constants.push_back({offset, std::move(bytes)});
  return {offset, pitch_of(size)};
}

PassImage Planner::image(std::function<FloatFrame(int view)> make) {
  const Size size = open_.pass.output.size;
  map_bytes_ += sizeof(float) * size.pixels();
  return {add_feed(padded_bytes(size), [make = std::move(make)](
                                           const SweepInfo&, int view,
                                           std::span<std::byte> bytes) { pad(make(view), bytes); }),
          pitch_of(size)};
}

std::size_t Planner::add_feed(std::size_t bytes, Fill fill) {
  plan_.feeds.push_back(
      {add_per_view(bytes), bytes, std::move(fill), append(plan_.feed_bytes, bytes)});
  return plan_.feeds.back().offset;
}

State Planner::state(int planes) {
  const Size size = open_.pass.output.size;
  plan_.has_state = true;
  map_bytes_ += 2 * sizeof(float) * planes * size.pixels();  // State is both read and written.
  return {{append(plan_.fixed_bytes, planes * padded_bytes(size)), pitch_of(size)},
          size.height,
          planes};
}

std::size_t Planner::add_constant(std::span<const std::byte> bytes) {
  const std::size_t offset = append(plan_.fixed_bytes, bytes.size());
  if (!bytes.empty()) plan_.constants.push_back({offset, {bytes.begin(), bytes.end()}});
  return offset;
}

std::size_t Planner::add_carried(std::size_t bytes) { return append(plan_.fixed_bytes, bytes); }

std::size_t Planner::add_per_view(std::size_t bytes) { return append(plan_.view_bytes, bytes); }

void Planner::add_point(std::type_index type, AnyOp op, OpTraits traits) {
  const auto chain = [&]() -> Chain& {
    return has_pattern() ? open_.pass.output.epilogue : open_.pass.input.prologue;
  };
  if ((traits.stands_alone && has_pattern()) || chain().length == Chain::kCapacity) close();
  hold_kept_images();
  op.type = op_index(type);
  chain().walked |= 1U << chain().length;
  chain().ops[chain().length++] = op;
  chain().stands_alone = chain().stands_alone || traits.stands_alone;
  chain().reads_maps = chain().reads_maps || traits.reads_maps;
  chain().has_state = chain().has_state || traits.has_state;
  open_.map_bytes += std::exchange(map_bytes_, 0);
  note(open_.stages, stage_);
}

void Planner::filter(const AccessPattern& pattern) {
  const auto* reshape = std::get_if<Reshape>(&pattern);
  const bool takes_prologue = reshape == nullptr && !std::holds_alternative<PlaneFilter>(pattern);
  if (takes_prologue ? !can_repeat() : !is_stored()) close();
  hold_kept_images();
  open_.pass.pattern = pattern;
  open_.map_bytes += std::exchange(map_bytes_, 0);
  if (reshape != nullptr) open_.pass.output.size = reshape->remap.size;
  note(open_.stages, stage_);
}

void Planner::call(CustomFunction function) {
  if (!is_stored()) close();
  open_.pass.pattern = CustomPass{static_cast<int>(plan_.functions.size())};
  plan_.functions.push_back(std::move(function));
  note(open_.stages, stage_);
  close();
}

void Planner::probe(const AccessPattern& pattern) { emit_probe(pattern, {}); }

PerView<Statistics> Planner::measure(Rect region, const PixelMask& excluded) {
  const Measure measure{region, excluded, per_view<Statistics>(1)};
  // A recursive filter cannot also reduce, as one of its blocks may hold rows of several views.
  if (has_pattern() && !std::holds_alternative<RecursiveFilter>(open_.pass.pattern)) {
    open_.pass.output.measure = measure;
    note(open_.stages, stage_);
    close();
  } else {
    emit_probe(Pointwise{}, measure);
  }
  return measure.result;
}

Builder::Cells Planner::average(const CellGrid& grid, const PixelMask& excluded) {
  if (!can_repeat()) close();
  Cells cells{acquire(grid.size), grid.has_tents ? KeptImage{} : acquire(grid.size)};
  emit_probe(CellMeans{grid, excluded, cells.coverage}, {});
  Output& output = plan_.passes.back().pass.output;
  output.place = Place::image;
  output.size = grid.size;
  output.image = cells.means;
  return cells;
}

KeptImage Planner::keep() {
  if (!is_stored()) close();
  return source_;
}

KeptImage Planner::branch(const KeptImage& source, const std::function<void()>& steps) {
  auto aside = std::tuple(open_, source_, held_);
  open(source, source ? buffer_of(source).size : open_.pass.output.size);
  steps();
  KeptImage result = keep();
  std::tie(open_, source_, held_) = std::move(aside);
  return result;
}

/// Keeps all live images until the open pass ends, as the planner cannot see which a step reads.
void Planner::hold_kept_images() {
  for (const Buffer& buffer : buffers_) held_.push_back(buffer.lease.lock());
}

bool Planner::has_pattern() const { return !std::holds_alternative<Pointwise>(open_.pass.pattern); }

bool Planner::is_idle() const { return !has_pattern() && open_.pass.input.prologue.length == 0; }

bool Planner::is_stored() const { return is_idle() && open_.pass.input.place == Place::image; }

bool Planner::can_repeat() const {
  return !has_pattern() && !open_.pass.input.prologue.stands_alone;
}

void Planner::open(const KeptImage& source, Size size) {
  open_ = {};
  source_ = source;
  held_.clear();
  open_.pass.input.place = source ? Place::image : Place::none;
  open_.pass.input.image = source;
  open_.pass.input.size = size;
  open_.pass.output.size = size;
}

void Planner::close() {
  Output& output = open_.pass.output;
  output.place = Place::image;
  const KeptImage result = acquire(output.size);
  output.image = result;
  plan_.passes.push_back(open_);
  open(result, output.size);
}

void Planner::emit_probe(const AccessPattern& pattern, const Measure& measure) {
  if (!can_repeat()) close();
  PlannedPass looking{.pass = open_.pass, .stages = {stage_}, .map_bytes = open_.map_bytes};
  looking.pass.pattern = pattern;
  looking.pass.output.measure = measure;
  plan_.passes.push_back(std::move(looking));
}

/// Leases the smallest free buffer that fits, so that a coarse grid leaves the full-size buffers
/// free.
KeptImage Planner::acquire(Size size) {
  const std::size_t bytes = padded_bytes(size);
  Buffer* best = nullptr;
  for (Buffer& buffer : buffers_) {
    const bool fits = buffer.lease.expired() && buffer.bytes >= bytes;
    if (fits && (best == nullptr || buffer.bytes < best->bytes)) best = &buffer;
  }
  if (best == nullptr) best = &buffers_.emplace_back(Buffer{add_per_view(bytes), bytes, {}, {}});
  KeptImage image{{best->offset, pitch_of(size)}, std::make_shared<char>()};
  best->size = size;
  best->lease = image.lease;
  return image;
}

Planner::Buffer& Planner::buffer_of(PassImage image) {
  return *std::ranges::find(buffers_, image.offset, &Buffer::offset);
}

}  // namespace tomoprep
