#include "io/formats/hdf5/region.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace tomoprep::hdf5 {
namespace {

DataError too_intricate(const Path& path) {
  return file_error(path, "its virtual dataset has a mapping that is too intricate to check for ",
                    "gaps; copy the values into a plain dataset");
}

Region with_three_sides(std::vector<Side> sides) {
  while (sides.size() < 3) sides.insert(sides.begin(), {{0, 1}});
  return {std::move(sides)};
}

/// A dataspace's selection, in which one dimension may be unlimited.
class Hyperslab {
 public:
  Hyperslab(Id space, const Path& path)
      : space_(std::move(space)),
        rank_(std::max(H5Sget_simple_extent_ndims(*space_), 0)),
        path_(path) {
    check(*space_, path, "read its virtual dataset");
    if (H5Sget_select_type(*space_) != H5S_SEL_HYPERSLABS || H5Sis_regular_hyperslab(*space_) <= 0)
      return;
    start_ = stride_ = count_ = block_ = std::vector<hsize_t>(rank_);
    H5Sget_regular_hyperslab(*space_, start_.data(), stride_.data(), count_.data(), block_.data());
    for (std::size_t i = 0; i < rank_; ++i) {
      if (count_[i] == H5S_UNLIMITED || block_[i] == H5S_UNLIMITED) endless_ = i;
    }
  }

  [[nodiscard]] bool is_all() const { return H5Sget_select_type(*space_) == H5S_SEL_ALL; }
  [[nodiscard]] bool is_none() const { return H5Sget_select_type(*space_) == H5S_SEL_NONE; }
  [[nodiscard]] std::optional<std::size_t> endless() const { return endless_; }

  /// The selected indices along each dimension. An unlimited side stops at index `end`, or once it
  /// has `length` indices.
  [[nodiscard]] std::vector<Side> sides(hsize_t end, hsize_t length) const {
    if (start_.empty()) return irregular_sides();
    std::vector<Side> sides(rank_);
    for (std::size_t i = 0; i < rank_; ++i) {
      const hsize_t stop = i == endless_ ? end : H5S_UNLIMITED;
      hsize_t left = i == endless_ ? length : H5S_UNLIMITED;
      // Adjacent blocks merge, except on an unlimited side, where each may have its own file.
      if (stride_[i] == block_[i] && i != endless_) {
        sides[i] = {{start_[i], count_[i] * block_[i]}};
        continue;
      }
      for (hsize_t n = 0, at = start_[i]; n < count_[i] && at < stop && left > 0;
           ++n, at += stride_[i]) {
        if (n > kMaxViews) throw too_intricate(path_);
        left -= sides[i].emplace_back(Stretch{at, std::min({block_[i], stop - at, left})}).length;
      }
    }
    return sides;
  }

 private:
  [[nodiscard]] std::vector<Side> irregular_sides() const {
    const hssize_t blocks = H5Sget_select_hyper_nblocks(*space_);
    if (blocks < 0 || blocks > kMaxViews) throw too_intricate(path_);
    std::vector<hsize_t> corners(2 * rank_ * blocks);
    H5Sget_select_hyper_blocklist(*space_, 0, blocks, corners.data());
    std::vector<Side> sides;
    double product = 1;
    for (std::size_t i = 0; i < rank_; ++i) {
      std::set<Stretch> side;
      for (std::size_t at = i; at < corners.size(); at += 2 * rank_)
        side.insert({corners[at], corners[at + rank_] + 1 - corners[at]});
      product *= static_cast<double>(side.size());
      sides.emplace_back(side.begin(), side.end());
    }
    if (product != static_cast<double>(blocks)) throw too_intricate(path_);
    return sides;
  }

  Id space_;
  std::size_t rank_;
  const Path& path_;
  std::vector<hsize_t> start_;
  std::vector<hsize_t> stride_;
  std::vector<hsize_t> count_;
  std::vector<hsize_t> block_;
  std::optional<std::size_t> endless_;
};

/// Expands a source's name pattern, in which %b is the block's number and %% a per cent sign.
std::string name_for_block(std::string_view pattern, std::size_t block) {
  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool is_escape = pattern[at] == '%' && at + 1 < pattern.size();
    if (is_escape) ++at;
    name += is_escape && pattern[at] == 'b' ? std::to_string(block) : std::string(1, pattern[at]);
  }
  return name;
}

}  // namespace

hsize_t length_of(const Side& side) {
  return std::accumulate(side.begin(), side.end(), hsize_t{0},
                         [](hsize_t sum, Stretch stretch) { return sum + stretch.length; });
}

std::vector<hsize_t> as_planes(std::vector<hsize_t> shape) {
  while (shape.size() < 3) shape.insert(shape.begin(), 1);
  return shape;
}

Region Region::whole(const std::vector<hsize_t>& shape) {
  Region region;
  for (const hsize_t length : as_planes(shape)) region.sides.push_back({{0, length}});
  return region;
}

double Region::plane_count() const {
  double count = 1;
  for (std::size_t i = 0; i + 2 < sides.size(); ++i)
    count *= static_cast<double>(length_of(sides[i]));
  return count;
}

double Region::points() const {
  return plane_count() * static_cast<double>(length_of(rows())) *
         static_cast<double>(length_of(columns()));
}

bool Region::lies_in(const std::vector<hsize_t>& shape) const {
  return std::ranges::equal(sides, as_planes(shape), [](const Side& side, hsize_t length) {
    return std::ranges::all_of(side, [&](Stretch part) {
      return part.start <= length && part.length <= length - part.start;
    });
  });
}

std::vector<hsize_t> Region::planes(const std::vector<hsize_t>& shape) const {
  const std::vector<hsize_t> lengths = as_planes(shape);
  std::vector<hsize_t> planes = {0};
  for (std::size_t i = 0; i + 2 < sides.size(); ++i) {
    std::vector<hsize_t> inner;
    for (const hsize_t outer : planes) {
      for (const auto [start, length] : sides[i]) {
        for (hsize_t at = start; at < start + length; ++at)
          inner.push_back((outer * lengths[i]) + at);
      }
    }
    planes = std::move(inner);
  }
  return planes;
}

std::vector<Mapping> mappings_of(const Id& creation, const std::vector<hsize_t>& shape,
                                 const Path& path) {
  std::vector<Mapping> mappings;
  std::size_t count = 0;
  H5Pget_virtual_count(*creation, &count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::string file = get_name([&](char* name, std::size_t size) {
      return H5Pget_virtual_filename(*creation, i, name, size);
    });
    const std::string dataset = get_name([&](char* name, std::size_t size) {
      return H5Pget_virtual_dsetname(*creation, i, name, size);
    });
    const Hyperslab to(Id(H5Pget_virtual_vspace(*creation, i)), path);
    if (to.is_none()) continue;
    const Hyperslab from(Id(H5Pget_virtual_srcspace(*creation, i)), path);
    const std::size_t open = to.endless().value_or(0);
    std::vector<Side> sides =
        to.is_all() ? Region::whole(shape).sides : to.sides(shape.at(open), H5S_UNLIMITED);
    const auto add = [&](std::size_t block) {
      Mapping mapping{
          name_for_block(file, block), name_for_block(dataset, block), with_three_sides(sides), {}};
      if (!from.is_all())
        mapping.from = with_three_sides(from.sides(H5S_UNLIMITED, length_of(sides[open])));
      if (mapping.to.points() > 0) mappings.push_back(std::move(mapping));
    };
    if (!to.endless() || from.endless()) {
      add(0);
      continue;
    }
    const Side blocks = sides[open];
    for (std::size_t block = 0; block < blocks.size(); ++block) {
      sides[open] = {blocks[block]};
      add(block);
    }
  }
  return mappings;
}

}  // namespace tomoprep::hdf5
