// ldd, LD_DEBUG, and the variables that steer the loader.
#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "paste/readers.hpp"

namespace cuwhy {
namespace {

// The later of two sightings of one name replaces the earlier: LD_DEBUG's last try is the one taken.
void note_load(Notes& notes, std::string_view name, std::string_view path) {
  if (parse_library_name(name).component == nullptr || name.size() > 100) return;
  constexpr std::size_t most_loads = 100;
  std::erase_if(notes.loads, [&](const Load& it) { return it.name == name; });
  if (notes.loads.size() >= most_loads) return;
  notes.loads.push_back({.name = std::string(name),
                         .path = path.empty() ? "" : tidy_path(path.substr(0, 1024)),
                         .mapped = !path.empty(),
                         .fault = {path.empty() ? LoadFault::Kind::not_found : LoadFault::Kind::none},
                         .where = notes.where()});
}

void note_variable(Notes& notes, std::string_view name, std::string_view value) {
  notes.setup.host.variables[std::string(name)] = trim(value.substr(0, 4096), "\"'`");
}

// A row of `module list`, or the operands of a command that loads them.
void note_modules(Notes& notes, const Groups& it) {
  const auto verb = before(trim(it[1]), " ");
  if (is_one_of(verb, "unload", "del", "rm", "spider", "av", "avail", "show", "help", "whatis")) return;
  for (const auto module : words(it[1])) {
    const auto name = lower(before(module, "/"));
    const auto version = Version::parse(after(module, "/"));
    if (!is_one_of(name, "cuda", "cudatoolkit", "cudnn") || !version || version->size() < 2) continue;
    notes.copy(name == "cudnn" ? "cudnn" : "cudart",
               Fact<Version>{version->first(2), Basis::printed, notes.where()});
  }
}

}  // namespace

Readings loader_readings() {
  using enum Reading::Kind;
  return {
      {context, R"((lib[\w-]+\.so[\d.]*) (?:\(libc6[^)]*\) )?=> (not found|/\S+))",
       [](Notes& notes, const Groups& it) {
         const auto name = parse_library_name(it[1]);
         if (!it[0].contains("(libc6")) return note_load(notes, it[1], it[2] == "not found" ? "" : it[2]);
         // ldconfig -p lists what is installed, not what loads.
         if (name.component != nullptr && name.suffix && name.component->id != "driver")
           notes.mentioned_copy(name.component->id, known(name.suffix, Basis::guessed, notes.where()),
                                Library::Mention::in_cache);
       }},
      {output, R"((?:trying file=|calling init: )(/\S+))",
       [](Notes& notes, const Groups& it) { note_load(notes, file_name(it[1]), it[1]); }},
      {output, R"(search path=(\S+) +\(LD_LIBRARY_PATH\))",
       [](Notes& notes, const Groups& it) { note_variable(notes, "LD_LIBRARY_PATH", it[1]); }},
      {output, R"(find library=|search path=|generating link map|; +needed by )",
       [](Notes&, const Groups&) {}},
      {context, R"(LD_LIBRARY_PATH(?:=|: )("?[:/$]\S*|""|$))",
       [](Notes& notes, const Groups& it) { note_variable(notes, "LD_LIBRARY_PATH", it[1]); }},
      {context, R"(^(?:\d+\) |module (?:load|add) |ml )(.*(?i:cudnn|cuda(?:toolkit)?)/\d.*))", note_modules},
      {context, R"(^:?(/\S*lib\S*:/\S+)$)",
       [](Notes& notes, const Groups& it) { note_variable(notes, "LD_LIBRARY_PATH", it[1]); }},
      {context,
       R"(CUDA_VISIBLE_DEVICES(?:=|["']\] *= *| is set to )(""|''|["']?-1|NoDevFiles|["']?\d[\d,]*))",
       [](Notes& notes, const Groups& it) { note_variable(notes, "CUDA_VISIBLE_DEVICES", it[1]); }},
  };
}

}  // namespace cuwhy
