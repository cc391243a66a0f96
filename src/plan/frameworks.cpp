// The packages of a framework's build, from a package index.
#include <ranges>

#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "plan/derive.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

// Settles one of its packages, and has the command name it if `extras` are given.
void place_part(Draft& draft, const Package& release, const Build* index,
                const std::optional<Strings>& extras) {
  const auto* installed = draft.stock.installed(release.name);
  const bool is_there = installed != nullptr && installed->version == release.version &&
                        installed->variant != "cpu" && installed->manager == Manager::pip;
  draft.install(is_there ? *installed : release, index);
  if (is_there)
    draft.as_published.emplace(release.name, *installed).first->second.requirements = release.requirements;
  draft.fixed.push_back(release.name);
  if (!extras) return;
  draft.roots.push_back({.name = release.name, .clauses = "==" + release.version, .extras = *extras});
  draft.target.requests.push_back({draft.roots.back(), index});
}

Package usual_release(Draft& draft, const std::string& name, const Version& release) {
  const auto* published = draft.stock.find_published(name, release.str());
  if (published != nullptr) return draft.stock.release(name, *published);
  const auto* installed = draft.stock.installed(name);
  return installed != nullptr && installed->number() == release ? *installed : Package{name, release.str()};
}

// A front pins the rest of its framework, not always at its own release.
void place_pinned_parts(Draft& draft, const Choice& choice) {
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (const auto& [name, asks] : draft.asks()) {
      const auto counts = [&](const Ask& it) { return it.is_enforced && has(draft.fixed, it.asker()); };
      if (!is_part_of(choice.traits(), name) || has(draft.fixed, name) || !any_where(asks, counts)) continue;
      const auto fits = [&](const Published& release) {
        return !any_where(asks, [&](const Ask& it) {
          return counts(it) && !draft.stock.allows(it.bound.clauses, release.version);
        });
      };
      const auto newest_first = std::views::reverse(published(name).releases);
      const auto* release = first_where(newest_first, fits);
      place_part(draft, usual_release(draft, name, release != nullptr ? release->number() : choice.release),
                 nullptr, {});
      has_grown = true;
      break;
    }
  }
}

// True if an extra of its own brings NVIDIA's wheels.
bool place_parts(Draft& draft, const Choice& choice, bool with_libraries) {
  const auto& info = choice.traits();
  const auto& build = *choice.build;
  const auto* extra = first_where(releases_of(info.id).extras, [&](const Extra& it) {
    return it.releases.holds(std::min(choice.release, build.releases.last)) && it.variant == build.variant &&
           it.libraries == with_libraries;
  });
  const auto extras = extra != nullptr ? Strings{normalise_package_name(extra->names.front())} : Strings{};
  const bool has_front = !info.front.empty() && choice.release >= info.front_since;
  if (has_front) place_part(draft, usual_release(draft, info.front, choice.release), nullptr, extras);
  const auto name = distribution_of(info, build);
  if (!build.index.empty()) {
    place_part(draft, from_other_index(draft.stock, choice, name), &build, Strings{});
  } else if (!has_front || extra == nullptr) {
    place_part(draft, usual_release(draft, name, choice.release), nullptr, has_front ? Strings{} : extras);
  }
  place_pinned_parts(draft, choice);
  // Of a release after the catalog's last, the requirements are not known.
  for (const auto& [part, package] : draft.stock.installed()) {
    if (choice.release > build.releases.last && info.is_plugin(part) && part.contains(build.variant))
      place_part(draft, usual_release(draft, part, choice.release), nullptr, {});
  }
  return extra != nullptr;
}

// A project's next sync installs whatever is required, so there the GPU build has to lie over the other.
bool would_come_back(const Draft& draft, const FrameworkInfo& info, const std::string& name) {
  const auto& python = draft.setup().python;
  const auto needs_it = [&](const Dependency& it) { return it.name == name && it.is_needed(); };
  return python && python->project && has(info.cpu_packages, name) &&
         any_where(draft.stock.installed(),
                   [&](const auto& it) { return any_where(it.second.requirements, needs_it); });
}

// Of several that hold the GPU code for different CUDAs, or none, only one can be in use.
void remove_rivals(Draft& draft, const Choice& choice) {
  const auto& info = choice.traits();
  for (const auto& [name, package] : draft.stock.installed()) {
    if (!is_part_of(info, name) || package.manager != Manager::pip || has(draft.fixed, name)) continue;
    const bool is_rival = info.is_plugin(name) ? !name.contains(choice.framework.variant)
                                               : info.front.empty() && name != choice.framework.package;
    if (!is_rival) continue;
    if (!would_come_back(draft, info, name)) draft.remove(name);
    if (!info.is_plugin(name)) draft.mark(choice.framework.package, Change::Kind::renew);
  }
}

void leave_in_place(Draft& draft, const Choice& choice) {
  const auto& id = choice.framework.id;
  if (has(draft.goal.involved, id) && uses_cuda(choice.framework)) remove_rivals(draft, choice);
  for (const auto& [name, package] : draft.stock.installed()) {
    if (is_part_of(choice.traits(), name)) draft.fixed.push_back(name);
  }
  // The loader stops at the first library that fails, so all that the framework requires is seen to.
  const bool lacks_library = find_by(draft.goal.supplies, &Supply::framework, id) != nullptr;
  if (lacks_library && choice.traits().brings_libraries && choice.framework.manager == Manager::pip &&
      draft.package(choice.framework.package) != nullptr)
    draft.roots.push_back({choice.framework.package});
}

}  // namespace

std::optional<Objection> place_framework(Draft& draft, const Choice& choice) {
  if (choice.stays()) {
    leave_in_place(draft, choice);
    return std::nullopt;
  }
  const bool with_libraries = !draft.goal.fixed.any();
  const bool by_extra = place_parts(draft, choice, with_libraries);
  remove_rivals(draft, choice);
  for (const auto& id : with_libraries ? choice.traits().libraries : Strings{}) {
    const auto& component = *find_component(id);
    // An extra may have no upper limit on cuDNN, and its metadata may not be in the catalog.
    if (component.built_against ? choice.framework.cudnn.has_value() : !by_extra)
      draft.roots.push_back({component.wheel(choice.cuda_major())});
  }
  if (!choice.build->bundled &&
      (with_libraries ? !finds_wheels(draft.setup(), choice.framework)
                      : draft.setup().knowledge.has_all_files() && !draft.goal.to_replace.empty()))
    draft.target.needs_pointing = true;
  return std::nullopt;
}

}  // namespace cuwhy
