#include "catalog/row.hpp"

#include <charconv>
#include <span>

#include "base/bytes.hpp"
#include "base/embedded.hpp"
#include "base/lists.hpp"

namespace cuwhy {

std::span<const EmbeddedFile> catalog_files();

// Inlined, since a look-up is little else.
[[gnu::always_inline]] inline Row Row::take(std::string_view& bytes) {
  Row value;
  if (const auto header = copy_out<PackedHeader>(bytes)) {
    bytes.remove_prefix(sizeof(PackedHeader));
    value.type_ = header->type;
    value.bytes_ = {bytes.data(), header->size};
    bytes.remove_prefix(header->size);
  }
  return value;
}

Row Row::child(std::string_view key) const {
  for (auto rest = bytes_if(Type::table); !rest.empty();) {
    const auto name = take(rest).bytes_;
    const auto value = take(rest);
    if (name == key) return value;
  }
  return {};
}

std::optional<int> Row::as_number() const {
  const auto digits = bytes_if(Type::number);
  int number = 0;
  const bool is_read =
      std::from_chars(digits.data(), digits.data() + digits.size(), number).ec == std::errc();
  return is_read ? std::optional(number) : std::nullopt;
}

std::string Row::text(std::string_view key) const {
  return std::string(view(key));
}

Version Row::version(std::string_view key) const {
  return maybe_version(key).value_or(Version{});
}

std::optional<VersionRange> Row::range(std::string_view key) const {
  const auto ends = versions(key);
  return ends.size() == 2 ? std::optional(VersionRange{ends[0], ends[1]}) : std::nullopt;
}

std::vector<Row> Row::items(std::string_view key) const {
  std::vector<Row> values;
  for (auto rest = child(key).bytes_if(Type::list); !rest.empty();) values.push_back(take(rest));
  return values;
}

Strings Row::list(std::string_view key) const {
  return rows<std::string>(key, [](const Row& it) { return std::string(it.bytes_if(Type::text)); });
}

std::vector<int> Row::numbers(std::string_view key) const {
  return rows<int>(key, [](const Row& it) { return it.as_number().value_or(0); });
}

std::vector<Version> Row::versions(std::string_view key) const {
  return rows<Version>(
      key, [](const Row& it) { return Version::parse(it.bytes_if(Type::text)).value_or(Version{}); });
}

std::map<std::string, std::string, std::less<>> Row::texts(std::string_view key) const {
  std::map<std::string, std::string, std::less<>> values;
  for (auto rest = child(key).bytes_if(Type::table); !rest.empty();) {
    const auto name = take(rest);
    values.emplace(name.bytes_, take(rest).bytes_if(Type::text));
  }
  return values;
}

std::map<int, std::string> Row::numbered(std::string_view key) const {
  std::map<int, std::string> values;
  for (const auto& [name, value] : texts(key))
    values[static_cast<int>(leading_number(name).value_or(0))] = value;
  return values;
}

Row catalog_file(std::string_view path) {
  const auto files = catalog_files();
  const auto* file = find_by(files, &EmbeddedFile::name, path);
  auto bytes = file != nullptr ? file->bytes : "";
  return Row::take(bytes);
}

std::vector<std::string_view> catalog_files_in(std::string_view folder) {
  std::vector<std::string_view> names;
  for (const auto& file : catalog_files()) {
    if (before(file.name, "/") == folder) names.push_back(before(after(file.name, "/"), ".toml"));
  }
  return names;
}

}  // namespace cuwhy
