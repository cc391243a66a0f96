#include "setup/dependencies.hpp"

#include "catalog/frameworks.hpp"
#include "packaging/conda_spec.hpp"
#include "packaging/name.hpp"
#include "packaging/requirement.hpp"
#include "packaging/specifier.hpp"

namespace cuwhy {
namespace {

constexpr int last_patch = 99;

}  // namespace

MarkerContext::MarkerContext(const Host& host, const std::optional<Python>& python) {
  auto& values = possible_.front();
  if (host.system != Host::System::unknown) {
    const auto& platform = host.platform();
    values = {{"sys_platform", std::string(platform.sys_platform)},
              {"platform_system", std::string(platform.system_name)},
              {"os_name", std::string(platform.os_name)}};
    if (!host.machine.empty())
      values["platform_machine"] = !platform.is_windows()      ? host.machine
                                   : host.machine == "aarch64" ? "ARM64"
                                                               : "AMD64";
  }
  if (!python || !python->version || python->version->value.size() < 2) return;
  // Only CPython's layout is followed.
  values["implementation_name"] = "cpython";
  values["platform_python_implementation"] = "CPython";
  const auto& version = python->version->value;
  values["python_version"] = version.first(2).str();
  const auto common = std::move(values);
  possible_.clear();
  for (const int patch : version.size() > 2 ? std::vector{version.patch()} : std::vector{0, last_patch}) {
    auto& possible = possible_.emplace_back(common);
    possible["python_full_version"] = possible["implementation_version"] =
        format("{}.{}", version.first(2), patch);
  }
}

Answer MarkerContext::holds(const Marker& marker, const std::string& extra,
                            std::string_view variant_label) const {
  std::optional<bool> agreed;
  for (auto& values : possible_) {
    values["extra"] = extra;
    values["variant_label"] = variant_label;
    const auto answer = marker.holds(values);
    if (!answer || agreed.value_or(*answer) != *answer) return Answer::unknown;
    agreed = answer;
  }
  return *agreed ? Answer::yes : Answer::no;
}

Answer MarkerContext::holds(std::string_view marker, const std::string& extra) const {
  const auto parsed = Marker::parse(marker);
  return parsed ? holds(*parsed, extra, "") : Answer::unknown;
}

std::optional<Dependency> MarkerContext::dependency_from(std::string_view text,
                                                         std::string_view variant_label) const {
  auto requirement = parse_requirement(text);
  if (!requirement) return std::nullopt;
  Dependency dependency{.name = std::move(requirement->name),
                        .clauses = std::move(requirement->clauses),
                        .marker = std::move(requirement->marker),
                        .applies = Answer::yes,
                        .extras = std::move(requirement->extras)};
  const auto marker = dependency.marker.empty() ? std::nullopt : Marker::parse(dependency.marker);
  if (!marker) return dependency;
  const auto under = [&](const std::string& extra) { return holds(*marker, extra, variant_label); };
  dependency.applies = under("");
  for (const auto& extra : dependency.applies == Answer::no ? marker->extras() : Strings{}) {
    dependency.extra = extra;
    if (dependency.applies = under(extra); dependency.applies != Answer::no) break;
  }
  return dependency;
}

std::optional<Dependency> MarkerContext::dependency_that_matters(std::string_view text,
                                                                 std::string_view variant_label) const {
  // Most lines belong to extras, which no record says were asked for.
  const auto name = name_in_requirement(text);
  const bool matters = bears_on_gpus(name) || !cuda_tag_in(name).empty();
  if (!matters && after(text, ";").contains("extra")) return std::nullopt;
  auto dependency = dependency_from(text, variant_label);
  return dependency && (matters || dependency->applies != Answer::no) ? dependency : std::nullopt;
}

std::optional<Dependency> conda_dependency(std::string_view text) {
  const auto spec = CondaSpec::parse(text);
  if (!spec) return std::nullopt;
  const auto clauses = spec->build.empty()
                           ? spec->version
                           : format("{} {}", spec->version.empty() ? "*" : spec->version, spec->build);
  return Dependency{.name = spec->name, .clauses = clauses, .applies = Answer::yes};
}

Answer meets(std::string_view version, const Dependency& dependency, Manager manager) {
  const auto answer = [](bool it) { return it ? Answer::yes : Answer::no; };
  if (manager == Manager::conda) {
    // Its build string is left aside.
    const auto spec = CondaSpec::parse(format("{} {}", dependency.name, before(dependency.clauses, " ")));
    return spec && !version.empty() ? answer(spec->matches(version, "")) : Answer::unknown;
  }
  const auto clauses = SpecifierSet::parse(dependency.clauses);
  return clauses && PackageVersion::parse(version) ? answer(clauses->contains(version)) : Answer::unknown;
}

bool allows_python(const std::string& clauses, const Version& python) {
  if (clauses.empty() || python.size() < 2) return true;
  const auto allows = [&](const Version& it) { return meets(it.str(), {.clauses = clauses}) != Answer::no; };
  return allows(python) || (python.size() == 2 && allows({python.major(), python.minor(), last_patch}));
}

std::optional<Version> pinned_release(const Dependency& dependency) {
  const auto clauses = SpecifierSet::parse(dependency.clauses);
  const auto exact = clauses ? clauses->exact() : std::nullopt;
  return exact ? std::optional(exact->release()) : std::nullopt;
}

std::optional<Version> lowest_release(const Dependency& dependency) {
  const auto clauses = SpecifierSet::parse(dependency.clauses);
  const auto lowest = clauses ? clauses->lowest() : std::nullopt;
  return lowest ? std::optional(lowest->release()) : std::nullopt;
}

std::string name_in_requirement(std::string_view text) {
  text = trim(text);
  return normalise_package_name(text.substr(0, text.find_first_of(" [(<>=!~@;")));
}

}  // namespace cuwhy
