#include "base/file_system.hpp"

#include <algorithm>
#include <array>

#include "base/lists.hpp"
#include "base/path.hpp"
#include "base/utf8.hpp"

namespace cuwhy {
namespace {

constexpr std::array program_extensions = {".com", ".exe", ".bat", ".cmd"};

void drop_mark(std::string& text) {
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
}

class MemoryFile final : public File {
 public:
  explicit MemoryFile(std::string bytes)
      : bytes_(std::move(bytes)), status_{.type = FileStatus::Type::regular, .size = bytes_.size()} {}

  const FileStatus& status() const override { return status_; }
  Result<std::string> read(std::uint64_t offset, std::size_t length) const override {
    return bytes_.substr(std::min<std::uint64_t>(offset, bytes_.size()), length);
  }

 private:
  std::string bytes_;
  FileStatus status_;
};

class RootedFileSystem final : public FileSystem {
 public:
  RootedFileSystem(std::unique_ptr<FileSystem> host, std::string root)
      : host_(std::move(host)), root_(root == "/" ? "" : std::move(root)) {}

  Result<FileStatus> status(const std::string& path) const override {
    const auto real = outside(path);
    return real ? host_->status(*real) : fail(real.error());
  }
  Result<std::string> read_link(const std::string& path) const override {
    const auto folder = outside(parent(path));
    return folder ? host_->read_link(join_path(*folder, path.substr(path.rfind('/') + 1))) : folder;
  }
  Result<Strings> list(const std::string& path) const override {
    const auto real = outside(path);
    return real ? host_->list(*real) : fail(real.error());
  }
  Result<std::unique_ptr<File>> open(const std::string& path) const override {
    const auto real = outside(path);
    return real ? host_->open(*real) : fail(real.error());
  }
  bool may_read_and_write(const std::string& path) const override {
    const auto real = outside(path);
    return real && host_->may_read_and_write(*real);
  }

 private:
  // The host is only ever given paths with no symlink in them, so it cannot be led out of the root.
  Result<std::string> outside(const std::string& path) const {
    auto real = real_path(path);
    if (real) real->insert(0, root_);
    return real;
  }

  std::unique_ptr<FileSystem> host_;
  std::string root_;
};

class RememberingFileSystem final : public FileSystem {
 public:
  RememberingFileSystem(const FileSystem& files, Refusals& refusals) : files_(files), refusals_(refusals) {}

  Result<FileStatus> status(const std::string& path) const override {
    const auto known = statuses_.find(path);
    return (known != statuses_.end() ? known
                                     : statuses_.emplace(path, noted(path, files_.status(path))).first)
        ->second;
  }
  Result<Strings> list(const std::string& path) const override {
    const auto known = listings_.find(path);
    return (known != listings_.end() ? known : listings_.emplace(path, noted(path, files_.list(path))).first)
        ->second;
  }
  Result<std::string> read_link(const std::string& path) const override {
    return noted(path, files_.read_link(path));
  }
  Result<std::unique_ptr<File>> open(const std::string& path) const override {
    return noted(path, files_.open(path));
  }
  bool may_read_and_write(const std::string& path) const override { return files_.may_read_and_write(path); }
  Result<std::string> real_path(const std::string& path) const override {
    return noted(path, files_.real_path(path));
  }

 private:
  template <typename T>
  Result<T> noted(const std::string& path, Result<T> result) const {
    if (!result && is_one_of(result.error().kind, Error::Kind::denied, Error::Kind::other))
      refusals_.emplace(path, result.error());
    return result;
  }

  const FileSystem& files_;
  Refusals& refusals_;
  mutable std::unordered_map<std::string, Result<FileStatus>> statuses_;
  mutable std::unordered_map<std::string, Result<Strings>> listings_;
};

}  // namespace

std::optional<Error> why_not_a_file(const FileStatus& status) {
  if (status.type == FileStatus::Type::regular) return std::nullopt;
  if (status.type == FileStatus::Type::directory) return Error{"it is a folder", Error::Kind::is_a_directory};
  return Error{"it is a pipe, socket or device, not a file", Error::Kind::special_file};
}

bool FileSystem::is_directory(const std::string& path) const {
  const auto found = status(path);
  return found && found->type == FileStatus::Type::directory;
}

bool FileSystem::is_file(const std::string& path) const {
  const auto found = status(path);
  return found && found->type == FileStatus::Type::regular;
}

bool FileSystem::is_program(const std::string& path) const {
  const auto found = status(path);
  const auto extension = path.substr(path.size() - std::min<std::size_t>(path.size(), 4));
  return found && found->type == FileStatus::Type::regular &&
         (is_windows_path(path) ? has(program_extensions, lower(extension)) : found->executable);
}

std::optional<std::string> FileSystem::find_program(std::string_view name, std::string_view search_path,
                                                    std::string_view working_folder) const {
  const bool windows = is_windows_path(working_folder);
  const bool has_folder = name.contains('/') || (windows && name.contains('\\'));
  for (const auto folder : split(has_folder ? "" : search_path, list_separator(working_folder))) {
    if (windows && folder.empty() && !has_folder) continue;
    auto path = join_path(join_path(working_folder, windows ? trim(folder, "\"") : folder), name);
    if (is_program(path)) return path;
    for (const auto* extension : program_extensions) {
      if (windows && is_file(path + extension)) return path + extension;
    }
  }
  return std::nullopt;
}

Result<std::string> FileSystem::real_path(const std::string& path) const {
  int links_left = 40;  // the kernel's limit
  return resolve(path, links_left);
}

Result<std::string> FileSystem::resolve(const std::string& path, int& links_left) const {
  if (const auto known = resolved_.find(path); known != resolved_.end()) return known->second;
  std::string real = "/";
  for (const auto name : words(path, "/")) {
    if (name == ".") continue;
    if (name == "..") {
      real = parent(real);
      continue;
    }
    const std::string next = join_path(real, name);
    if (const auto known = resolved_.find(next); known != resolved_.end()) {
      real = known->second;
      continue;
    }
    const auto target = read_link(next);
    if (!target) return target;
    if (!target->empty() && --links_left < 0) return fail("its symlinks form a loop", Error::Kind::loop);
    auto followed =
        target->empty() ? Result<std::string>(next) : resolve(join_path(real, *target), links_left);
    if (!followed) return followed;
    real = resolved_[next] = *std::move(followed);
  }
  return resolved_[path] = real;
}

std::string FileSystem::in_real_folder(const std::string& path) const {
  const auto folder = real_path(parent(path)).value_or(tidy_path(parent(path)));
  if (!is_windows_path(path)) return join_path(folder, path.substr(path.rfind('/') + 1));
  const auto real = real_path(path).value_or(path);
  return join_path(folder, file_name(fold_case(file_name(real)) == fold_case(file_name(path)) ? real : path));
}

Result<std::string> FileSystem::read_text(const std::string& path, std::size_t limit) const {
  const auto file = open(path);
  if (!file) return fail(file.error());
  // Files under /proc and /sys do not know their size.
  constexpr std::uint64_t unsized = 64U << 10U;
  const auto size = (*file)->status().size;
  auto text = (*file)->read(0, std::min<std::uint64_t>(limit, size > 0 ? size : unsized));
  if (text) drop_mark(*text);
  return text;
}

Result<std::string> FileSystem::read_until(const std::string& path, std::size_t limit,
                                           bool (*is_enough)(std::string_view)) const {
  constexpr std::size_t first_piece = 2U << 10U;
  const auto file = open(path);
  if (!file) return fail(file.error());
  std::string text;
  for (auto length = first_piece; text.size() < limit && !is_enough(text); length *= 4) {
    const auto piece = (*file)->read(text.size(), std::min(length, limit - text.size()));
    if (!piece) return piece;
    if (piece->empty()) break;
    text += *piece;
  }
  drop_mark(text);
  return text;
}

Strings FileSystem::glob(const std::string& folder, std::string_view pattern) const {
  const auto star = pattern.find('*');
  if (star == std::string_view::npos) {
    auto path = join_path(folder, pattern);
    return exists(path) ? Strings{std::move(path)} : Strings{};
  }
  const auto start = pattern.rfind('/', star) + 1;
  const auto base = join_path(folder, pattern.substr(0, start));
  const auto rest = pattern.substr(start);
  Strings found;
  for (const auto& name : list(base).value_or(Strings{})) {
    if (is_windows_path(base) ? !wildcard_match(lower(before(rest, "/")), lower(name))
                              : !wildcard_match(before(rest, "/"), name))
      continue;
    for (auto& path : glob(join_path(base, name), after(rest, "/"))) found.push_back(std::move(path));
  }
  return found;
}

std::unique_ptr<FileSystem> rooted_file_system(std::unique_ptr<FileSystem> host, std::string root) {
  return std::make_unique<RootedFileSystem>(std::move(host), std::move(root));
}

std::unique_ptr<FileSystem> remembering_file_system(const FileSystem& files, Refusals& refusals) {
  return std::make_unique<RememberingFileSystem>(files, refusals);
}

std::unique_ptr<File> memory_file(std::string bytes) {
  return std::make_unique<MemoryFile>(std::move(bytes));
}

}  // namespace cuwhy
