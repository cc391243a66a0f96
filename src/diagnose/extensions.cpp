// Packages with compiled code beside a framework: whether it loads, suits the machine, and goes with its
// parts.
#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "catalog/frameworks.hpp"
#include "diagnose/compatibility.hpp"
#include "diagnose/component.hpp"
#include "diagnose/rules.hpp"
#include "setup/dependencies.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

// The CUDA that a library's name belongs to, if that is not the host's.
std::optional<int> other_cuda_asked_for(const Framework& host, const Load& load) {
  const auto name = parse_library_name(load.name);
  const auto majors = name.component != nullptr && name.suffix
                          ? name.component->cuda_majors(name.suffix->major())
                          : std::vector<int>{};
  if (majors.empty() || !host.cuda || has(majors, host.cuda->value.major())) return std::nullopt;
  return majors.back();
}

bool is_systems(const ExtensionInfo& info, const Load& load) {
  return load.path.empty() &&
         any_where(info.system_files, [&](const std::string& start) { return load.name.starts_with(start); });
}

bool disowns_host(const Setup& setup, const std::string& name, const Framework& host) {
  const auto* package = find_package(setup, name);
  return package != nullptr && host.version && any_where(package->requirements, [&](const Dependency& it) {
           return it.is_needed() && it.name == host.package &&
                  meets(host.version->value.str(), it) == Answer::no;
         });
}

// Of all that one package's modules fail to get, the reason that goes deepest comes first.
std::optional<Finding> judge_loads(const Setup& setup, const Run& run, const Framework& host,
                                   const std::string& package) {
  const auto& info = extension_traits(package);
  const auto* extension = extension_of(setup, package);
  const auto first = [&](const std::function<bool(const Load&)>& wanted) {
    return first_where(run.loads, [&](const Load& it) {
      return it.extension == package && it.framework == host.id && !it.optional && !is_driver_file(it.name) &&
             wanted(it);
    });
  };
  const auto found = [&](const Kind& kind, const Load& load) {
    Finding finding{.kind = kind,
                    .confidence = confidence_from(setup),
                    .subject = "framework",
                    .framework = host.id,
                    .imports = run.imports,
                    .load = load};
    if (kind != kind::extension_for_other_cuda) return finding;
    finding.subject = parse_library_name(load.name).component_id();
    finding.detail = Fact<Version>{Version{*other_cuda_asked_for(host, load)}};
    return finding;
  };
  if (const auto* load = first([&](const Load& it) { return it.fault && other_cuda_asked_for(host, it); }))
    return found(kind::extension_for_other_cuda, *load);
  if (const auto* load = first([&](const Load& it) {
        return it.fault && (has(traits_of(host.id).gpu_linked, parse_library_name(it.name).stem) ||
                            (it.fault.kind == LoadFault::Kind::symbol_missing &&
                             (extension == nullptr || extension->tie != Extension::Tie::none)));
      }))
    return found(kind::extension_abi, *load);
  if (const auto* load = first([&](const Load& it) { return it.fault && !is_systems(info, it); }))
    return info.picks && load->by_dlopen && load->path.empty() ? found(kind::extension_lacks_build, *load)
                                                               : judge_failure(setup, run, host, *load);
  if (const auto* load = first([](const Load& it) { return bool(it.fault); }))
    return found(kind::system_package_absent, *load);
  // A framework's own companions refuse outright. Others may get by if their runtime is there too, unless
  // they say themselves that they are for another release.
  const auto* load = first([&](const Load& it) { return other_cuda_asked_for(host, it).has_value(); });
  if (load == nullptr || (extension != nullptr && extension->tie == Extension::Tie::none))
    return std::nullopt;
  auto finding = found(kind::extension_for_other_cuda, *load);
  if (framework_of_package(package) == nullptr && !disowns_host(setup, package, host))
    finding.severity = Severity::warning;
  return finding;
}

void check_build(const Setup& setup, const Extension& extension, Findings& findings) {
  const auto is_faulted = [&](std::string_view cause) {
    return any_where(findings, [&](const Finding& it) {
      return it.is_error() && (has(it.packages, extension.package) ||
                               (extension.takes_hosts_cuda && it.cause() == cause &&
                                it.framework == extension.host && it.extension.empty()));
    });
  };
  const auto build = as_framework(setup, extension);
  Findings found;
  if (!is_faulted(cause::driver_too_old)) check_driver_age(setup, build, found);
  if (found.empty() && extension.code && !is_faulted(cause::gpu_unsupported) &&
      !is_faulted(cause::driver_too_old))
    check_gpu_code(setup, build, found);
  for (auto& finding : found) {
    // Its few kernels take moments to compile.
    if (finding.kind == kind::only_ptx) continue;
    finding.framework = extension.host;
    finding.extension = extension.package;
    finding.packages = {extension.package};
    findings.push_back(std::move(finding));
  }
}

void check_agreement(const Setup& setup, const ExtensionInfo& info, Findings& findings) {
  const auto* package = info.agrees.empty() ? nullptr : find_package(setup, info.package);
  const auto* other = package == nullptr ? nullptr : first_where(setup.packages, [&](const Package& it) {
    return is_pips(it) && it.number() && package->number() &&
           it.number()->first(3) != package->number()->first(3) &&
           any_where(info.agrees,
                     [&](const std::string& pattern) { return wildcard_match(pattern, it.name); });
  });
  if (other == nullptr) return;
  findings.push_back({.kind = kind::parts_disagree,
                      .severity = info.tolerant_since && other->number() >= info.tolerant_since
                                      ? Severity::warning
                                      : Severity::error,
                      .confidence = confidence_from(setup),
                      .subject = "framework",
                      .detail = PackagePair{*package, *other},
                      .extension = package->name,
                      .packages = {package->name, other->name}});
}

// One that is compiled has its files itself.
void check_core(const Setup& setup, const ExtensionInfo& info, Findings& findings) {
  const auto* package =
      info.core.empty() || !setup.knowledge.has_all_packages() ? nullptr : find_package(setup, info.package);
  const auto is_core = [&](const Package& it) { return it.name.starts_with(before(info.core, "{}")); };
  if (package == nullptr || package->is_compiled || package->is_from_checkout() ||
      package->manager != Manager::pip || any_where(setup.packages, is_core))
    return;
  findings.push_back(
      {.kind = kind::core_absent,
       .subject = "framework",
       .detail =
           PackagePair{
               *package, {}, {replace_all(info.core, "{}", std::to_string(cuda_in_use(setup).major()))}},
       .extension = package->name,
       .packages = {package->name}});
}

}  // namespace

void check_extension_loads(const Setup& setup, const Run& run, const Framework& host, Findings& findings) {
  Strings packages;
  for (const auto& load : run.loads) {
    if (!load.extension.empty()) add_once(packages, load.extension);
  }
  for (const auto& package : packages) {
    auto finding = judge_loads(setup, run, host, package);
    if (!finding) continue;
    finding->extension = package;
    for (const auto& load : run.loads) {
      if (load.extension == package) finding->load->loss = std::max(finding->load->loss, load.loss);
    }
    // One of NVIDIA's packages may be the one that has lost the file.
    if (finding->wanted.empty() || finding->packages.empty()) finding->packages = {package};
    const auto& picks = extension_traits(package).picks;
    if (const auto forced = picks ? value_of(setup.host.variables, picks->variable) : ""; !forced.empty())
      finding->strays = {{picks->variable, forced}};
    // What only came with another package, and is done without, is seldom missed.
    if ((finding->load->loss == Loss::silent || finding->kind == kind::system_package_absent) &&
        is_required(setup, package))
      finding->severity = Severity::warning;
    findings.push_back(*std::move(finding));
  }
}

void check_extensions(const Setup& setup, Findings& findings) {
  for (const auto& extension : setup.extensions) {
    const auto* host = find_installed(setup, extension.host);
    if (host != nullptr && uses_cuda(*host) && !extension.stands_alone() && extension.loss != Loss::none)
      check_build(setup, extension, findings);
    for (auto& finding : findings) {
      const bool is_its = extension.stands_alone() && finding.framework == extension.package;
      const bool stops_import = finding.load && finding.load->loss == Loss::at_import;
      if (is_its && finding.is_error() && extension.loss == Loss::none && !stops_import)
        finding.severity = Severity::warning;
    }
  }
  std::erase_if(findings, [&](const Finding& it) {
    return it.kind == kind::only_ptx && extension_of(setup, it.framework) != nullptr;
  });
  for (const auto& info : extensions()) {
    check_agreement(setup, info, findings);
    check_core(setup, info, findings);
  }
}

}  // namespace cuwhy
