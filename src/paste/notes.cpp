#include "paste/notes.hpp"

#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "catalog/hardware.hpp"
#include "catalog/releases.hpp"
#include "setup/dependencies.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

// conda's name for a framework stands for pip's.
std::string usual_name(const std::string& package) {
  const auto* info = find_framework(package);
  return info != nullptr && info->front.empty() && info->is_package(package) ? info->id : package;
}

}  // namespace

void Notes::package(std::string_view name, std::string_view version_text, Basis basis, Manager manager,
                    std::string_view build) {
  constexpr std::size_t most_packages = 200;
  auto normal = normalise_package_name(name);
  const auto is_plain = [](std::string_view text, std::string_view marks) {
    return text.size() < 64 &&
           std::ranges::all_of(text, [&](char c) { return is_alphanumeric(c) || marks.contains(c); });
  };
  version_text = trim(version_text, ".*");
  const auto* info = framework_of_package(normal);
  if (!bears_on_gpus(normal) || !is_plain(normal, "-") || !is_plain(version_text, ".+_") ||
      (!version_text.empty() && !Version::parse(version_text)))
    return;
  normal = usual_name(normal);
  if (info != nullptr && info->is_package(normal))
    clue(info->id, basis == Basis::stated ? Clue::mention : Clue::package);
  const auto known = packages.find(normal);
  if (known == packages.end() && packages.size() >= most_packages) return;
  if (known != packages.end()) {
    // A list outranks a remark, and "2.4" takes nothing from "2.4.1+cu121".
    const auto& old = known->second;
    // What Python imports is not what the installer lists.
    const auto [weaker, stronger] = std::minmax(old.basis, basis);
    const auto number = Version::parse(version_text);
    if (weaker == Basis::metadata && stronger == Basis::printed && old.line >= last_change && number &&
        old.package.number() && !number->agrees_with(*old.package.number()) && info != nullptr &&
        info->is_package(normal))
      add_once(setup.story.circumstances, "two-versions");
    // Of two remarks, the first is about the failing setup, unless something was changed in between.
    const bool aside =
        old.basis > basis || (old.line >= last_change && !version_text.starts_with(old.package.version));
    if ((basis == Basis::stated && aside && !old.package.version.empty()) ||
        (old.package.version.starts_with(version_text) && build.empty()))
      return;
  }
  const auto extra = known != packages.end() ? known->second.extra : "";
  // A remark on its version does not change who installed it.
  if (known != packages.end() && basis == Basis::stated) manager = known->second.package.manager;
  packages[normal] = {{.name = normal,
                       .version = std::string(version_text),
                       .manager = manager,
                       .build = std::string(build.substr(0, 64)),
                       .where = where()},
                      basis,
                      line,
                      extra};
}

void Notes::requirement(std::string_view text) {
  const auto plain = replace_all(replace_all(text, "\"", ""), "'", "");
  const auto name = usual_name(name_in_requirement(plain));
  const auto wanted = before(plain, ";");
  const auto clauses = trim(wanted.substr(std::min(wanted.size(), wanted.find_first_of("<>=!~"))), " )");
  const bool exact = clauses.starts_with('=') && !clauses.contains(',');
  // Installing a framework's front anew replaces its other packages too.
  const auto* info = framework_of_package(name);
  if (info != nullptr && info->front == name && (exact || plain.contains('[')))
    std::erase_if(packages, [&](const auto& it) {
      return framework_of_package(it.first) == info && it.second.line != line;
    });
  package(name, exact ? before(trim(clauses, "= "), "=") : "", Basis::name);
  if (const auto listed = packages.find(name); listed != packages.end()) {
    listed->second.extra =
        plain.contains('[') ? std::string(before(before(after(plain, "["), "]"), ",").substr(0, 32)) : "-";
  }
}

void Notes::remove_package(std::string_view name) {
  packages.erase(usual_name(name_in_requirement(name)));
}

void Notes::copy(const std::string& component, Known<Version> copy_version, const std::string& owner) {
  if (!copy_version) return;
  const auto* info = find_component(component);
  auto& library = copies[{component, owner}];
  if (library.version && library.version->basis > copy_version->basis) return;
  library = {.component = component,
             .stem = info->stems.empty() ? component : info->stems.front(),
             .major = copy_version->value.major(),
             .version = copy_version,
             .place = owner.empty() ? Library::Place::system : Library::Place::environment,
             .owner = owner};
}

void Notes::mentioned_copy(const std::string& component, Known<Version> copy_version,
                           Library::Mention mention) {
  if (!copy_version) return;
  // Each line that names a file may mean another copy.
  const auto key =
      format("#{} {}", std::to_underlying(mention), mention == Library::Mention::by_name ? line : 0);
  copy(component, std::move(copy_version), key);
  copies[{component, key}].owner.clear();
  copies[{component, key}].mention = mention;
}

void Notes::gpu(std::string_view text, bool prose) {
  constexpr std::size_t most_gpus = 16;
  const auto model = find_gpu_model(text, prose);
  auto& gpus = setup.gpus;
  if (!model || find_by(gpus, &Gpu::name, model->name) != nullptr || gpus.size() >= most_gpus) return;
  // Prose also names the GPUs on which all is well, so it only counts while there is nothing better.
  if (prose && !gpus.empty()) return;
  if (!prose)
    std::erase_if(gpus, [](const Gpu& it) { return it.capability && it.capability->basis == Basis::stated; });
  if (gpus.empty() || !gpus.back().name.empty()) gpus.emplace_back();
  gpus.back().name = model->name;
  learn(gpus.back().capability,
        known(std::optional(model->capability), prose ? Basis::stated : Basis::catalog, where()));
}

void Notes::capability(std::string_view text, Basis basis) {
  const auto value = parse_capability(text);
  if (!value || any_where(setup.gpus, [&](const Gpu& it) { return value_of(it.capability) == value; }))
    return;
  if (setup.gpus.empty()) setup.gpus.emplace_back();
  setup.gpus.front() = {.capability = known(value, basis, where()),
                        .total_mib = setup.gpus.front().total_mib,
                        .free_mib = setup.gpus.front().free_mib};
}

void Notes::clue(const std::string& id, Clue strength) {
  auto& best = clues[id];
  if (strength > best.clue || (strength == best.clue && strength >= Clue::log)) best = {strength, line};
}

Framework& Notes::framework(const std::string& id) {
  auto& found = frameworks[id];
  found.id = id;
  return found;
}

Python& Notes::python() {
  if (!setup.python) setup.python = Python{};
  return *setup.python;
}

}  // namespace cuwhy
