#include "catalog/distributions.hpp"

#include "base/lists.hpp"
#include "catalog/row.hpp"

namespace cuwhy {
namespace {

Distribution to_distribution(const Row& row) {
  return {row.text("title"),
          row.list("ids"),
          row.list("packages"),
          row.number("own_drivers"),
          row.texts("steps"),
          row.texts("preparations"),
          row.number("since").value_or(0)};
}

}  // namespace

const StepCommands& general_steps() {
  static const auto all = catalog_file("distributions.toml").texts("steps");
  return all;
}

const std::vector<Distribution>& distributions() {
  static const auto all = [] {
    auto found = catalog_file("distributions.toml").rows("distribution", to_distribution);
    for (auto& it : found) {
      const auto& first = *find_by(found, &Distribution::title, it.title);
      const auto& steps = &first == &it ? general_steps() : first.steps;
      it.steps.insert(steps.begin(), steps.end());
      if (&first == &it) continue;
      it.preparations.insert(first.preparations.begin(), first.preparations.end());
      std::tie(it.ids, it.packages, it.own_drivers) = std::tie(first.ids, first.packages, first.own_drivers);
    }
    return found;
  }();
  return all;
}

}  // namespace cuwhy
