// PyTorch links NVIDIA's libraries, so they load with the import. It first opens
// libtorch_global_deps.so, and preloads NVIDIA's wheels by path when that fails, or lately always.
#include <ranges>

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "catalog/releases.hpp"
#include "survey/cudnn_parts.hpp"
#include "survey/extensions/loading.hpp"
#include "survey/frameworks/model.hpp"
#include "survey/windows/folders.hpp"

namespace cuwhy {
namespace {

std::optional<Framework> describe_torch(const Surroundings& around) {
  auto torch = recognise(around, "torch", "torch");
  if (!torch) return torch;
  const auto where = join_path(torch->folder, "version.py");
  const auto source = around.text(torch->folder, "version.py");
  if (const auto version = assigned_string(source, "__version__")) {
    learn(torch->version, known(Version::parse(*version), Basis::bytes, where));
    if (version->contains('+')) torch->variant = after(*version, "+");
    torch->cuda = known(Version::parse(assigned_string(source, "cuda").value_or("")), Basis::bytes, where);
    torch->has_cuda = {torch->cuda.has_value(), Basis::bytes, where};
  }
  const auto kernels = around.first_file(torch->folder, {"lib/libtorch_cuda_cu.so", "lib/libtorch_cuda.so"});
  torch->code = around.device_code(kernels);
  torch->refuses_old_gpus = around.setup.gpus.size() > 1 &&
                            around.text(torch->folder, "backends/cudnn/__init__.py").contains("SM < 7.5");
  if (kernels) learn_from_needed(*torch, around.needed(kernels), *kernels);
  return torch;
}

// The list is read from torch/__init__.py, where each pattern follows its wheel's folder.
void preload_torch_wheels(Session& session, const Framework& torch, std::string_view source,
                          const Strings& only) {
  const auto& around = session.around();
  const auto literals = string_literals(source);
  for (std::size_t i = 1; i < literals.size(); ++i) {
    const auto& folder = literals[i - 1];
    if (!literals[i].ends_with(".so.*[0-9]") || (!only.empty() && !has(only, folder))) continue;
    const auto pattern = before(literals[i], "[");
    Strings places = {format("nvidia/{}/lib/{}", folder, pattern), format("{}/lib/{}", folder, pattern)};
    if (torch.cuda && source.contains("maj_cuda_version")) {
      places.insert(places.begin() + 1, format("nvidia/cu{}/lib/{}", torch.cuda->value.major(), pattern));
    }
    for (const auto& entry : around.setup.python->path) {
      const auto path = around.first_file(entry, places);
      if (!path) continue;
      session.ctypes(*path, Demand::optional);
      break;
    }
  }
}

// The folders that torch registers: its own, conda's, and a toolkit's only if those have no CUDA runtime.
Strings torch_dll_folders(const Surroundings& around, const Framework& torch) {
  const auto& python = *around.setup.python;
  Strings folders = {join_path(torch.folder, "lib"), join_path(python.prefix, "Library/bin"),
                     join_path(parent(python.program), "Library/bin")};
  if (!python.user_site.empty()) folders.push_back(join_path(parent(python.user_site, 2), "Library/bin"));
  if (around.text(torch.folder, "__init__.py").contains("py_root_bin_path"))
    folders.push_back(join_path(python.prefix, "bin"));
  const auto has_runtime = [&](const std::string& it) {
    return around.first_file(it, {"cudart64*.dll"}).has_value();
  };
  if (torch.cuda && !any_where(folders, has_runtime)) {
    const auto release = torch.cuda->value.first(2).str();
    const auto named = around.variable("CUDA_PATH_V" + replace_all(release, ".", "_"));
    folders.push_back(
        join_path(named.empty() ? toolkit_folder(around.input.variables, release) : named, "bin"));
  }
  return folders;
}

// On Windows it opens every DLL that it brings. After a failure it puts its folders on PATH and tries again.
bool open_torch_dlls(Session& session, const Framework& torch) {
  const auto folders = torch_dll_folders(session.around(), torch);
  for (const auto& folder : folders) session.add_folder(Via::added_folder, folder);
  for (const auto* runtime : {"vcruntime140.dll", "msvcp140.dll", "vcruntime140_1.dll"})
    session.ctypes(runtime, Demand::optional);
  for (const auto& path : session.around().files().glob(folders[0], "*.dll")) {
    const auto demand = component_of_library(path) != nullptr ? Demand::optional : Demand::required;
    if (session.try_open(path, {.order = DllOrder::safe}, demand)) continue;
    for (const auto& folder : std::views::reverse(folders)) session.add_folder(Via::search_path, folder);
    if (!session.dlopen(path, 0)) return false;
  }
  return true;
}

void load_torch(Session& session, const Framework& torch) {
  const auto core = import_torch(session, torch);
  if (!core) return;
  import_extensions(session);
  if (!torch.has_cuda || !torch.has_cuda->value) return;
  session.load_driver(session.module_for("cudart").value_or(*core));
  if (const auto linalg = session.around().first_file(torch.folder, {"lib/libtorch_cuda_linalg.so"}))
    session.import(*linalg);
  use_cudnn(session);
}

// torch.compile runs the ptxas inside Triton's wheel, or the one that a variable names.
std::vector<Tool> find_triton_ptxas(const Surroundings& around, Inventory& inventory,
                                    const Framework& /*torch*/) {
  const auto triton = around.module("triton");
  if (!triton) return {};
  const auto newest = std::ranges::any_of(
      around.setup.gpus, [](const Gpu& gpu) { return gpu.capability && gpu.capability->value >= 100; });
  const bool blackwell = newest && around.first_file(*triton, {"backends/nvidia/bin/ptxas-blackwell"});
  Tool tool{.component = "ptxas",
            .optional = true,
            .variable = blackwell ? "TRITON_PTXAS_BLACKWELL_PATH" : "TRITON_PTXAS_PATH"};
  for (auto path :
       {around.variable(tool.variable),
        join_path(*triton, blackwell ? "backends/nvidia/bin/ptxas-blackwell" : "backends/nvidia/bin/ptxas"),
        join_path(*triton, "third_party/cuda/bin/ptxas"),
        join_path(around.setup.python->prefix, "bin/ptxas")}) {
    if (!path.ends_with(".exe")) path = native_name(path, around.platform());
    if (!tool.path.empty() || !is_absolute(path) || !around.files().is_program(path)) continue;
    tool.path = around.files().in_real_folder(path);
    tool.via = Via::toolkit;
    tool.candidates = {{tool.path, tool.via}};
    inventory.add(tool.path, Library::Place::search_path, true);
  }
  return {tool};
}

}  // namespace

Module import_torch(Session& session, const Framework& torch) {
  const auto& around = session.around();
  const auto core = around.first_file(torch.folder, {"_C.*so"});
  const auto global_deps = around.first_file(torch.folder, {"lib/libtorch_global_deps.so"});
  if (around.platform().is_windows()) {
    if (session.first_import("torch") && !open_torch_dlls(session, torch)) return std::nullopt;
  } else if (global_deps && session.first_import("torch")) {
    const auto source = around.text(torch.folder, "__init__.py");
    const auto loading = before(after(source, "def _preload_cuda_"), "\nif (USE_RTLD_GLOBAL");
    const auto listed = source.contains("def _get_cuda_dep_paths")
                            ? before(after(source, "def _get_cuda_dep_paths"), "\nif (USE_RTLD_GLOBAL")
                            : loading;
    if (!session.ctypes(*global_deps, Demand::optional, {.global = true})) {
      if (session.failed_over_nvidia()) preload_torch_wheels(session, torch, listed, {});
      if (!session.ctypes(*global_deps, Demand::required, {.global = true})) return std::nullopt;
    } else if (const auto cudart = session.module_for("cudart");
               cudart && loading.contains("/proc/self/maps")) {
      const bool all =
          loading.contains("_preload_cuda_deps()") || loading.contains("_preload_cuda_deps(required");
      const bool from_wheel =
          session.path_of(*cudart).contains("/nvidia/") || !loading.contains("nvidia/cuda_runtime/lib");
      if (from_wheel)
        preload_torch_wheels(session, torch, listed, all ? Strings{} : Strings{"cuda_nvrtc", "nvjitlink"});
    }
  }
  return core ? session.import(*core) : std::nullopt;
}

extern const FrameworkModel torch_model = {"torch", describe_torch, load_torch, find_triton_ptxas};

}  // namespace cuwhy
