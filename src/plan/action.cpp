#include "plan/action.hpp"

#include <ranges>

#include "base/lists.hpp"
#include "base/path.hpp"
#include "setup/dependencies.hpp"

namespace cuwhy {

bool steers_loading(const Action& action) {
  return std::holds_alternative<action::Hook>(action) || std::holds_alternative<action::Launch>(action) ||
         std::holds_alternative<action::LeadWithWheels>(action);
}

std::vector<Stray> strays_of(const Actions& actions) {
  auto strays = all_of_type<Stray>(actions);
  for (const auto& it : all_of_type<action::Overrule>(actions)) strays.push_back(it.stray);
  return strays;
}

Actor actor_of(const Action& action) {
  if (const auto* verbatim = std::get_if<action::Verbatim>(&action)) return verbatim->actor;
  if (const auto* step = std::get_if<action::SystemStep>(&action))
    return step->is_outside ? Actor::host : Actor::administrator;
  return std::holds_alternative<action::StartWith>(action) ? Actor::host : Actor::user;
}

bool is_at_origin(const Action& action) {
  return std::holds_alternative<Stray>(action) || std::holds_alternative<action::Overrule>(action) ||
         std::holds_alternative<action::ChangeModule>(action);
}

Actions package_actions(const Actions& actions) {
  Actions chosen;
  for (const auto& it : actions) {
    if (std::holds_alternative<action::Install>(it) || std::holds_alternative<action::Remove>(it))
      chosen.push_back(it);
  }
  return chosen;
}

Strings named_packages(const Actions& actions) {
  Strings names;
  for (const auto& remove : all_of_type<action::Remove>(actions)) {
    for (const auto& name : remove.packages) add_once(names, name_in_requirement(name));
  }
  for (const auto& install : all_of_type<action::Install>(actions)) {
    for (const auto& requirement : install.requirements) add_once(names, name_in_requirement(requirement));
  }
  return names;
}

std::string exact_requirement(const Package& package) {
  const bool plain = package.number() && std::ranges::all_of(package.version, [](char c) {
                       return is_alphanumeric(c) || c == '.' || c == '+';
                     });
  if (!plain) return package.name;
  const bool has_build = !package.build.empty() && std::ranges::all_of(package.build, [](char c) {
    return is_alphanumeric(c) || c == '_';
  });
  return has_build ? format("{}={}={}", package.name, package.version, package.build)
                   : format("{}=={}", package.name, package.version);
}

std::string requirement_text(const Dependency& wanted) {
  return format("{}{}{}", wanted.name, wanted.extras.empty() ? "" : format("[{}]", join(wanted.extras, ",")),
                wanted.clauses);
}

const Build* build_of(const Package& package) {
  const auto* info = framework_of_package(package.name);
  if (info == nullptr || !package.version.contains('+')) return nullptr;
  const auto newest_first = std::views::reverse(releases_of(info->id).builds);
  return first_where(newest_first,
                     [&](const Build& it) { return it.variant == package.build_tag() && !it.index.empty(); });
}

action::Index index_of(const Build& build) {
  const bool is_flat = build.index.starts_with("--find-links");
  const auto url = after(build.index, " ");
  return {std::string(is_flat ? before(file_name(url), ".") : file_name(url)), std::string(url), is_flat};
}

void change_variables(Variables& variables, const std::vector<action::SetVariable>& changes) {
  for (const auto& [name, value, goes_first] : changes) {
    const auto rest = goes_first ? value_of(variables, name) : "";
    variables.erase(name);
    if (value)
      variables[name] = rest.empty() ? *value : format("{}{}{}", *value, list_separator(*value), rest);
  }
}

}  // namespace cuwhy
