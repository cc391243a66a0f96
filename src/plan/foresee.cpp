#include "plan/foresee.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

class Foresight {
 public:
  Foresight(const Setup& setup, const TargetState& target) : before_(setup), target_(target), after_(setup) {}

  Setup take() && {
    after_.symptoms.clear();
    change_packages();
    forget_loads();
    forget_extensions();
    for (const auto& choice : target_.choices) change_framework(choice);
    return std::move(after_);
  }

 private:
  bool changes(const std::string& package) const {
    return target_.change_of(package) != nullptr || has(target_.conda_renewals, package) ||
           any_where(target_.conda_requests,
                     [&](const std::string& it) { return name_in_requirement(it) == package; });
  }

  bool is_new(const std::string& framework) const {
    const auto& info = traits_of(framework);
    const auto is_its = [&](const Package& it) { return is_part_of(info, it.name) && changes(it.name); };
    return any_where(target_.choices,
                     [&](const Choice& it) { return it.framework.id == framework && !it.stays(); }) ||
           any_where(before_.packages, is_its);
  }

  // Where conda settles a framework, the records of all its family are unknown.
  bool is_condas_to_settle(const Package& package) const {
    const auto* info = framework_of_package(package.name);
    return info != nullptr && any_where(target_.choices, [&](const Choice& it) {
             return it.is_from_conda() && it.framework.id == info->id;
           });
  }

  void change_packages() {
    std::erase_if(after_.packages,
                  [&](const Package& it) { return changes(it.name) || is_condas_to_settle(it); });
    for (const auto& [name, change] : target_.changes) {
      if (!change.replaces_files()) continue;
      auto& package = after_.packages.emplace_back(change.package);
      if (before_.python) package.folder = before_.python->site;
      package.has_lost_files = false;
      package.fault = RecordFault::none;
    }
    for (auto& package : after_.packages) {
      if (changes(package.name) || changes(package.overwritten_by)) package.overwritten_by.clear();
      const auto* rival = first_where(target_.changes, [&](const auto& it) {
        return it.second.replaces_files() && are_twins(package.name, it.first) &&
               framework_of_package(it.first) != nullptr;
      });
      if (rival != nullptr && !changes(package.name)) package.overwritten_by = rival->first;
    }
    std::erase_if(after_.libraries, [&](const Library& it) { return changes(it.owner); });
  }

  void forget_loads() {
    Strings renewed;
    for (const auto& choice : target_.choices) {
      if (is_new(choice.framework.id)) renewed.push_back(choice.framework.id);
    }
    for (auto& run : after_.runs) {
      std::erase_if(run.loads, [&](const Load& it) {
        const auto component = parse_library_name(it.name).component_id();
        if (component == "driver") return false;
        const auto* library = library_at(before_, it.path);
        return has(renewed, it.framework) || changes(it.extension) ||
               (extension_of(before_, it.framework) != nullptr && changes(it.framework)) ||
               (library != nullptr && changes(library->owner)) || has(target_.refreshed, component) ||
               has(target_.refreshed, blame(it.name, it.fault));
      });
    }
  }

  // The derivation has seen to it that they suit.
  void forget_extensions() {
    std::erase_if(after_.frameworks, [&](const Framework& it) {
      return extension_of(before_, it.id) != nullptr && changes(it.id);
    });
    std::erase_if(after_.extensions, [&](const Extension& it) {
      return changes(it.package) || (it.takes_hosts_cuda && is_new(it.host));
    });
    std::erase_if(after_.builders, [&](const Builder& it) { return changes(it.name) || is_new(it.host); });
  }

  // Null if no wheel of it will be there.
  const Library* add_library(const Component& component, int cuda) {
    const auto* wheel = find_package(after_, component.wheel(cuda));
    if (wheel == nullptr || !wheel->number()) return nullptr;
    const int major = component.file_major(cuda).value_or(wheel->number()->major());
    const auto stem = component.is_tool() ? component.id : component.stems.front();
    const auto path =
        join_path(join_path(wheel->folder, wheel->name), after_.platform().library_file(stem, major));
    if (const auto* known = library_at(after_, path)) return known;
    return &after_.libraries.emplace_back(Library{.path = path,
                                                  .component = component.id,
                                                  .stem = stem,
                                                  .major = major,
                                                  .version = {{*wheel->number(), Basis::catalog}},
                                                  .cuda = {{Version{cuda}, Basis::catalog}},
                                                  .place = Library::Place::environment,
                                                  .owner = wheel->name});
  }

  void add_load(Framework& framework, const Component& component) {
    const auto* library = add_library(component, framework.cuda->value.major());
    if (component.is_tool()) {
      std::erase_if(framework.tools, [&](const Tool& it) { return it.component == component.id; });
      if (library != nullptr) framework.tools.push_back({.component = component.id, .path = library->path});
      return;
    }
    if (library == nullptr) return;
    auto* run = find_by(after_.runs, &Run::imports, Strings{framework.id});
    if (run == nullptr) run = &after_.runs.emplace_back(Run{{framework.id}});
    run->loads.push_back({.name = std::string(file_name(library->path)),
                          .path = library->path,
                          .via = Via::rpath,
                          .mapped = true,
                          .framework = framework.id});
  }

  void change_framework(const Choice& choice) {
    auto* framework = find_by(after_.frameworks, &Framework::id, choice.framework.id);
    if (choice.stays() && framework == nullptr) return;
    if (framework == nullptr) framework = &after_.frameworks.emplace_back();
    if (!choice.stays()) *framework = choice.framework;
    // Its front may have pinned another release than its own.
    if (const auto* core = target_.change_of(framework->package);
        core != nullptr && core->package.number() && !choice.stays() && core->replaces_files())
      framework->version->value = *core->package.number();
    if (!framework->cuda) return;
    const bool is_renewed = is_new(framework->id);
    for (const auto& component : components()) {
      const bool is_used = component.built_against
                               ? framework->cudnn.has_value()
                               : has(choice.traits().libraries, component.id) ||
                                     find_by(framework->tools, &Tool::component, component.id) != nullptr;
      if (is_used && (is_renewed || has(target_.refreshed, component.id))) add_load(*framework, component);
    }
  }

  const Setup& before_;
  const TargetState& target_;
  Setup after_;
};

}  // namespace

Setup foresee(const Setup& setup, const TargetState& target) {
  return Foresight(setup, target).take();
}

}  // namespace cuwhy
