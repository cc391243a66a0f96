// [tool.cuwhy]: the machines that a project must serve.
#include "manifest/project.hpp"
#include "manifest/toml_nodes.hpp"

namespace cuwhy {
namespace {

// What the table does not say stays as in `machine`.
Result<NamedMachine> machine_from(const std::string& path, TomlNode table, NamedMachine machine) {
  const std::map<std::string, std::string*> fields = {{"name", &machine.name},
                                                      {"driver", &machine.driver},
                                                      {"gpu", &machine.gpu},
                                                      {"python", &machine.python},
                                                      {"platform", &machine.platform}};
  machine.where = location_of(path, table);
  std::string mistake;
  for_each_key(table, [&](const std::string& key, TomlNode value) {
    const auto texts = strings_in(value);
    if (key == "machines") return;
    if (key == "extras") {
      machine.extras = texts;
    } else if (fields.contains(key) && !texts.empty()) {
      *fields.at(key) = join(texts, ",");
    } else {
      mistake = format(
          "{}:{}: [tool.cuwhy] takes name, driver, gpu, python, platform and extras, each in "
          "quotes; not `{}`{}",
          path, location_of(path, value).line, key, fields.contains(key) ? " without them" : "");
    }
  });
  if (!mistake.empty()) return fail(mistake);
  return machine;
}

}  // namespace

Result<std::vector<NamedMachine>> read_named_machines(Documents& documents, const std::string& folder) {
  std::vector<NamedMachine> machines;
  const auto path = nearest_file(documents.files(), folder, "pyproject.toml");
  if (path.empty()) return machines;
  const auto document = documents.open(path);
  if (!document || !(*document)->text().contains("tool.cuwhy")) return machines;
  const auto table = parse_toml(path, (*document)->text());
  if (!table) return fail(table.error());
  const auto settings = TomlNode(&*table)["tool"]["cuwhy"];
  const auto common = machine_from(path, settings, {});
  if (!common) return fail(common.error());
  std::vector<TomlNode> entries;
  for_each_element(settings["machines"], [&](TomlNode it) { entries.push_back(it); });
  for (const auto entry : entries) {
    auto machine = machine_from(path, entry, *common);
    if (!machine) return fail(machine.error());
    machines.push_back(*std::move(machine));
  }
  if (settings && machines.empty()) machines.push_back(*common);
  return machines;
}

}  // namespace cuwhy
