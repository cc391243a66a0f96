#include "plan/suggest.hpp"

#include "base/format.hpp"
#include "base/lists.hpp"
#include "catalog/kinds.hpp"
#include "diagnose/diagnose.hpp"
#include "plan/derive.hpp"
#include "plan/limits.hpp"
#include "plan/remedies.hpp"
#include "plan/search.hpp"
#include "plan/steps.hpp"

namespace cuwhy {
namespace {

// A step down one framework's list costs more than any of the next one's, and more than any number of
// changes.
Menu menu_of(const Stock& stock, const Wish& wish) {
  constexpr std::int64_t longest_list = 400;
  Menu menu(wish.frameworks.size());
  std::int64_t weight = longest_list;
  for (auto i = menu.size(); i-- > 0; weight *= longest_list) {
    auto choices = builds_for(stock, *wish.frameworks[i], wish.fixed);
    if (const auto near = wish.releases.find(wish.frameworks[i]->id); near != wish.releases.end()) {
      const auto older =
          std::ranges::find_if(choices, [&](const Choice& it) { return it.release < near->second; });
      std::ranges::stable_sort(choices.begin(), older, {}, &Choice::release);
    }
    for (auto& choice : choices) menu[i].push_back({std::move(choice), weight * std::ssize(menu[i])});
  }
  return menu;
}

std::optional<Objection> objection_beside(Stock& stock, const Goal& goal, const Choice& choice,
                                          std::vector<Choice> others) {
  if (choice.objection) return choice.objection;
  std::erase_if(others, [&](const Choice& it) { return it.framework.id == choice.framework.id; });
  for (const auto& other : others) {
    if (auto reason = clash(choice, other)) return reason;
  }
  others.push_back(choice);
  const auto target = derive(stock, goal, std::move(others));
  return target ? std::nullopt : std::optional(target.error());
}

// The newest builds that are ruled out, and the one just above the answer.
std::vector<const Choice*> worth_explaining(const std::vector<Option>& options, const Choice* taken) {
  std::vector<const Choice*> newer;
  for (const auto& option : options) {
    if (taken == nullptr || option.choice.release > taken->release) newer.push_back(&option.choice);
  }
  if (newer.empty()) return {};
  std::vector<const Choice*> chosen = {newer.front()};
  // Another Python is easy to have, so what else is in the way matters more.
  const auto* deeper = first_where(newer, [](const Choice* it) {
    return !it->objection || !std::holds_alternative<objection::OtherPython>(*it->objection);
  });
  if (deeper != nullptr) add_once(chosen, *deeper);
  if (taken != nullptr) add_once(chosen, newer.back());
  return chosen;
}

VersionRange common_pythons(const std::vector<Choice>& choices) {
  std::optional<VersionRange> common;
  for (const auto& choice : choices) {
    const auto& own = choice.build->python;
    if (own)
      common = common ? VersionRange{std::max(common->first, own->first), std::min(common->last, own->last)}
                      : *own;
  }
  return common.value_or(VersionRange{});
}

// Whether the catalog knows a build of each of them for that build of their host.
bool has_conda_builds(const Wish& wish, const Choice& host) {
  return std::ranges::all_of(wish.companions, [&](const std::string& name) {
    return !extension_traits(name).on_conda || any_where(conda_builds(), [&](const CondaBuild& it) {
      return it.package == name && it.cuda.major() == host.cuda_major() && it.host &&
             it.host->holds(host.release.first(2));
    });
  });
}

// pip would compile it, for hours. conda's solver finds the releases that go together by itself.
std::optional<Fix> from_conda_forge(const Stock& stock, const Wish& wish) {
  const auto& setup = stock.setup();
  if (!any_where(wish.companions, [](const std::string& it) { return extension_traits(it).on_conda; }))
    return std::nullopt;
  Purpose purpose{Aim::take_from_conda};
  action::Install install{.manager = Manager::conda};
  auto rank = Rank::repair;
  for (const auto* info : wish.frameworks) {
    auto choices = conda_builds_for(stock, *info);
    std::erase_if(choices, [&](const Choice& it) {
      return it.objection || (purpose.version && purpose.version->major() != it.cuda_major());
    });
    if (choices.empty()) return std::nullopt;
    const auto* known = first_where(choices, [&](const Choice& it) { return has_conda_builds(wish, it); });
    const auto& choice = known != nullptr ? *known : choices.front();
    if (known == nullptr) rank = Rank::other_copy;
    purpose.version = Version{choice.cuda_major()};
    purpose.names.push_back(info->conda.front());
    install.requirements.push_back(info->conda.front() + "=*=*cuda*");
    install.cuda = cuda_to_claim(setup, {.choices = {choice}});
  }
  append(purpose.names, wish.companions);
  append(install.requirements, wish.companions);
  install.requirements.push_back(format("cuda-version={}", *purpose.version));
  if (is_in_conda(setup)) return Fix{.purposes = {purpose}, .actions = {install}, .rank = rank};
  if (const auto python = python_of(setup))
    install.requirements.push_back(format("python={}", python->first(2)));
  return Fix{.purposes = {purpose}, .actions = {action::NewEnvironment{.installs = {install}}}, .rank = rank};
}

// A branch from before the GPU, or from after its last, serves no build.
std::optional<Objection> object_to_driver(const Setup& setup) {
  for (const auto& finding : diagnose(setup)) {
    const auto* undriven = std::get_if<Undriven>(&finding.detail);
    if (undriven == nullptr) continue;
    if (finding.kind == kind::older_than_gpu)
      return objection::OldDriver{.needed = Version{undriven->branch}, .gpu = undriven->capability};
    if (finding.kind == kind::dropped_by_driver)
      return objection::DroppedGpu{undriven->capability, undriven->branch};
  }
  return std::nullopt;
}

}  // namespace

Fix into_new_environment(Fix fix, const std::optional<Version>& python) {
  fix.purposes[0].aim = python ? Aim::new_environment : Aim::own_environment;
  fix.purposes[0].version = python;
  fix.actions = {action::NewEnvironment{python, all_of_type<action::Install>(fix.actions),
                                        any_where(fix.actions, steers_loading)}};
  return fix;
}

Suggestion choose_builds(Setup setup, const Wish& wish) {
  setup.frameworks.clear();
  setup.packages.clear();
  setup.extensions.clear();
  setup.builders.clear();
  setup.runs.clear();
  setup.gaps.clear();
  setup.symptoms.clear();
  Stock stock(setup);
  Goal goal{.additions = wish.companions, .fixed = wish.fixed};
  const auto menu = menu_of(stock, wish);
  const auto present = diagnose(setup);
  Suggestion suggestion;
  if (auto ready_made = from_conda_forge(stock, wish)) suggestion.plans.push_back(*std::move(ready_made));
  std::vector<Choice> best;
  for (const bool usual_index_only : {false, true}) {
    goal.usual_index_only = usual_index_only;
    const auto found = search(stock, goal, menu, present);
    if (!found && menu.empty() && found.error())
      suggestion.rejections.push_back({{wish.companions.front()}, found.error()->objection});
    if (!found) break;
    if (best.empty()) best = found->target.choices;
    const auto fix = fix_for(stock, goal, found->target);
    const bool is_refused = setup.python && setup.python->refuses_changes && !setup.python->project;
    suggestion.plans.push_back(is_refused ? into_new_environment(fix, std::nullopt) : fix);
    if (!found->target.needs_other_index()) break;
  }
  std::ranges::stable_sort(suggestion.plans, {}, &Fix::rank);
  suggestion.pythons = common_pythons(best);
  auto others = best;
  for (const auto& options : best.empty() ? menu : Menu{}) {
    if (const auto* fits = first_where(options, [](const Option& it) { return !it.choice.objection; }))
      others.push_back(fits->choice);
  }
  goal.usual_index_only = false;
  for (std::size_t i = 0; i < menu.size(); ++i) {
    if (menu[i].empty()) suggestion.rejections.push_back({{wish.frameworks[i]->id}, objection::NoBuild{}});
    for (const auto* choice : worth_explaining(menu[i], best.empty() ? nullptr : &best[i])) {
      if (auto reason = objection_beside(stock, goal, *choice, others))
        suggestion.rejections.push_back({choice->party(), *std::move(reason)});
    }
  }
  return suggestion;
}

Suggestion suggest(const Setup& setup, const Wish& wish) {
  auto reason = object_to_driver(setup);
  if (!reason) return choose_builds(setup, wish);
  const auto& name = wish.frameworks.empty() ? wish.companions.front() : wish.frameworks.front()->id;
  return {.rejections = {{{name}, *std::move(reason)}}};
}

}  // namespace cuwhy
