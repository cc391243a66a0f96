#include "forecast/locked.hpp"

#include <set>

#include "base/lists.hpp"
#include "forecast/conda.hpp"
#include "packaging/conda_spec.hpp"

namespace cuwhy {
namespace {

// By place, the first of the project's own requirements that leads to each.
std::map<std::size_t, std::string> reach(const Installation& step, const MarkerContext& markers) {
  const auto& packages = step.lock->packages;
  std::map<std::size_t, std::string> reached;
  std::set<std::pair<std::size_t, std::string>> seen;
  std::vector<std::pair<std::size_t, std::string>> queue;
  const auto visit = [&](std::size_t place, const std::string& extra, const std::string& through) {
    reached.emplace(place, through);
    if (seen.emplace(place, extra).second) queue.emplace_back(place, extra);
  };
  for (std::size_t place = 0; place < packages.size(); ++place) {
    if (!packages[place].is_root || !holds_in(step, markers, packages[place].marker)) continue;
    visit(place, "", "");
    for (const auto& edge : packages[place].edges) {
      if (step.takes_all_extras || has(step.groups, edge.dependency.extra))
        visit(place, edge.dependency.extra, "");
    }
  }
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const auto [place, extra] = queue[next];
    const auto& owner = packages[place];
    const auto through = owner.is_project ? "" : reached[place].empty() ? owner.package.name : reached[place];
    for (const auto& [target, dependency] : owner.edges) {
      if (dependency.extra != extra || !holds_in(step, markers, dependency.marker)) continue;
      visit(target, "", through);
      for (const auto& it : dependency.extras) visit(target, it, through);
    }
  }
  return reached;
}

// Of several specs for one package, that for a platform or a feature may replace the others.
bool has_stale_record(const std::vector<const Want*>& wants, const Placements& locked) {
  return any_where(locked, [&](const auto& entry) {
    const auto& record = entry.second.package;
    const auto is_for_it = [&](const Want* it) { return it->wanted.name == record.name; };
    const auto allows_it = [&](const Want* it) {
      const CondaSpec spec{.version = std::string(before(it->wanted.clauses, " ")),
                           .build = std::string(after(it->wanted.clauses, " "))};
      return is_for_it(it) && spec.matches(record.version, record.build);
    };
    return record.manager == Manager::conda && any_where(wants, is_for_it) && !any_where(wants, allows_it);
  });
}

}  // namespace

Resolution follow_lock(Stock& stock, const Installation& step) {
  Shelf shelf(stock, step);
  Resolution resolution;
  Strings repeated;
  for (const auto& [place, through] : reach(step, shelf.markers())) {
    const auto& locked = step.lock->packages[place];
    auto package = locked.package;
    const auto name = package.name;
    const Pick pick{name, Pick::Way::locked, through, package.where};
    if (package.manager == Manager::conda) {
      add_conda_record(package, pick, resolution.packages);
      continue;
    }
    std::erase_if(package.requirements,
                  [&](const Dependency& it) { return !holds_in(step, shelf.markers(), it.marker); });
    for (const auto& [target, dependency] : locked.edges) {
      if (holds_in(step, shelf.markers(), dependency.marker)) package.requirements.push_back(dependency);
    }
    for (auto& it : package.requirements) it.applies = Answer::yes;
    if (is_published(name) && !package.is_from_checkout() && !package.version.empty()) {
      const auto tag = package.version.contains('+') ? std::string(after(package.version, "+"))
                                                     : PackageIndex{.url = locked.index}.tag();
      const bool is_of_build = host_of_package(name) != nullptr || !extension_traits(name).stamp.empty();
      package = shelf.open(name, {package.version, is_of_build ? tag : "",
                                  stock.find_published(name, before(package.version, "+"))});
      package.where = pick.where;
    } else if (is_published(name)) {
      resolution.blanks.push_back({Blank::Kind::unknown_release, name, pick.where});
      continue;
    }
    if (const auto other = resolution.packages.find(name); other != resolution.packages.end() &&
                                                           other->second.package.version != package.version &&
                                                           is_published(name))
      repeated.push_back(name);
    resolution.packages[name] = {std::move(package), pick};
  }
  // An old lock of Poetry's does not say for which platform each is.
  for (const auto& name : repeated) {
    if (const auto gone = resolution.packages.extract(name))
      resolution.blanks.push_back({Blank::Kind::unknown_release, name, gone.mapped().pick.where});
  }
  return resolution;
}

bool is_up_to_date(Stock& stock, const Installation& step, const Placements& locked) {
  const MarkerContext markers(stock.setup().host, stock.setup().python);
  const auto is_stale = [&](const Want* want) {
    const auto& name = want->wanted.name;
    if (want->role != Want::Role::requirement || want->is_checkout || !Shelf::lists(name)) return false;
    const auto found = locked.find(name);
    if (found == locked.end()) return true;
    const auto& package = found->second.package;
    const auto* index = tied_index(step, markers, name);
    const auto is_override = [&](const Want& it) {
      return it.role == Want::Role::override && it.wanted.name == name;
    };
    return (!stock.allows(want->wanted.clauses, package.version) && !any_where(step.wants, is_override)) ||
           (index != nullptr && !index->tag().empty() && host_of_package(name) != nullptr &&
            index->tag() != package.build_tag());
  };
  return !any_where(wants_in_force(step, markers), is_stale) &&
         !has_stale_record(wants_in_force(step, markers, Manager::conda), locked);
}

}  // namespace cuwhy
