#include "io/disk/hash.hpp"

#include <sys/stat.h>
#include <xxhash.h>

#include <algorithm>
#include <iomanip>
#include <new>
#include <vector>

namespace tomoprep {

Hasher::Hasher() : state_(XXH3_createState(), XXH3_freeState) {
  if (!state_) throw std::bad_alloc();
  XXH3_128bits_reset(state_.get());
}

void Hasher::add(std::span<const std::byte> bytes) {
  XXH3_128bits_update(state_.get(), bytes.data(), bytes.size());
}

std::string Hasher::digest() const {
  const XXH128_hash_t hash = XXH3_128bits_digest(state_.get());
  return concat(std::setbase(16), std::setfill('0'), std::setw(16), hash.high64, std::setw(16),
                hash.low64);
}

std::string hash_file(const Path& path, const std::stop_token& stop) {
  Hasher hasher;
  const File file = File::open(path);
  const std::uint64_t size = file.size();
  std::vector<std::byte> piece;
  for (std::uint64_t done = 0; done < size; done += piece.size()) {
    if (stop.stop_requested()) throw Interrupted();
    piece.resize(std::min<std::uint64_t>(size - done, 256 << 10));
    file.read(done, piece);
    hasher.add(piece);
  }
  return hasher.digest();
}

std::string stamp_of(const Path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  const auto time = [](const timespec& when) {
    return concat(when.tv_sec, '.', std::setfill('0'), std::setw(9), when.tv_nsec);
  };
  return concat(status.st_size, ' ', time(status.st_mtim), ' ', time(status.st_ctim));
}

bool was_written(const std::string& before, const std::string& after) {
  return before.substr(0, before.rfind(' ')) != after.substr(0, after.rfind(' '));
}

}  // namespace tomoprep
