#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "report/findings/statement.hpp"
#include "report/phrases.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

// For someone who has never heard of RPATH.
std::string why_it_wins(const Setup& setup, const Precedence& precedence) {
  const auto asker = file_name(precedence.asker);
  const auto folder = short_path(setup, parent(precedence.path));
  switch (precedence.via) {
    case Via::library_path: return folder + " is on LD_LIBRARY_PATH";
    case Via::rpath:
      return format("{} was built to look in that folder first, even before LD_LIBRARY_PATH (RPATH)", asker);
    case Via::runpath: return format("{} was built to look in that folder (RUNPATH)", asker);
    case Via::preload: return "LD_PRELOAD names it";
    case Via::path: return "the framework opens it by its full path";
    case Via::search_path: return folder + " comes first on PATH";
    case Via::own_folder:
    case Via::added_folder:
    case Via::dll_directory: return "the framework, or its Python, has Windows look in that folder first";
    case Via::program_folder: return "Windows looks beside the program first";
    case Via::working_folder: return "Windows looks in the working folder before PATH";
    case Via::cache:
    case Via::default_folder:
      return setup.platform().is_windows() ? format("Windows looks in {} before PATH", folder)
                                           : "it is the system's copy, and nothing points at the other";
    case Via::loaded: return precedence.earlier + " has loaded it already";
    default: return "";
  }
}

void add_precedence(const Case& it, const Precedence& precedence) {
  if (const auto why = why_it_wins(it.setup, precedence); !why.empty())
    it.said.evidence.push_back({"it wins because " + why, precedence.path});
}

Location place_of(const Library& library) {
  return !library.path.empty() ? parent(library.path) : library.version ? library.version->where : Location{};
}

Evidence version_evidence(const Case& it, const Library& library, Location where) {
  return {format("{} is version {}", file_name(library.path), library.version->value), std::move(where),
          it.setup.knowledge.has_all_files() && file_name(library.path) == file_name(it.finding.load->path)};
}

bool lies_beside(const Setup& setup, const CopyFault& fault) {
  return fault.among_parts && fault.culprit && fault.partner &&
         provenance(setup, *fault.culprit) == provenance(setup, *fault.partner);
}

// What follows the culprit's name.
std::string trouble_phrase(const Case& it, const CopyFault& fault) {
  const auto& [setup, finding, framework, said] = it;
  const auto& load = *finding.load;
  const auto& trouble = fault.trouble;
  if (fault.misfit) return misfit_phrase(setup, framework, *fault.culprit, fault.misfit);
  if (trouble == kind::glibc)
    return format("cannot run on this system: it needs glibc {}{}", load.fault.version_number(),
                  setup.host.glibc ? format(", and this has {}", setup.host.glibc->value) : "");
  if (trouble == kind::system_library)
    return format("needs {}, which {} is too old to have", load.fault.detail,
                  short_path(setup, load.fault.provider));
  if (trouble == kind::part_fails)
    return format("cannot load its part {}", parse_library_name(load.name).stem);
  if (trouble == kind::parts_differ)
    return format("supplies {} to {}", file_name(fault.culprit->path), describe(setup, *fault.partner));
  if (trouble == kind::symbol_missing)
    return format("needs {}, which nothing that loads has", load.fault.detail);
  if (lies_beside(setup, fault))
    return format("does not go with the {} beside it, which is of {}", file_name(fault.partner->path),
                  fault.partner->version ? fault.partner->version->value.str() : "another release");
  return "does not go with " + (fault.partner       ? describe(setup, *fault.partner)
                                : fault.among_parts ? "its other parts"
                                                    : describe(framework));
}

void add_link_evidence(const Case& it, const CopyFault& fault) {
  const auto& load = *it.finding.load;
  const Location where = load.where ? load.where : load.path;
  if (fault.trouble.cause == cause::host_too_old)
    it.said.evidence.push_back({format("{} needs {} from {}", file_name(load.path), load.fault.detail,
                                       file_name(load.fault.provider)),
                                where});
  if (is_one_of(fault.trouble, kind::symbol_missing, kind::function_missing, kind::will_not_link))
    it.said.evidence.push_back(
        {format("{} needs {}, which is not there", file_name(load.name), load.fault.detail), where});
}

void add_version_evidence(const Case& it, const CopyFault& fault) {
  auto& evidence = it.said.evidence;
  if (fault.trouble == kind::below_minimum) {
    const auto& minimum = need_for(it.framework, it.finding.subject)->minimum;
    evidence.push_back({format("{} needs {} {} or later", describe(it.framework),
                               title_of(it.finding.subject), minimum.value),
                        minimum.where});
  }
  if (fault.misfit && fault.culprit->version)
    evidence.push_back(version_evidence(it, *fault.culprit, fault.culprit->version->where));
  if (fault.trouble != kind::parts_differ) return;
  for (const auto& part : {*fault.partner, *fault.culprit})
    evidence.push_back(version_evidence(it, part, part.path));
}

std::string why_path_fails(const Setup& setup, const Library& copy) {
  if (!setup.platform().is_windows() || !setup.python || copy.place != Library::Place::search_path ||
      !copy.owner.empty() || copy.path.empty())
    return "";
  return setup.python->is_from_store()
             ? "its folder is on PATH, but Python from the Microsoft Store looks there for no DLL"
             : "its folder is on PATH, but from 3.8 Python does not look there for what its modules need";
}

// Windows names another file than the one at fault.
std::string as_windows_reports(const Load& load) {
  if (load.by_dlopen && load.path.empty()) return "";
  if (load.fault.kind == LoadFault::Kind::symbol_missing)
    return " Windows calls it error 127, \"The specified procedure could not be found\".";
  if (load.fault.kind != LoadFault::Kind::not_found || !load.candidates.empty()) return "";
  return " Windows calls it error 126, \"The specified module could not be found\", and names a file that is "
         "there.";
}

void state_nowhere(const Case& it, const Absence& absence, const std::string& asker) {
  const auto& [setup, finding, framework, said] = it;
  const bool surveyed = setup.knowledge.has_all_files();
  said.summary = format("{} needs {}, {}", asker, file_name(finding.load->name),
                        !absence.unfit.empty() ? "and no usable copy is installed"
                        : surveyed             ? "which is not installed"
                                               : "which it cannot find");
  for (const auto& [copy, misfit, trial] : absence.unfit) {
    const auto why =
        misfit ? misfit_phrase(setup, framework, copy, misfit) : "would not load: " + trial_phrase(trial);
    said.evidence.push_back({format("{} {}", describe(setup, copy), why), copy.path});
  }
  if (surveyed && absence.unfit.empty())
    said.evidence.push_back({"it is in no folder that is searched for libraries, nor in the usual places",
                             finding.load->needed_by});
}

}  // namespace

void state_copy(const Case& it, const CopyFault& fault) {
  const auto& [setup, finding, framework, said] = it;
  const auto& load = *finding.load;
  const auto* component = find_component(finding.subject);
  const auto name = fault.culprit          ? describe(setup, *fault.culprit)
                    : component != nullptr ? component->title
                                           : std::string(file_name(load.name));
  const auto words = trouble_phrase(it, fault);
  said.summary = format("{} {}", name, words);
  add_link_evidence(it, fault);
  if (fault.better) {
    const auto better = describe(setup, *fault.better);
    const bool against_better = fault.partner && set_of(*fault.partner) == set_of(*fault.better) &&
                                (fault.trouble == kind::parts_differ || !lies_beside(setup, fault));
    const bool culprit_wins =
        !fault.winner || (fault.culprit && fault.winner->path == fault.culprit->path && !against_better);
    said.summary = culprit_wins ? format("{} loads in place of {}, and {}", name, better, words)
                                : format("{} loads in place of a part of {}, and the two do not go together",
                                         describe(setup, *fault.winner), better);
    add_precedence(it, fault.precedence);
    said.evidence.push_back(better_copy(setup, *fault.better, place_of(*fault.better)));
  }
  add_version_evidence(it, fault);
  if (fault.trouble.cause == cause::host_too_old && finding.is_error() && component != nullptr &&
      !component->shim.empty() && parse_library_name(load.name).stem != component->shim) {
    said.effect =
        "The first convolution will fail, with \"Unable to load any of\" or "
        "CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED. Matrix products use cuBLAS and will work.";
  }
}

void state_stranger(const Case& it, const Stranger& stranger) {
  it.said.summary =
      format("{} loads in place of this environment's {} {}. {}", describe(it.setup, stranger.copy),
             stranger.own.name, stranger.own.version,
             stranger.copy.version ? "It fits, so this should work"
                                   : "It has the functions that are needed, but its version cannot be read");
  add_precedence(it, stranger.precedence);
}

void state_absence(const Case& it, const Absence& absence) {
  const auto& [setup, finding, framework, said] = it;
  const auto& load = *finding.load;
  const auto asker = load.extension.empty() ? describe(framework) : load.extension;
  const auto file = file_name(load.name);
  if (absence.loser) {
    said.summary = format("{} is gone from the installed package {} {}", file, absence.loser->name,
                          absence.loser->version);
    said.evidence = {{"the package is still listed as installed", absence.loser->where}};
    if (absence.is_replaced)
      said.evidence.push_back({"another release's file is taken in its place, and does not fit", load.path});
    return;
  }
  if (!absence.installed) return state_nowhere(it, absence, asker);
  const auto& copy = *absence.installed;
  if (finding.kind == kind::not_searched) {
    said.summary =
        format("{} is installed, but {} does not look there for {}", describe(setup, copy), asker, file);
    said.evidence = {{is_unproven(setup, &framework, copy)
                          ? "this copy has the functions that are needed, but its version cannot be read"
                          : "this copy would work, if it were found",
                      place_of(copy)}};
    if (const auto why = why_path_fails(setup, copy); !why.empty()) said.evidence.push_back({why});
    return;
  }
  said.summary = finding.kind == kind::other_cudnn_installed
                     ? format("{} needs {} {} ({}), and the one installed is {}", asker,
                              title_of(finding.subject), absence.needed, file, absence.present)
                     : format("{} was built for CUDA {} and needs {}, but the CUDA installed is {}",
                              absence.by_library ? format("A library that {} loads", asker) : asker,
                              absence.needed, file, absence.present);
  said.evidence = {{"installed: " + describe(setup, copy), copy.path.empty() ? place_of(copy) : copy.path}};
}

void state_damage(const Case& it, const Damage& damage) {
  const auto& path = it.finding.load->path;
  auto owners = it.finding.packages;
  if (owners.empty() && it.finding.kind == kind::executable_stack) owners = {it.framework.id};
  it.said.summary = format("{}{} cannot be loaded: {}", short_path(it.setup, path),
                           owners.empty() ? "" : format(", of {},", owners[0]),
                           damage ? damage.reason() : "it is not a usable library");
  it.said.evidence = {{damage ? damage.reason() : "the system refused to load this file", path}};
  if (damage.kind == Damage::Kind::truncated && !it.setup.platform().is_windows())
    it.said.effect = "The process will die with \"Bus error\", or report that the file is too short.";
}

void state_runtime(const Case& it) {
  const auto& load = *it.finding.load;
  if (load.path.empty()) {
    it.said.summary =
        format("{} needs {}, and Microsoft's Visual C++ runtime, of which that is a part, is not installed",
               describe(it.framework), lower(load.name));
    return;
  }
  it.said = {
      format("{} needs Microsoft's Visual C++ runtime {} or later, and the one in {} is older",
             describe(it.framework), load.fault.version_number(),
             short_path(it.setup, parent(load.fault.provider))),
      {{format("this is the {} that loads", file_name(load.fault.provider)), load.fault.provider}},
      "The import will fail with \"DLL load failed\" or error 1114, or Python will end without a word."};
}

void state_tool(const Case& it, const ToolFault& fault) {
  const auto& [setup, finding, framework, said] = it;
  const auto& tool = fault.tool;
  if (fault.trouble == kind::compiler_warning) {
    said.summary = format("ptxas {} is newer than the driver. XLA's warning about that is harmless",
                          fault.used->version->value.first(2));
    return;
  }
  const auto& own_effect = traits_of(framework.id).compiler_failure;
  said.effect = own_effect.empty() ? component_traits(tool.component).effect : own_effect;
  if (fault.trouble == kind::tool_absent) {
    said.summary = format("{} finds {}, which it needs to compile for the GPU", describe(framework),
                          finding.wanted.size() > 1 ? "neither ptxas nor libdevice" : "no " + tool.component);
    said.evidence = {{format("it is not in NVIDIA's nvcc wheel, {}{}, or in another toolkit that is searched",
                             tool.component == "ptxas" ? "on PATH, " : "",
                             setup.platform().is_windows() ? "under Program Files" : "in /usr/local/cuda"),
                      framework.folder}};
    for (const auto& candidate : tool.candidates)
      said.evidence.push_back({candidate.damage.reason(), candidate.path});
  } else {
    const auto words =
        fault.trouble == kind::compiler_older_than_gpu
            ? format("cannot compile for this GPU ({}), which needs {} or later", sm_name(fault.gpu),
                     fault.limit)
        : fault.trouble == kind::dropped_by_compiler
            ? format("no longer compiles for this GPU ({})", sm_name(fault.gpu))
            : format("makes code that the driver, which knows CUDA up to {}, cannot load", fault.limit);
    said.summary = format("{} {}", describe(setup, *fault.used), words);
    said.evidence = {{format("this is the ptxas that {} runs", describe(framework)), tool.path}};
  }
  if (fault.better) said.evidence.push_back(better_copy(setup, *fault.better, fault.better->path));
}

std::string effect_of_load(const Case& it) {
  const auto& [setup, finding, framework, said] = it;
  const auto* component = find_component(finding.subject);
  if (component != nullptr && !finding.is_error() &&
      has(component->dispensable, parse_library_name(finding.load->name).stem))
    return "This cuDNN starts without that part, but many convolutions will find no engine, or a slow one.";
  auto effect =
      component != nullptr ? component->effect : format("{} will fail as it starts.", describe(framework));
  const auto& failure = traits_of(framework.id).failure;
  if (component != nullptr && (component->built_against || component->id == "cudart") && !failure.empty())
    effect += ' ' + failure;
  return setup.platform().is_windows() && setup.knowledge.has_all_files()
             ? effect + as_windows_reports(*finding.load)
             : effect;
}

}  // namespace cuwhy
