#include "launch/observation.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/causes.hpp"
#include "catalog/components.hpp"
#include "catalog/frameworks.hpp"
#include "plan/plan.hpp"
#include "setup/queries.hpp"
#include "survey/entering.hpp"

namespace cuwhy {
namespace {

// The frameworks whose own files are mapped, in that order.
Strings frameworks_seen(const Setup& setup, const std::vector<Load>& loads) {
  Strings seen;
  for (const auto& load : loads) {
    for (const auto& framework : setup.python ? setup.frameworks : std::vector<Framework>{}) {
      if (is_within(load.path, framework.folder)) add_once(seen, framework.id);
    }
  }
  return seen;
}

// pip renames a folder that it is about to remove, with a tilde for its first letter.
bool is_of_gpu_package(const Setup& setup, const std::string& path) {
  const auto* site = setup.python ? first_where(setup.python->path,
                                                [&](const std::string& it) {
                                                  return is_within(path, it) && it.ends_with("-packages");
                                                })
                                  : nullptr;
  const std::string module(site != nullptr ? before(std::string_view(path).substr(site->size() + 1), "/")
                                           : "");
  const auto is_renamed = [&](const FrameworkInfo& it) {
    return module.starts_with('~') && module.size() > 2 && module.contains(it.id.substr(2));
  };
  const auto* component = component_of_library(path);
  // A driver that is upgraded under a running process has its own findings.
  return (component != nullptr && component->id != "driver") || module == "nvidia" ||
         framework_of_module(module) != nullptr || any_where(frameworks(), is_renamed);
}

// Redirects for the files that the process has and the prediction has not.
std::vector<Redirect> corrections(const FileSystem& files, const Setup& predicted,
                                  const std::vector<Load>& loads, std::vector<Surprise>& surprises) {
  std::vector<Redirect> redirects;
  const auto real = [&](const std::string& path) { return files.real_path(path).value_or(path); };
  for (const auto& load : loads) {
    const auto name = parse_library_name(load.path);
    if (name.component == nullptr || !load.mapped) continue;
    const Load* expected = nullptr;
    bool foreseen = false;
    for (const auto& run : predicted.runs) {
      for (const auto& it : run.loads) {
        const auto asked = parse_library_name(it.name);
        if (asked.stem != name.stem ||
            (asked.suffix && name.suffix && asked.major() != name.major() && name.stem != "cuda"))
          continue;
        foreseen = foreseen || (!it.path.empty() && real(it.path) == real(load.path));
        expected = &it;
      }
    }
    if (foreseen) continue;
    surprises.push_back({load.path, expected != nullptr ? std::optional(expected->path) : std::nullopt});
    const auto major = name.stem == "cuda" ? 1 : name.major().value_or(0);
    if (expected != nullptr) redirects.push_back({format("lib{}.so.{}", name.stem, major), load.path});
  }
  return redirects;
}

// What the loader would have said, had cuDNN let it.
void explain_failures(const Setup& predicted, std::vector<Load>& loads, std::vector<Surprise>& surprises) {
  for (auto& load : loads) {
    for (const auto& run : predicted.runs) {
      const auto* twin = first_where(run.loads, [&](const Load& it) {
        return it.path == load.path && (!load.path.empty() || it.name == load.name);
      });
      if (twin == nullptr) continue;
      load.framework = twin->framework;
      load.by_dlopen = twin->by_dlopen;
      if (load.fault && twin->fault) load.optional = twin->optional;
      if (load.fault.kind == LoadFault::Kind::hidden && twin->fault) load.fault = twin->fault;
    }
    if (load.fault.kind == LoadFault::Kind::hidden && component_of_library(load.path) != nullptr &&
        load.framework.empty()) {
      surprises.push_back({.path = load.path, .was_dropped = true});
    }
  }
}

}  // namespace

Result<Observed> diagnose_observed(const FileSystem& files, Surveyor& surveyor, Input input,
                                   const Observation& observation, const Setup& said) {
  input.outset = {input.variables, input.working_folder};
  input.variables = observation.variables;
  input.arguments = observation.arguments;
  apply_python_options(input);
  input.setting.kind = Setting::Kind::process;
  input.setting.is_kernel = input.setting.is_kernel || any_where(input.arguments, [](const std::string& it) {
                              return it.contains("ipykernel");
                            });
  input.working_folder = observation.working_folder;
  if (input.target.empty()) input.target = observation.program;
  auto loads = observation.loads;
  for (auto& load : loads) {
    for (auto* path : {&load.path, &load.needed_by}) {
      if (!path->empty()) *path = files.in_real_folder(join_path(input.working_folder, *path));
    }
  }
  auto predicted = surveyor.survey(input);
  if (predicted && input.imports.empty()) {
    input.imports = frameworks_seen(*predicted, loads);
    predicted = surveyor.survey(input);
  }
  if (!predicted) return fail(predicted.error());

  Observed observed;
  std::ranges::copy_if(observation.deleted, std::back_inserter(input.setting.replaced_files),
                       [&](const std::string& it) { return is_of_gpu_package(*predicted, it); });
  std::erase_if(loads, [&](const Load& it) { return has(input.setting.replaced_files, it.path); });
  input.redirects = corrections(files, *predicted, loads, observed.surprises);
  auto symptoms = said.symptoms;
  // What the command says of this machine's hardware tells nothing about the one described.
  std::erase_if(symptoms, [&](const Symptom& it) {
    return !input.driver.empty() && is_one_of(find_signature(it.signature)->subject, "driver", "gpu");
  });
  const auto examined = examine(surveyor, input, symptoms);
  if (!examined) return fail(examined.error());
  // A fix cannot be tried on a model that had to be corrected.
  observed.diagnosis =
      input.redirects.empty() ? prescribe(surveyor, *examined) : plan(examined->setup, examined->findings);
  explain_failures(examined->setup, loads, observed.surprises);
  surveyor.adopt(observed.diagnosis.setup,
                 {.imports = input.imports, .observed = true, .loads = std::move(loads)});
  return observed;
}

Result<Observation> observe_process(const FileSystem& files, int pid) {
  const auto folder = format("/proc/{}/", pid);
  std::map<std::string, std::string> texts;
  for (const std::string name : {"environ", "cmdline", "maps"}) {
    const auto read = read_pieces(folder + name, [&](std::string_view piece) {
      texts[name] += piece;
      return true;
    });
    if (read) continue;
    return fail(read.error().kind == Error::Kind::absent
                    ? format("there is no process {}", pid)
                    : format("process {}: {}; it must be your own", pid, read.error().message));
  }
  constexpr std::string_view zero("\0", 1);
  Observation observation{.program = std::string(before(texts["cmdline"], zero)),
                          .working_folder = files.read_link(folder + "cwd").value_or("/")};
  for (const auto entry : words(texts["environ"], zero))
    observation.variables.emplace(before(entry, "="), after(entry, "="));
  for (const auto word : words(after(texts["cmdline"], zero), zero)) observation.arguments.emplace_back(word);
  // argv[0] keeps the environment that /proc/PID/exe has resolved away, unless the program has rewritten it.
  const auto executable = files.read_link(folder + "exe").value_or("");
  if (executable.empty()) return fail(format("process {} has ended, or is the kernel's", pid));
  const auto named = files.find_program(observation.program, value_of(observation.variables, "PATH"),
                                        observation.working_folder);
  const auto in_venv = join_path(value_of(observation.variables, "VIRTUAL_ENV"), "bin/python");
  observation.program = named && files.real_path(*named) == executable ? *named
                        : files.real_path(in_venv) == executable       ? in_venv
                                                                       : executable;

  // Later mappings lie at lower addresses.
  const auto lines = words(texts["maps"], "\n");
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    const std::string path(before(line->substr(std::min(line->size(), line->find('/'))), " (deleted)"));
    // NFS renames a file that is removed while it is in use.
    if ((line->ends_with(" (deleted)") && file_name(path).contains(".so")) ||
        file_name(path).starts_with(".nfs"))
      add_once(observation.deleted, path);
    if (file_name(path).contains(".so") && find_by(observation.loads, &Load::path, path) == nullptr) {
      observation.loads.push_back({.name = std::string(file_name(path)), .path = path, .mapped = true});
    }
  }
  return observation;
}

}  // namespace cuwhy
