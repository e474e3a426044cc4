#include "io/formats/hdf5/storage.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "io/formats/hdf5/chunks.hpp"
#include "io/formats/inflater.hpp"
#include "io/formats/stack.hpp"

namespace tomoprep::hdf5 {
namespace {

void check_filters(const Id& creation, const Path& path) {
  for (int i = 0; i < H5Pget_nfilters(*creation); ++i) {
    std::array<char, 128> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(*creation, i, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr);
    if (!load_filter(filter)) {
      throw file_error(path, "is compressed with the filter ", filter, " (", name.data(),
                       "), which is not installed; install its HDF5 plugin, or name the plugin's ",
                       "folder in HDF5_PLUGIN_PATH");
    }
  }
}

/// The source file that a virtual dataset in `owner` names, looked for where HDF5 does.
Path find_source(const Path& named, const Path& owner) {
  if (named == ".") return owner;
  Path beside = owner.parent_path() / named;
  std::error_code absent;
  if (std::filesystem::exists(beside, absent)) return beside;
  return named.is_absolute() ? owner.parent_path() / named.filename() : named;
}

/// The highest compression ratio that the filters can reach. Infinite for a plugin, whose limit is
/// not known.
double most_ratio(const Id& creation) {
  double ratio = 1;
  for (const H5Z_filter_t filter : filters_of(creation)) {
    if (filter == H5Z_FILTER_SHUFFLE || filter == H5Z_FILTER_FLETCHER32) continue;
    if (filter != H5Z_FILTER_DEFLATE && filter != kLzf) return HUGE_VAL;
    ratio *= kMostDeflation;
  }
  return ratio;
}

std::vector<Path> check_raw_files(const Id& dataset, const Id& creation,
                                  const ReadOptions& options) {
  std::vector<Path> files;
  const Path prefix =
      get_name([access = Id(H5Dget_access_plist(*dataset))](char* name, std::size_t size) {
        return H5Pget_efile_prefix(*access, name, size);
      });
  hsize_t left = H5Dget_storage_size(*dataset);
  for (int i = 0; i < H5Pget_external_count(*creation) && left > 0; ++i) {
    std::array<char, 4096> name{};
    off_t offset = 0;
    hsize_t room = 0;
    H5Pget_external(*creation, i, name.size() - 1, name.data(), &offset, &room);
    const hsize_t bytes = std::min(room, left);
    options.before_open(files.emplace_back(prefix / name.data()));
    File::open(files.back()).require_size(offset + bytes);
    left -= bytes;
  }
  return files;
}

/// Whether every chunk that the region meets has been written.
bool has_chunks(const Id& dataset, const std::vector<hsize_t>& chunk, const Region& region) {
  const auto sides = std::span(region.sides).last(chunk.size());
  std::vector<std::vector<hsize_t>> starts(chunk.size());
  for (std::size_t i = 0; i < chunk.size(); ++i) {
    for (const auto [start, length] : sides[i]) {
      for (hsize_t at = start / chunk[i] * chunk[i]; at < start + length; at += chunk[i]) {
        if (starts[i].empty() || starts[i].back() < at) starts[i].push_back(at);
      }
    }
  }
  std::vector<hsize_t> corner(chunk.size());
  for (std::size_t number = 0;; ++number) {
    std::size_t rest = number;
    for (std::size_t i = chunk.size(); i-- > 0; rest /= starts[i].size())
      corner[i] = starts[i][rest % starts[i].size()];
    if (rest > 0) return true;
    hsize_t bytes = 0;
    if (H5Dget_chunk_storage_size(*dataset, corner.data(), &bytes) < 0 || bytes == 0) return false;
  }
}

/// Throws DataError if chunks were never written, or are too small for the size claimed. `wanted`
/// lists the regions that a virtual dataset takes; if it is empty, the whole dataset is needed.
void check_written(const Id& dataset, const Id& creation, std::span<const Region> wanted,
                   const Path& path) {
  const std::vector<hsize_t> shape = shape_of(dataset);
  const hsize_t stored = H5Dget_storage_size(*dataset);
  std::vector<hsize_t> chunk = shape;
  hsize_t written = stored > 0 ? 1 : 0;
  if (H5Pget_layout(*creation) == H5D_CHUNKED) {
    H5Pget_chunk(*creation, static_cast<int>(chunk.size()), chunk.data());
    check(H5Dget_num_chunks(*dataset, *Id(H5Dget_space(*dataset)), &written), path,
          "count its chunks");
  }
  hsize_t needed = 1;
  double chunk_values = 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    needed *= (shape[i] + chunk[i] - 1) / std::max<hsize_t>(chunk[i], 1);
    chunk_values *= static_cast<double>(chunk[i]);
  }
  const Path owner = file_of(dataset);
  const auto is_there = [&](const Region& region) { return has_chunks(dataset, chunk, region); };
  if (written < needed &&
      (written == 0 || wanted.empty() || !std::ranges::all_of(wanted, is_there))) {
    throw file_error(path, "only ", written, " of the ", counted(needed, "chunk"), " of its frames",
                     owner == path ? "" : " in " + owner.string(),
                     " were ever written; the scan or the copy was interrupted");
  }
  const auto value_bytes = static_cast<double>(H5Tget_size(*Id(H5Dget_type(*dataset))));
  check_claim(path, value_bytes * chunk_values * static_cast<double>(written),
              std::min<std::uint64_t>(stored, File::open(owner).size()), most_ratio(creation));
}

/// How many of a plane's points these rectangles cover.
hsize_t covered(const std::set<std::array<Side, 2>>& areas, hsize_t columns, hsize_t points) {
  if (areas.size() == 1) return length_of(areas.begin()->at(0)) * length_of(areas.begin()->at(1));
  std::vector<bool> marks(points);
  for (const auto& [rows, across] : areas) {
    for (const auto [top, height] : rows) {
      for (hsize_t y = top; y < top + height; ++y) {
        for (const auto [left, width] : across)
          std::fill_n(marks.begin() + (y * columns) + left, width, true);
      }
    }
  }
  return std::ranges::count(marks, true);
}

/// Follows virtual datasets to their sources and checks each. Only the datasets on the current path
/// are open at a time.
class Checker {
 public:
  Checker(const Path& path, const ReadOptions& options) : path_(path), options_(options) {}

  // NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
  std::shared_ptr<const Tiling> visit(const Id& dataset, std::span<const Region> wanted) {
    note(file_of(dataset));
    const Id creation(H5Dget_create_plist(*dataset));
    if (H5Pget_layout(*creation) != H5D_VIRTUAL) {
      check_filters(creation, path_);
      if (H5Pget_external_count(*creation) <= 0) check_written(dataset, creation, wanted, path_);
      for (const Path& file : check_raw_files(dataset, creation, options_)) note(file);
      return nullptr;
    }
    constexpr int kDeepest = 16;
    const auto [known, is_new] = tilings_.try_emplace(identity(dataset));
    if (known->second) return known->second;
    if (!is_new || ++depth_ > kDeepest) {
      throw file_error(path_, "its virtual datasets lead in a circle, through ",
                       file_of(dataset).string());
    }
    known->second = tile(dataset, creation);
    --depth_;
    return known->second;
  }

  std::vector<Path> files;

 private:
  /// The limit on the planes, and on the pieces of them, that a file can make the checker list.
  static constexpr double kMostPieces = 1 << 24;

  void note(const Path& file) {
    if (noted_.insert(identity_of(file)).second) files.push_back(file);
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  std::shared_ptr<const Tiling> tile(const Id& dataset, const Id& creation) {
    const std::vector<hsize_t> shape = shape_of(dataset);
    const Region whole = Region::whole(shape);
    if (whole.plane_count() > kMostPieces ||
        whole.points() > whole.plane_count() * kMaxSide * kMaxSide)
      throw too_large();
    std::map<std::pair<std::string, std::string>, std::vector<Mapping>> by_source;
    for (Mapping& mapping : mappings_of(creation, shape, path_))
      by_source[{mapping.file, mapping.dataset}].push_back(std::move(mapping));

    auto tiling = std::make_shared<Tiling>();
    tiling->planes.resize(std::llround(whole.plane_count()));
    for (const auto& [names, mappings] : by_source) {
      const Path file = find_source(names.first, file_of(dataset));
      options_.before_open(file);
      const Id source = open_dataset(file, names.second);
      if (!source) throw missing_file(path_, "part of its data", names.first);
      tiling->sources.push_back({file, names.second, {}});
      std::vector<Region> wanted;
      const std::vector<hsize_t> source_shape = shape_of(source);
      for (const Mapping& mapping : mappings)
        wanted.push_back(add(mapping, shape, source_shape, *tiling));
      tiling->sources.back().tiling = visit(source, wanted);
    }
    check_cover(*tiling, whole, creation);
    return tiling;
  }

  /// Adds a mapping from the tiling's last source. Returns the region of the source that it takes.
  Region add(const Mapping& mapping, const std::vector<hsize_t>& shape,
             const std::vector<hsize_t>& source_shape, Tiling& tiling) {
    Tiling::Source& source = tiling.sources.back();
    const Region all = Region::whole(source_shape);
    Region from = mapping.from.value_or(all);
    const Region& to = mapping.to;
    if (!to.lies_in(shape) || !from.lies_in(source_shape) || from.points() != to.points()) {
      throw file_error(path_, "takes more values from ", source.dataset, " in ",
                       source.file.string(),
                       " than that has, or other ones; the scan or the copy was interrupted");
    }
    pieces_ += to.plane_count();
    if (pieces_ > kMostPieces) throw too_large();
    tiling.reshapes = tiling.reshapes || length_of(from.rows()) != length_of(to.rows()) ||
                      length_of(from.columns()) != length_of(to.columns()) ||
                      all.points() > all.plane_count() * kMaxSide * kMaxSide;
    const std::vector<hsize_t> targets = to.planes(shape);
    const std::vector<hsize_t> origins = tiling.reshapes ? targets : from.planes(source_shape);
    for (std::size_t i = 0; i < targets.size(); ++i)
      tiling.planes[targets[i]].push_back({tiling.tiles.size(), origins[i]});
    source.last_use = std::max(source.last_use, targets.back());
    tiling.tiles.push_back(
        {tiling.sources.size() - 1, {from.rows(), from.columns()}, {to.rows(), to.columns()}});
    return from;
  }

  /// Checks that the sources cover every plane. Gaps are allowed only as padding that the user has
  /// declared, and of the same size in every plane.
  void check_cover(Tiling& tiling, const Region& whole, const Id& creation) const {
    const hsize_t columns = length_of(whole.columns());
    const hsize_t points = length_of(whole.rows()) * columns;
    std::map<std::set<std::array<Side, 2>>, hsize_t> known;
    std::vector<hsize_t> covers;
    for (const std::vector<Tiling::Piece>& pieces : tiling.planes) {
      std::set<std::array<Side, 2>> areas;
      for (const Tiling::Piece& piece : pieces) areas.insert(tiling.tiles[piece.tile].to);
      const auto [cover, is_new] = known.try_emplace(areas);
      if (is_new && !areas.empty()) cover->second = covered(areas, columns, points);
      covers.push_back(cover->second);
    }
    const auto [least, most] = std::ranges::minmax_element(covers);
    if (covers.empty() || *least == points) return;
    if (*least != *most || *least == 0) {
      throw file_error(path_, "its virtual dataset has no source for ",
                       *least == 0 ? "" : "part of ", "frame ", least - covers.begin(),
                       ", which would read as the fill value");
    }
    double fill = 0;
    H5Pget_fill_value(*creation, H5T_NATIVE_DOUBLE, &fill);
    const auto [low, high] = std::ranges::minmax(options_.padding.value_or(std::array{0.0, 0.0}));
    if (!options_.padding || fill < low || fill > high) {
      throw file_error(path_,
                       "its virtual dataset has no source for part of every frame; if those are "
                       "the gaps between a detector's modules, add --set input.padding=",
                       fill);
    }
    tiling.has_padding = true;
  }

  [[nodiscard]] DataError too_large() const {
    return file_error(path_, "its virtual datasets are over the limit of ", kMostPieces,
                      " pieces, or of ", kMaxSide, " pixels a side");
  }

  const Path& path_;
  const ReadOptions& options_;
  std::set<std::string> noted_;
  /// Tilings by dataset identity. An entry is null while its dataset is being followed.
  std::map<std::string, std::shared_ptr<const Tiling>> tilings_;
  int depth_ = 0;
  double pieces_ = 0;
};

}  // namespace

Storage check_storage(const Id& dataset, const Path& path, const ReadOptions& options) {
  Checker checker(path, options);
  std::shared_ptr<const Tiling> tiling = checker.visit(dataset, {});
  return {std::move(checker.files), std::move(tiling)};
}

}  // namespace tomoprep::hdf5
