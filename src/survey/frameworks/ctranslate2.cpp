// CTranslate2's wheel bundles only cuDNN's shim. The shim's parts, and cuBLAS, are opened by bare
// name, and nothing looks in NVIDIA's wheels: it works beside PyTorch because torch has loaded them.
#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "setup/queries.hpp"
#include "survey/cudnn_parts.hpp"
#include "survey/frameworks/model.hpp"

namespace cuwhy {
namespace {

std::optional<Framework> describe_ctranslate2(const Surroundings& around) {
  auto translate = recognise(around, "ctranslate2", "ctranslate2");
  if (!translate) return translate;
  auto library = around.first_file(parent(translate->folder), {"ctranslate2.libs/libctranslate2*"});
  if (!library) library = around.first_file(around.setup.python->prefix, {"lib/libctranslate2.so*"});
  if (around.platform().is_windows()) library = around.first_file(translate->folder, {"ctranslate2.dll"});
  const auto needed = around.needed(library);
  if (needed.empty()) return translate;
  translate->code = around.device_code(library);
  translate->has_cuda = {translate->code.has_value(), Basis::bytes, *library};
  learn_from_needed(*translate, needed, *library);
  return translate;
}

// The package opens each of its DLLs by its path. It still brings cuDNN's shim after it has ceased to use it.
bool open_own_dlls(Session& session, const Framework& translate) {
  session.add_folder(Via::added_folder, translate.folder);
  for (const auto& path : session.around().files().glob(translate.folder, "*.dll")) {
    const bool is_nvidias = component_of_library(path) != nullptr;
    if (!session.ctypes(path, is_nvidias ? Demand::optional : Demand::required)) return false;
  }
  return true;
}

// cuBLAS comes after the first convolution, and is also looked for under CUDA_PATH (cublas_stub.cc).
void use_gpu_on_windows(Session& session, const Framework& translate, ModuleId caller) {
  const auto& around = session.around();
  session.later([&session, &around, cuda = translate.cuda, caller] {
    if (const auto root = around.variable("CUDA_PATH"); !root.empty())
      session.add_folder(Via::dll_directory, join_path(root, "bin"));
    if (cuda) session.dlopen(find_component("cublas")->file_for(cuda->value, windows_platform), caller);
  });
  if (any_where(around.needed(join_path(translate.folder, "ctranslate2.dll")),
                [](const std::string& it) { return parse_library_name(it).stem == "cudnn"; }))
    use_cudnn(session, CudnnUse::convolutions);
}

void load_ctranslate2(Session& session, const Framework& translate) {
  const auto& around = session.around();
  if (around.platform().is_windows() && !open_own_dlls(session, translate)) return;
  const auto file = around.first_file(translate.folder, {"_ext*.so"});
  const auto core = file ? session.import(*file) : std::nullopt;
  if (!core) return;
  // Its converters import torch, unless the release puts them off until they are used.
  const auto* torch = find_installed(around.setup, "torch");
  if (torch != nullptr && !around.text(translate.folder, "__init__.py").contains("_LAZY_SUBMODULES")) {
    session.act_for("torch");
    import_torch(session, *torch);
    session.act_for(translate.id);
  }
  if (translate.has_cuda && !translate.has_cuda->value) return;
  const auto caller =
      session.module_named(around.platform().is_windows() ? "ctranslate2" : "libctranslate2").value_or(*core);
  session.load_driver(caller);
  if (around.platform().is_windows()) return use_gpu_on_windows(session, translate, caller);
  if (translate.cuda)
    session.dlopen(find_component("cublas")->file_for(translate.cuda->value, linux_platform), caller);
  use_cudnn(session, CudnnUse::convolutions);
}

}  // namespace

extern const FrameworkModel ctranslate2_model = {"ctranslate2", describe_ctranslate2, load_ctranslate2};

}  // namespace cuwhy
