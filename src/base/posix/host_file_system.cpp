#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <climits>
#include <deque>

#include "base/file_system.hpp"
#include "base/lists.hpp"
#include "base/posix/descriptor.hpp"

namespace cuwhy {
namespace {

FileStatus::Type type_of(mode_t mode) {
  if (S_ISREG(mode)) return FileStatus::Type::regular;
  if (S_ISDIR(mode)) return FileStatus::Type::directory;
  return S_ISCHR(mode) ? FileStatus::Type::device : FileStatus::Type::other;
}

class HostFile final : public File {
 public:
  HostFile(Descriptor descriptor, FileStatus status)
      : descriptor_(std::move(descriptor)), status_(std::move(status)) {}

  const FileStatus& status() const override { return status_; }

  Result<std::string> read(std::uint64_t offset, std::size_t length) const override {
    std::string bytes;
    bool has_failed = false;
    bytes.resize_and_overwrite(length, [&](char* data, std::size_t) {
      std::size_t done = 0;
      while (done < length && (status_.size == 0 || offset + done < status_.size)) {
        const auto got =
            ::pread(descriptor_.get(), data + done, length - done, static_cast<off_t>(offset + done));
        has_failed = got < 0 && errno != EINTR;
        if (got == 0 || has_failed) break;
        if (got > 0) done += static_cast<std::size_t>(got);
      }
      return done;
    });
    if (has_failed) return last_error();
    return bytes;
  }

 private:
  Descriptor descriptor_;
  FileStatus status_;
};

// The kernel walks a path name by name, which is most of what a call costs, and most calls go to the folder
// of one just before.
class RecentFolders {
 public:
  // As the calls that end in "at" take it.
  struct Place {
    int folder;
    const char* name;
  };

  Place place_of(const std::string& path) {
    constexpr std::size_t most_folders = 8;
    const Place whole{AT_FDCWD, path.c_str()};
    const auto name_at = path.rfind('/') + 1;
    if (!path.starts_with('/') || name_at == path.size()) return whole;
    const auto folder = std::string_view(path).substr(0, name_at);
    auto* known = find_by(folders_, &Folder::path, folder);
    if (known == nullptr) {
      if (folders_.size() == most_folders) folders_.pop_back();
      folders_.push_front({std::string(folder), std::nullopt});
      return whole;
    }
    if (!known->opened) known->opened.emplace(::open(known->path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    return *known->opened ? Place{known->opened->get(), &path[name_at]} : whole;
  }

 private:
  struct Folder {
    std::string path;
    std::optional<Descriptor> opened;  // from its second use
  };
  std::deque<Folder> folders_;
};

class HostFileSystem final : public FileSystem {
 public:
  explicit HostFileSystem(Folders folders) {
    if (folders == Folders::stay) recent_.emplace();
  }

  Result<FileStatus> status(const std::string& path) const override {
    struct stat info{};
    const auto [folder, name] = place_of(path);
    if (::fstatat(folder, name, &info, 0) != 0) return last_error();
    return FileStatus{.type = type_of(info.st_mode),
                      .size = static_cast<std::uint64_t>(info.st_size),
                      .identity = {info.st_dev, info.st_ino},
                      .executable = (info.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0,
                      .modified = info.st_mtim.tv_sec * 1'000'000'000 + info.st_mtim.tv_nsec,
                      .group = info.st_gid,
                      .is_groups = (info.st_mode & S_IRGRP) != 0 && (info.st_mode & S_IWGRP) != 0,
                      .is_setuid = (info.st_mode & S_ISUID) != 0};
  }

  Result<std::string> read_link(const std::string& path) const override {
    std::array<char, PATH_MAX> target;
    const auto [folder, name] = place_of(path);
    const auto length = ::readlinkat(folder, name, target.data(), target.size());
    if (length >= 0) return std::string(target.data(), static_cast<std::size_t>(length));
    if (errno == EINVAL) return std::string();
    return last_error();
  }

  Result<Strings> list(const std::string& path) const override {
    Strings names;
    DIR* folder = ::opendir(path.c_str());
    if (folder == nullptr) return last_error();
    while (const dirent* entry = ::readdir(folder)) {
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
    }
    ::closedir(folder);
    std::ranges::sort(names);
    return names;
  }

  Result<std::unique_ptr<File>> open(const std::string& path) const override {
    const auto found = status(path);
    if (!found) return fail(found.error());
    if (const auto problem = why_not_a_file(*found)) return fail(*problem);
    const auto [folder, name] = place_of(path);
    Descriptor descriptor(::openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    if (!descriptor) return last_error();
    return std::make_unique<HostFile>(std::move(descriptor), *found);
  }

  bool may_read_and_write(const std::string& path) const override {
    return ::access(path.c_str(), R_OK | W_OK) == 0;
  }

 private:
  RecentFolders::Place place_of(const std::string& path) const {
    return recent_ ? recent_->place_of(path) : RecentFolders::Place{AT_FDCWD, path.c_str()};
  }

  mutable std::optional<RecentFolders> recent_;
};

}  // namespace

std::unique_ptr<FileSystem> host_file_system(Folders folders) {
  return std::make_unique<HostFileSystem>(folders);
}

}  // namespace cuwhy
