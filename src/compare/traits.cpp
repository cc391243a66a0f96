#include "compare/traits.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "catalog/kinds.hpp"
#include "catalog/releases.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

std::string trait_name(std::string_view component) {
  return component == "driver" ? "libcuda" : title_of(component);
}

void add_library_traits(const Setup& setup, Traits& traits) {
  std::map<std::string, Strings> seen;
  const auto add = [&](const std::string& component, const std::string& path) {
    const auto* library = library_at(setup, path);
    const auto* lead = library != nullptr ? lead_of(files_of(setup, set_of(*library))) : nullptr;
    const auto version = lead != nullptr && lead->version ? lead->version->value.str() + " from " : "";
    const auto place = library != nullptr ? provenance(setup, *library) : short_path(setup, parent(path));
    add_once(seen[trait_name(component)], path.empty() ? "not found" : version + place);
  };
  for (const auto& run : setup.runs) {
    for (const auto& load : run.loads) {
      const auto component = parse_library_name(load.name).component_id();
      if (!component.empty() && (!load.optional || component == "driver")) add(component, load.path);
    }
  }
  for (const auto& framework : setup.frameworks) {
    for (const auto& tool : framework.tools) add(tool.component, tool.path);
  }
  for (const auto& [name, values] : seen) traits[name] = join(values, "; ");
}

// What NCCL would meet. Interfaces that containers and USB make are named at random.
void add_network_traits(const Setup& setup, Traits& traits) {
  const auto& network = setup.network;
  for (const auto& setting : network.settings) traits[setting.name] = setting.value;
  auto interfaces = network.interfaces.value_or(Strings{});
  std::erase_if(interfaces, [](const std::string& it) {
    return any_where(Strings{"lo", "veth", "cali", "lxc", "br-", "enx", "docker", "virbr"},
                     [&](const std::string& start) { return it.starts_with(start); });
  });
  if (!interfaces.empty()) traits["interfaces"] = join(interfaces, " ");
  std::map<std::string, Strings> adapters;
  for (const auto& port : network.ports)
    adapters[port.is_active ? format("{} {}", port.link_layer, trim(before(port.rate, "("))) : "down"]
        .push_back(port.adapter);
  Strings groups;
  for (const auto& [state, names] : adapters) groups.push_back(format("{}: {}", join(names, " "), state));
  if (!groups.empty()) traits["adapters"] = join(groups, "; ");
  // Limits that follow the node's memory differ by a little, and large ones do not matter.
  constexpr int ample_mib = 1024;
  if (network.memlock_kib && *network.memlock_kib / 1024 < ample_mib)
    traits["locked memory"] = format("{} KiB", *network.memlock_kib);
  if (network.shm_mib && *network.shm_mib < ample_mib)
    traits["shared memory"] = format("{} MiB", *network.shm_mib);
  if (const auto& fabric = setup.kernel.fabric; fabric.has_switches) {
    const bool is_down = fabric.is_ready == Answer::no || fabric.is_running == Answer::no;
    traits["Fabric Manager"] =
        (fabric.version ? fabric.version->value.str() + ", " : "") + (is_down ? "not running" : "running");
  }
}

}  // namespace

std::string package_trait(const std::string& name) {
  return "package " + name;
}

Traits traits_of_machine(const Setup& setup) {
  Traits traits;
  traits["driver"] = setup.driver.version ? setup.driver.version->value.str() : "none";
  std::map<std::string, int> models;
  for (const auto& gpu : setup.gpus)
    ++models[gpu.name.empty() && gpu.capability ? sm_name(gpu.capability->value) : gpu.name];
  Strings gpus;
  for (const auto& [name, count] : models) gpus.push_back(format("{} × {}", count, name));
  traits["GPU"] = gpus.empty() ? "none" : join(gpus, ", ");
  traits["processor"] = setup.host.machine;
  if (setup.host.glibc) traits["glibc"] = setup.host.glibc->value.str();
  if (setup.python && setup.python->version) traits["Python"] = setup.python->version->value.str();
  for (const auto& framework : setup.frameworks) {
    const auto version = framework.version ? framework.version->value.str() : "present";
    traits[framework_title(framework.id)] =
        framework.cuda ? format("{} for CUDA {}", version, framework.cuda->value) : version;
  }
  for (const auto& package : setup.packages) {
    if (package.is_in_use() && bears_on_gpus(package.name))
      traits[package_trait(package.name)] = package.version;
  }
  for (const auto* name : {"LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONPATH", "XLA_FLAGS"}) {
    if (const auto value = value_of(setup.host.variables, name); !value.empty()) traits[name] = value;
  }
  Strings modules;
  for (const auto& module : setup.setting.modules) modules.push_back(module.name);
  std::ranges::sort(modules);
  if (!modules.empty()) traits["modules"] = join(modules, " ");
  add_library_traits(setup, traits);
  add_network_traits(setup, traits);
  return traits;
}

Strings traits_behind(const Setup& setup, const Finding& finding) {
  Strings names;
  if (find_component(finding.subject) != nullptr && finding.subject != "driver")
    names.push_back(trait_name(finding.subject));
  const auto cause = finding.cause();
  if (is_one_of(finding.kind, kind::fabric_manager_absent, kind::fabric_manager_mismatch))
    names.emplace_back("Fabric Manager");
  if (finding.kind == kind::interface_unmatched) append(names, {"NCCL_SOCKET_IFNAME", "interfaces"});
  if (finding.kind == kind::shm_small) names.emplace_back("shared memory");
  if (cause == cause::driver_stub || cause == cause::driver_mismatch) names.emplace_back("libcuda");
  if (find_cause(cause)->family == Cause::Family::driver ||
      is_one_of(cause, cause::release_defective, cause::ptx_too_new))
    names.emplace_back("driver");
  if (is_one_of(cause, cause::gpu_unsupported, cause::ptx_too_new, cause::gpu_hidden, cause::gpu_failed))
    names.emplace_back("GPU");
  if (finding.load && finding.load->fault.version_family() == "GLIBC") names.emplace_back("glibc");
  if (finding.load && (finding.load->via == Via::library_path || finding.load->path.empty() ||
                       cause == cause::library_shadowed))
    names.emplace_back("LD_LIBRARY_PATH");
  for (const auto& stray : finding.strays) {
    if (any_where(setup.setting.origins_of(stray), [](const Origin* it) { return !it->module.empty(); }))
      names.insert(names.begin(), "modules");
    names.push_back(stray.variable);
  }
  for (const auto& package : finding.packages) names.push_back(package_trait(package));
  if (!finding.framework.empty()) names.push_back(framework_title(finding.framework));
  return names;
}

}  // namespace cuwhy
