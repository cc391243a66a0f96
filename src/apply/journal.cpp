#include "apply/journal.hpp"

#include <chrono>
#include <nlohmann/json.hpp>

#include "apply/migration.hpp"
#include "base/disk.hpp"
#include "base/file_system.hpp"
#include "base/lists.hpp"
#include "base/nesting.hpp"
#include "base/path.hpp"
#include "setup/fields.hpp"
#include "survey/hook.hpp"

namespace cuwhy {
namespace {

using Json = nlohmann::json;

constexpr std::array state_names = {"preparing", "applying", "applied"};
constexpr std::array type_names = {"absent", "file", "link", "folder", "other"};
constexpr std::size_t longest_journal = 1U << 30U;
constexpr std::string_view usual_name = "journal.json";
constexpr std::string_view name_while_undoing = "undoing.json";

std::int64_t last_number(const std::string& prefix) {
  std::int64_t last = 0;
  for (const auto& name : host_file_system()->list(join_path(prefix, own_folder)).value_or(Strings{})) {
    const auto number = leading_number(name).value_or(0);
    if (name == std::to_string(number)) last = std::max(last, number);
  }
  return last;
}

std::string file_of(const Journal& journal) {
  return join_path(journal.folder, journal.is_being_undone ? name_while_undoing : usual_name);
}

Strings converted(Strings texts, std::string (*convert)(std::string_view)) {
  for (auto& text : texts) text = convert(text);
  return texts;
}

template <typename Enum>
const char* name_in(const auto& names, Enum value) {
  return names[static_cast<std::size_t>(value)];
}

template <typename Enum>
Enum named_in(const auto& names, const Json& name) {
  const auto found = std::ranges::find(names, name.get<std::string>());
  if (found == names.end()) throw std::invalid_argument(name.dump() + " is not a word that it may hold");
  return static_cast<Enum>(found - names.begin());
}

std::string path_from(const std::string& text) {
  auto path = percent_decode(text);
  if (!is_inside_prefix(path))
    throw std::invalid_argument("it names a path that is not inside the environment");
  return path;
}

Json state_json(const FileState& it) {
  if (!it) return {};
  Json json = {{"type", name_in(type_names, it.type)},
               {"mode", it.mode},
               {"owner", it.owner},
               {"group", it.group},
               {"size", it.size},
               {"modified", it.modified}};
  if (!it.sha256.empty()) json["sha256"] = it.sha256;
  if (!it.target.empty()) json["target"] = percent_encode(it.target);
  return json;
}

FileState state_from(const Json& json) {
  if (json.is_null()) return {};
  return {{named_in<Node::Type>(type_names, json.at("type")), json.at("mode"), json.at("owner"),
           json.at("group"), json.at("size"), json.at("modified"), percent_decode(json.value("target", ""))},
          json.value("sha256", "")};
}

Json entries_json(const Entries& entries) {
  auto json = Json::object();
  for (const auto& [path, entry] : entries) {
    auto& it = json[percent_encode(path)] = {{"before", state_json(entry.before)}};
    if (entry.after) it["after"] = state_json(entry.after);
    if (!entry.kept.empty()) it["kept"] = percent_encode(entry.kept);
    if (entry.is_foreign) it["foreign"] = true;
  }
  return json;
}

Entries entries_from(const Json& json) {
  Entries entries;
  for (const auto& [path, it] : json.get_ref<const Json::object_t&>()) {
    entries[path_from(path)] = {state_from(it.at("before")), state_from(it.value("after", Json())),
                                it.contains("kept") ? path_from(it.at("kept")) : "",
                                it.value("foreign", false)};
  }
  return entries;
}

void read_fields(const Json& json, Journal& journal) {
  journal.state = named_in<Journal::State>(state_names, json.at("state"));
  journal.id = json.at("id");
  if (!std::ranges::all_of(journal.id, is_alphanumeric)) throw std::invalid_argument("its id is not a word");
  journal.site = path_from(json.at("site"));
  for (const auto& it : json.at("packages")) {
    auto& move = journal.packages.emplace_back(
        it.at("name"), named_in<Manager>(names(Manager{}), it.at("manager")), it.at("before").get<Strings>());
    if (it.contains("after")) move.after = it.at("after").get<Strings>();
  }
  journal.files = entries_from(json.at("files"));
  journal.neighbours = entries_from(json.at("neighbours"));
  journal.history_size = json.at("history_size");
  journal.history = converted(json.at("history").get<Strings>(), percent_decode);
}

// As the installers spell it, whatever symlinks are on the way.
std::optional<std::string> site_from_prefix(const Python& python) {
  const auto files = host_file_system();
  const auto spellings = is_within(python.site, python.prefix)
                             ? Strings{python.site}
                             : files->glob(python.prefix, "lib/*/site-packages");
  for (auto it = spellings.rbegin(); it != spellings.rend(); ++it) {
    if (files->real_path(*it).value_or(*it) == python.site)
      return replace_all(std::string_view(*it).substr(join_path(python.prefix, "x").size() - 1), "\\", "/");
  }
  if (is_windows_path(python.prefix)) return "Lib/site-packages";
  return std::nullopt;
}

}  // namespace

bool is_inside_prefix(const std::string& path) {
  const auto names = split(path, "/\\");
  const bool has_root = names[0].empty() || names[0].find(':') == 1;
  // The kernel stops at a zero.
  return !has_root && !path.contains('\0') && !has(names, "..") &&
         any_where(names, [](std::string_view it) { return !is_one_of(it, "", "."); });
}

std::string Journal::hook() const {
  return join_path(site, hook_file_name);
}

Strings Journal::stores() const {
  return {folder + "/files", format("{}/{}-{}", site.empty() ? folder : site, own_folder, id)};
}

std::int64_t Journal::written() const {
  return tree().look(file_of(*this)).modified;
}

Result<> Journal::advance(State next) {
  auto moves = Json::array();
  for (const auto& it : packages) {
    moves.push_back(
        {{"name", it.name}, {"manager", name_in(names(Manager{}), it.manager)}, {"before", it.before}});
    if (it.after) moves.back()["after"] = *it.after;
  }
  const Json json = {{"cuwhy_journal", journal_format},
                     {"state", name_in(state_names, next)},
                     {"id", id},
                     {"summary", summary},
                     {"site", percent_encode(site)},
                     {"packages", std::move(moves)},
                     {"files", entries_json(files)},
                     {"neighbours", entries_json(neighbours)},
                     {"history_size", history_size},
                     {"history", converted(history, percent_encode)}};
  const auto text = json.dump(neighbours.empty() ? 1 : -1, ' ', true, Json::error_handler_t::replace) + '\n';
  const auto written = tree().at(file_of(*this), replace_file(tree().full(file_of(*this)), text));
  if (written) state = next;
  return written;
}

Result<> Journal::mark_as_being_undone() {
  const auto path = file_of(*this);
  const auto renamed = rename_file(tree().full(path), tree().full(join_path(folder, name_while_undoing)));
  is_being_undone = renamed.has_value();
  return renamed || renamed.error().kind == Error::Kind::disk_full ? Result<>() : tree().at(path, renamed);
}

Result<> Journal::discard() const {
  // A folder with no journal in it is only litter, whereas a journal with half a backup would be believed.
  remove_tree(tree().full(stores().back()));
  const auto removed = tree().at(file_of(*this), remove_file(tree().full(file_of(*this))));
  if (removed) remove_tree(tree().full(folder));
  remove_empty_folder(tree().full(own_folder));
  return removed;
}

Result<Journal> begin_journal(const Python& python, std::string summary) {
  const auto site = site_from_prefix(python);
  if (!site) return fail(format("{} is not a folder of the environment {}", python.site, python.prefix));
  Journal journal{.prefix = python.prefix,
                  .folder = format("{}/{}", own_folder, last_number(python.prefix) + 1),
                  .id = format("{:x}", std::chrono::system_clock::now().time_since_epoch().count()),
                  .summary = std::move(summary),
                  .site = *site};
  auto begun = journal.tree().at(journal.folder, make_folder(journal.tree().full(journal.folder)));
  if (begun) begun = journal.advance(Journal::State::preparing);
  if (begun) return journal;
  std::ignore = journal.discard();
  return fail(begun.error());
}

Result<> parse_journal(std::string_view text, Journal& journal) {
  try {
    if (json_extent(text).depth > deepest_json) throw std::invalid_argument("it is nested too deeply");
    // A number that is too large for an integer would be read as a fraction, and then converted all the same.
    const auto json = Json::parse(text, [](int /*depth*/, Json::parse_event_t /*event*/, const Json& value) {
      if (value.is_number_float()) throw std::invalid_argument("a number is not whole");
      return true;
    });
    const auto written_in = json.at("cuwhy_journal").get<double>();
    if (written_in > journal_format) return fail("was written by a newer cuwhy; use that one to undo it");
    journal.summary = json.at("summary");
    if (written_in == journal_format) {
      read_fields(json, journal);
      return {};
    }
    Paths added;
    for (const auto& path : json.at("added").get<Strings>()) added.insert(path_from(path));
    return migrate_first_format(json.at("state").get<std::string>(), added, journal);
  } catch (const std::exception& error) {
    return fail(format("is damaged, so nothing is undone: {}", error.what()));
  }
}

Result<std::optional<Journal>> last_journal(const std::string& prefix) {
  const auto number = last_number(prefix);
  if (number == 0) {
    remove_empty_folder(join_path(prefix, own_folder));
    return std::nullopt;
  }
  Journal journal{.prefix = prefix, .folder = format("{}/{}", own_folder, number)};
  journal.is_being_undone = bool(journal.tree().look(join_path(journal.folder, name_while_undoing)));
  const auto path = journal.tree().full(file_of(journal));
  const auto text = host_file_system()->read_text(path, longest_journal);
  // It is the first thing written and the last that matters.
  if (!text && text.error().kind == Error::Kind::absent) return journal;
  const auto read = text ? parse_journal(*text, journal) : fail("cannot be read: " + text.error().message);
  if (!read) return fail(format("{} {}", path, read.error().message));
  return journal;
}

}  // namespace cuwhy
