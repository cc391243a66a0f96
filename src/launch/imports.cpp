#include "launch/imports.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/releases.hpp"
#include "setting/reader.hpp"

namespace cuwhy {
namespace {

std::string source_of(const FileSystem& files, const Input& input, const Strings& arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto& word = arguments[i];
    if (!word.starts_with('-')) return files.read_text(join_path(input.working_folder, word)).value_or("");
    if (word.ends_with('c') && i + 1 < arguments.size()) return arguments[i + 1];
    if (!is_one_of(word, "-u", "-B", "-O", "-OO", "-b", "-q", "-W", "-X"))
      break;  // the rest change what is found
    if (is_one_of(word, "-W", "-X")) ++i;
  }
  return "";
}

std::string without_strings_and_comments(std::string_view source) {
  std::string code;
  while (true) {
    const auto start = std::min(source.size(), source.find_first_of("#'\""));
    code += source.substr(0, start);
    source.remove_prefix(start);
    if (source.empty()) return code;
    const bool is_long = source.starts_with("'''") || source.starts_with(R"(""")");
    const auto mark = source[0] == '#' ? "\n" : source.substr(0, is_long ? 3 : 1);
    auto end = mark.size();
    while (end < source.size() && !source.substr(end).starts_with(mark))
      end += source[end] == '\\' && mark != "\n" ? 2U : 1U;
    source.remove_prefix(std::min(source.size(), mark == "\n" ? end : end + mark.size()));
  }
}

// A job may keep itself to the processor, and then needs none of NVIDIA's libraries.
bool may_hide_the_gpu(const Variables& variables, std::string_view source) {
  const auto small = lower(source);
  const auto is_named = [&](const std::string& name) { return small.contains(lower(name)); };
  return any_where(variables, [](const auto& it) { return hides_gpu(it.first, it.second); }) ||
         small.contains("visible_devices") || any_where(frameworks(), [&](const FrameworkInfo& it) {
           return any_where(it.cpu_variables, is_named);
         });
}

}  // namespace

Strings frameworks_needed(const FileSystem& files, const Input& input, const Strings& arguments) {
  const auto source = source_of(files, input, arguments);
  // A job that changes its own search may find other packages or libraries than were judged.
  if (may_hide_the_gpu(input.variables, source) || source.contains("sys.path") || source.contains("CDLL") ||
      source.contains("LD_LIBRARY_PATH") || source.contains("preload_dlls"))
    return {};
  Strings needed;
  const auto code = without_strings_and_comments(source);
  for (const auto line : words(code, "\n")) {
    if (line[0] == ' ' || line[0] == '\t') continue;
    for (const auto statement : words(before(line, ":"), ";")) {
      const auto parts = words(statement, " \t\r,");
      if (parts.size() < 2 || !is_one_of(parts[0], "import", "from")) continue;
      for (std::size_t i = 1; i < (parts[0] == "from" ? 2 : parts.size()); ++i) {
        const auto* info = parts[i - 1] == "as" ? nullptr : find_framework(before(parts[i], "."));
        if (info != nullptr && parts[i].starts_with(info->id) && source.contains(info->asks_for_gpu))
          add_once(needed, info->id);
      }
    }
  }
  return needed;
}

}  // namespace cuwhy
