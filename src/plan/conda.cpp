// conda's solver holds every installed package's requirements by itself, so it is told little: which build of
// the framework, and which library. It knows nothing of what pip has put in the environment.
#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "plan/derive.hpp"
#include "plan/limits.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

// Whether the user's pin, if there is one, leaves a release of this major that is no older.
std::optional<Objection> object_to_pin(const Draft& draft, const Choice& choice, const std::string& name,
                                       const Version& least, bool exactly) {
  constexpr int late_minor = 999;
  const auto& python = draft.setup().python;
  const auto* pin = python ? find_by(python->pins, &Dependency::name, name) : nullptr;
  if (pin == nullptr) return std::nullopt;
  const auto allows = [&](const Version& it) {
    return it >= least && it.major() == least.major() && meets(it.str(), *pin, Manager::conda) != Answer::no;
  };
  if (allows(least) || (!exactly && (allows({least.major(), late_minor}) ||
                                     allows(Version::parse(trim(pin->clauses, "<>=")).value_or(least)))))
    return std::nullopt;
  return objection::Clash{
      {Bound::Source::conda_pin, {}, name, pin->clauses},
      Bound{Bound::Source::framework, choice.party(), name, format("{}{}", exactly ? "==" : ">=", least)}};
}

std::optional<Objection> object_to_cudnn_pin(const Draft& draft, const Choice& choice) {
  const auto* need = need_for(choice.framework, cudnn_component().id);
  for (const auto& name : need != nullptr ? cudnn_component().conda : Strings{}) {
    if (auto reason = object_to_pin(draft, choice, name, need->minimum.value, false)) return reason;
  }
  return std::nullopt;
}

// conda's builds look in pip's folders too, where a wheel would hide conda's own library.
void remove_idle_wheels(Draft& draft) {
  if (any_where(draft.target.choices, [](const Choice& it) {
        return it.framework.manager == Manager::pip && uses_cuda(it.framework);
      }))
    return;
  const auto asks = draft.asks();
  Strings idle;
  for (const auto& [name, package] : draft.stock.installed()) {
    if (package.manager != Manager::pip || !is_nvidias(name) ||
        (!is_published(name) && !name.starts_with("nvidia-cu")))
      continue;
    const auto found = asks.find(name);
    if (found != asks.end() && any_where(found->second, &Ask::is_from_outside_nvidia)) return;
    idle.push_back(name);
  }
  for (const auto& name : idle) draft.remove(name);
}

// pip's files go first. If conda then sees nothing to do, it must be told to write its own again.
void uncover(Draft& draft, const Choice& choice) {
  const auto& info = choice.traits();
  for (const auto& [name, package] : draft.stock.installed()) {
    const auto* companion = find_extension(name);
    const bool is_part = is_part_of(info, name);
    if (is_part) draft.fixed.push_back(name);
    const bool is_condas =
        companion != nullptr && companion->host == info.id && draft.stock.conda_record(name) != nullptr;
    if (package.manager != Manager::pip || (!is_part && !is_condas)) continue;
    draft.remove(name);
    for (const auto& record : is_part ? info.conda : Strings{name}) {
      // A text that tells of pip's release hides conda's record of the same package.
      const bool is_recorded = draft.stock.conda_record(record) != nullptr ||
                               (record == name && draft.setup().knowledge.is_hearsay);
      if (choice.source == Choice::Source::conda_record && is_recorded)
        add_once(draft.target.conda_renewals, record);
    }
  }
}

void request_build(Draft& draft, const Choice& choice) {
  const auto& info = choice.traits();
  auto& requests = draft.target.conda_requests;
  requests.push_back(format("{}={}={}", info.conda.front(), choice.is_unlisted ? "*" : choice.release.str(),
                            choice.conda_build));
  // An old front does not bound its core from above, so the solver would leave it behind.
  if (!info.front.empty())
    requests.push_back(choice.is_unlisted ? info.front : format("{}>={}", info.front, choice.release));
  if (!cuda_of_tag(choice.conda_build)) requests.push_back(format("cuda-version={}", choice.cuda_major()));
  for (const auto& companion : extensions()) {
    const auto* record = companion.host == info.id ? draft.stock.conda_record(companion.package) : nullptr;
    if (record != nullptr)
      requests.push_back(record->name + (record->build.contains("cuda") ? "=*=*cuda*" : ""));
  }
  // The solver does not bring back what was removed by force from under a package that stays.
  for (const auto& record : draft.setup().packages) {
    for (const auto& it : !record.build.empty() && component_of_package(record.name).component != nullptr
                              ? record.requirements
                              : std::vector<Dependency>{}) {
      if (component_of_package(it.name).component != nullptr && draft.stock.conda_record(it.name) == nullptr)
        add_once(requests, it.name);
    }
  }
  // conda takes the newest cuDNN, which may have dropped the GPU.
  for (const auto& limit : limits_of(draft.stock, choice, draft.goal)) {
    if (limit.source == Bound::Source::gpu &&
        component_of_package(limit.package).component == &cudnn_component() && choice.framework.cudnn)
      requests.push_back(cudnn_component().conda.front() + limit.clauses);
  }
}

}  // namespace

std::optional<Objection> place_conda_framework(Draft& draft, const Choice& choice) {
  const auto& info = choice.traits();
  for (const auto& name : choice.source == Choice::Source::conda ? info.conda : Strings{}) {
    if (auto reason = object_to_pin(draft, choice, name, choice.release, true)) return reason;
  }
  if (auto reason = object_to_pin(draft, choice, "cuda-version", choice.framework.cuda->value, false))
    return reason;
  if (auto reason = object_to_cudnn_pin(draft, choice)) return reason;
  uncover(draft, choice);
  if (choice.source == Choice::Source::conda) request_build(draft, choice);
  remove_idle_wheels(draft);
  return std::nullopt;
}

std::optional<Objection> supply_from_conda(Draft& draft, const Supply& supply, const Choice& choice) {
  const auto& component = *find_component(supply.component);
  const int cuda = choice.cuda_major();
  if (component.conda.empty() || cuda == 0) return std::nullopt;
  if (auto reason = component.built_against ? object_to_cudnn_pin(draft, choice) : std::nullopt)
    return reason;
  const auto wheel = component.wheel(cuda);
  const bool is_intruded = draft.package(wheel) != nullptr;
  if (choice.framework.manager == Manager::conda) remove_idle_wheels(draft);
  if (is_intruded && draft.is_removed(wheel) && supply.loses_search) return std::nullopt;

  Strings limits;
  for (const auto& limit : draft.limits) {
    if (limit.package == wheel) limits.push_back(limit.clauses);
  }
  Dependency wanted{component.conda.front(), tightest(limits)};
  if (wanted.clauses.empty() && (component.follows_cuda || component.file_major(cuda)))
    wanted.clauses = format("={}", component.file_major(cuda).value_or(cuda));
  if (cuda < first_cuda_in_conda_parts && !component.built_against)
    wanted = {"cudatoolkit", format("={}", cuda)};
  const auto* present = find_package(draft.setup(), wanted.name);
  const bool is_believed =
      present != nullptr && meets(present->version, wanted, Manager::conda) == Answer::yes;
  if (!is_believed) add_once(draft.target.conda_requests, wanted.name + wanted.clauses);
  const auto* links = first_where(
      component.conda, [&](const std::string& it) { return supply.needs_link && it.ends_with("-dev"); });
  if (links != nullptr && find_package(draft.setup(), *links) == nullptr) {
    add_once(draft.target.conda_requests, *links);
  } else if (is_believed && !supply.loses_search) {
    add_once(draft.target.conda_renewals, links != nullptr ? *links : wanted.name);
  }
  return std::nullopt;
}

}  // namespace cuwhy
