#include "catalog/carriers.hpp"

#include "base/lists.hpp"
#include "catalog/row.hpp"

namespace cuwhy {
namespace {

CarrierReleases to_carrier_releases(const Row& row) {
  const auto text = row.text("versions");
  const auto versions = words(text);
  return {{versions.begin(), versions.end()}, row.text("python"), row.list("requires")};
}

CondaChannel to_channel(const Row& row) {
  return {row.text("name"),
          row.text("framework"),
          row.version("last"),
          row.text("selector"),
          row.text("old_selector"),
          row.version("selector_since"),
          row.list("needs_one_of"),
          row.list("cpu_selectors"),
          row.text("held"),
          row.version("held_below"),
          row.version("held_by_numpy_before")};
}

}  // namespace

const std::vector<CarrierReleases>* find_carrier(std::string_view package) {
  static const auto file = catalog_file("carriers.toml");
  static const auto plain = file.list("plain");
  static std::map<std::string, std::vector<CarrierReleases>> read;
  const auto carriers = file.child("carriers");
  if (!has(plain, package) && !carriers.has(package)) return nullptr;
  const auto [entry, is_new] = read.try_emplace(std::string(package));
  if (is_new) entry->second = carriers.rows(package, to_carrier_releases);
  return &entry->second;
}

const std::vector<CondaChannel>& channels() {
  static const auto all = catalog_file("channels.toml").rows("channel", to_channel);
  return all;
}

}  // namespace cuwhy
