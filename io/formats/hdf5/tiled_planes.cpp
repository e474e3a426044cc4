// Reads a virtual dataset from its sources. HDF5's own reading visits every mapping for every
// frame, keeps every source open, and gives fill values for one that it cannot open.

#include <algorithm>
#include <list>
#include <mutex>

#include "io/formats/hdf5/planes.hpp"

namespace tomoprep::hdf5 {
namespace {

/// Calls `copy(from, to, length)` for the runs of indices that two sides of one length pair up.
template <class Copy>
void for_each_run(const Side& from, const Side& to, Copy copy) {
  hsize_t used = 0;
  auto source = from.begin();
  for (const Stretch target : to) {
    for (hsize_t done = 0; done < target.length;) {
      const hsize_t length = std::min(target.length - done, source->length - used);
      copy(source->start + used, target.start + done, length);
      done += length;
      used += length;
      if (used < source->length) continue;
      ++source;
      used = 0;
    }
  }
}

class TiledPlanes final : public Planes {
 public:
  TiledPlanes(const Id& dataset, std::shared_ptr<const Tiling> tiling, DType type,
              const Region& whole)
      : Planes(length_of(whole.rows()), length_of(whole.columns())),
        path_(file_of(dataset)),
        tiling_(std::move(tiling)),
        type_(type),
        fill_(size_of(type)) {
    if (tiling_->has_padding)
      H5Pget_fill_value(*Id(H5Dget_create_plist(*dataset)), *sample_type(type), fill_.data());
  }

  void read(hsize_t plane, std::span<std::byte> samples) override {
    const std::size_t bytes = size_of(type_);
    for (std::size_t at = 0; tiling_->has_padding && at < samples.size(); at += bytes)
      std::ranges::copy(fill_, &samples[at]);
    std::vector<std::byte> other;
    for (const Tiling::Piece& piece : tiling_->planes.at(plane)) {
      const Tiling::Tile& tile = tiling_->tiles[piece.tile];
      const std::shared_ptr<Planes> source = open_source(tile.source, plane);
      const std::size_t source_bytes = source->rows() * source->columns() * bytes;
      if (source_bytes == samples.size() &&
          length_of(tile.to[0]) * length_of(tile.to[1]) == rows() * columns()) {
        source->read(piece.plane, samples);
        continue;
      }
      if (tile.from[0].back().start + tile.from[0].back().length > source->rows() ||
          tile.from[1].back().start + tile.from[1].back().length > source->columns())
        throw file_error(tiling_->sources[tile.source].file, "changed while it was being read");
      other.resize(source_bytes);
      source->read(piece.plane, other);
      for_each_run(tile.from[0], tile.to[0], [&](hsize_t from_y, hsize_t to_y, hsize_t height) {
        for (hsize_t y = 0; y < height; ++y) {
          for_each_run(tile.from[1], tile.to[1], [&](hsize_t from_x, hsize_t to_x, hsize_t width) {
            std::copy_n(&other[(((from_y + y) * source->columns()) + from_x) * bytes],
                        width * bytes, &samples[(((to_y + y) * columns()) + to_x) * bytes]);
          });
        }
      });
    }
  }

 private:
  /// The limit on open sources: enough for a detector's modules, or for the writers that take its
  /// frames in turn.
  static constexpr std::size_t kMostOpen = 32;
  /// Threads read up to this many planes out of order, so a source stays open that long after its
  /// last use.
  static constexpr hsize_t kLag = 16;

  std::shared_ptr<Planes> open_source(std::size_t index, hsize_t plane) {
    const std::scoped_lock guard(mutex_);
    const auto found = std::ranges::find(open_, index, &Open::first);
    if (found != open_.end()) {
      open_.splice(open_.begin(), open_, found);
      return found->second;
    }
    open_.remove_if(
        [&](const Open& one) { return tiling_->sources[one.first].last_use + kLag < plane; });
    if (open_.size() == kMostOpen) open_.pop_back();
    const Tiling::Source& source = tiling_->sources[index];
    const Lock lock;
    const Id dataset = open_dataset(source.file, source.dataset);
    if (!dataset) throw missing_file(path_, "part of its data", source.file.string());
    return open_.emplace_front(index, Planes::open(dataset, source.tiling, type_)).second;
  }

  using Open = std::pair<std::size_t, std::shared_ptr<Planes>>;

  Path path_;
  std::shared_ptr<const Tiling> tiling_;
  DType type_;
  std::vector<std::byte> fill_;
  std::mutex mutex_;
  std::list<Open> open_;  ///< The open sources, most recently used first.
};

}  // namespace

std::unique_ptr<Planes> open_tiled(const Id& dataset, std::shared_ptr<const Tiling> tiling,
                                   DType type) {
  return std::make_unique<TiledPlanes>(dataset, std::move(tiling), type,
                                       Region::whole(shape_of(dataset)));
}

}  // namespace tomoprep::hdf5
