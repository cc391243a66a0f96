#include "catalog/texts.hpp"

#include "base/lists.hpp"
#include "catalog/row.hpp"

namespace cuwhy {
namespace {

Circumstance to_circumstance(const Row& row) {
  return {row.text("id"), row.text("pattern"), row.flag("anyone")};
}

Weight to_weight(const Row& row) {
  return {row.text("id"),        row.text("text"),  row.number("points").value_or(0),
          row.flag("rules_out"), row.list("when"),  row.list("causes"),
          row.list("after"),     row.flag("raises")};
}

Cure to_cure(const Row& row) {
  return {row.list("for"),   row.list("causes"), row.list("when"), row.text("says"),
          row.list("steps"), row.flag("also"),   row.flag("last")};
}

}  // namespace

const std::vector<Circumstance>& circumstances() {
  static const auto all = catalog_file("circumstances.toml").rows("circumstance", to_circumstance);
  return all;
}

const std::vector<Weight>& weights() {
  static const auto all = catalog_file("scores.toml").rows("weight", to_weight);
  return all;
}

const Weight& weight(std::string_view id) {
  const auto* found = find_by(weights(), &Weight::id, id);
  if (found == nullptr) throw std::logic_error(format("no weight {}", id));
  return *found;
}

const std::vector<Cure>& cures() {
  static const auto all = [] {
    std::vector<Cure> found;
    for (const auto* name : {"driver", "nccl", "builds", "packages"})
      append(found, catalog_file(format("cures/{}.toml", name)).rows("cure", to_cure));
    return found;
  }();
  return all;
}

}  // namespace cuwhy
