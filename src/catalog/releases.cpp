#include "catalog/releases.hpp"

#include "base/lists.hpp"
#include "catalog/row.hpp"

namespace cuwhy {
namespace {

Build to_build(const Row& row) {
  return {row.releases(),
          row.text("variant"),
          row.list("platforms"),
          row.flag("default"),
          row.text("package"),
          row.version("cuda"),
          row.maybe_version("cudnn"),
          row.range("python"),
          row.numbers("sass"),
          row.number("ptx"),
          row.flag("bundled"),
          row.text("index"),
          row.flag("holds_libraries"),
          row.flag("untagged_companions")};
}

Extra to_extra(const Row& row) {
  return {row.list("names"), row.releases(), row.text("variant"), row.flag("libraries")};
}

Companion to_companion(const Row& row) {
  return {row.text("name"), row.version("version"), row.version("framework")};
}

Defect to_defect(const Row& row) {
  const Row with = row.child("with");
  return {row.text("id"),
          row.text("package"),
          row.releases(),
          row.flag("of_front"),
          row.text("unless_set"),
          row.text("framework"),
          row.maybe_version("framework_since"),
          row.text("variant"),
          row.maybe_version("driver_below"),
          row.number("gpu_at_least"),
          row.number("gpu_at_most"),
          row.text("platform"),
          with.text("package"),
          with.maybe_version("since"),
          with.maybe_version("below"),
          row.text("severity") == "error",
          row.text("summary"),
          row.text("symptom"),
          row.text("source"),
          row.list("use"),
          row.flag("seen_by_survey"),
          row.maybe_version("glibc_since")};
}

}  // namespace

const Releases& releases_of(std::string_view framework) {
  static std::map<std::string, Releases> all;
  const auto [entry, added] = all.try_emplace(std::string(framework));
  if (added) {
    const auto file = catalog_file(format("releases/{}.toml", framework));
    entry->second = {file.rows("build", to_build), file.rows("extra", to_extra),
                     file.rows("companion", to_companion)};
  }
  return entry->second;
}

const std::vector<Defect>& defects() {
  static const auto all = catalog_file("defects.toml").rows("defect", to_defect);
  return all;
}

std::vector<const Build*> builds_on(std::string_view framework, std::string_view platform) {
  std::vector<const Build*> found;
  for (const auto& build : platform == arm_wheels ? arm_builds(framework) : releases_of(framework).builds) {
    if (has(build.platforms, platform)) found.push_back(&build);
  }
  return found;
}

std::string distribution_of(const FrameworkInfo& info, const Build& build) {
  if (info.plugin) return build.index.empty() ? info.plugin_for(build.variant) : info.packages.front();
  return build.package.empty() ? info.id : build.package;
}

std::vector<const Build*> matching_builds(std::string_view framework, const Version& version,
                                          std::string_view variant, std::string_view platform) {
  auto found = builds_on(framework, platform);
  std::erase_if(found, [&](const Build* build) {
    return !build->releases.holds(version) || (!variant.empty() && build->variant != variant);
  });
  const auto is_default = [](const Build* build) { return build->is_default; };
  if (any_where(found, is_default)) std::erase_if(found, std::not_fn(is_default));
  return found;
}

bool goes_with(std::string_view framework, const Version& release, std::string_view companion,
               const Version& version) {
  const auto& rows = releases_of(framework).companions;
  if (rows.empty() || release.size() < 2) return true;
  // One that serves the newest release on record may serve the next.
  const auto series = std::min(release.first(2), std::ranges::max(rows, {}, &Companion::framework).framework);
  const auto is_it = [&](const Companion& it) {
    return it.name == companion && it.version == version.first(2);
  };
  return !any_where(rows, is_it) ||
         any_where(rows, [&](const Companion& it) { return is_it(it) && it.framework == series; });
}

const Extra* find_extra(std::string_view framework, const Version& version, std::string_view name) {
  const auto spelled = [&](const std::string& known) {
    return replace_all(known, "-", "_") == replace_all(name, "-", "_");
  };
  return first_where(releases_of(framework).extras, [&](const Extra& extra) {
    return extra.releases.holds(version) && any_where(extra.names, spelled);
  });
}

}  // namespace cuwhy
