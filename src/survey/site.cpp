#include "survey/site.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "base/utf8.hpp"
#include "survey/imports.hpp"
#include "survey/project.hpp"

namespace cuwhy {
namespace {

// Of code, only a line that does nothing but add folders is followed, as `uv run --with` writes it:
// import site; site.addsitedir("/a"); site.addsitedir("/b")
Strings sites_added_by(std::string_view line) {
  Strings folders;
  for (const auto piece : words(line, ";")) {
    const auto statement = trim(piece);
    if (statement == "import site" || statement.empty()) continue;
    const auto folder = trim(after(statement, "site.addsitedir("), "\"')");
    if (!statement.starts_with("site.addsitedir(") || !is_absolute(folder)) return {};
    folders.push_back(replace_all(folder, R"(\\)", R"(\)"));
  }
  return folders;
}

}  // namespace

std::optional<std::string> PathBuilder::add(const std::string& folder) {
  auto real = files_.real_path(folder);
  if (!real) return std::nullopt;
  if (seen_.insert(*real).second) python_.path.push_back(*real);
  return *real;
}

void PathBuilder::add_list(std::string_view list, const std::string& working_folder) {
  if (list.empty()) return;
  for (const auto entry : split(list, list_separator(working_folder))) add(join_path(working_folder, entry));
}

void PathBuilder::add_site(const std::string& folder) {
  const auto site = add(folder);
  if (!site || !sites_.insert(*site).second) return;
  const auto names = files_.list(*site).value_or(Strings{});
  const bool has_start_files = python_.version && python_.version->value >= Version{3, 15};
  for (const auto& name : names) {
    const bool is_start = has_start_files && name.ends_with(".start");
    if ((!name.ends_with(".pth") && !is_start) || name.starts_with('.')) continue;
    auto text = files_.read_text(join_path(*site, name)).value_or("");
    if (loses_first_line(join_path(*site, name))) text = after(text, "\n");
    // PEP 829: a .start file takes the place of its namesake's lines of code.
    const bool runs_code = python_.runs_pth_code() &&
                           !(has_start_files && has(names, name.substr(0, name.rfind('.')) + ".start"));
    for (auto line : words(text, "\r\n")) {
      line = has_start_files ? trim(line) : line.substr(0, line.find_last_not_of(" \t") + 1);
      if (line.empty() || line.starts_with('#')) continue;
      if (is_start) {
        add_finder(*site, before(line, ":"));
      } else if (!line.starts_with("import ") && !line.starts_with("import\t")) {
        add(join_path(*site, line));
      } else if (runs_code) {
        for (const auto& other : sites_added_by(line)) add_site(other);
        add_finder(*site, trim(before(after(line, "import"), ";")));
      }
    }
  }
}

// setuptools writes one line: MAPPING: dict[str, str] = {'name': '/path', ...}
void PathBuilder::add_finder(const std::string& site, std::string_view module) {
  if (!module.starts_with("__editable__") || !module.ends_with("_finder")) return;
  const auto source = files_.read_text(join_path(site, format("{}.py", module))).value_or("");
  const auto pieces = split(before(after(after(source, "\nMAPPING"), "{"), "\n"), "'");
  for (std::size_t i = 1; i + 2 < pieces.size(); i += 4) {
    const auto place = replace_all(pieces[i + 2], R"(\\)", R"(\)");
    if (files_.is_file(join_path(place, "__init__.py")) || files_.is_file(place + ".py") ||
        !files_.glob(parent(place), format("{}.*so", file_name(place))).empty())
      python_.editables.emplace(pieces[i], place);
  }
}

void PathBuilder::add_user_site(const std::string& folder, const Variables& variables) {
  if (!is_one_of(value_of(variables, "PYTHONNOUSERSITE"), "", "0") || !is_absolute(folder)) return;
  python_.user_site = files_.real_path(folder).value_or("");
  if (!python_.user_site.empty()) add_site(python_.user_site);
}

// Before 3.12.4, Python takes a byte-order mark for a part of the first path.
bool PathBuilder::loses_first_line(const std::string& file) const {
  if (!python_.version || !python_.version->value.surely_before({3, 12, 4})) return false;
  const auto opened = files_.open(file);
  return opened && (*opened)->read(0, byte_order_mark.size()) == byte_order_mark;
}

std::string read_venv_config(const FileSystem& files, Python& python) {
  for (const int levels : {1, 2}) {
    auto text = files.read_text(join_path(parent(python.executable, levels), "pyvenv.cfg"));
    if (!text) continue;
    python.kind = Python::Kind::venv;
    python.prefix = parent(python.executable, 2);
    return *std::move(text);
  }
  return "";
}

std::optional<Version> venv_version(std::string_view config) {
  return Version::parse(
      field(config, "version_info", '=').or_else([&] { return field(config, "version", '='); }).value_or(""));
}

bool sees_system_sites(const Python& python, std::string_view config) {
  return python.kind != Python::Kind::venv ||
         lower(field(config, "include-system-site-packages", '=').value_or("true")) == "true";
}

void identify_installer(const FileSystem& files, const Input& input, const std::string& config,
                        Python& python) {
  const auto has_folder = [&](std::string_view name) { return has(words(python.prefix, "/\\"), name); };
  if (files.is_directory(join_path(python.prefix, "conda-meta"))) {
    python.kind = Python::Kind::conda;
    const bool pixi = has_folder(".pixi") || files.exists(join_path(python.prefix, "conda-meta/pixi"));
    python.installer = pixi ? Python::Installer::pixi : Python::Installer::conda;
    const auto history = files.read_text(join_path(python.prefix, "conda-meta/history"), 4096).value_or("");
    const auto command = before(before(after(history, "# cmd:"), " create"), ".exe");
    python.conda_tool = command.contains("micromamba") ? "micromamba"
                        : command.ends_with("mamba")   ? "mamba"
                                                       : "conda";
    python.pins = read_conda_pins(files, python.prefix);
    python.refuses_changes = files.exists(join_path(python.prefix, "conda-meta/frozen"));
  } else if (field(config, "uv", '=')) {
    python.installer = Python::Installer::uv;
  }
  if (python.kind == Python::Kind::venv &&
      (has_folder("pypoetry") || files.exists(join_path(parent(python.prefix), "poetry.lock")) ||
       input.variables.contains("POETRY_ACTIVE"))) {
    python.installer = Python::Installer::poetry;
  }
  python.project = find_project(files, input, python);
  python.has_pip = find_module(files, python, "pip").has_value();
}

}  // namespace cuwhy
