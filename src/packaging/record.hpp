// A dist-info's RECORD: the files that an installer wrote.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cuwhy {

struct RecordedFile {
  std::string path;  // from site-packages
  std::string hash;  // "sha256=..."
  std::optional<std::uint64_t> size;
};

// It is CSV, as Python's csv module writes it. Most of it is Python's sources, which `is_wanted` can pass
// over at little cost.
std::vector<RecordedFile> parse_record(std::string_view text,
                                       bool (*is_wanted)(std::string_view path) = nullptr);

}  // namespace cuwhy
