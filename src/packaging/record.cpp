#include "packaging/record.hpp"

#include <utility>

#include "base/text.hpp"

namespace cuwhy {
namespace {

// With the end of its line.
Strings take_csv_row(std::string_view& text) {
  Strings row = {""};
  bool quoted = false;
  while (!text.empty()) {
    const char c = text.front();
    text.remove_prefix(1);
    if (c == '"' && quoted && text.starts_with('"')) {
      row.back() += c;
      text.remove_prefix(1);
    } else if (c == '"' && (quoted || row.back().empty())) {
      quoted = !quoted;
    } else if (c == ',' && !quoted) {
      row.emplace_back();
    } else if (quoted || (c != '\r' && c != '\n')) {
      row.back() += c;
    } else {
      break;
    }
  }
  return row;
}

// Whether it holds one row at most, and no quoted field.
bool is_plain_row(std::string_view line) {
  return !line.contains('"') && !line.substr(0, line.size() - 1).contains('\r');
}

}  // namespace

std::vector<RecordedFile> parse_record(std::string_view text, bool (*is_wanted)(std::string_view path)) {
  const auto is_passed_over = [&](std::string_view path) {
    return path.empty() || (is_wanted != nullptr && !is_wanted(path));
  };
  std::vector<RecordedFile> files;
  while (!text.empty()) {
    const auto line = text.substr(0, text.find('\n'));
    const auto comma = line.find(',');
    if (comma != std::string_view::npos && is_passed_over(line.substr(0, comma)) && is_plain_row(line)) {
      text.remove_prefix(std::min(text.size(), line.size() + 1));
      continue;
    }
    // All the line's rows at once, or a file with only carriage returns would be searched again for each.
    for (const auto left = text.size() - line.size(); !text.empty() && text.size() >= left;) {
      auto row = take_csv_row(text);
      row.resize(3);
      if (!is_passed_over(row[0]))
        files.push_back({std::move(row[0]), std::move(row[1]), leading_number(row[2])});
    }
  }
  return files;
}

}  // namespace cuwhy
