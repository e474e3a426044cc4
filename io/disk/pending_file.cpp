#include "io/disk/pending_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <iomanip>
#include <random>

#include "io/disk/hash.hpp"

namespace tomoprep {
namespace {

namespace fs = std::filesystem;

Path hidden_name(const Path& path) {
  return concat(hidden_stem(path).string(), '.', std::setbase(16), std::random_device()(),
                kPartial);
}

bool is_numbered_tiff(const fs::directory_entry& entry) {
  return entry.is_regular_file() && entry.path().extension() == ".tif" &&
         entry.path().stem().string().find_first_not_of("0123456789") == std::string::npos;
}

}  // namespace

Path hidden_stem(const Path& path) {
  constexpr std::size_t kKept = 100;  // Leaves room within a file name's 255 bytes.
  std::string name = path.filename();
  if (name.size() > kKept) {
    Hasher hasher;
    hasher.add(std::as_bytes(std::span(name)));
    name = name.substr(0, kKept) + hasher.digest();
  }
  return path.parent_path() / ('.' + name);
}

PendingFile::PendingFile(const Path& path, bool overwrite)
    : is_folder_(!path.has_filename()),
      overwrite_(overwrite),
      path_(is_folder_ ? path.parent_path() : path) {
  if (path_.filename() == "." || path_.filename() == ".." || !path_.has_filename()) {
    throw UsageError("'", path.string(), "' cannot be an output; name a file or a new folder");
  }
  check_free();
  std::error_code absent;
  for (Path folder = path_.parent_path();
       !folder.empty() && fs::symlink_status(folder, absent).type() == fs::file_type::not_found;
       folder = folder.parent_path())
    made_folders_.push_back(folder);
  try {
    if (!made_folders_.empty()) make_folder(made_folders_.front());
    create_temporary();
  } catch (...) {
    remove_made_folders();
    throw;
  }
}

void PendingFile::create_temporary() {
  temporary_ = hidden_name(path_);
  mode_t mode = is_folder_ ? 0777 : 0666;
  struct stat earlier{};
  if (stat(path_.c_str(), &earlier) == 0) {
    permissions_ = static_cast<fs::perms>(earlier.st_mode & 07777);
    mode &= S_IRWXU;  // Only the owner has access until the commit.
  }
  const int made = is_folder_
                       ? mkdir(temporary_.c_str(), mode)
                       : open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (made < 0) throw system_error(path_, "write in its folder");
  if (!is_folder_) close(made);
  // If the replaced file's group cannot be kept, its rights must not pass to another group.
  if (permissions_ && chown(temporary_.c_str(), -1, earlier.st_gid) != 0)
    *permissions_ &= ~fs::perms::group_all;
}

void PendingFile::remove_made_folders() const {
  for (const Path& folder : made_folders_) rmdir(folder.c_str());
}

PendingFile::~PendingFile() {
  std::error_code ignored;
  fs::remove_all(temporary_, ignored);
  if (!committed_) remove_made_folders();
  if (earlier_.empty()) return;
  if (committed_) {
    fs::remove_all(earlier_, ignored);
  } else {
    fs::rename(earlier_, path_, ignored);
  }
}

void PendingFile::check_free() const {
  std::error_code absent;
  const fs::file_status status = fs::status(path_, absent);
  if (!fs::exists(status)) return;
  if (is_folder_ ? !fs::is_directory(status) : !fs::is_regular_file(status)) {
    throw UsageError(path_.string(), " exists and is not a ", is_folder_ ? "folder" : "file",
                     "; choose another output");
  }
  if (is_folder_ && fs::is_empty(path_)) return;
  if (!overwrite_) {
    throw UsageError(path_.string(), " exists; choose another output, or add --overwrite");
  }
  if (is_folder_ && !std::ranges::all_of(fs::directory_iterator(path_), is_numbered_tiff)) {
    throw UsageError(path_.string(), " holds more than an earlier series, and replacing it would ",
                     "lose that; choose another output");
  }
}

void PendingFile::refuse_to_replace(std::span<const Path> inputs) const {
  std::error_code absent;
  if (!fs::exists(path_, absent)) return;
  const auto is_inside = [&](const Path& input) {
    return is_same_file(fs::absolute(input).parent_path(), path_) ||
           is_same_file(fs::canonical(input, absent).parent_path(), path_);
  };
  for (const Path& input : inputs) {
    if (is_same_file(input, path_) || (is_folder_ && is_inside(input))) {
      throw UsageError("the output ", path_.string(), " would replace the input ", input.string(),
                       "; choose another");
    }
  }
}

void PendingFile::write(const std::function<void()>& body) {
  try {
    flushed_ = false;
    body();
    flush();
  } catch (const DataError& error) {
    adopt(error);
    throw;
  }
}

void PendingFile::adopt(const DataError& error) const {
  const std::string hidden = printable(temporary_.string());
  if (const std::string_view message = error.what(); message.starts_with(hidden))
    throw DataError(path_.string(), message.substr(hidden.size()));
}

void PendingFile::flush() {
  if (flushed_) return;
  if (is_folder_) {
    for (const auto& entry : fs::directory_iterator(temporary_)) File::open(entry.path()).sync();
  }
  File::open(temporary_).sync();
  flushed_ = true;
}

void PendingFile::make_way() {
  flush();
  check_free();  // Something may have appeared at the path since the last check.
  const Path aside = hidden_name(path_);
  if (earlier_.empty() && std::rename(path_.c_str(), aside.c_str()) == 0) earlier_ = aside;
}

void PendingFile::commit() {
  if (is_folder_) make_way();  // A folder cannot be renamed over a full one.
  flush();
  check_free();
  std::error_code has_none;  // FAT and some network file systems have no permissions.
  if (permissions_) fs::permissions(temporary_, *permissions_, has_none);
  if (std::rename(temporary_.c_str(), path_.c_str()) != 0)
    throw system_error(path_, "put it in place");
  committed_ = true;
}

void PendingFile::commit_removal() {
  make_way();
  committed_ = true;
}

}  // namespace tomoprep
