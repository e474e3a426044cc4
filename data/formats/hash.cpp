#include "data/formats/hash.hpp"

#include <xxhash.h>

#include <algorithm>
#include <iomanip>
#include <memory>
#include <new>
#include <vector>

namespace tomoprep {

std::string hash_file(const Path& path, const std::stop_token& stop) {
  const std::unique_ptr<XXH3_state_t, XXH_errorcode (*)(XXH3_state_t*)> state(XXH3_createState(),
                                                                              XXH3_freeState);
  if (!state) throw std::bad_alloc();
  XXH3_128bits_reset(state.get());
  const File file = File::open(path);
  const std::uint64_t size = file.size();
  std::vector<std::byte> piece;
  for (std::uint64_t done = 0; done < size; done += piece.size()) {
    if (stop.stop_requested()) throw Interrupted();
    piece.resize(std::min<std::uint64_t>(size - done, 256 << 10));
    file.read(done, piece);
    XXH3_128bits_update(state.get(), piece.data(), piece.size());
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(state.get());
  return concat(std::hex, std::setfill('0'), std::setw(16), hash.high64, std::setw(16), hash.low64);
}

}  // namespace tomoprep
