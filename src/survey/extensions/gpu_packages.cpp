#include "survey/extensions/gpu_packages.hpp"

#include "base/format.hpp"
#include "base/lists.hpp"
#include "binary/constants.hpp"
#include "catalog/components.hpp"
#include "catalog/frameworks.hpp"
#include "setup/queries.hpp"
#include "survey/device_code.hpp"
#include "survey/extensions/reach.hpp"

namespace cuwhy {
namespace {

class Finder {
 public:
  Finder(const Surroundings& around, const CompiledFiles& files, const Packages& packages)
      : around_(around), setup_(around.setup), files_(files), packages_(packages) {}

  std::vector<GpuPackage> find() const {
    std::vector<GpuPackage> all;
    for (const auto& [name, paths] : files_.by_package) {
      auto modules = modules_of(name, paths);
      if (modules.empty()) continue;
      const auto* package = find_package(setup_, name);
      GpuPackage found{.extension = {name}, .folder = package != nullptr ? package->folder : ""};
      found.extension.host = own_host(found, modules);
      const auto& host = found.extension.host;
      std::erase_if(modules, [&](const GpuFile& it) { return !it.host.empty() && it.host != host; });
      const auto* framework = find_installed(setup_, host);
      found.families = families_of(setup_, modules, framework != nullptr ? *framework : Framework{});
      found.is_asked_for = !is_required(setup_, name);
      gather_at_hand(found);
      describe(found);
      found.extension.is_built_here = is_built_here(found);
      // Some have a build for each of a dozen hosts. Where none may be needed, the likeliest is enough.
      for (auto& family : found.families) {
        if (found.extension.loss == Loss::none && family.size() > 2) family.resize(2);
      }
      all.push_back(std::move(found));
    }
    settle_hosts(all);
    return all;
  }

 private:
  GpuFile file_at(const std::string& path) const {
    const auto* known = find_by(files_.for_gpus, &GpuFile::path, path);
    return known != nullptr ? *known : GpuFile{path};
  }

  // The file that it would open, though that may not be there.
  std::vector<GpuFile> picked(const ExtensionInfo& info, const Strings& paths) const {
    const auto* host = find_installed(setup_, info.host);
    const auto* package = find_package(setup_, info.package);
    if (host == nullptr || !host->cuda || !uses_cuda(*host) || package == nullptr || paths.empty()) return {};
    const auto pattern = join_path(package->folder, native_name(info.picks->file, around_.platform()));
    const auto path_for = [&](std::string_view digits) {
      const auto plain = replace_all(pattern, "{}", digits);
      // Its DLLs keep the "lib".
      const auto prefixed = join_path(parent(plain), format("lib{}", file_name(plain)));
      return tidy_path(around_.platform().is_windows() ? prefixed : plain);
    };
    if (const auto forced = around_.variable(info.picks->variable); !forced.empty())
      return {file_at(path_for(forced))};
    std::vector<Version> offered;
    for (const auto& path : paths) {
      const auto cuda = cuda_of_tag(file_name(path));
      if (cuda && path == path_for(replace_all(cuda->str(), ".", ""))) offered.push_back(*cuda);
    }
    const auto cuda = info.pick(package->number().value_or(Version{}), offered, host->cuda->value);
    return {file_at(path_for(replace_all(cuda.value_or(host->cuda->value.first(2)).str(), ".", "")))};
  }

  std::vector<GpuFile> modules_of(const std::string& name, const Strings& paths) const {
    const auto& info = extension_traits(name);
    if (info.picks) return picked(info, paths);
    std::vector<GpuFile> modules;
    for (const auto& path : paths) {
      if (is_listed(info, path, around_.platform())) modules.push_back(file_at(path));
    }
    if (info.files) return modules;
    std::ranges::copy_if(files_.for_gpus, std::back_inserter(modules),
                         [&](const GpuFile& it) { return it.package == name && !it.is_needed; });
    // Its name says what it is for, where the libraries that would show that are absent.
    for (const auto& path : modules.empty() && !cuda_tag_in(name).empty() ? paths : Strings{}) {
      if (!file_name(path).starts_with("lib") && !path.ends_with(".dll")) modules.push_back({path});
    }
    return modules;
  }

  // What it links, or else requires, or else imports or is named after. Empty if it builds on no framework.
  std::string own_host(const GpuPackage& package, const std::vector<GpuFile>& modules) const {
    const auto& name = package.extension.package;
    if (const auto& listed = extension_traits(name).host; !listed.empty()) return listed;
    const auto is_installed = [&](const std::string& id) { return find_installed(setup_, id) != nullptr; };
    if (const auto* linker = first_where(modules, [&](const GpuFile& it) { return is_installed(it.host); }))
      return linker->host;
    if (find_by(modules, &GpuFile::host, "") == nullptr) return modules.front().host;
    for (const auto& required : required_by(setup_, name, false)) {
      if (const auto* host = host_of_package(required); host != nullptr && is_installed(host->id))
        return host->id;
    }
    auto hints = imports_at_start(around_.files(), package.folder, modules.front().path);
    for (const auto word : words(name, "-")) hints.emplace_back(word);
    for (const auto& imported : hints) {
      if (traits_of(imported).hosts_extensions && is_installed(imported)) return imported;
    }
    return "";
  }

  void gather_at_hand(GpuPackage& package) const {
    const auto names = required_by(setup_, package.extension.package, true);
    auto& [near, far] = package.at_hand;
    for (const auto& name : names) {
      if (const auto found = files_.by_package.find(name); found != files_.by_package.end())
        append(near, found->second);
    }
    for (const auto& [name, paths] : files_.by_package) {
      // Nobody counts on the copy of CUDA that a stranger bundles.
      std::ranges::copy_if(has(names, name) ? Strings{} : paths, std::back_inserter(far),
                           [](const std::string& it) {
                             const auto* component = component_of_library(it);
                             return component == nullptr || !component->bundles.empty();
                           });
    }
    for (const auto& [path, owner] : packages_.owners) {
      if (owner.manager != Manager::pip || !is_compiled_name(path)) continue;
      package.wheels.push_back(path);
      if (has(names, owner.package)) near.push_back(path);
    }
  }

  // Some wheels on the index have the plain tag too. But a framework's headers leave their paths in what is
  // compiled with them.
  bool is_built_here(const GpuPackage& package) const {
    constexpr std::uint64_t limit = 4U << 20U;
    const auto* record = find_package(setup_, package.extension.package);
    if (record == nullptr || !record->has_plain_tag || !record->source.empty()) return false;
    const auto& path = package.families.front().front().path;
    if (package.extension.tie == Extension::Tie::none || around_.elf(path) == nullptr) return true;
    const auto pages = around_.objects.pages(**around_.objects.open(path));
    return scan(*pages, find_section(*pages, ".rodata").value_or(Extent{}), limit,
                [&](std::string_view text) {
                  return text.contains(package.folder) || text.contains("/pip-build-env-") ||
                         text.contains("/builds-v0/");
                });
  }

  static void describe(GpuPackage& package) {
    auto& extension = package.extension;
    const auto& info = extension_traits(extension.package);
    extension.loss = info.loss != Loss::none ? info.loss : package.is_asked_for ? Loss::at_use : Loss::none;
    bool has_all_code = !info.is_for_some_gpus;
    for (const auto& family : package.families) {
      for (const auto& module : family) {
        extension.modules.push_back(module.path);
        extension.tie = std::max(extension.tie, module.tie);
        if (module.cuda && (!extension.cuda || module.cuda->value < extension.cuda->value))
          extension.cuda = module.cuda;
        if (!extension.code) extension.code = module.code;
        if (module.code) merge_code(extension.code->value, module.code->value);
      }
      // One that uses CUDA and has no kernels may compile them, or leave them to NVIDIA's libraries.
      if (family.front().uses_cuda() && !family.front().code && !info.files &&
          extension.tie == Extension::Tie::none)
        has_all_code = false;
    }
    if (!has_all_code) extension.code.reset();
    if (const auto tagged = cuda_of_tag(cuda_tag_in(extension.package)); tagged && !extension.cuda)
      extension.cuda = {*tagged, Basis::name, package.folder};
    const auto is_from_host = [&](const std::string& name) {
      return !any_where(package.at_hand.near, [&](const std::string& it) { return file_name(it) == name; });
    };
    const auto is_of_other_cuda = [&](const GpuFile& it) {
      return it.cuda && it.cuda->value.major() != extension.cuda->value.major();
    };
    for (const auto& family : package.families) {
      if (!info.picks && !any_where(family, is_of_other_cuda) &&
          any_where(family.front().nvidias, is_from_host))
        extension.takes_hosts_cuda = true;
    }
  }

  // One that builds on no framework starts after whichever GPU package requires it.
  void settle_hosts(std::vector<GpuPackage>& all) const {
    struct Leader {
      std::string host;
      bool is_framework;
      Strings required;
    };
    std::vector<Leader> leaders;
    for (const auto& package : setup_.packages) {
      const auto& host = extension_traits(package.name).host;
      if (find_installed(setup_, host) != nullptr)
        leaders.push_back({host, true, required_by(setup_, package.name, true)});
    }
    for (const auto& it : all) {
      const auto& name = it.extension.package;
      const auto& host = it.extension.host;
      leaders.push_back({host.empty() ? name : host, !host.empty(), required_by(setup_, name, true)});
    }
    // A package requires more than any that it requires, so the topmost comes first.
    std::ranges::stable_sort(leaders, std::greater{},
                             [](const Leader& it) { return std::pair(it.is_framework, it.required.size()); });
    for (auto& package : all) {
      const auto leads_it = [&](const Leader& it) { return has(it.required, package.extension.package); };
      if (package.extension.host.empty()) package.extension.host = first_where(leaders, leads_it)->host;
    }
  }

  const Surroundings& around_;
  const Setup& setup_;
  const CompiledFiles& files_;
  const Packages& packages_;
};

}  // namespace

std::vector<GpuPackage::Family> families_of(const Setup& setup, std::vector<GpuFile> files,
                                            const Framework& host) {
  const auto& cuda = host.cuda;
  const auto release = value_of(host.version).value_or(Version{}).first(2).str();
  const auto rank = [&](const GpuFile& it) {
    const int major = it.cuda ? it.cuda->value.major() : 0;
    const auto end =
        format("{}/{}", file_name(parent(it.path, 2)), file_name(parent(it.path))).append(file_name(it.path));
    const bool names_host =
        host.version && (end.contains(release) || end.contains(replace_all(release, ".", "")));
    return std::tuple(!cuda || major == cuda->value.major(),
                      !setup.driver.cuda || major <= setup.driver.cuda->value.major(), names_host, it.path);
  };
  std::ranges::sort(files, std::greater{}, rank);
  std::map<std::string, GpuPackage::Family> by_stem;
  for (auto& file : files) {
    auto stem = file.path;
    std::erase_if(stem, is_digit);
    for (const auto* tag : {"_cu.", "_cuda."}) {
      if (!file.path.contains(tag)) stem = replace_all(stem, tag, ".");
    }
    by_stem[stem].push_back(std::move(file));
  }
  std::vector<GpuPackage::Family> families;
  for (auto& entry : by_stem) families.push_back(std::move(entry.second));
  return families;
}

std::vector<GpuPackage> find_gpu_packages(const Surroundings& around, const CompiledFiles& files,
                                          const Packages& packages) {
  return Finder(around, files, packages).find();
}

std::vector<Framework> standalone_frameworks(const Surroundings& around, const CompiledFiles& files) {
  std::vector<Framework> found;
  for (const auto& package : around.gpu_packages) {
    if (package.extension.stands_alone()) found.push_back(as_framework(around.setup, package.extension));
  }
  for (const auto& info : extensions()) {
    const auto* package = info.gpu_build.empty() ? nullptr : find_package(around.setup, info.package);
    const auto is_it = [&](const GpuPackage& it) { return it.extension.package == info.package; };
    if (package == nullptr || any_where(around.gpu_packages, is_it)) continue;
    const auto paths = files.by_package.find(info.package);
    const auto* core = find_package(around.setup, info.conda_core);
    const bool has_files = paths != files.by_package.end() && !paths->second.empty();
    if (!has_files && (core == nullptr || !core->build.starts_with("cpu"))) continue;
    auto& framework = found.emplace_back(as_framework(around.setup, {info.package, info.package}));
    framework.has_cuda = {false, Basis::bytes, has_files ? parent(paths->second.front()) : core->where};
    if (!has_files) framework.package = core->name;
  }
  return found;
}

}  // namespace cuwhy
