// First what goes wrong: a file is absent, damaged, will not link, or is of the wrong release. Then
// the deepest cause: if a copy that would do is installed, the fault is that it loses the search.
#include "diagnose/component.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "catalog/frameworks.hpp"
#include "diagnose/copies.hpp"
#include "diagnose/rules.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

// A preload that the framework never asks for by name is mapped, but not used; nor is what only it needs.
// CUDA 13's wheels are preloaded beside CUDA 12's in this way.
bool is_idle(const Run& run, const Load& load) {
  const auto is_preload = [](const Load& it) {
    return it.optional && is_one_of(it.via, Via::path, Via::redirect);
  };
  if (!load.optional) return false;
  if (!load.mapped || is_preload(load)) return true;
  const auto brings_it = [&](const Load& it) { return it.path == load.needed_by; };
  return any_where(run.loads, [&](const Load& it) { return brings_it(it) && is_preload(it); }) &&
         !any_where(run.loads, [&](const Load& it) { return brings_it(it) && !it.optional; });
}

// cuSOLVER has one name in CUDA 11 and 12, and brings the cuBLAS of its own. The framework never uses that.
bool serves_another_cuda(const Setup& setup, const Framework& framework, const Load& load,
                         const Library& library) {
  return !load.by_dlopen && !component_traits(library.component).built_against &&
         library_at(setup, load.needed_by) != nullptr &&
         misfit(setup, framework, library).kind == Misfit::Kind::wrong_cuda;
}

Precedence precedence_of(const Run& run, const Load& load) {
  const auto* first = load.via != Via::loaded ? &load : first_where(run.loads, [&](const Load& it) {
    return it.path == load.path && it.via != Via::loaded;
  });
  if (first == nullptr) return {.path = load.path};
  if (first->framework != load.framework && first->via != Via::preload)
    return {.via = Via::loaded, .path = load.path, .earlier = first->framework};
  return {first->via, load.path, first->needed_by};
}

Kind shadowing_by(Via via) {
  switch (via) {
    case Via::library_path:
    case Via::search_path: return kind::by_library_path;
    case Via::preload: return kind::by_preload;
    case Via::loaded: return kind::by_earlier_import;
    default: return kind::by_search_order;
  }
}

Kind kind_of(const Misfit& misfit) {
  switch (misfit.kind) {
    case Misfit::Kind::wrong_major: return kind::other_cudnn_loads;
    case Misfit::Kind::wrong_cuda: return kind::library_for_other_cuda;
    case Misfit::Kind::gpu_too_old: return kind::dropped_by_library;
    default: return kind::below_minimum;
  }
}

class ComponentCase {
 public:
  ComponentCase(const Setup& setup, const Run& run, const Framework& framework, std::string component)
      : setup_(setup),
        run_(run),
        framework_(framework),
        component_(std::move(component)),
        traits_(component_traits(component_)) {
    Strings paths;
    for (const auto& library : setup.libraries) {
      if (library.component != component_) continue;
      paths.push_back(library.path);
      append(paths, library.aliases);
    }
    for (const auto& load : run.loads) {
      if (!has(paths, load.path) || load.framework != framework.id || !load.extension.empty()) continue;
      const auto* library = library_at(setup, load.path);
      if (library == nullptr || library->component != component_ || is_idle(run, load) ||
          serves_another_cuda(setup, framework, load, *library))
        continue;
      loads_.push_back(&load);
      add_once(files_, library);
    }
  }

  std::optional<Finding> judge() const {
    const auto* failed = first_where(run_.loads, [&](const Load& load) {
      return load.fault && !load.optional && load.framework == framework_.id && load.extension.empty() &&
             blame(load.name, load.fault) == component_;
    });
    // A file of the wrong CUDA or major explains its own failures.
    auto wrong = wrong_release();
    if (failed != nullptr &&
        (!wrong || is_one_of(wrong->cause(), cause::library_too_old, cause::gpu_unsupported)))
      return failure(*failed);
    return wrong.or_else([&] { return mixed_parts(); }).or_else([&] { return lost_engines(); }).or_else([&] {
      return foreign_copy();
    });
  }

  Finding failure(const Load& load) const {
    using enum LoadFault::Kind;
    const auto& fault = load.fault;
    const auto family = fault.version_family();
    const auto* bad = first_where(load.candidates, [](const Candidate& it) { return bool(it.damage); });
    if (fault.damage.kind == Damage::Kind::executable_stack)
      return located({.kind = kind::executable_stack, .subject = "framework", .detail = fault.damage}, load);
    if (fault.kind == damaged) return damage(load, load.path, fault.damage);
    if (fault.kind == not_found && bad != nullptr) return damage(load, bad->path, bad->damage);
    if (family == "MSVC" || (setup_.knowledge.has_all_files() && is_msvc_runtime(load.name))) {
      // The code that would fail with an old runtime may never run.
      return located({.kind = kind::msvc_runtime,
                      .confidence = load.path.empty() ? Confidence::certain : Confidence::likely,
                      .subject = "host"},
                     load);
    }
    if (fault.kind == not_found) return located(explain_absence(setup_, run_, framework_, load), load);
    if (fault.kind == hidden) return hidden_failure(load);
    if (auto lost = part_from_elsewhere(load)) return *lost;
    if (is_one_of(family, "GLIBC", "GLIBCXX", "CXXABI", "GCC", "OMP", "GOMP", "ZLIB")) return old_host(load);
    return unlinkable(load);
  }

 private:
  Finding located(Finding finding, const Load& load) const {
    finding.framework = framework_.id;
    finding.imports = run_.imports;
    finding.load = load;
    return finding;
  }

  CopySet wanted() const {
    std::optional<int> major = traits_.built_against && framework_.cudnn
                                   ? std::optional(framework_.cudnn->value.major())
                                   : std::nullopt;
    if (!major && framework_.cuda) major = traits_.file_major(framework_.cuda->value.major());
    if (!major && !files_.empty()) major = files_[0]->major;
    return {component_, "", major.value_or(0)};
  }

  const Load& load_of(const Library* library, const Load& otherwise) const {
    const auto* load =
        first_where(loads_, [&](const Load* it) { return library_at(setup_, it->path) == library; });
    return load != nullptr ? **load : otherwise;
  }

  // If an installed copy would do, the cause is that it loses.
  Finding conclude(CopyFault fault, const Library* culprit, const Load& load) const {
    Finding finding{.kind = fault.trouble,
                    .confidence = confidence_from(setup_, fault.misfit.basis),
                    .subject = component_.empty() ? "framework" : component_};
    fault.culprit = copy_of(culprit);
    if (!component_.empty()) {
      finding.wanted = {wanted()};
      finding.packages = owners_of(culprit);
      const auto fitting = culprit != nullptr || setup_.knowledge.has_all_files()
                               ? fitting_copies(setup_, run_, framework_, wanted(), culprit)
                               : std::vector<const Library*>{};
      if (!fitting.empty() && !fitting[0]->path.empty()) finding.fitting = {set_of(*fitting[0])};
      if (!fitting.empty() && fitting[0]->is_installed())
        blame_search(*fitting[0], culprit, load, fault, finding);
    }
    finding.detail = std::move(fault);
    return located(std::move(finding), load);
  }

  void blame_search(const Library& better, const Library* culprit, const Load& load, CopyFault& fault,
                    Finding& finding) const {
    // Of mixed parts, the intruder is the one that is not from the good set.
    const auto* intruder =
        first_where(files_, [&](const Library* it) { return set_of(*it) != set_of(better); });
    const auto* winner = culprit != nullptr && set_of(*culprit) != set_of(better) ? culprit
                         : intruder != nullptr                                    ? *intruder
                                                                                  : culprit;
    // A part that its own shim brings along wins for the shim's reason.
    const auto* first = winner == nullptr ? nullptr : first_where(files_, [&](const Library* it) {
      return set_of(*it) == set_of(*winner);
    });
    const auto& winning = load_of(first != nullptr ? *first : winner, load);
    fault.better = better;
    fault.winner = copy_of(winner);
    fault.precedence = precedence_of(run_, winning);
    finding.kind = shadowing_by(fault.precedence.via);
    finding.packages = owners_of(winner);
    finding.intruder = parent(winning.path);
  }

  static Strings owners_of(const Library* library) {
    return library != nullptr && !library->owner.empty() ? Strings{library->owner} : Strings{};
  }

  Finding damage(const Load& load, const std::string& path, const Damage& damage) const {
    auto finding = conclude({kind::bad_file}, nullptr, load);
    finding.kind = kind::bad_file;
    finding.detail = damage;
    finding.load->path = path;
    finding.packages = owners_of(library_at(setup_, path));
    return finding;
  }

  Finding old_host(const Load& load) const {
    auto finding = conclude({load.fault.version_family() == "GLIBC" ? kind::glibc : kind::system_library},
                            library_at(setup_, load.path), load);
    if (component_.empty()) finding.subject = "host";
    const auto is_preloaded = [&](const Load& it) {
      return it.via == Via::preload && is_one_of(it.path, load.path, load.fault.provider);
    };
    if (finding.cause() == cause::host_too_old && any_where(run_.loads, is_preloaded))
      finding.kind = kind::bad_preload;
    return finding;
  }

  Finding unlinkable(const Load& load) const {
    const auto* needer = library_at(setup_, load.path);
    const bool internal = parse_library_name(load.name).component_id() == component_;
    const auto* lead = lead_of(files_);
    // The framework asking for a function that its library lacks means that the library is too old.
    const auto trouble = component_.empty() ? kind::symbol_missing
                         : needer == nullptr && parse_library_name(load.name).component == nullptr
                             ? kind::function_missing
                             : kind::will_not_link;
    const auto* partner = !internal ? needer : lead != needer ? lead : nullptr;
    auto finding = conclude({.trouble = trouble, .partner = copy_of(partner), .among_parts = internal},
                            internal && needer != nullptr ? needer : lead, load);
    if (!setup_.knowledge.has_all_files() && finding.cause() != cause::library_shadowed)
      finding.confidence = Confidence::possible;
    return finding;
  }

  // cuDNN 9 names its own version when it cannot load a part, and hides why.
  Finding hidden_failure(const Load& load) const {
    const auto* asker = library_at(setup_, load.path);
    // The version of a shim that the framework brings says nothing of the installed copy.
    const bool own_shim = traits_of(framework_.id).bundles_shim || framework_.id.empty();
    if (asker != nullptr && (!own_shim || parse_library_name(load.name).stem.contains("engines"))) {
      auto finding = conclude({kind::part_fails}, asker, load);
      if (finding.cause() == cause::library_shadowed) return finding;
    }
    return located(explain_absence(setup_, run_, framework_, load), load);
  }

  // A part that its own package has lost, with another release's taken in its place.
  std::optional<Finding> part_from_elsewhere(const Load& load) const {
    if (!traits_.checks_parts || !setup_.knowledge.has_all_files() ||
        parse_library_name(load.name).component != &traits_)
      return std::nullopt;
    auto finding = explain_absence(setup_, run_, framework_, load);
    if (finding.kind != kind::lost_by_package) return std::nullopt;
    std::get<Absence>(finding.detail).is_replaced = true;
    return located(finding, load);
  }

  std::optional<Finding> wrong_release() const {
    const auto* lead = lead_of(files_);
    // A shim that is too old lacks the newer functions, whatever parts are behind it.
    for (const auto* file : files_) {
      if (file->stem == traits_.shim && !misfit(setup_, framework_, *lead) &&
          misfit(setup_, framework_, *file).kind == Misfit::Kind::too_old)
        lead = file;
    }
    const auto why = lead != nullptr ? misfit(setup_, framework_, *lead) : Misfit{};
    if (!why) return std::nullopt;
    return conclude({.trouble = kind_of(why), .misfit = why}, lead, load_of(lead, *loads_[0]));
  }

  // The shim only forwards calls, so it may be of another release.
  std::optional<Finding> mixed_parts() const {
    const auto* lead = lead_of(files_);
    if (lead == nullptr || !lead->version) return std::nullopt;
    for (const auto* file : files_) {
      if (file->stem == traits_.shim || !file->version ||
          file->version->value.first(3).agrees_with(lead->version->value.first(3)))
        continue;
      const auto& load = load_of(file, *loads_[0]);
      if (auto lost = part_from_elsewhere(load)) return lost;
      auto finding =
          conclude({.trouble = kind::parts_differ, .partner = *lead, .among_parts = true}, file, load);
      if (!traits_.checks_parts) finding.confidence = std::max(finding.confidence, Confidence::likely);
      return finding;
    }
    return std::nullopt;
  }

  std::optional<Finding> lost_engines() const {
    for (const auto& load : run_.loads) {
      if (load.framework != framework_.id || !load.fault || load.via == Via::path ||
          !has(traits_.dispensable, parse_library_name(load.name).stem))
        continue;
      auto finding = failure(load);
      finding.severity = Severity::warning;
      return finding;
    }
    return std::nullopt;
  }

  std::optional<Finding> foreign_copy() const {
    const auto* lead = lead_of(files_);
    if (lead == nullptr || !setup_.knowledge.has_all_files() || lead->place == Library::Place::environment ||
        !lead->owner.empty())
      return std::nullopt;
    const auto& load = load_of(lead, *loads_[0]);
    const auto* own = first_where(setup_.packages, [&](const Package& it) {
      const auto number = it.number();
      return it.is_in_use() && component_of_package(it.name).component == &traits_ && number &&
             number->major() == lead->major && !(lead->version && lead->version->value.agrees_with(*number));
    });
    const auto is_chosen = [&](const Load& it) {
      return it.via == Via::redirect && library_at(setup_, it.path) == lead;
    };
    if (own == nullptr || any_where(run_.loads, is_chosen)) return std::nullopt;
    Finding finding{.kind = kind::fitting_stranger,
                    .severity = Severity::warning,
                    .subject = component_,
                    .detail = Stranger{*lead, *own, precedence_of(run_, load)},
                    .intruder = parent(load.path)};
    // No fix is needed; but if the same folder breaks another component, all should come home together.
    const auto fitting = fitting_copies(setup_, run_, framework_, wanted(), lead);
    if (!fitting.empty() && fitting[0]->place == Library::Place::environment)
      finding.fitting = {set_of(*fitting[0])};
    return located(finding, load);
  }

  const Setup& setup_;
  const Run& run_;
  const Framework& framework_;
  std::string component_;
  const Component& traits_;
  std::vector<const Load*> loads_;
  std::vector<const Library*> files_;
};

}  // namespace

std::optional<Finding> judge_component(const Setup& setup, const Run& run, const Framework& framework,
                                       const std::string& component) {
  return ComponentCase(setup, run, framework, component).judge();
}

Finding judge_failure(const Setup& setup, const Run& run, const Framework& framework, const Load& load) {
  return ComponentCase(setup, run, framework, blame(load.name, load.fault)).failure(load);
}

}  // namespace cuwhy
