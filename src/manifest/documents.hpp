// The files of a project as text, with the changes that are being tried on them.
#pragma once

#include <map>

#include "base/file_system.hpp"
#include "manifest/manifest.hpp"

namespace cuwhy {

// What each line becomes: several lines, or none. By file and line.
using LineChanges = std::map<std::pair<std::string, std::uint64_t>, std::string>;

class Document {
 public:
  Document(std::string path, std::string text);

  const std::string& path() const { return path_; }
  const std::string& text() const { return text_; }
  std::uint64_t line_count() const { return starts_.size(); }
  // From 1. Empty beyond the end.
  std::string_view line(std::uint64_t number) const;
  std::size_t start_of(std::uint64_t number) const { return starts_[number - 1]; }
  Location at(std::uint64_t number) const { return {Location::Kind::file, path_, number}; }
  // One that runs over a line's end cannot be changed.
  Spot spot(std::size_t offset, std::size_t length, Spot::Syntax syntax) const;

 private:
  std::string path_;
  std::string text_;
  std::vector<std::size_t> starts_;
};

class Documents {
 public:
  explicit Documents(const FileSystem& files, LineChanges changes = {})
      : files_(files), changes_(std::move(changes)) {}

  const FileSystem& files() const { return files_; }
  Result<const Document*> open(const std::string& path);

 private:
  const FileSystem& files_;
  LineChanges changes_;
  std::map<std::string, Document> opened_;
};

// In that folder or one above it, up to the repository's. Empty if there is none.
std::string nearest_file(const FileSystem& files, std::string folder, std::string_view name);

}  // namespace cuwhy
