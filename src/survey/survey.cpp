#include "survey/survey.hpp"

#include "base/hiding.hpp"
#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "catalog/releases.hpp"
#include "packaging/record.hpp"
#include "setting/modules.hpp"
#include "setup/completion.hpp"
#include "setup/queries.hpp"
#include "survey/builders.hpp"
#include "survey/copies.hpp"
#include "survey/entering.hpp"
#include "survey/extensions/gpu_packages.hpp"
#include "survey/frameworks/model.hpp"
#include "survey/gaps.hpp"
#include "survey/host/host.hpp"
#include "survey/imports.hpp"
#include "survey/interpreter.hpp"
#include "survey/machine.hpp"
#include "survey/programs.hpp"
#include "survey/records.hpp"
#include "survey/runs.hpp"
#include "survey/runtime.hpp"
#include "survey/sys_path.hpp"

namespace cuwhy {

struct Surveyor::Memory {
  explicit Memory(const FileSystem& disk) : files(remembering_file_system(disk, refusals)), objects(*files) {}

  Result<Target> target_of(const Input& input) {
    const Strings choice = {input.target, input.working_folder, value_of(input.variables, "PATH")};
    if (const auto known = targets.find(choice); known != targets.end()) return known->second;
    auto found = find_target(*files, input);
    if (found) targets[choice] = *found;
    return found;
  }

  const Packages& packages_of(const Setup& setup, const Target& target, const Input& input) {
    const auto [entry, is_new] = packages.try_emplace(setup.python ? setup.python->path : Strings{});
    // A program in a conda environment has that environment's packages, if no Python.
    const Python around_program{.prefix = parent(target.path, input.platform().is_windows() ? 3 : 2),
                                .kind = Python::Kind::conda};
    if (is_new) entry->second = survey_packages(*files, setup.python.value_or(around_program), setup.host);
    return entry->second;
  }

  const CompiledFiles& compiled_files(const Surroundings& around) {
    const auto [entry, is_new] = compiled.try_emplace(around.setup.python->path);
    if (is_new) entry->second = find_compiled_files(around);
    return entry->second;
  }

  const Setting& traced_setting(const Setup& setup, const Input& input) {
    const auto [entry, is_new] = traced.try_emplace(input.variables, input.setting);
    if (is_new)
      trace_origins(outset_of(*files, input), input.variables, setup.python ? setup.python->prefix : "",
                    entry->second);
    return entry->second;
  }

  Refusals refusals;
  std::unique_ptr<FileSystem> files;
  Objects objects;
  LibraryCache libraries;
  std::optional<Setup> machine;
  std::map<Input::Depth, Refusals> refused;
  std::map<Strings, Target> targets;  // by all that choose a Python
  std::map<Variables, Setting> traced;
  std::map<Strings, Packages> packages;                    // by sys.path
  std::map<Strings, CompiledFiles> compiled;               // likewise
  std::map<std::string, std::unique_ptr<Loader>> loaders;  // by target
};

namespace {

void describe_frameworks(const Surroundings& around, Inventory& inventory, Setup& setup) {
  for (const auto* model : framework_models()) {
    auto framework = model->describe(around);
    if (!framework) continue;
    complete_framework(*framework, setup);
    if (uses_cuda(*framework) && framework->cuda && model->find_tools != nullptr)
      framework->tools = model->find_tools(around, inventory, *framework);
    setup.frameworks.push_back(*std::move(framework));
  }
}

// Gives the files all of whose symbols are to be checked.
Strings describe_extensions(const Surroundings& around, const CompiledFiles& compiled,
                            const Packages& packages, std::vector<GpuPackage>& gpu_packages, Setup& setup) {
  gpu_packages = find_gpu_packages(around, compiled, packages);
  for (const auto& package : gpu_packages) setup.extensions.push_back(package.extension);
  Strings gpu_files;
  for (const auto& file : compiled.for_gpus) {
    const auto* extension = extension_of(setup, file.package);
    if (!file.host.empty() || extension == nullptr || extension->loss != Loss::none)
      gpu_files.push_back(file.path);
  }
  append(setup.frameworks, standalone_frameworks(around, compiled));
  return gpu_files;
}

// With `imported`, those that the chosen ones import stay too.
void keep_chosen(const Strings& chosen, bool imported, Setup& setup) {
  const auto is_kept = [&](const std::string& id) {
    return chosen.empty() || any_where(chosen, [&](const std::string& it) {
             return it == id || (imported && has(traits_of(it).imports, id));
           });
  };
  keep_frameworks(setup, is_kept);
  std::erase_if(setup.extensions, [&](const Extension& it) { return !is_kept(it.host); });
}

Result<Strings> checked_imports(const Input& input, const Setup& setup) {
  Strings imports;
  for (const auto& name : input.imports) {
    const auto* info = find_framework(name);
    if (info == nullptr && setup.python && find_installed(setup, name) != nullptr) {
      add_once(imports, name);
      continue;
    }
    if (info == nullptr) return fail(format("--imports takes {}, not '{}'", framework_ids(), name));
    if (find_installed(setup, info->id) == nullptr)
      return fail(format("--imports names {}, which is not installed here", name));
    add_once(imports, info->id);
  }
  return imports;
}

}  // namespace

Surveyor::Surveyor(const FileSystem& files) : memory_(std::make_unique<Memory>(files)) {}
Surveyor::~Surveyor() = default;

const FileSystem& Surveyor::files() const {
  return *memory_->files;
}

Result<Setup> Surveyor::survey(const Input& input) {
  auto& memory = *memory_;
  const auto& files = memory.objects.files();
  const auto found = memory.target_of(input);
  if (!found) return fail(found.error());
  const auto& target = *found;
  auto& loader = memory.loaders[target.path];
  const bool is_new_loader = !loader;
  if (is_new_loader) {
    auto made = loader_for(memory.objects, target.path, input);
    if (!made) return fail(made.error());
    loader = *std::move(made);
  }

  if (!memory.machine) memory.machine = survey_machine(files, input);
  Setup setup = *memory.machine;
  if (const auto assumed = assume_hardware(setup, input.driver, input.gpu); !assumed)
    return fail(assumed.error());
  describe_variables(files, input, setup.host);
  setup.network.settings = read_nccl_settings(files, input.variables);
  loader->describe(setup.host);
  if (is_new_loader) loader->put_first_in_cache(compat_libraries_in_use(memory.objects, setup));

  setup.setting = input.setting;
  if (target.is_python && !target.path.empty()) {
    auto& python = setup.python.emplace(survey_python(files, input, target.path));
    python.first_folder = first_folder(files, input, python);
    python.imports = find_imports(files, python);
  }
  const auto& packages = memory.packages_of(setup, target, input);
  setup.knowledge.packages = packages.scope;
  setup.packages = packages.list;

  Inventory inventory(memory.objects, packages, memory.libraries, setup);
  std::vector<GpuPackage> gpu_packages;
  Strings gpu_files;
  const Surroundings around{memory.objects, input, setup, gpu_packages};
  if (setup.python) {
    describe_frameworks(around, inventory, setup);
    gpu_files = describe_extensions(around, memory.compiled_files(around), packages, gpu_packages, setup);
  }
  if (!target.is_python) setup.frameworks.push_back(describe_program(around, target.path));
  for (const auto& path : target.others) setup.frameworks.push_back(describe_program(around, path));
  const auto imports = checked_imports(input, setup);
  if (!imports) return fail(imports.error());

  keep_chosen(*imports, true, setup);
  Simulator simulator(around, *loader, inventory, target.path, std::move(gpu_files), setup);
  simulator.run_all(*imports);
  setup.builders = find_builders(around, *loader);
  const bool is_thorough = input.depth == Input::Depth::copies;
  if (is_thorough) find_installed_copies(files, input, loader->system_folders(), setup, inventory);
  // That other people's environments are closed, as the first survey goes on to find, is no news.
  note_gaps(files, memory.refused.try_emplace(input.depth, memory.refusals).first->second, packages, setup);
  if (is_thorough) {
    find_copies_elsewhere(files, input, setup, inventory);
    simulator.try_other_copies();
  }
  if (is_thorough && !input.platform().is_windows()) setup.setting = memory.traced_setting(setup, input);
  std::erase_if(setup.setting.inherited, [&](const auto& it) { return it.first == "PATH"; });
  keep_chosen(*imports, false, setup);
  return setup;
}

Result<Setup> Surveyor::survey_without(const Input& input, const std::vector<Package>& packages) {
  const auto& files = *memory_->files;
  std::set<std::string> hidden;
  for (const auto& package : packages) {
    hidden.insert(package.where.name);
    const auto record = files.read_text(join_path(package.where.name, "RECORD"), longest_file_list);
    for (const auto& file : parse_record(record.value_or("")))
      hidden.insert(tidy_path(join_path(package.folder, file.path)));
  }
  const auto remaining = hiding_file_system(files, std::move(hidden));
  Surveyor other(*remaining);
  other.memory_->machine = memory_->machine;
  other.memory_->targets = memory_->targets;
  return other.survey(input);
}

std::optional<Variables> Surveyor::after_module(const Input& input, const Strings& words) const {
  return after_module_command(outset_of(*memory_->files, input), input.variables, words);
}

void Surveyor::adopt(Setup& setup, Run observed) {
  const auto& packages = memory_->packages[setup.python ? setup.python->path : Strings{}];
  Setup described{.python = setup.python};
  Inventory inventory(memory_->objects, packages, memory_->libraries, described);
  for (auto& load : observed.loads) {
    if (load.path.empty()) continue;
    load.path = memory_->objects.files().in_real_folder(load.path);
    const auto* library = inventory.add(load.path, Library::Place::search_path, true);
    if (library != nullptr && library_at(setup, load.path) == nullptr) setup.libraries.push_back(*library);
  }
  setup.runs = {std::move(observed)};
}

}  // namespace cuwhy
