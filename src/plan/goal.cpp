#include "plan/goal.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "catalog/hardware.hpp"
#include "catalog/kinds.hpp"
#include "catalog/published.hpp"
#include "diagnose/compatibility.hpp"
#include "diagnose/diagnose.hpp"
#include "plan/remedies.hpp"
#include "plan/stock.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

// Its own build is at fault, and neither a library, a variable nor a compiler.
bool is_of_extension(const Finding& finding) {
  return !finding.extension.empty() && finding.wanted.empty() && finding.strays.empty() &&
         !std::holds_alternative<BuildFault>(finding.detail) &&
         !is_one_of(finding.kind, kind::system_package_absent, kind::parts_disagree, kind::core_absent);
}

// The machine cannot run this build, and no library is to blame.
bool is_of_build(const Setup& setup, const Finding& finding) {
  if (finding.kind == kind::executable_stack) return find_framework(finding.framework) != nullptr;
  if (finding.kind == kind::nvcc_for_other_cuda)
    return any_where(finding.quotes, [](const Symptom& it) { return it.values.contains("nvcc"); });
  if (finding.cause() == cause::host_too_old)
    return finding.kind == kind::glibc && finding.wanted.empty() && !is_of_extension(finding);
  // A build can be chosen for a driver only if something is known of the driver, or of the build that fails.
  // To go back to an old CUDA with all its libraries is too much to ask on a guess.
  const auto* framework = find_installed(setup, finding.framework);
  // If the driver runs the framework, it is some other library that complains.
  const auto is_its_own = [&](const Symptom& it) {
    return find_signature(it.signature)->framework == finding.framework;
  };
  if (finding.cause() == cause::driver_too_old && std::holds_alternative<Suspicion>(finding.detail) &&
      framework != nullptr && framework->cuda && driver_runs(setup, framework->cuda->value) == Answer::yes &&
      !any_where(finding.quotes, is_its_own))
    return false;
  if (finding.cause() == cause::driver_too_old)
    return driver_cuda(setup) || (framework != nullptr && framework->cuda &&
                                  (traits_of(framework->id).brings_libraries ||
                                   framework->cuda->value.major() == cuda_releases().back().version.major()));
  if (finding.cause() == cause::ptx_too_new) return driver_cuda(setup) && finding.wanted.empty();
  return finding.cause() == cause::cpu_only_build ||
         (finding.cause() == cause::gpu_unsupported && finding.wanted.empty());
}

bool is_owned(const Setup& setup, const CopySet& set) {
  const auto* lead = lead_of(files_of(setup, set));
  return lead != nullptr && !lead->owner.empty();
}

// Another build of the framework could do with the libraries that are here.
bool is_of_other_libraries(const Finding& finding) {
  return is_one_of(finding.cause(), cause::cuda_major_mismatch, cause::cudnn_major_mismatch,
                   cause::library_too_old);
}

// The environment's own copy is sound, and only has to be found.
bool is_of_search_alone(const Setup& setup, const Finding& finding) {
  if (finding.kind == kind::fitting_stranger) return true;
  if (finding.cause() == cause::library_shadowed && finding.packages.empty())
    return !setup.knowledge.has_all_files() ||
           any_where(finding.fitting, [&](const CopySet& it) { return is_owned(setup, it); });
  return finding.cause() == cause::library_unreachable &&
         (!setup.knowledge.has_all_files() || is_of_own_copies(setup, finding));
}

bool needs_link(const Setup& setup, const Finding& finding) {
  const auto* framework = find_installed(setup, finding.framework);
  return framework != nullptr && framework->manager == Manager::conda && finding.load &&
         finding.load->name.ends_with(".so");
}

// The package of a framework's own file, which may be one of its plugin's.
std::string owner_of_own_file(const Setup& setup, const Finding& finding) {
  const auto* framework = find_installed(setup, finding.framework);
  if (framework == nullptr || !setup.python || !finding.load || !finding.wanted.empty()) return "";
  const auto& load = *finding.load;
  if (!is_within(load.path.empty() ? load.name : load.path, parent(framework->folder))) return "";
  const auto& plugin = traits_of(framework->id).plugin;
  for (const auto& part : plugin ? plugin->files : Strings{}) {
    if (load.name.contains(before(part, ": ")))
      return replace_all(after(part, ": "), "{}", framework->variant);
  }
  return framework->package;
}

// The package whose files are lost or damaged.
std::string damaged_package(const Setup& setup, const Finding& finding) {
  if (!is_one_of(finding.cause(), cause::library_damaged, cause::library_missing, cause::metadata_damaged) ||
      finding.kind == kind::leftover_record || is_denied(finding))
    return "";
  // An extension that lacks another's library is not itself damaged.
  if (!finding.extension.empty() && finding.packages[0] == finding.extension &&
      finding.kind != kind::bad_file && !(finding.load && is_absolute(finding.load->name)))
    return "";
  if (!finding.packages.empty()) return finding.packages[0];
  // On Windows, one that brings NVIDIA's libraries has them in its own wheel.
  const auto* framework = find_installed(setup, finding.framework);
  if (setup.platform().is_windows() && setup.knowledge.has_all_files() && framework != nullptr &&
      framework->manager == Manager::pip && traits_of(framework->id).brings_libraries &&
      !finding.wanted.empty() && finding.subject != "zlib")
    return framework->package;
  return owner_of_own_file(setup, finding);
}

bool can_be_supplied(const Setup& setup, const Finding& finding) {
  if (finding.wanted.empty() || finding.subject == "zlib" || finding.cause() == cause::library_damaged ||
      is_one_of(finding.kind, kind::system_library, kind::msvc_runtime, kind::bad_preload))
    return false;
  if (is_of_search_alone(setup, finding) && !needs_link(setup, finding)) return false;
  const auto* framework = find_installed(setup, finding.framework);
  // A program has no use for wheels.
  if (!setup.python && setup.knowledge.has_all_files() && framework != nullptr)
    return framework->manager == Manager::conda;
  // On Windows one that searches by RPATH elsewhere needs cuwhy's hook, which a text's writer may not have.
  return !setup.platform().is_windows() || setup.knowledge.has_all_files() || framework == nullptr ||
         !framework->cuda || !traits_of(framework->id).by_rpath;
}

Manager supplier_for(const Setup& setup, const Finding& finding) {
  const auto* framework = find_installed(setup, finding.framework);
  // Before CUDA 12, conda-forge has no ptxas, and a libdevice only where XLA does not look.
  if (component_traits(finding.subject).is_tool() && framework != nullptr && framework->cuda &&
      framework->cuda->value.major() < first_cuda_in_conda_parts)
    return Manager::pip;
  if (framework != nullptr && framework->manager == Manager::conda) return Manager::conda;
  const auto* culprit = finding.packages.empty() ? nullptr : find_package(setup, finding.packages[0]);
  return culprit != nullptr ? culprit->manager : Manager::pip;
}

void add_supplies(const Setup& setup, const Finding& finding, Goal& goal) {
  Supply supply{
      .framework = finding.framework,
      .manager = supplier_for(setup, finding),
      .needs_newer = is_one_of(finding.cause(), cause::library_mixed, cause::ptx_too_new) ||
                     finding.kind == kind::function_missing,
      .loses_search = finding.cause() == cause::library_shadowed,
      .needs_link = needs_link(setup, finding),
      .needs_pointing = finding.load && (is_from_outside(*finding.load) || !finding.extension.empty())};
  if (const auto* fault = std::get_if<CopyFault>(&finding.detail)) {
    supply.needs_newer =
        supply.needs_newer || is_one_of(fault->trouble, kind::will_not_link, kind::function_missing);
    if (fault->partner) supply.involved.push_back(fault->partner->owner);
  }
  if (traits_of(finding.framework).own_compiler && finding.subject == "ptxas") supply.needs_pointing = true;
  for (const auto& wanted : finding.wanted) {
    supply.component = wanted.component;
    supply.major = wanted.major;
    goal.supplies.push_back(supply);
  }
  const auto is_wheel = [](const Package& it) { return it.name.starts_with("nvidia-cu"); };
  const auto* framework = find_installed(setup, finding.framework);
  if (!setup.knowledge.is_hearsay || framework == nullptr || supply.manager != Manager::pip) return;
  // The copy that is too old may well come from a variable.
  if (finding.cause() == cause::library_too_old) goal.supplies.back().needs_pointing = true;
  if (any_where(setup.packages, is_wheel) || has(setup.story.circumstances, "has-wheels") ||
      component_traits(finding.subject).is_tool() || finding.subject == cudnn_component().id)
    return;
  if (const auto* absence = std::get_if<Absence>(&finding.detail); absence != nullptr && absence->by_library)
    return;
  if (framework->version) add_once(goal.to_complete, framework->id);
  for (const auto& id : traits_of(framework->id).libraries) {
    if (id != supply.component) goal.supplies.push_back({.framework = framework->id, .component = id});
  }
}

// A text that lists no packages leaves open which companions there are. Those that are built beside a
// framework go with it.
void add_unseen(const Setup& setup, const Finding& finding, Goal& goal) {
  const auto& culprit = setup.story.culprit;
  const auto* framework = find_installed(setup, finding.framework);
  const auto* package = find_package(setup, culprit);
  const bool is_companions = std::holds_alternative<Suspicion>(finding.detail) &&
                             companion_info(culprit) != nullptr &&
                             extension_traits(culprit).host == finding.framework &&
                             is_one_of(finding.cause(), cause::package_skew, cause::cuda_major_mismatch);
  if (is_companions)
    add_once(package != nullptr && find_by(published(culprit).releases, &Published::version,
                                           before(package->version, "+")) != nullptr
                 ? goal.to_rebuild
                 : goal.additions,
             culprit);
  // The framework can go to the CUDA of a compiler, or of a library that its companion asks for.
  for (const auto& quote : finding.quotes) {
    const auto file = parse_library_name(value_of(quote.values, "missing"));
    const auto nvcc = Version::parse(value_of(quote.values, "nvcc"));
    if (nvcc) goal.cuda_major = nvcc->major();
    if (is_companions && file.component_id() == "cudart" && file.major() &&
        driver_runs(setup, Version{*file.major()}) != Answer::no)
      goal.cuda_major = file.major();
  }
  const bool is_known = framework != nullptr && framework->version &&
                        (finding.cause() == cause::package_skew ||
                         (framework->cuda && framework->cuda->basis > Basis::guessed));
  const bool moves = is_companions ? !is_known : is_of_build(setup, finding);
  if (moves && (is_companions || !setup.story.lists_packages)) add_once(goal.to_replace, finding.framework);
  for (const auto& it : extensions()) {
    if (moves && it.beside_host && it.host == finding.framework && !setup.story.lists_packages)
      add_once(goal.additions, it.package);
  }
}

void add_finding(const Setup& setup, const Finding& finding, Goal& goal) {
  add_once(goal.involved, finding.framework);
  for (const auto& consequence : finding.consequences) add_finding(setup, consequence, goal);
  if (const auto* pair = std::get_if<PackagePair>(&finding.detail)) {
    for (const auto& name : {pair->one.name, pair->other.name}) add_once(goal.to_satisfy, name);
    if (finding.cause() == cause::package_conflict) return;
  }
  if (setup.knowledge.is_hearsay) add_unseen(setup, finding, goal);
  if (!finding.defect.empty()) return add_once(goal.defects, finding.defect);
  if (const auto package = damaged_package(setup, finding); !package.empty()) {
    add_once(finding.cause() == cause::library_damaged ? goal.to_refetch : goal.to_renew, package);
    if (finding.wanted.empty()) return;
  }
  if (is_of_extension(finding)) return add_once(goal.to_rebuild, finding.extension);
  if (is_of_build(setup, finding) && extension_of(setup, finding.framework) != nullptr)
    return add_once(goal.to_rebuild, finding.framework);
  if (is_of_build(setup, finding)) {
    // Where rules found the fault, they will also tell whether a plan leaves it.
    if (std::holds_alternative<Suspicion>(finding.detail) ||
        is_one_of(finding.kind, kind::glibc, kind::executable_stack))
      add_once(goal.to_replace, finding.framework);
    // A message can blame a driver that its number would acquit.
    if (finding.cause() == cause::driver_too_old) add_once(goal.to_older_cuda, finding.framework);
  } else if (can_be_supplied(setup, finding)) {
    add_supplies(setup, finding, goal);
  }
}

FixedLibraries libraries_at_hand(const Setup& setup, const Finding& finding) {
  const auto& cudnn = cudnn_component().id;
  FixedLibraries fixed;
  for (const auto& library : setup.libraries) {
    if (!library.is_installed() || !library.version || library.owner == finding.framework) continue;
    if (library.component == "cudart")
      fixed.cuda = std::max(fixed.cuda, std::optional(library.version->value.first(2)));
    if (library.component == cudnn && !fixed.cudnn) fixed.cudnn = library.version->value;
  }
  if (finding.subject != cudnn) return fixed;
  if (finding.load) fixed.cudnn = version_at(setup, finding.load->path).or_else([&] { return fixed.cudnn; });
  const auto* framework = find_installed(setup, finding.framework);
  if (framework->cuda && (!fixed.cuda || fixed.cuda->major() != framework->cuda->value.major()))
    fixed.cuda = framework->cuda->value.first(1);
  return fixed;
}

}  // namespace

bool is_from_outside(const Load& load) {
  return is_one_of(load.via, Via::library_path, Via::preload, Via::search_path);
}

bool is_of_own_copies(const Setup& setup, const Finding& finding) {
  return !finding.fitting.empty() && finding.fitting.size() >= finding.wanted.size() &&
         std::ranges::all_of(finding.fitting, [&](const CopySet& it) { return is_owned(setup, it); });
}

bool is_of_packages(const Setup& setup, const Finding& finding) {
  // Beside an intruder, nothing that is installed in the environment would be seen.
  if (finding.severity == Severity::note || intruder(setup, finding) != nullptr) return false;
  if (std::holds_alternative<Undriven>(finding.detail) ||
      is_one_of(finding.kind, kind::old_card_in_sight, kind::image_requirement))
    return false;
  if (!finding.extension.empty() && !is_of_extension(finding) && finding.wanted.empty()) return false;
  return is_one_of(finding.cause(), cause::package_skew, cause::package_conflict) ||
         !finding.defect.empty() || is_of_extension(finding) || !damaged_package(setup, finding).empty() ||
         is_of_build(setup, finding) || can_be_supplied(setup, finding) || is_of_other_libraries(finding);
}

Goal goal_of(const Setup& setup, Findings findings, Strings keep) {
  Goal goal{.findings = std::move(findings), .keep = std::move(keep)};
  for (const auto& finding : goal.findings) add_finding(setup, finding, goal);
  return goal;
}

std::optional<Goal> by_eviction(const Setup& setup, Goal goal) {
  for (const auto& finding : goal.findings) {
    const auto* owner = finding.packages.empty() ? nullptr : find_package(setup, finding.packages[0]);
    if (finding.cause() != cause::library_shadowed || owner == nullptr || owner->manager != Manager::pip ||
        component_of_package(owner->name).component == nullptr)
      continue;
    // The other copy has to be one that the search would go on to.
    const auto is_fitting = [&](const Candidate& it) {
      return find_by(finding.fitting, &CopySet::folder, parent(it.path)) != nullptr;
    };
    const auto is_next = [&](const Run& run) {
      return any_where(run.loads, [&](const Load& load) { return any_where(load.candidates, is_fitting); });
    };
    if (setup.knowledge.has_all_files() && finding.load && !any_where(setup.runs, is_next)) continue;
    add_once(goal.to_evict, owner->name);
    std::erase_if(goal.supplies, [&](const Supply& it) { return it.component == finding.subject; });
  }
  return goal.to_evict.empty() ? std::nullopt : std::optional(std::move(goal));
}

std::optional<Goal> by_libraries_at_hand(const Setup& setup, Goal goal) {
  const bool uses_no_wheels =
      setup.knowledge.has_all_files() && !any_where(setup.packages, [](const Package& it) {
        return component_of_package(it.name).component != nullptr;
      });
  const auto* finding = first_where(goal.findings, [&](const Finding& it) {
    const auto* framework = find_installed(setup, it.framework);
    const auto* suspicion = std::get_if<Suspicion>(&it.detail);
    if (framework == nullptr || framework->manager != Manager::pip || is_of_extension(it) ||
        (suspicion != nullptr && suspicion->raised_by != nullptr))
      return false;
    return is_of_other_libraries(it) || (it.cause() == cause::package_skew && uses_no_wheels);
  });
  if (finding == nullptr) return std::nullopt;
  goal.fixed = libraries_at_hand(setup, *finding);
  goal.to_complete.clear();
  // Wheels are no fixture: the ordinary search leaves them be, where that serves.
  const bool are_wheels = std::ranges::all_of(setup.libraries, [](const Library& it) {
    return !it.is_installed() || it.component == "driver" || it.owner.starts_with("nvidia-");
  });
  if (!goal.fixed.any() || are_wheels) return std::nullopt;
  if (is_of_other_libraries(*finding)) add_once(goal.to_replace, finding->framework);
  std::erase_if(goal.supplies, [&](const Supply& it) { return it.framework == finding->framework; });
  return goal;
}

bool is_kept(const std::string& package, const Strings& keep) {
  return any_where(keep, [&](const std::string& given) {
    const auto name = normalise_package_name(given);
    const bool is_companion = !extension_traits(package).host.empty();
    const auto* framework = is_companion ? nullptr : framework_of_package(package);
    const auto* component = component_of_package(package).component;
    return name == package || (framework != nullptr && has(framework->names, name)) ||
           (component != nullptr && component->id == name);
  });
}

}  // namespace cuwhy
