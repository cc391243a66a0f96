#include "base/disk.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <cstdio>
#include <filesystem>

#include "base/path.hpp"
#include "base/posix/descriptor.hpp"

namespace cuwhy {
namespace {

struct FolderLock final : Lock {
  Descriptor folder;
};

constexpr uid_t overflow_user = 65534;

// Whoever can write to a folder above can swap the folder below, unless the sticky bit forbids it.
Result<> check_ancestry(const std::string& path) {
  std::error_code error;
  const std::string real = std::filesystem::canonical(path, error);
  if (error) return fail(error.message());
  for (std::string folder = real;; folder = parent(folder)) {
    struct stat info{};
    if (::stat(folder.c_str(), &info) != 0) return last_error();
    const bool top = folder == real;
    const bool own_group = info.st_gid == ::getegid() && info.st_gid == info.st_uid;
    const mode_t others = own_group && !top ? S_IWOTH : S_IWOTH | S_IWGRP;
    const bool shared = (info.st_mode & others) != 0 && (top || (info.st_mode & S_ISVTX) == 0);
    // In a user namespace, root's folders belong to the overflow user.
    const bool by_root = !top && (info.st_uid == 0 || info.st_uid == overflow_user);
    if (shared || (info.st_uid != ::geteuid() && !by_root)) {
      return fail("other users can change " + folder, Error::Kind::denied);
    }
    if (folder == "/") return {};
  }
}

}  // namespace

Result<> write_file(const std::string& path, std::string_view bytes) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) return last_error();
  return write_all(file.get(), bytes);
}

Result<> replace_file(const std::string& path, std::string_view bytes, unsigned mode) {
  std::string draft = path + ".draft-XXXXXX";
  const Descriptor file(::mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return last_error();
  auto written = write_all(file.get(), bytes);
  if (written && (::fchmod(file.get(), mode) != 0 || ::fsync(file.get()) != 0 ||
                  std::rename(draft.c_str(), path.c_str()) != 0)) {
    written = last_error();
  }
  if (!written) ::unlink(draft.c_str());
  return written;
}

void remove_empty_folder(const std::string& path) {
  ::rmdir(path.c_str());
}

Result<> make_private_folder(const std::string& path) {
  for (auto slash = path.find('/', 1); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    ::mkdir(path.substr(0, slash).c_str(), 0700);
  }
  if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) return last_error();
  return check_ancestry(path);
}

Result<std::string> make_unique_folder(const std::string& prefix) {
  std::string path = prefix + "XXXXXX";
  if (::mkdtemp(path.data()) == nullptr) return last_error();
  return path;
}

bool allows_execution(const std::string& folder) {
  struct statvfs info{};
  return ::statvfs(folder.c_str(), &info) == 0 && (info.f_flag & ST_NOEXEC) == 0;
}

Result<std::unique_ptr<Lock>> lock_folder(const std::string& path) {
  auto lock = std::make_unique<FolderLock>();
  // Children inherit it, so an installer that outlives a killed cuwhy still holds the lock.
  lock->folder = Descriptor(::open(path.c_str(), O_RDONLY | O_DIRECTORY));
  if (!lock->folder) return last_error();
  // Some network file systems have no locks; only a lock that is held stops us.
  if (::flock(lock->folder.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return fail("it is locked");
  return lock;
}

}  // namespace cuwhy
