#include "catalog/frameworks.hpp"

#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "catalog/extensions.hpp"
#include "catalog/row.hpp"

namespace cuwhy {
namespace {

std::optional<FrameworkInfo::Plugin> to_plugin(const Row& row) {
  if (row.text("package").empty()) return std::nullopt;
  FrameworkInfo::Plugin plugin{row.text("package"), row.list("files"), row.version("cuda")};
  if (const auto ahead = row.range("ahead"))
    std::tie(plugin.core, plugin.ahead) = std::pair(ahead->first, ahead->last);
  return plugin;
}

FrameworkInfo to_framework(const Row& row) {
  return {.id = row.text("id"),
          .title = row.text("title"),
          .names = row.list("names"),
          .modules = row.list("modules"),
          .packages = row.list("packages"),
          .family = row.list("family"),
          .untied = row.list("untied"),
          .cpu_packages = row.list("cpu_packages"),
          .conda = row.list("conda"),
          .records = row.list("records"),
          .rivals = row.flag("rivals"),
          .front = row.child("front").text("package"),
          .front_since = row.child("front").version("since"),
          .plugin = to_plugin(row.child("plugin")),
          .tags_agree = row.flag("tags_agree"),
          .libraries = row.list("libraries"),
          .bundles = row.list("bundles"),
          .brings_libraries = row.flag("brings_libraries"),
          .bundles_shim = row.flag("bundles_shim"),
          .needs_cuda_minor = has(row.list("needs_minor"), "cuda"),
          .needs_cudnn_minor = has(row.list("needs_minor"), "cudnn"),
          .finds_wheels = row.maybe_version("finds_wheels"),
          .by_rpath = row.flag("by_rpath"),
          .preload_since = row.child("preload").maybe_version("since"),
          .preload = row.child("preload").text("code"),
          .compiles_kernels = row.flag("compiles_kernels"),
          .cpu_only_on = row.list("cpu_only_on"),
          .unlisted_on = row.list("unlisted_on"),
          .start = row.text("start"),
          .asks_for_gpu = row.text("asks_for_gpu"),
          .imports = row.list("imports"),
          .linked = row.list("linked"),
          .namespaces = row.list("namespaces"),
          .stable_symbols = row.list("stable_symbols"),
          .gpu_linked = row.list("gpu_linked"),
          .variables = row.list("variables"),
          .cpu_variables = row.list("cpu_variables"),
          .flags_variable = row.text("flags"),
          .backends_variable = row.child("backends").text("variable"),
          .usual_backends = row.child("backends").list("usual"),
          .other_backends = row.child("backends").list("others"),
          .newest_gpu_before = row.child("newest_gpu").maybe_version("before"),
          .newest_gpu = row.child("newest_gpu").number("capability").value_or(0),
          .frugal = row.text("frugal"),
          .own_compiler = row.flag("own_compiler"),
          .hosts_extensions = row.flag("hosts_extensions"),
          .build_system = row.child("builds").text("source"),
          .architectures_variable = row.child("builds").text("architectures"),
          .failure = row.text("failure"),
          .compiler_failure = row.text("compiler_failure")};
}

}  // namespace

const std::vector<FrameworkInfo>& frameworks() {
  static const auto all = catalog_file("frameworks.toml").rows("framework", to_framework);
  return all;
}

bool FrameworkInfo::is_package(std::string_view name) const {
  return any_where(packages, [&](const std::string& pattern) { return wildcard_match(pattern, name); });
}

bool FrameworkInfo::is_plugin(std::string_view name) const {
  return plugin && name.starts_with(format("{}cuda", before(plugin->package, "{}")));
}

std::string FrameworkInfo::plugin_for(std::string_view variant) const {
  return replace_all(plugin->package, "{}", variant);
}

std::optional<Version> cuda_of_tag(std::string_view tag) {
  constexpr int least_with_minor = 90;
  const auto number = Version::parse(trim(after(tag, "cu"), "da_"));
  if (!number) return std::nullopt;
  const int digits = number->major();
  return digits < least_with_minor ? Version{digits} : Version{digits / 10, digits % 10};
}

const FrameworkInfo* find_framework(std::string_view id_or_name) {
  return first_where(frameworks(), [&](const FrameworkInfo& info) { return has(info.names, id_or_name); });
}

const FrameworkInfo& traits_of(std::string_view id) {
  static const FrameworkInfo none;
  const auto* info = find_by(frameworks(), &FrameworkInfo::id, id);
  return info != nullptr ? *info : none;
}

const FrameworkInfo* framework_of_package(std::string_view package) {
  return first_where(frameworks(), [&](const FrameworkInfo& info) {
    return info.is_package(package) || has(info.family, package);
  });
}

const FrameworkInfo* host_of_package(std::string_view package) {
  const auto* info = framework_of_package(package);
  return info != nullptr && info->hosts_extensions && info->is_package(package) ? info : nullptr;
}

const FrameworkInfo* framework_of_module(std::string_view module) {
  return first_where(frameworks(), [&](const FrameworkInfo& info) {
    return info.id == module ||
           any_where(info.modules, [&](const std::string& it) { return wildcard_match(it, module); });
  });
}

std::string framework_ids() {
  Strings ids;
  for (const auto& framework : frameworks()) ids.push_back(framework.id);
  return join_prose(ids, "or");
}

std::string framework_title(std::string_view id) {
  const auto* info = find_framework(id);
  return info != nullptr ? info->title : std::string(id);
}

// Asked for each requirement of each package, and so of the same few hundred names.
bool bears_on_gpus(std::string_view package) {
  static std::map<std::string, bool, std::less<>> answers;
  if (const auto known = answers.find(package); known != answers.end()) return known->second;
  return answers[std::string(package)] =
             component_of_package(package).component != nullptr || framework_of_package(package) != nullptr ||
             find_extension(package) != nullptr || has(bystanding_packages(), package);
}

bool are_twins(std::string_view one, std::string_view other) {
  const auto* component = component_of_package(one).component;
  const auto* framework = framework_of_package(one);
  return (component != nullptr && component == component_of_package(other).component) ||
         (framework != nullptr && framework->front.empty() && framework->is_package(one) &&
          framework->is_package(other));
}

}  // namespace cuwhy
