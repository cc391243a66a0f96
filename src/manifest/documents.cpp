#include "manifest/documents.hpp"

#include "base/path.hpp"
#include "base/utf8.hpp"

namespace cuwhy {
namespace {

// The largest lock files in public use have a tenth of it.
constexpr std::size_t largest_document = 64U << 20U;

}  // namespace

Document::Document(std::string path, std::string text) : path_(std::move(path)), text_(std::move(text)) {
  for (std::size_t at = 0; at < text_.size(); at = std::min(text_.find('\n', at), text_.size()) + 1)
    starts_.push_back(at);
}

std::string_view Document::line(std::uint64_t number) const {
  if (number == 0 || number > starts_.size()) return "";
  return before(std::string_view(text_).substr(start_of(number)), "\n");
}

Spot Document::spot(std::size_t offset, std::size_t length, Spot::Syntax syntax) const {
  if (offset >= text_.size()) return {at(line_count())};
  const auto number = static_cast<std::uint64_t>(std::ranges::upper_bound(starts_, offset) - starts_.begin());
  const auto piece = text_.substr(offset, length);
  return {at(number), offset - start_of(number), piece.contains('\n') ? "" : piece, syntax};
}

Result<const Document*> Documents::open(const std::string& path) {
  if (const auto known = opened_.find(path); known != opened_.end()) return &known->second;
  const auto bytes = files_.read_text(path, largest_document + 1);
  if (!bytes) return fail(format("{}: {}", path, bytes.error().message), bytes.error().kind);
  if (bytes->size() > largest_document) return fail(format("{}: it is larger than 64 MB", path));
  auto text = replace_all(to_text(*bytes), "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  const Document original(path, text);
  for (auto change = changes_.rbegin(); change != changes_.rend(); ++change) {
    const auto& [file, number] = change->first;
    if (file == path) text.replace(original.start_of(number), original.line(number).size(), change->second);
  }
  return &opened_.try_emplace(path, path, std::move(text)).first->second;
}

std::string nearest_file(const FileSystem& files, std::string folder, std::string_view name) {
  for (; !files.is_file(join_path(folder, name)); folder = parent(folder)) {
    if (folder == parent(folder) || files.exists(join_path(folder, ".git"))) return "";
  }
  return join_path(folder, name);
}

}  // namespace cuwhy
