// The survey's only way to the disk. It can only read, and it keeps "absent" apart from "unreadable".
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/result.hpp"
#include "base/text.hpp"

namespace cuwhy {

struct FileStatus {
  enum class Type { regular, directory, device, other };

  Type type = Type::other;
  std::uint64_t size = 0;
  std::pair<std::uint64_t, std::uint64_t> identity;  // device and inode
  bool executable = false;
  std::int64_t modified = 0;  // only to be compared with another
  std::uint32_t group = 0;
  bool is_groups = false;  // its group may read and write it
  bool is_setuid = false;
};

// Nothing for a regular file.
std::optional<Error> why_not_a_file(const FileStatus& status);

class File {
 public:
  virtual ~File() = default;
  virtual const FileStatus& status() const = 0;
  // Fewer bytes than asked for means that the file ends there.
  virtual Result<std::string> read(std::uint64_t offset, std::size_t length) const = 0;
};

class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // Follows symlinks.
  virtual Result<FileStatus> status(const std::string& path) const = 0;
  // Empty for something that exists and is not a symlink.
  virtual Result<std::string> read_link(const std::string& path) const = 0;
  // Sorted names.
  virtual Result<Strings> list(const std::string& path) const = 0;
  // Opens regular files only, and never blocks on a FIFO or touches a device.
  virtual Result<std::unique_ptr<File>> open(const std::string& path) const = 0;
  virtual bool may_read_and_write(const std::string& path) const = 0;

  bool exists(const std::string& path) const { return status(path).has_value(); }
  bool is_directory(const std::string& path) const;
  bool is_file(const std::string& path) const;
  bool is_program(const std::string& path) const;

  // Where a shell would find a program: in the folders of a PATH, or directly if the name has a slash.
  // On Windows, ".exe" and the like may be left off.
  std::optional<std::string> find_program(std::string_view name, std::string_view search_path,
                                          std::string_view working_folder) const;

  // An absolute path with every symlink resolved, in the case that it has on the disk. Answers are
  // remembered.
  virtual Result<std::string> real_path(const std::string& path) const;
  // The real folder with the file's own name, even if that is a symlink's: how paths are shown.
  std::string in_real_folder(const std::string& path) const;
  // The file's first `limit` bytes, without a byte-order mark.
  Result<std::string> read_text(const std::string& path, std::size_t limit = 1U << 20U) const;
  // The same, but no more than it takes to satisfy `is_enough`.
  Result<std::string> read_until(const std::string& path, std::size_t limit,
                                 bool (*is_enough)(std::string_view)) const;
  // The paths that exist among those that match; `*` stays within one name.
  Strings glob(const std::string& folder, std::string_view pattern) const;

 private:
  Result<std::string> resolve(const std::string& path, int& links_left) const;

  mutable std::unordered_map<std::string, std::string> resolved_;
};

std::unique_ptr<FileSystem> host_file_system();

// An unpacked image: `root` is "/", absolute symlinks resolve inside it, and ".." stops at it.
std::unique_ptr<FileSystem> rooted_file_system(std::unique_ptr<FileSystem> host, std::string root);

// The paths that could not be looked at, though they may be there.
using Refusals = std::map<std::string, Error>;

// Asks for each status and each listing only once: on network storage every call is a round trip. It also
// notes each refusal, so that no reader can take one for an absence unnoticed.
std::unique_ptr<FileSystem> remembering_file_system(const FileSystem& files, Refusals& refusals);

// A file held in memory.
std::unique_ptr<File> memory_file(std::string bytes);

}  // namespace cuwhy
