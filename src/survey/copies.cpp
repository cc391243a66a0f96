#include "survey/copies.hpp"

#include <unordered_set>

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "catalog/frameworks.hpp"
#include "survey/windows/folders.hpp"

namespace cuwhy {
namespace {

// The folders of libraries under each kind of root.
struct Layout {
  Strings wheel;    // one of NVIDIA's
  Strings toolkit;  // or a conda environment
  std::string sites, conda_package;
};

const Layout& layout_of(std::string_view path) {
  static const Layout on_linux{{"lib"},
                               {"lib64", "lib", "compat", "cuda-compat", "extras/CUPTI/lib64"},
                               "lib/python3*/site-packages",
                               "lib"};
  // cuDNN's installer has a folder under bin for each CUDA.
  static const Layout on_windows{{"bin", "bin/x86_64"},
                                 {"bin", "bin/x64", "bin/1*", "bin/1*/x64", "Library/bin", "Library/bin/x64"},
                                 "Lib/site-packages",
                                 "Library/bin"};
  return is_windows_path(path) ? on_windows : on_linux;
}

class Collector {
 public:
  Collector(const FileSystem& files, Inventory& inventory, Library::Place place,
            const Strings* only = nullptr)
      : files_(files), inventory_(inventory), place_(place), only_(only) {}

  void set_place(Library::Place place) { place_ = place; }

  void libraries_in(const std::string& base, std::string_view pattern = "") {
    for (const auto& folder : files_.glob(base, pattern)) {
      const auto real = files_.real_path(folder);
      if (!real || !listed_.insert(*real).second) continue;
      auto names = files_.list(*real).value_or(Strings{});
      // The name with just the major goes first, and so becomes the copy's path.
      std::ranges::stable_sort(names, {}, [](const std::string& name) { return name.ends_with(".so"); });
      for (const auto& name : names) {
        if (wants(parse_library_name(name).component_id()))
          inventory_.add(join_path(*real, name), place_, false);
      }
    }
  }

  void tools_in(const std::string& root) {
    for (const auto& [component, file] :
         {std::pair("ptxas", is_windows_path(root) ? "bin/ptxas.exe" : "bin/ptxas"),
          {"libdevice", "nvvm/libdevice/libdevice.10.bc"}}) {
      const auto path = join_path(root, file);
      if (wants(component) && files_.is_file(path))
        inventory_.add(files_.in_real_folder(path), place_, false);
    }
  }

  void site(const std::string& folder) {
    const auto& layout = layout_of(folder);
    for (const auto& package : files_.glob(folder, "nvidia/*")) {
      for (const auto& pattern : layout.wheel) libraries_in(package, pattern);
      if (package.ends_with("cuda_nvcc") || is_digit(package.back())) tools_in(package);
    }
    for (const auto& framework : frameworks()) {
      for (const auto& pattern : framework.bundles) libraries_in(folder, pattern);
    }
    for (const auto& component : components()) {
      for (const auto& pattern : component.bundles) libraries_in(folder, pattern);
    }
  }

  void toolkit(const std::string& root) {
    for (const auto& pattern : layout_of(root).toolkit) libraries_in(root, pattern);
    tools_in(root);
    if (is_windows_path(root)) tools_in(join_path(root, "Library"));
  }

 private:
  bool wants(const std::string& component) const {
    return !component.empty() && (only_ == nullptr || has(*only_, component));
  }

  const FileSystem& files_;
  Inventory& inventory_;
  Library::Place place_;
  const Strings* only_;
  std::unordered_set<std::string> listed_;
};

Strings folders_of_toolkits(const FileSystem& files, const Input& input) {
  Strings roots;
  for (const auto* name : {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDNN_HOME", "CUDNN_PATH", "CUDNN_ROOT",
                           "EBROOTCUDA", "EBROOTCUDNN"}) {
    if (const auto root = value_of(input.variables, name); is_absolute(root)) roots.push_back(root);
  }
  if (const auto ptxas =
          files.find_program("ptxas", value_of(input.variables, "PATH"), input.working_folder)) {
    roots.push_back(parent(*ptxas, 2));
  }
  if (input.platform().is_windows()) {
    append(roots, installed_toolkits(files, input.variables));
    append(roots, files.glob(program_files(input.variables), "NVIDIA/CUDNN/v*"));
    return roots;
  }
  for (const auto* pattern :
       {"usr/local/cuda*", "usr/local/nvidia", "opt/cuda*", "usr/lib/cuda", "usr/lib/wsl",
        "opt/nvidia/hpc_sdk/Linux_*/2*/cuda/1*", "opt/nvidia/hpc_sdk/Linux_*/2*/math_libs/1*"}) {
    append(roots, files.glob("/", pattern));
  }
  return roots;
}

}  // namespace

void find_installed_copies(const FileSystem& files, const Input& input, const Strings& system_folders,
                           const Setup& setup, Inventory& inventory) {
  Collector collect(files, inventory, Library::Place::environment);
  if (setup.python && setup.python->kind == Python::Kind::conda) collect.toolkit(setup.python->prefix);
  collect.set_place(Library::Place::search_path);
  for (const auto& folder : setup.python ? setup.python->path : Strings{}) collect.site(folder);
  const auto library_path = value_of(input.variables, input.platform().library_variable);
  for (const auto folder : words(library_path, input.platform().library_separators))
    collect.libraries_in(join_path(input.working_folder, folder));

  collect.set_place(Library::Place::system);
  for (const auto& root : folders_of_toolkits(files, input)) collect.toolkit(root);
  for (const auto& folder : system_folders) collect.libraries_in(folder);
  collect.set_place(Library::Place::elsewhere);
  for (const auto& folder : input.folders) {
    collect.libraries_in(folder);
    collect.toolkit(folder);
    collect.tools_in(parent(folder));
  }
}

void find_copies_elsewhere(const FileSystem& files, const Input& input, const Setup& setup,
                           Inventory& inventory) {
  constexpr std::size_t most_environments = 32;
  if (input.sought.empty() || !setup.python) return;
  const auto& prefix = setup.python->prefix;
  Strings environments;
  Strings caches;
  if (const auto folder = parent(prefix);
      is_one_of(file_name(folder), "envs", ".virtualenvs", "venvs", ".venvs")) {
    environments = files.glob(folder, "*");
    if (files.exists(join_path(parent(folder), "conda-meta"))) environments.push_back(parent(folder));
    caches.push_back(join_path(parent(folder), "pkgs"));
  }
  if (!setup.host.home.empty()) {
    const auto known = files.read_text(join_path(setup.host.home, ".conda/environments.txt")).value_or("");
    for (const auto line : words(known, "\r\n")) add_once(environments, std::string(line));
    caches.push_back(join_path(setup.host.home, ".conda/pkgs"));
  }
  std::erase(environments, prefix);
  environments.resize(std::min(environments.size(), most_environments));

  Collector collect(files, inventory, Library::Place::elsewhere, &input.sought);
  for (const auto& environment : environments) {
    collect.toolkit(environment);
    for (const auto& site : files.glob(environment, layout_of(prefix).sites)) collect.site(site);
  }
  for (const auto& cache : caches) {
    for (const auto& name : files.list(cache).value_or(Strings{})) {
      const auto holds_it = [&](const std::string& id) {
        const auto* component = find_component(id);
        return component != nullptr && any_where(component->conda, [&](const std::string& package) {
                 return name.starts_with(package + '-');
               });
      };
      if (any_where(input.sought, holds_it))
        collect.libraries_in(join_path(cache, name), layout_of(prefix).conda_package);
    }
  }
}

}  // namespace cuwhy
