// The releases of NVIDIA's wheels, NumPy and SciPy that go with the frameworks.
#include <ranges>

#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "plan/derive.hpp"
#include "plan/jetson.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

bool is_library(const std::string& name) {
  return is_published(name) && framework_of_package(name) == nullptr && companion_info(name) == nullptr;
}

class Settling {
 public:
  Settling(Draft& draft, const std::string& name, const std::vector<Ask>& asks)
      : draft_(draft), name_(name), asks_(asks), installed_(draft.stock.installed(name)) {}

  // False if nothing has changed.
  bool settle() {
    const auto* present = draft_.package(name_);
    const bool is_needed =
        any_where(asks_, &Ask::is_enforced) || find_by(draft_.roots, &Dependency::name, name_) != nullptr;
    if (draft_.is_removed(name_) || (present == nullptr && !is_needed) ||
        (installed_ != nullptr && draft_.protects(name_)))
      return false;
    if (present != nullptr && !is_troubled(*present)) return false;
    for (const auto rank : {Rank::wish, Rank::firm}) {
      if (const auto found = newest_that_meets(rank)) return take(*found, present);
    }
    return false;
  }

 private:
  enum class Rank { wish, firm };

  // One that could itself move, or that is unmet already and no concern of this plan, is only a wish.
  Rank rank_of(const Ask& ask) const {
    if (ask.is_limit() || draft_.moves(ask.asker())) return Rank::firm;
    if (is_library(ask.asker()) && !draft_.protects(ask.asker())) return Rank::wish;
    return ask.is_enforced || !is_unmet_already(ask) || is_goal(ask) ? Rank::firm : Rank::wish;
  }

  bool is_unmet_already(const Ask& ask) const {
    return installed_ != nullptr && !draft_.stock.allows(ask.bound.clauses, installed_->version);
  }

  bool is_goal(const Ask& ask) const {
    return has(draft_.goal.to_satisfy, name_) && has(draft_.goal.to_satisfy, ask.asker());
  }

  bool is_troubled(const Package& present) const {
    return !accepts_what_moves(present) || any_where(asks_, [&](const Ask& it) {
      const bool counts = it.is_limit() || it.is_enforced || draft_.moves(it.asker()) || is_goal(it) ||
                          (draft_.moves(name_) && rank_of(it) == Rank::firm);
      return counts && !draft_.stock.allows(it.bound.clauses, present.version);
    });
  }

  bool accepts_what_moves(const Package& release) const {
    return !any_where(release.requirements, [&](const Dependency& it) {
      return it.is_needed() && draft_.moves(it.name) && !is_nvidias(it.name) &&
             !draft_.stock.allows(it.clauses, draft_.package(it.name)->version);
    });
  }

  bool meets(const std::string& version, Rank least) const {
    return !any_where(asks_, [&](const Ask& it) {
      return rank_of(it) >= least && !draft_.stock.allows(it.bound.clauses, version);
    });
  }

  std::optional<Package> newest_that_meets(Rank least) const {
    if (installed_ != nullptr && meets(installed_->version, least) && accepts_what_moves(*installed_))
      return *installed_;
    const auto& releases = published(name_).releases;
    for (const auto& it : std::views::reverse(releases)) {
      if (it.yanked || !meets(it.version, least) || draft_.stock.object_to(it)) continue;
      if (const auto& release = draft_.stock.release(name_, it); accepts_what_moves(release)) return release;
    }
    // A package's own pin is believed, and so is a floor above all that the catalog has.
    for (const auto& ask : asks_) {
      const Dependency dependency{.clauses = ask.bound.clauses};
      const auto floor = lowest_release(dependency);
      const bool is_credible =
          !ask.is_limit() && floor &&
          (ask.bound.clauses.starts_with("==") || releases.empty() || *floor > releases.back().number());
      if (is_credible && meets(floor->str(), least)) return Package{name_, floor->str()};
    }
    return std::nullopt;
  }

  bool take(Package release, const Package* present) {
    if (present != nullptr && present->version == release.version) return false;
    if (installed_ != nullptr) release.manager = installed_->manager;
    draft_.install(installed_ != nullptr && installed_->version == release.version ? *installed_ : release);
    return true;
  }

  Draft& draft_;
  const std::string& name_;
  const std::vector<Ask>& asks_;
  const Package* installed_;
};

// The framework's CUDA, unless the wanted file exists only in another.
int cuda_major_for(const Supply& supply, const Choice& choice) {
  const auto majors = find_component(supply.component)->cuda_majors(supply.major);
  return majors.empty() || has(majors, choice.cuda_major()) ? choice.cuda_major() : majors.back();
}

// Empty if there is none.
std::string wheel_for(const Supply& supply, const Choice& choice) {
  const auto& component = *find_component(supply.component);
  const int cuda = cuda_major_for(supply, choice);
  return component.pip.empty() || cuda < first_cuda_with_wheels ? "" : component.wheel(cuda);
}

// The wheel is there and within all bounds, yet its files are at fault.
void replace_faulty_wheel(Draft& draft, const Supply& supply, const Choice& choice,
                          const std::string& wheel) {
  const auto* installed = draft.stock.installed(wheel);
  const auto changes = [&](const std::string& name) { return draft.target.change_of(name) != nullptr; };
  if (installed == nullptr || changes(wheel) || any_where(supply.involved, changes) || supply.loses_search)
    return;
  const auto& releases = published(wheel).releases;
  const auto number = installed->number().value_or(Version{});
  const Version next{number.major(), number.minor() + 1};
  const auto asks = draft.asks();
  const bool is_pinned = asks.contains(wheel) && any_where(asks.at(wheel), [](const Ask& it) {
                           return pinned_release({.clauses = it.bound.clauses}).has_value();
                         });
  if (supply.needs_newer && !is_pinned && !find_component(supply.component)->checks_parts &&
      !releases.empty() && releases.back().number() >= next) {
    draft.limits.push_back({Bound::Source::framework, choice.party(), wheel, format(">={}", next)});
  } else {
    draft.mark(wheel, Change::Kind::renew);
  }
}

// Its metadata takes any release of the libraries that it links, and its newest needs their newest.
void raise_what_it_links(Draft& draft, const Choice& choice, const std::string& wheel) {
  const auto* component = component_of_package(wheel).component;
  if (component == nullptr || !component->needs_own_release || !draft.moves(wheel) || !is_published(wheel) ||
      draft.package(wheel)->version != published(wheel).releases.back().version)
    return;
  auto asks = draft.asks();
  for (const auto& linked : draft.package(wheel)->requirements) {
    if (!is_published(linked.name) || draft.stock.installed(linked.name) == nullptr) continue;
    const auto& newest = published(linked.name).releases.back();
    if (!any_where(asks[linked.name],
                   [&](const Ask& it) { return !draft.stock.allows(it.bound.clauses, newest.version); }))
      draft.limits.push_back(
          {Bound::Source::framework, choice.party(), linked.name, format(">={}", newest.number().first(2))});
  }
}

}  // namespace

void settle_libraries(Draft& draft) {
  // Each round follows requirements one step further, and theirs are shallow.
  constexpr int most_rounds = 8;
  bool has_changed = true;
  for (int round = 0; round < most_rounds && std::exchange(has_changed, false); ++round) {
    auto asks = draft.asks();
    for (const auto& root : draft.roots) asks.try_emplace(root.name);
    for (const auto& name : numeric_packages()) asks.try_emplace(name);
    for (const auto& [name, its] : asks)
      has_changed = (is_library(name) && Settling(draft, name, its).settle()) || has_changed;
  }
}

std::optional<Objection> meet_supplies(Draft& draft) {
  std::vector<std::pair<const Supply*, const Choice*>> by_wheels;
  for (const auto& supply : draft.goal.supplies) {
    const auto* choice = draft.choice_for(supply.framework);
    if (choice == nullptr || (choice->cuda_major() == 0 && wheel_for(supply, *choice).empty())) continue;
    draft.refresh(supply.component);
    if (supply.manager == Manager::pip)
      draft.target.needs_pointing = draft.target.needs_pointing || supply.needs_pointing;
    // Another release of the framework may well leave the wheel that is too old for its neighbour.
    if (!choice->stays() && supply.needs_newer && supply.manager == Manager::pip)
      by_wheels.emplace_back(&supply, choice);
    // conda's next build will look in pip's folders too.
    if (const auto wheel = wheel_for(supply, *choice);
        choice->is_from_conda() && supply.loses_search && draft.package(wheel) != nullptr)
      return objection::Clash{{Bound::Source::in_place, {}, wheel, "==" + draft.package(wheel)->version}};
    if (!choice->stays()) continue;
    if (supply.manager == Manager::conda) {
      if (auto reason = supply_from_conda(draft, supply, *choice)) return reason;
      continue;
    }
    const auto wheel = wheel_for(supply, *choice);
    if (wheel.empty()) return objection::NoWheels{choice->framework.cuda->value};
    if (jetson_lacks_libraries(draft.setup(), Version{cuda_major_for(supply, *choice)}))
      return objection::NoBuild{};
    if (!finds_wheels(draft.setup(), choice->framework)) draft.target.needs_pointing = true;
    if (!is_published(wheel) && draft.stock.installed(wheel) == nullptr) draft.install({wheel});
    if (const int cuda = cuda_major_for(supply, *choice);
        cuda != choice->cuda_major() && !wheel.ends_with(format("-cu{}", cuda)))
      draft.limits.push_back(
          {Bound::Source::framework, choice->party(), wheel, format("=={}.*", supply.major)});
    draft.roots.push_back({wheel});
    by_wheels.emplace_back(&supply, choice);
  }
  settle_libraries(draft);
  const auto limits = draft.limits.size();
  for (const auto& [supply, choice] : by_wheels)
    replace_faulty_wheel(draft, *supply, *choice, wheel_for(*supply, *choice));
  for (const auto& [supply, choice] : by_wheels)
    raise_what_it_links(draft, *choice, wheel_for(*supply, *choice));
  if (draft.limits.size() != limits) settle_libraries(draft);
  return std::nullopt;
}

}  // namespace cuwhy
