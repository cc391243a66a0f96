// Values at their defaults are left out, and a folder that many paths share is written once, in a
// table: "$3/libcudnn.so.9" stands for the table's entry 3 and that name.
#include "setup/snapshot.hpp"

#include <nlohmann/json.hpp>

#include "base/lists.hpp"
#include "base/nesting.hpp"
#include "catalog/components.hpp"
#include "catalog/releases.hpp"
#include "setup/fields.hpp"
#include "setup/snapshot_migration.hpp"

namespace cuwhy {
namespace {

using Json = nlohmann::json;

// Far above any real snapshot. Rules compare each load with each library, and reports repeat
// paths, so a file of a few megabytes could otherwise take hours and all memory.
constexpr std::size_t most_values = 500'000;
constexpr std::size_t most_list_entries = 50'000;
constexpr std::size_t longest_text = 128U << 10U;  // Linux's limit for one variable
constexpr std::size_t most_text = 32U << 20U;
constexpr std::size_t most_pairs = 5'000'000;

std::size_t longest_list(std::string_view key) {
  if (is_one_of(key, "frameworks", "imports", "tools", "needs")) return 32;
  return is_one_of(key, "gpus", "runs") ? 256 : 5000;
}

// Of a library with a load or a trial.
std::size_t count_pairs(const Setup& setup) {
  std::size_t requests = 0;
  for (const auto& run : setup.runs) requests += run.loads.size() + run.trials.size();
  return requests * setup.libraries.size();
}

template <typename T>
constexpr bool is_optional = false;
template <typename T>
constexpr bool is_optional<std::optional<T>> = true;
template <typename T>
constexpr bool is_list = false;
template <typename T>
constexpr bool is_list<std::vector<T>> = true;

class Writer {
 public:
  template <typename T>
  Json write(T& value) {
    if constexpr (std::is_enum_v<T>) {
      return names(value)[static_cast<std::size_t>(value)];
    } else if constexpr (std::is_same_v<T, Version>) {
      return value.str();
    } else if constexpr (std::is_same_v<T, std::string>) {
      return abbreviate(value);
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, Variables>) {
      return value;
    } else if constexpr (is_optional<T>) {
      return value ? write(*value) : Json();
    } else if constexpr (is_list<T>) {
      Json array = Json::array();
      for (auto& element : value) array.push_back(write(element));
      return array;
    } else {
      if constexpr (std::is_same_v<T, Location>) {
        if (value == Location(value.name)) return abbreviate(value.name);
      }
      Object object{*this};
      fields(value, object);
      return std::move(object.json);
    }
  }

  const Strings& folders() const { return folders_; }

 private:
  template <typename T>
  static bool is_unset(const T& value, const Json& written, std::string_view key) {
    // These are written all the same, since their absence would be misread by a person.
    if constexpr (std::is_enum_v<T> || std::is_arithmetic_v<T>)
      return value == T{} && !is_one_of(key, "has_pip", "place", "value", "kind");
    return written.is_string() ? written.get_ref<const std::string&>().empty() : written.empty();
  }

  struct Object {
    Writer& writer;
    Json json = Json::object();

    template <typename T>
    Object& operator()(const char* key, T& value) {
      auto written = writer.write(value);
      const bool is_default = is_optional<T> ? written.is_null() : is_unset(value, written, key);
      if (!is_default) json[key] = std::move(written);
      return *this;
    }
  };

  std::string abbreviate(const std::string& text) {
    if (text.starts_with('$')) return '$' + text;
    const auto slash = text.rfind('/');
    if (!text.starts_with('/') || slash < 12) return text;
    const auto [entry, added] = numbers_.try_emplace(text.substr(0, slash), folders_.size());
    if (added) folders_.push_back(entry->first);
    return format("${}{}", entry->second, text.substr(slash));
  }

  Strings folders_;
  std::map<std::string, std::size_t> numbers_;
};

// nlohmann's accessors throw on a value of the wrong type, which read_snapshot catches.
class Reader {
 public:
  Setup read_document(const Json& document) {
    document.at("folders").get_to(folders_);
    Setup setup;
    read(document.at("setup"), setup);
    return setup;
  }

  // Where it stopped, as " at runs.loads.name".
  std::string place() const { return keys_.empty() ? "" : " at " + join(keys_, "."); }

 private:
  template <typename T>
  void read(const Json& json, T& value) {
    if constexpr (std::is_enum_v<T>) {
      const auto all = names(value);
      const auto found = std::ranges::find(all, json.get<std::string>());
      if (found == all.end())
        throw std::runtime_error(format("'{}' is not a known value", json.get<std::string>()));
      value = static_cast<T>(found - all.begin());
    } else if constexpr (std::is_same_v<T, Version>) {
      value = Version::parse(json.get<std::string>()).value_or(Version{});
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = expand(json.get<std::string>());
      count_text(value);
    } else if constexpr (std::is_same_v<T, int>) {
      const auto number = json.get<double>();
      if (number < 0 || number > 100'000'000 || number != static_cast<int>(number))
        throw std::runtime_error("a number is out of range");
      value = static_cast<int>(number);
    } else if constexpr (std::is_same_v<T, std::uint64_t>) {
      constexpr double largest_exact = 1ULL << 53U;
      value = static_cast<std::uint64_t>(std::clamp(json.get<double>(), 0.0, largest_exact));
    } else if constexpr (std::is_same_v<T, bool>) {
      json.get_to(value);
    } else if constexpr (std::is_same_v<T, Variables>) {
      for (const auto& [name, text] : json.get_to(value)) count_text(text);
    } else if constexpr (is_optional<T>) {
      if (!json.is_null()) read(json, value.emplace(typename T::value_type{}));
    } else if constexpr (is_list<T>) {
      expect(json, Json::value_t::array);
      count_entries(json.size());
      for (const auto& element : json) read(element, value.emplace_back());
    } else {
      if constexpr (std::is_same_v<T, Location>) {
        if (json.is_string()) return read(json, value.name);
      }
      expect(json, Json::value_t::object);
      Object object{*this, json};
      fields(value, object);
    }
  }

  struct Object {
    Reader& reader;
    const Json& json;

    template <typename T>
    Object& operator()(const char* key, T& value) {
      const auto found = json.find(key);
      // As the schema says, whatever the struct's own default is.
      if constexpr (std::is_enum_v<T> || std::is_arithmetic_v<T>) value = T{};
      if (found == json.end()) return *this;
      reader.keys_.emplace_back(key);
      reader.read(*found, value);
      reader.keys_.pop_back();
      return *this;
    }
  };

  static void expect(const Json& json, Json::value_t type) {
    if (json.type() != type)
      throw std::runtime_error(
          format("type must be {}, but is {}", Json(type).type_name(), json.type_name()));
  }

  void count_entries(std::size_t entries) {
    entries_ += entries;
    if (const auto longest = longest_list(keys_.back()); entries > longest)
      throw std::runtime_error(format("a list has more than {} entries", longest));
    if (entries_ > most_list_entries)
      throw std::runtime_error(format("its lists have more than {} entries in all", most_list_entries));
  }

  void count_text(std::string_view text) {
    text_ += text.size();
    if (text.size() > longest_text)
      throw std::runtime_error(format("a string is longer than {} KiB", longest_text >> 10U));
    if (text_ > most_text)
      throw std::runtime_error(format("its strings come to more than {} MiB", most_text >> 20U));
  }

  std::string expand(std::string_view text) const {
    if (!text.starts_with('$')) return std::string(text);
    const auto number = leading_number(text.substr(1));
    if (!number) return std::string(text.substr(1));
    if (std::cmp_greater_equal(*number, folders_.size()) ||
        folders_[static_cast<std::size_t>(*number)].size() > 4096)
      throw std::runtime_error("a path refers to a folder that is not in its table");
    return format("{}/{}", folders_[static_cast<std::size_t>(*number)], after(text, "/"));
  }

  Strings folders_;
  Strings keys_;
  std::size_t entries_ = 0;
  std::size_t text_ = 0;
};

struct SchemaOf {
  Json properties = Json::object();

  template <typename T>
  SchemaOf& operator()(const char* key, T& /*value*/) {
    properties[key] = describe<T>();
    return *this;
  }

  template <typename T>
  static Json describe() {
    if constexpr (std::is_enum_v<T>) {
      return {{"enum", names(T{})}};
    } else if constexpr (std::is_same_v<T, Version> || std::is_same_v<T, std::string>) {
      return {{"type", "string"}};
    } else if constexpr (std::is_arithmetic_v<T>) {
      return {{"type", std::is_same_v<T, bool> ? "boolean" : "integer"}};
    } else if constexpr (std::is_same_v<T, Variables>) {
      return {{"type", "object"}, {"additionalProperties", describe<std::string>()}};
    } else if constexpr (is_optional<T>) {
      return describe<typename T::value_type>();
    } else if constexpr (is_list<T>) {
      return {{"type", "array"}, {"items", describe<typename T::value_type>()}};
    } else {
      T value;
      SchemaOf schema;
      fields(value, schema);
      return {{"type", std::is_same_v<T, Location> ? Json{"string", "object"} : Json("object")},
              {"properties", schema.properties}};
    }
  }
};

// A later release may know components that this one does not; and names go into commands.
void drop_unknown(Setup& setup) {
  const auto unknown = [](const auto& it) { return find_component(it.component) == nullptr; };
  const auto is_name = [](std::string_view name) {
    return !name.empty() && is_alphanumeric(name[0]) && std::ranges::all_of(name, [](char c) {
      return is_alphanumeric(c) || is_one_of(c, '-', '_', '.');
    });
  };
  std::erase_if(setup.libraries, unknown);
  std::erase_if(setup.extensions, [&](const Extension& it) { return !is_name(it.package); });
  std::erase_if(setup.builders, [&](const Builder& builder) {
    return !is_name(builder.name) || any_where(builder.prerequisites, [&](const Prerequisite& it) {
      return !it.variable.empty() && !is_name(it.variable);
    });
  });
  std::erase_if(setup.packages, [&](const Package& it) { return !is_name(it.name); });
  if (setup.python && !is_one_of(setup.python->conda_tool, "", "mamba", "micromamba"))
    setup.python->conda_tool = "conda";
  Strings ids;  // findings name their framework by it
  std::erase_if(setup.frameworks, [&](const Framework& it) {
    ids.push_back(it.id);
    return std::ranges::count(ids, it.id) > 1;
  });
  for (auto& framework : setup.frameworks) {
    std::erase_if(framework.tools, [&](const Tool& it) {
      return unknown(it) || !(it.variable.empty() || is_name(it.variable));
    });
  }
  std::erase_if(setup.runs, [&](const Run& run) {
    return run.imports.size() > 1 && any_where(run.imports, [&](const std::string& id) {
             return find_framework(id) == nullptr &&
                    find_by(setup.extensions, &Extension::package, id) == nullptr;
           });
  });
  for (auto& run : setup.runs) {
    std::erase_if(run.loads, [&](const Load& it) { return !it.extension.empty() && !is_name(it.extension); });
  }
}

// The brace before the marker, or if the keys have been reordered, the last that starts a line.
std::size_t opening_brace(std::string_view text) {
  const auto marker = text.find("\"cuwhy_snapshot\"");
  // A program may hold the marker, as cuwhy itself does.
  const bool is_program = text.starts_with("\177ELF") || text.starts_with("MZ");
  if (marker == std::string_view::npos || is_program) return std::string_view::npos;
  const auto lead = text.substr(0, marker);
  if (trim(lead).ends_with('{')) return lead.rfind('{');
  if (const auto line = lead.rfind("\n{"); line != std::string_view::npos) return line + 1;
  return trim(lead).starts_with('{') ? lead.find('{') : std::string_view::npos;
}

// The snapshot's own JSON, once it is known to be cheap to parse.
Result<std::string_view> json_within(std::string_view text) {
  if (trim(text).empty()) return fail("it is empty");
  if (text.size() > largest_snapshot) return fail("it is larger than 16 MiB, which no snapshot is");
  if (looks_like_snapshot(text)) text.remove_prefix(opening_brace(text));
  const auto [length, depth, values] = json_extent(text);
  if (depth > deepest_json)
    return fail(format("it is nested more than {} deep, which no snapshot is", deepest_json));
  if (values > most_values)
    return fail(format("it has more than {} values, which no snapshot has", most_values));
  if (looks_like_snapshot(text.substr(length)))
    return fail("it holds several snapshots; `cuwhy compare` takes those");
  return text.substr(0, length);
}

}  // namespace

std::string write_snapshot(Setup setup) {
  Writer writer;
  const auto body = writer.write(setup);
  const auto dump = [](const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); };
  // The marker goes first, so that a file which is cut off can still be told for what it is.
  return format("{{\"cuwhy_snapshot\":{},\"schema\":{},\"written_by\":\"{}\",\"folders\":{},\"setup\":{}}}\n",
                snapshot_format, snapshot_format, CUWHY_VERSION, dump(writer.folders()), dump(body));
}

bool looks_like_snapshot(std::string_view start) {
  return opening_brace(start) != std::string_view::npos;
}

Result<Setup> read_snapshot(std::string_view text) {
  const auto own = json_within(text);
  if (!own) return fail(own.error());
  Reader reader;
  try {
    auto json = Json::parse(*own, nullptr, false);
    if (json.is_discarded())
      return fail(trim(*own).starts_with('{') ? "the snapshot is cut off or damaged: it is not complete JSON"
                                              : "it is not a snapshot");
    if (!json.is_object() || !json.contains("cuwhy_snapshot"))
      return fail("it is JSON, but not a snapshot; `cuwhy snapshot` writes one");
    const auto version = std::max(json.at("cuwhy_snapshot").get<double>(), json.value("schema", 0.0));
    if (version > snapshot_format) {
      return fail(format(
          "the snapshot has schema {}, from a newer cuwhy; this one reads up to {}. Upgrade cuwhy to open it",
          version, snapshot_format));
    }
    if (version < snapshot_format) migrate_first_snapshot(json.at("setup"));
    auto setup = reader.read_document(json);
    drop_unknown(setup);
    if (count_pairs(setup) > most_pairs)
      return fail(
          format("its libraries times its loads come to more than {}, which is no machine's", most_pairs));
    return setup;
  } catch (const std::exception& error) {
    const std::string_view what = error.what();
    return fail(format("the snapshot is damaged{}: {}", reader.place(),
                       what.contains("] ") ? after(what, "] ") : what));
  }
}

std::string snapshot_schema() {
  const Json format_number = {{"const", snapshot_format}};
  const Json schema = {{"$schema", "https://json-schema.org/draft/2020-12/schema"},
                       {"title", "A cuwhy snapshot"},
                       {"description",
                        "An absent key is unknown, empty, false or the first of its values. A `where` that "
                        "is a string is a file. In `setup`, outside `variables`, a string \"$N/name\" is "
                        "entry N of `folders` and that name, and \"$$\" at the start is one \"$\"."},
                       {"type", "object"},
                       {"required", {"cuwhy_snapshot", "schema", "folders", "setup"}},
                       {"properties",
                        {{"cuwhy_snapshot", format_number},
                         {"schema", format_number},
                         {"written_by", SchemaOf::describe<std::string>()},
                         {"folders", SchemaOf::describe<Strings>()},
                         {"setup", SchemaOf::describe<Setup>()}}}};
  return schema.dump(1) + '\n';
}

}  // namespace cuwhy
