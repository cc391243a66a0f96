#include "plan/repairs.hpp"

#include <list>

#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "plan/draft.hpp"
#include "plan/steps.hpp"
#include "plan/suggest.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

// What the best plan changes first of all, which a user may have to keep.
Strings first_to_change(const Stock& stock, const TargetState& target) {
  Strings names;
  for (const auto& choice : target.choices) {
    if (!choice.stays()) return {choice.framework.id};
  }
  for (const auto& request : target.requests) {
    if (stock.installed(request.wanted.name) != nullptr) names.push_back(request.wanted.name);
  }
  return names;
}

class Gathering {
 public:
  Gathering(Stock& stock, const Findings& present) : stock_(stock), present_(present) {}

  // Null if nothing is found.
  const TargetState* add(const Goal& goal) {
    auto found = search(stock_, goal, menu_for(stock_, goal), present_);
    if (!found) {
      if (!impasse_) impasse_ = found.error();
      return nullptr;
    }
    found_.push_back({fix_for(stock_, goal, found->target), *std::move(found)});
    return &found_.back().second.target;
  }

  Repairs take() {
    found_.sort([](const auto& one, const auto& other) { return one.second.cost < other.second.cost; });
    Repairs repairs{.impasse = found_.empty() ? impasse_ : std::nullopt};
    for (auto& [fix, found] : found_) {
      if (!any_where(repairs.list, [&](const Repair& it) { return it.fix.actions == fix.actions; }))
        repairs.list.push_back({std::move(fix), std::move(found.findings)});
    }
    return repairs;
  }

 private:
  Stock& stock_;
  const Findings& present_;
  std::list<std::pair<Fix, Solution>> found_;
  std::optional<Impasse> impasse_;
};

Repairs in_place(Stock& stock, const Goal& goal, const Findings& present) {
  Gathering gathering(stock, present);
  const auto* best = gathering.add(goal);
  if (best != nullptr && !goal.wants_alternatives) return gathering.take();
  if (best != nullptr) {
    auto other = goal;
    // Many clusters reach only a mirror of the usual index.
    other.usual_index_only = true;
    if (best->needs_other_index()) gathering.add(other);
    other.usual_index_only = !best->needs_other_index();
    append(other.keep, first_to_change(stock, *best));
    const auto& first = goal.findings.front();
    if (first.is_error() && !first.is_rival && other.keep != goal.keep) gathering.add(other);
  }
  for (const auto variation : {by_eviction, by_libraries_at_hand}) {
    if (const auto varied = variation(stock.setup(), goal)) gathering.add(*varied);
  }
  return gathering.take();
}

// The same frameworks and companions, as near to their releases as can be.
std::optional<Repair> in_new_environment(const Stock& stock, bool with_other_python) {
  auto setup = stock.setup();
  Wish wish;
  for (const auto& framework : setup.frameworks) {
    const auto* info = find_framework(framework.id);
    if (info == nullptr || has(info->cpu_packages, framework.package)) continue;
    wish.frameworks.push_back(info);
    if (framework.version) wish.releases[info->id] = staying(stock, framework).release;
  }
  for (const auto& entry : stock.installed()) {
    if (companion_info(entry.first) != nullptr && !is_required(setup, entry.first))
      wish.companions.push_back(entry.first);
  }
  if (wish.frameworks.empty()) return std::nullopt;
  setup.python = Python{.version = with_other_python ? std::nullopt : setup.python->version};
  const auto suggestion = choose_builds(setup, wish);
  if (suggestion.plans.empty() || (with_other_python && suggestion.pythons.last < suggestion.pythons.first))
    return std::nullopt;
  return Repair{into_new_environment(
      suggestion.plans.front(), with_other_python ? std::optional(suggestion.pythons.last) : std::nullopt)};
}

// conda's mark is not to be overridden. pip's has been already, if the packages at fault are pip's.
void respect_refusal(const Stock& stock, Repairs& repairs) {
  const auto& setup = stock.setup();
  if (setup.python->kind == Python::Kind::conda) repairs.list.clear();
  repairs.list.resize(std::min<std::size_t>(repairs.list.size(), 1));
  for (auto& repair : repairs.list) repair.fix.purposes.push_back({Aim::override_refusal});
  // In an image, nobody would use an environment beside the one that it starts.
  if (auto fresh = in_new_environment(stock, false))
    repairs.list.insert(setup.host.root.empty() ? repairs.list.begin() : repairs.list.end(),
                        *std::move(fresh));
}

}  // namespace

Repairs repairs_for(Stock& stock, const Goal& goal, const Findings& present) {
  auto repairs = in_place(stock, goal, present);
  const auto& setup = stock.setup();
  if (!repairs.list.empty() && setup.python && setup.python->refuses_changes) respect_refusal(stock, repairs);
  const bool nothing_suits = repairs.impasse && !repairs.impasse->framework.empty() &&
                             !std::holds_alternative<objection::Kept>(repairs.impasse->objection);
  if (auto fresh = nothing_suits && python_of(setup) ? in_new_environment(stock, true) : std::nullopt)
    repairs.list.push_back(*std::move(fresh));
  const bool is_shared =
      repairs.impasse && std::holds_alternative<objection::Outside>(repairs.impasse->objection);
  if (auto fresh = is_shared ? in_new_environment(stock, false) : std::nullopt)
    repairs.list.push_back(*std::move(fresh));
  return repairs;
}

}  // namespace cuwhy
