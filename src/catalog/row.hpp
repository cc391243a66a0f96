// Reading the files of data/, which are part of the program. Each is read when it is first needed.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "base/version.hpp"
#include "catalog/packed.hpp"
#include "catalog/releases.hpp"

namespace cuwhy {

// A table of a file. A key that is absent, or whose value has another type, reads as empty.
class Row {
 public:
  Row child(std::string_view key) const;
  bool has(std::string_view key) const { return child(key).type_ != Type::absent; }
  std::string_view view(std::string_view key) const { return child(key).bytes_if(Type::text); }
  std::string text(std::string_view key) const;
  bool flag(std::string_view key) const { return child(key).bytes_if(Type::flag) == "true"; }
  std::optional<int> number(std::string_view key) const { return child(key).as_number(); }
  std::optional<Version> maybe_version(std::string_view key) const { return Version::parse(view(key)); }
  Version version(std::string_view key) const;
  // From "first" to "last".
  VersionRange releases() const { return {version("first"), version("last")}; }
  // From a list of two.
  std::optional<VersionRange> range(std::string_view key) const;

  std::vector<Row> items(std::string_view key) const;
  Strings list(std::string_view key) const;
  std::vector<int> numbers(std::string_view key) const;
  std::vector<Version> versions(std::string_view key) const;
  std::map<std::string, std::string, std::less<>> texts(std::string_view key) const;
  std::map<int, std::string> numbered(std::string_view key) const;

  template <typename T>
  std::vector<T> rows(std::string_view key, T (*convert)(const Row&)) const {
    const auto all = items(key);
    std::vector<T> values;
    values.reserve(all.size());
    for (const auto& row : all) values.push_back(convert(row));
    return values;
  }

  // The names are in the order of the enum's values after its first, which stands for any other.
  template <typename Enum>
  Enum choice(std::string_view key, std::initializer_list<std::string_view> names) const {
    const auto* found = std::ranges::find(names, view(key));
    return static_cast<Enum>(found != names.end() ? found - names.begin() + 1 : 0);
  }

 private:
  using Type = PackedHeader::Type;
  friend Row catalog_file(std::string_view path);

  // Removes the first value from packed bytes.
  static Row take(std::string_view& bytes);
  std::string_view bytes_if(Type type) const { return type_ == type ? bytes_ : ""; }
  std::optional<int> as_number() const;

  Type type_ = Type::absent;
  std::string_view bytes_;
};

// By its path under data/. One that is not there has no keys.
Row catalog_file(std::string_view path);
// Their names, without the folder and the ending.
std::vector<std::string_view> catalog_files_in(std::string_view folder);

}  // namespace cuwhy
