#include "binary/paged_file.hpp"

#include <algorithm>

namespace cuwhy {
namespace {

constexpr std::uint64_t page_size = 4096;
constexpr std::size_t most_pages = 1024;
constexpr std::size_t longest_string = 1U << 20U;

}  // namespace

std::string_view PagedFile::page_from(std::uint64_t offset) const {
  if (offset >= size()) return {};
  const auto start = offset - offset % page_size;
  if (last_.empty() || start != last_start_) {
    auto page = pages_.find(start);
    if (page == pages_.end()) {
      if (pages_.size() >= most_pages) pages_.clear();
      page = pages_.emplace(start, file_->read(start, page_size).value_or("")).first;
    }
    last_start_ = start;
    last_ = page->second;
  }
  const auto bytes = last_;
  return bytes.substr(std::min<std::size_t>(offset - start, bytes.size()));
}

std::string PagedFile::read(std::uint64_t offset, std::uint64_t length) const {
  if (offset >= size()) return {};
  length = std::min(length, size() - offset);
  if (length > 2 * page_size) return file_->read(offset, length).value_or("");
  std::string bytes;
  while (bytes.size() < length) {
    const auto piece = page_from(offset + bytes.size());
    if (piece.empty()) break;
    bytes += piece.substr(0, length - bytes.size());
  }
  return bytes;
}

bool PagedFile::has_string(std::uint64_t offset, std::string_view text) const {
  while (true) {
    const auto piece = page_from(offset);
    if (piece.size() > text.size()) return piece.starts_with(text) && piece[text.size()] == '\0';
    if (piece.empty() || !text.starts_with(piece)) return false;
    offset += piece.size();
    text.remove_prefix(piece.size());
  }
}

std::optional<std::string> PagedFile::c_string(std::uint64_t offset) const {
  std::string text;
  while (text.size() < longest_string) {
    const auto piece = page_from(offset + text.size());
    if (piece.empty()) break;
    const auto rest = c_string_at(piece, 0);
    text += rest.value_or(piece);
    if (rest) return text;
  }
  return std::nullopt;
}

}  // namespace cuwhy
