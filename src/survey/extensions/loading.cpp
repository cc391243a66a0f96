// A module's RPATH seldom tells all: its package's Python opens libraries by path before it, in as many ways
// as there are packages. So whatever it has at hand is taken as opened, once it is missed.
#include "survey/extensions/loading.hpp"

#include "base/format.hpp"
#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "setup/queries.hpp"
#include "survey/cudnn_parts.hpp"
#include "survey/extensions/reach.hpp"

namespace cuwhy {
namespace {

bool is_failure(const Request& request) {
  return request.fault && !request.optional;
}

class Opener {
 public:
  Opener(Session& session, const AtHand& at_hand) : session_(session), at_hand_(at_hand) {}

  Opened open(const std::string& path, OpenMode mode) {
    tried_.push_back(path);
    while (true) {
      auto opened = session_.attempt(path, mode);
      const auto supplies = [&](const Request& it) { return is_failure(it) && supply(it); };
      if (std::ranges::count_if(opened.requests, supplies) > 0) continue;
      // What stops a file that it would open first is the deeper fault.
      for (const auto& request : opened.requests) {
        if (const auto deeper = failures_.find(request.name);
            is_failure(request) && deeper != failures_.end())
          return deeper->second;
      }
      return opened;
    }
  }

 private:
  // A search for a symbol opens the file, so it keeps to those that are likely to have it.
  bool has_it(const std::string& path, const Request& request, const Component* owner, bool is_near) const {
    const auto name = file_name(path);
    const auto& fault = request.fault;
    if (fault.kind == LoadFault::Kind::not_found)
      return name == request.name || name.starts_with(request.name + '.');
    if (fault.kind != LoadFault::Kind::symbol_missing || !name.starts_with("lib") ||
        (owner == nullptr && !is_near) || component_of_library(name) != owner)
      return false;
    const auto& around = session_.around();
    const auto* image = around.elf(path);
    return image != nullptr &&
           ElfSymbols(*around.objects.pages(**around.objects.open(path)), *image).find(fault.detail);
  }

  bool supply(const Request& request) {
    const auto* owner = component_of_symbol(request.fault.detail);
    const auto opens = [&](const std::string& path, bool is_near) {
      if (!has_it(path, request, owner, is_near) || has(tried_, path)) return false;
      auto opened = open(path, {.global = true});
      if (opened.module()) return session_.record(opened, Demand::optional).has_value();
      if (request.fault.kind == LoadFault::Kind::not_found)
        failures_.emplace(request.name, std::move(opened));
      return false;
    };
    return any_where(at_hand_.near, [&](const std::string& it) { return opens(it, true); }) ||
           any_where(at_hand_.far, [&](const std::string& it) { return opens(it, false); });
  }

  Session& session_;
  const AtHand& at_hand_;
  Strings tried_;
  std::map<std::string, Opened> failures_;  // by the name that they would have answered to
};

// Only a machine with a driver has its other libraries, so their absence says nothing of the package.
bool lacks_only_driver(const Opened& opened) {
  return std::ranges::all_of(opened.requests, [](const Request& it) {
    return !is_failure(it) || (it.fault.kind == LoadFault::Kind::not_found &&
                               (it.name.starts_with("libnvidia-") || it.name.starts_with("libnvcuvid.")));
  });
}

class PackageLoader {
 public:
  PackageLoader(Session& session, const GpuPackage& package)
      : session_(session), package_(package), info_(extension_traits(package.extension.package)) {}

  // Any of its modules that has loaded.
  Module load() {
    std::vector<Attempt> failures;
    for (const auto& family : package_.families) {
      auto attempt = open_family(session_, family, package_.at_hand);
      if (attempt.opened.failed() && !info_.files && reach(*attempt.file).opens_wheels) {
        auto all = package_.at_hand;
        append(all.far, package_.wheels);
        attempt = open_family(session_, family, all);
      }
      if (attempt.opened.failed()) {
        failures.push_back(std::move(attempt));
        continue;
      }
      has_cuda_ = has_cuda_ || attempt.file->uses_cuda();
      loaded_ = session_.record(attempt.opened, Demand::required);
    }
    for (const auto& attempt : failures) {
      const auto loss = lacks_only_driver(attempt.opened) ? Loss::none : loss_of(attempt);
      session_.record(attempt.opened, loss == Loss::none ? Demand::optional : Demand::required, loss);
    }
    return loaded_;
  }

 private:
  const ImportReach& reach(const GpuFile& file) {
    const auto& files = session_.around().files();
    const std::string top(before(module_name(files, package_.folder, file.path), "."));
    const auto [entry, is_new] = reaches_.try_emplace(top);
    if (is_new) entry->second = reach_of(files, package_.folder, file.path);
    return entry->second;
  }

  // A module that is not imported at once may be optional. It is not if the user chose the package, and
  // either nothing of it is left for the GPU, or the module was compiled for another host.
  Loss loss_of(const Attempt& attempt) {
    if (has(info_.at_import, file_name(attempt.file->path))) return Loss::at_import;
    if (info_.files || info_.picks) return info_.loss;
    const auto name = module_name(session_.around().files(), package_.folder, attempt.file->path);
    const auto& [plain, guarded, opens_wheels] = reach(*attempt.file);
    if (has(plain, name) && name.contains('.')) return Loss::at_import;
    const bool is_for_other_host =
        !attempt.file->host.empty() && any_where(attempt.opened.requests, [](const Request& it) {
          return it.fault.kind == LoadFault::Kind::symbol_missing;
        });
    const bool is_all = attempt.file->uses_cuda() ? !has_cuda_ : !loaded_;
    if (package_.extension.loss == Loss::none || (!is_all && !is_for_other_host)) return Loss::none;
    if (info_.loss != Loss::none) return info_.loss;
    return has(plain, name) ? Loss::at_import : has(guarded, name) ? Loss::silent : Loss::at_use;
  }

  Session& session_;
  const GpuPackage& package_;
  const ExtensionInfo& info_;
  Module loaded_;
  bool has_cuda_ = false;
  std::map<std::string, ImportReach> reaches_;  // by top-level package
};

// One that requires NVIDIA's wheels knows their files' names.
void open_unversioned(Session& session, const GpuPackage& package, ModuleId caller) {
  for (const auto& id : extension_traits(package.extension.package).opens) {
    const auto is_it = [&](const std::string& it) { return parse_library_name(it).component_id() == id; };
    const auto name = format("lib{}.so", id);
    if (any_where(package.at_hand.near, is_it) || session.around().platform().is_windows()) continue;
    session.dlopen_any({name, join_path("/usr/local/cuda/lib64", name)}, caller, Demand::required);
  }
}

}  // namespace

Attempt open_family(Session& session, const GpuPackage::Family& family, const AtHand& at_hand) {
  Attempt best;
  const auto faults = [](const Opened& it) { return std::ranges::count_if(it.requests, is_failure); };
  for (const auto& file : family) {
    auto opened = Opener(session, at_hand).open(file.path, {});
    if (best.file == nullptr || faults(opened) < faults(best.opened)) best = {&file, std::move(opened)};
    if (!best.opened.failed()) break;
  }
  return best;
}

void import_extensions(Session& session) {
  for (const auto& package : session.around().gpu_packages) {
    const auto& extension = package.extension;
    if (extension.host == session.framework() && !extension.stands_alone())
      session.aside(extension.package, [&] { PackageLoader(session, package).load(); });
  }
}

void load_standalone(Session& session, const Framework& framework) {
  const auto* package = first_where(session.around().gpu_packages, [&](const GpuPackage& it) {
    return it.extension.package == framework.id;
  });
  if (package == nullptr) return;
  const auto module = PackageLoader(session, *package).load();
  if (!module) return;
  import_extensions(session);
  session.load_driver(session.module_for("cudart").value_or(*module));
  open_unversioned(session, *package, *module);
  use_cudnn(session, CudnnUse::convolutions);
}

}  // namespace cuwhy
