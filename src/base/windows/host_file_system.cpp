#include "base/file_system.hpp"
#include "base/windows/win32.hpp"

namespace cuwhy {
namespace {

std::uint64_t joined(DWORD high, DWORD low) {
  return std::uint64_t{high} << 32U | low;
}

FileStatus::Type type_of(DWORD attributes) {
  return (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? FileStatus::Type::directory
                                                      : FileStatus::Type::regular;
}

class HostFile final : public File {
 public:
  HostFile(Handle handle, FileStatus status) : handle_(std::move(handle)), status_(std::move(status)) {}

  const FileStatus& status() const override { return status_; }

  Result<std::string> read(std::uint64_t offset, std::size_t length) const override {
    std::string bytes(std::min(length, status_.size - std::min(offset, status_.size)), '\0');
    std::size_t done = 0;
    for (DWORD got = 1; done < bytes.size() && got > 0; done += got) {
      OVERLAPPED position{};
      position.Offset = static_cast<DWORD>(offset + done);
      position.OffsetHigh = static_cast<DWORD>((offset + done) >> 32U);
      if (::ReadFile(handle_.get(), &bytes[done], at_most_a_gigabyte(bytes.size() - done), &got, &position) ==
              0 &&
          ::GetLastError() != ERROR_HANDLE_EOF)
        return last_error();
    }
    bytes.resize(done);
    return bytes;
  }

 private:
  Handle handle_;
  FileStatus status_;
};

class HostFileSystem final : public FileSystem {
 public:
  Result<FileStatus> status(const std::string& path) const override {
    const auto file = open_file(path, 0);
    // The python.exe that leads to the Store's can be started, but not opened.
    if (!file && ::GetLastError() == ERROR_CANT_ACCESS_FILE)
      return FileStatus{.type = FileStatus::Type::regular};
    if (!file) return last_error();
    BY_HANDLE_FILE_INFORMATION info{};
    if (::GetFileType(file.get()) != FILE_TYPE_DISK || ::GetFileInformationByHandle(file.get(), &info) == 0)
      return FileStatus{};
    // Some network drives give every file the same index, so the path stands in for it.
    return FileStatus{.type = type_of(info.dwFileAttributes),
                      .size = joined(info.nFileSizeHigh, info.nFileSizeLow),
                      .identity = {info.dwVolumeSerialNumber, std::hash<std::string>{}(path)},
                      .modified = static_cast<std::int64_t>(
                          joined(info.ftLastWriteTime.dwHighDateTime, info.ftLastWriteTime.dwLowDateTime))};
  }

  // Only real_path has a use for links, and here the system follows them for it.
  Result<std::string> read_link(const std::string& path) const override {
    const auto found = status(path);
    return found ? Result<std::string>() : fail(found.error());
  }

  Result<std::string> real_path(const std::string& path) const override {
    if (const auto known = real_paths_.find(path); known != real_paths_.end()) return known->second;
    const auto file = open_file(path, 0);
    if (!file) return last_error();
    const auto real = text_from([&](wchar_t* buffer, DWORD size) {
      return ::GetFinalPathNameByHandleW(file.get(), buffer, size, 0);
    });
    // It fails on some RAM disks; and a mapped drive keeps the letter that the user knows it by.
    return real_paths_[path] = tidy_path(
               real.starts_with(R"(\\?\)") && is_windows_path(real.substr(4)) ? real.substr(4) : path);
  }

  Result<Strings> list(const std::string& path) const override {
    Strings names;
    WIN32_FIND_DATAW entry{};
    HANDLE search = ::FindFirstFileExW(native_path(join_path(path, "*")).c_str(), FindExInfoBasic, &entry,
                                       FindExSearchNameMatch, nullptr, 0);
    if (search == INVALID_HANDLE_VALUE) return last_error();
    for (BOOL more = TRUE; more != 0; more = ::FindNextFileW(search, &entry)) {
      if (auto name = narrow(entry.cFileName); name != "." && name != "..") names.push_back(std::move(name));
    }
    ::FindClose(search);
    std::ranges::sort(names);
    return names;
  }

  Result<std::unique_ptr<File>> open(const std::string& path) const override {
    const auto found = status(path);
    if (!found) return fail(found.error());
    if (const auto problem = why_not_a_file(*found)) return fail(*problem);
    auto file = open_file(path, GENERIC_READ);
    if (!file) return last_error();
    return std::make_unique<HostFile>(std::move(file), *found);
  }

  bool may_read_and_write(const std::string& path) const override {
    return is_directory(path) || open_file(path, GENERIC_READ | GENERIC_WRITE) != nullptr;
  }

 private:
  mutable std::unordered_map<std::string, std::string> real_paths_;
};

}  // namespace

std::unique_ptr<FileSystem> host_file_system() {
  return std::make_unique<HostFileSystem>();
}

}  // namespace cuwhy
