#pragma once

#include <memory>
#include <optional>
#include <unordered_map>

#include "base/bytes.hpp"
#include "base/file_system.hpp"

namespace cuwhy {

struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// Scattered small reads of a huge file, at one system call for each page that is touched.
class PagedFile {
 public:
  explicit PagedFile(std::unique_ptr<File> file) : file_(std::move(file)) {}

  std::uint64_t size() const { return file_->status().size; }

  // Up to `length` bytes; fewer where the file ends or cannot be read.
  std::string read(std::uint64_t offset, std::uint64_t length) const;
  std::optional<std::string> c_string(std::uint64_t offset) const;
  // Whether that is this text, which is told without a copy.
  bool has_string(std::uint64_t offset, std::string_view text) const;

  template <typename T>
  std::optional<T> get(std::uint64_t offset) const {
    if (const auto value = copy_out<T>(page_from(offset))) return value;
    return copy_out<T>(read(offset, sizeof(T)));
  }

 private:
  std::string_view page_from(std::uint64_t offset) const;

  std::unique_ptr<File> file_;
  mutable std::unordered_map<std::uint64_t, std::string> pages_;
  mutable std::uint64_t last_start_ = 0;
  mutable std::string_view last_;  // most reads follow one another
};

}  // namespace cuwhy
