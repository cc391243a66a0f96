#include "apply/dry_run.hpp"

#include <nlohmann/json.hpp>

#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/nesting.hpp"
#include "setup/dependencies.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

using Json = nlohmann::json;

const Json::array_t& list_in(const Json& list) {
  return list.get_ref<const Json::array_t&>();
}

void expect(bool holds, const char* complaint) {
  if (!holds) throw std::invalid_argument(complaint);
}

Announced announced(const Json& package, bool is_installed) {
  const auto name = normalise_package_name(package.at("name").get<std::string>());
  expect(!name.empty(), "a package has no name");
  const auto version = package.value("version", Json());
  const auto build = package.value("build_string", package.value("build", ""));
  return {name, is_installed,
          version.is_null() ? "" : version.get<std::string>() + (build.empty() ? "" : '-' + build)};
}

// A plugin or a sitecustomize may print a banner before it.
Result<Announcements> read_report(std::string_view text, void (*read)(const Json&, Announcements&)) {
  text.remove_prefix(text.starts_with('{') ? 0 : std::min(text.size(), text.find("\n{")));
  Announcements found;
  try {
    expect(text.contains('{') && json_extent(text).depth <= deepest_json, "it is not JSON");
    read(Json::parse(text), found);
    return found;
  } catch (const std::exception& error) {
    return fail(error.what());
  }
}

}  // namespace

Result<Announcements> read_pip_report(std::string_view json) {
  return read_report(json, [](const Json& report, Announcements& found) {
    expect(is_one_of(report.value("version", "1"), "0", "1"), "it is of a later format");
    for (const auto& entry : list_in(report.at("install")))
      found.push_back(announced(entry.at("metadata"), true));
  });
}

Result<Announcements> read_conda_report(std::string_view json) {
  return read_report(json, [](const Json& report, Announcements& found) {
    expect(report.value("success", true), "it tells of a failure");
    if (!report.contains("actions"))
      return expect(report.contains("success") && report.contains("message"), "it has no actions");
    const auto& actions = report.at("actions");
    expect(actions.contains("LINK") || actions.contains("UNLINK"), "its actions are of no known kind");
    for (const std::string kind : {"UNLINK", "LINK"}) {
      const auto packages = actions.value(kind, Json::array());
      for (const auto& package : list_in(packages)) found.push_back(announced(package, kind == "LINK"));
    }
  });
}

Result<Announcements> read_uv_report(std::string_view json) {
  return read_report(json, [](const Json& report, Announcements& found) {
    for (const auto& change : list_in(report.at("changes"))) {
      const auto action = change.at("action").get<std::string>();
      expect(is_one_of(action, "installed", "reinstalled", "uninstalled"), "an action is of no known kind");
      found.push_back(announced(change, action != "uninstalled"));
    }
  });
}

Result<Announcements> read_uv_text(std::string_view text) {
  Announcements found;
  std::int64_t counted = 0;
  for (const auto line : words(text, "\r\n")) {
    if (line.starts_with("Would install ") || line.starts_with("Would uninstall "))
      counted += leading_number(after(line, "install ")).value_or(0);
    if (line.starts_with(" + ") || line.starts_with(" - "))
      found.push_back(
          {name_in_requirement(line.substr(3)), line[1] == '+', std::string(before(after(line, "=="), " "))});
  }
  if (counted != std::ssize(found) || found.empty() != text.contains("Would make no changes"))
    return fail("its list of packages does not add up");
  return found;
}

}  // namespace cuwhy
