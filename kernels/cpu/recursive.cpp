// The RecursiveFilter on the CPU. Sixteen lines go through it together, one in each lane of a
// vector.

#include "kernels/recursive.hpp"

#include <algorithm>

#include "kernels/cpu/task.hpp"

// Tells the compiler that the next loop's iterations touch different memory, so it can vectorise.
#ifdef __clang__
#define TOMOPREP_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define TOMOPREP_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace tomoprep::cpu {
namespace {

using recursive::kCarried;
using recursive::kChunk;

constexpr std::ptrdiff_t kLanes = 16;
using Lanes = std::array<float, kLanes>;
using CarriedLanes = std::array<Lanes, kCarried>;
using ChunkLanes = std::array<Lanes, kChunk>;

/// Sixteen lines, interleaved: their values by position, and the sums that enter each chunk from
/// earlier ones.
struct Bundle {
  ChunkLanes* chunks;
  CarriedLanes* entering;

  [[nodiscard]] Lanes& at(int position) const {
    return chunks[position / kChunk][position % kChunk];
  }
};

template <std::size_t kCount>
std::array<float, kCount> lane_of(const std::array<Lanes, kCount>& all, int lane) {
  std::array<float, kCount> values{};
  TOMOPREP_UNROLL
  for (std::size_t i = 0; i < kCount; ++i) values[i] = all[i][lane];
  return values;
}

/// Advances one lane's recurrence across a chunk: `leaving` is `entering`, decayed, plus `sent`.
void advance(const RecursiveFilter& filter, const CarriedLanes& entering, CarriedLanes& leaving,
             int lane, const recursive::CarriedSums& sent) {
  TOMOPREP_UNROLL
  for (int i = 0; i < kCarried; ++i)
    leaving[i][lane] = mad(filter.kept[i], entering[i][lane], sent[i]);
}

/// Returns the sums that enter lines from beyond an end whose values are `end`.
CarriedLanes from_beyond(const RecursiveFilter& filter, const Lanes& end) {
  CarriedLanes carried{};
  for (int i = 0; i < kCarried; ++i) {
    for (int lane = 0; lane < kLanes; ++lane) carried[i][lane] = filter.beyond[i] * end[lane];
  }
  return carried;
}

/// Runs `step(lane)` for all lanes, vectorised. Each chunk's step is a call of its own: in a loop
/// over the chunks, GCC would first broadcast every weight to a vector on the stack, and those
/// alone fill the cache.
template <class Step>
void in_lanes(const Step& step) {
  vectorized([&] {
    TOMOPREP_INDEPENDENT
    for (int lane = 0; lane < kLanes; ++lane) step(lane);
  });
}

/// Filters a bundle's lines in place.
void filter_bundle(const RecursiveFilter& filter, Bundle bundle, int length) {
  const int chunks = divide_up(length, kChunk);
  // Pad the last chunk by the border rule.
  const Lanes last = filter.keeps_ends ? bundle.at(length - 1) : Lanes{};
  for (int position = length; position < chunks * kChunk; ++position) bundle.at(position) = last;
  // Forward sweep: carry the tail sums along, and keep those that enter each chunk.
  bundle.entering[0] = from_beyond(filter, bundle.at(0));
  for (int i = 0; i + 1 < chunks; ++i) {
    in_lanes([&filter, &chunk = bundle.chunks[i], carried = &bundle.entering[i]](int lane) {
      const recursive::Chunk pixels = lane_of(chunk, lane);
      advance(filter, carried[0], carried[1], lane,
              recursive::send(filter, pixels, recursive::fold(pixels)).forward);
    });
  }
  // Backward sweep: carry the tail sums back, filter each chunk, and add both sides' tails.
  alignas(sizeof(Lanes)) std::array<CarriedLanes, 2> carried{};
  carried[(chunks - 1) % 2] = from_beyond(filter, last);
  for (int i = chunks - 1; i >= 0; --i) {
    in_lanes([&filter, &chunk = bundle.chunks[i], &before = bundle.entering[i],
              &after = carried[i % 2], &leaving = carried[1 - (i % 2)]](int lane) {
      const recursive::Chunk pixels = lane_of(chunk, lane);
      const recursive::Folded folded = recursive::fold(pixels);
      advance(filter, after, leaving, lane, recursive::send(filter, pixels, folded).backward);
      const recursive::Chunk result =
          recursive::receive(filter, recursive::filter_within(filter.within, folded),
                             {lane_of(before, lane), lane_of(after, lane)});
      TOMOPREP_UNROLL
      for (int j = 0; j < kChunk; ++j) chunk[j][lane] = result[j];
    });
  }
}

/// Returns bundle `index` in a task's scratch, for lines of `length`.
Bundle bundle_of(const Task& task, int length, int index) {
  const int chunks = divide_up(length, kChunk);
  auto* entering = reinterpret_cast<CarriedLanes*>(task.scratch());
  return {reinterpret_cast<ChunkLanes*>(entering + chunks) + (index * chunks), entering};
}

void filter_rows(Task& task, const RecursiveFilter& filter, int width, Share rows) {
  // Rows go this many pixels at a time, so that the transposition stays in the cache.
  constexpr int kPiece = 256;
  const Bundle bundle = bundle_of(task, width, 0);
  std::array<std::array<float, kPiece>, kLanes> pieces{};
  // Read the rows through the prologue, and transpose them into the bundle's lanes.
  for (int x = 0; x < width; x += kPiece) {
    const std::size_t count = std::min(kPiece, width - x);
    for (int r = 0; r < rows.size(); ++r) task.read(x, rows.begin + r, {pieces[r].data(), count});
    vectorized([&pieces, count, turned = bundle.at(x).data()] {
      for (std::size_t i = 0; i < count; ++i) {
        TOMOPREP_UNROLL
        for (int r = 0; r < kLanes; ++r) turned[(i * kLanes) + r] = pieces[r][i];
      }
    });
  }
  // Filter all sixteen rows together, in place.
  filter_bundle(filter, bundle, width);
  // Transpose the filtered rows back, and write them through the epilogue.
  for (int x = 0; x < width; x += kPiece) {
    const std::size_t count = std::min(kPiece, width - x);
    vectorized([&pieces, count, turned = bundle.at(x).data()] {
      for (std::size_t i = 0; i < count; ++i) {
        TOMOPREP_UNROLL
        for (int r = 0; r < kLanes; ++r) pieces[r][i] = turned[(i * kLanes) + r];
      }
    });
    for (int r = 0; r < rows.size(); ++r) task.write(x, rows.begin + r, {pieces[r].data(), count});
  }
}

/// The bundles in a task of columns: four cache lines of each row.
constexpr int kBundles = 4;

void filter_columns(Task& task, const RecursiveFilter& filter, int height, Share columns) {
  const int bundles = divide_up<int>(columns.size(), kLanes);
  std::array<float, kBundles * kLanes> row{};
  const std::span values(row.data(), columns.size());
  // Read the strip through the prologue, row by row, into bundles of sixteen columns.
  for (int y = 0; y < height; ++y) {
    task.read(columns.begin, y, values);
    for (int b = 0; b < bundles; ++b) {
      std::copy_n(&row[b * kLanes], kLanes, bundle_of(task, height, b).at(y).begin());
    }
  }
  // Filter each bundle in place.
  for (int b = 0; b < bundles; ++b) filter_bundle(filter, bundle_of(task, height, b), height);
  // Put the rows together again, and write them through the epilogue.
  for (int y = 0; y < height; ++y) {
    for (int b = 0; b < bundles; ++b) {
      std::ranges::copy(bundle_of(task, height, b).at(y), &row[b * kLanes]);
    }
    task.write(columns.begin, y, values);
  }
}

}  // namespace

Kernel prepare(const Pass& pass, const RecursiveFilter& pattern) {
  const int length = pass.input.size.along(pattern.axis);
  const int bundles = pattern.axis == Axis::x ? 1 : kBundles;
  const std::size_t scratch = divide_up(length, kChunk) * kLanes * (kCarried + (bundles * kChunk));
  return in_shares(pass.input.size.across(pattern.axis), bundles * kLanes, scratch,
                   [=](Task& task, Share lines) {
                     (pattern.axis == Axis::x ? filter_rows : filter_columns)(task, pattern, length,
                                                                              lines);
                   });
}

}  // namespace tomoprep::cpu
