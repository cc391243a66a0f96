#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/file_system.hpp"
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

class HostFileSystem final : public FileSystem {
 public:
  Result<FileStatus> status(const std::string& path) const override {
    struct stat info{};
    if (::stat(path.c_str(), &info) != 0) return last_error();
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
    const auto length = ::readlink(path.c_str(), target.data(), target.size());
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
    Descriptor descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    if (!descriptor) return last_error();
    return std::make_unique<HostFile>(std::move(descriptor), *found);
  }

  bool may_read_and_write(const std::string& path) const override {
    return ::access(path.c_str(), R_OK | W_OK) == 0;
  }
};

}  // namespace

std::unique_ptr<FileSystem> host_file_system() {
  return std::make_unique<HostFileSystem>();
}

}  // namespace cuwhy
