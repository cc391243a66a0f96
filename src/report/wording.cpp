#include "report/wording.hpp"

#include <unordered_set>

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "report/declaration.hpp"
#include "report/phrases.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

struct ViaWords {
  std::string_view name, phrase;
};

// In the order of Via.
constexpr std::array<ViaWords, 18> via_words = {{
    {"none", ""},
    {"program", ""},
    {"path", "by its path"},
    {"loaded", "already loaded"},
    {"ld_preload", "by LD_PRELOAD"},
    {"redirect", "chosen by cuwhy"},
    {"rpath", "by RPATH"},
    {"ld_library_path", "by LD_LIBRARY_PATH"},
    {"runpath", "by RUNPATH"},
    {"cache", "by ld.so.cache"},
    {"default", "in a system folder"},
    {"search_path", "by PATH"},
    {"toolkit", "in a toolkit folder"},
    {"own_folder", "in the same folder"},
    {"program_folder", "beside the program"},
    {"added_folder", "by add_dll_directory"},
    {"dll_directory", "by SetDllDirectory"},
    {"working_folder", "in the working folder"},
}};

std::string framework_line(const Setup& setup) {
  Strings names;
  for (const auto& framework : setup.frameworks) {
    Strings built;
    if (!uses_cuda(framework)) built.emplace_back("CPU only");
    const auto assumed = framework.cuda && framework.cuda->basis == Basis::guessed ? "probably " : "";
    if (framework.cuda) built.push_back(format("{}CUDA {}", assumed, framework.cuda->value));
    if (framework.cudnn) built.push_back(format("cuDNN {}", framework.cudnn->value.first(2)));
    names.push_back(built.empty() ? describe(framework)
                                  : format("{} ({})", describe(framework), join(built, ", ")));
  }
  if (names.empty() && setup.python && setup.python->version && !setup.declaration)
    names.push_back(format("Python {}", setup.python->version->value));
  const bool located = setup.python && !setup.python->prefix.empty() && !names.empty();
  return located ? format("{} in {}", join_prose(names), short_path(setup, setup.python->prefix))
                 : join_prose(names);
}

std::string setting_line(const Setup& setup) {
  const auto& setting = setup.setting;
  if (setup.declaration) return declaration_line(setup);
  if (!setting.has_own_variables()) return "";
  Strings modules;
  for (const auto& module : setting.modules) modules.push_back(module.name);
  const bool has_line = setting.kind == Setting::Kind::script && setting.start.where.line != 0;
  return format("as {} {}{}", short_path(setup, has_line ? describe(setting.start.where) : setting.target),
                has_line || setting.is_kernel ? "starts it" : "leaves the shell",
                modules.empty() ? "" : ", with " + join_prose(modules));
}

std::string hardware_line(const Setup& setup) {
  std::map<std::string, int> counts;
  for (const auto& gpu : setup.gpus) {
    const auto capability = gpu.capability ? sm_name(gpu.capability->value) : "";
    ++counts[gpu.name.empty()     ? capability
             : capability.empty() ? gpu.name
                                  : format("{} ({})", gpu.name, capability)];
  }
  Strings parts;
  for (const auto& [name, count] : counts) {
    if (!name.empty()) parts.push_back(count > 1 ? format("{} × {}", count, name) : name);
  }
  const auto& driver = setup.driver;
  const auto ceiling = driver.cuda ? format(" (up to CUDA {})", driver.cuda->value) : "";
  if (driver.version || driver.cuda)
    parts.push_back(format("driver{}{}", driver.version ? ' ' + driver.version->value.str() : "", ceiling));
  return join(parts, ", ");
}

}  // namespace

Strings headlines(const Setup& setup) {
  Strings lines = {framework_line(setup), setting_line(setup), hardware_line(setup)};
  std::erase(lines, "");
  return lines;
}

std::string_view name_of(Via via) {
  return via_words[static_cast<std::size_t>(via)].name;
}

std::string_view phrase_for(Via via) {
  return via_words[static_cast<std::size_t>(via)].phrase;
}

std::string fault_phrase(const Setup& setup, const Load& load) {
  constexpr std::size_t longest_symbol = 60;
  constexpr std::string_view ellipsis = "...";
  const auto& fault = load.fault;
  switch (fault.kind) {
    case LoadFault::Kind::none: return "";
    case LoadFault::Kind::not_found: return "not found";
    case LoadFault::Kind::damaged: return fault.damage ? fault.damage.reason() : "it is not a usable library";
    case LoadFault::Kind::version_missing:
      return format("needs {}, which {} lacks", fault.detail, brief_path(setup, fault.provider));
    case LoadFault::Kind::symbol_missing:
      if (fault.detail.size() <= longest_symbol) return "undefined symbol " + fault.detail;
      return format("undefined symbol {}{}", fault.detail.substr(0, longest_symbol - ellipsis.size()),
                    ellipsis);
    default: return "fails to load";
  }
}

std::string brief_path(const Setup& setup, std::string_view path) {
  if (setup.python && path.size() > setup.python->site.size() && is_within(path, setup.python->site))
    return std::string(path.substr(setup.python->site.size() + 1));
  return short_path(setup, path);
}

std::vector<const Load*> chain_to(const Setup& setup, const Finding& finding) {
  constexpr std::size_t longest = 5;
  std::vector<const Load*> chain;
  if (!finding.load || !setup.knowledge.has_all_files()) return chain;
  chain.push_back(&*finding.load);
  const auto* run = first_where(
      setup.runs, [&](const Run& it) { return finding.imports.empty() || it.imports == finding.imports; });
  while (run != nullptr && chain.size() < longest && library_at(setup, chain.front()->needed_by) != nullptr) {
    const auto asks = [&](const Load& it) { return it.path == chain.front()->needed_by; };
    const auto* asker =
        first_where(run->loads, [&](const Load& it) { return asks(it) && it.via != Via::path; });
    if (asker == nullptr) asker = first_where(run->loads, asks);
    if (asker == nullptr) break;
    chain.insert(chain.begin(), asker);
  }
  return chain;
}

std::vector<const Load*> distinct_loads(const Setup& setup) {
  std::vector<const Load*> loads;
  std::unordered_set<std::string> seen;
  for (const auto& run : setup.runs) {
    for (const auto& load : run.loads) {
      const bool matters = load.mapped || !load.optional || is_driver_file(load.name);
      const auto* library = library_at(setup, load.path);
      if (matters && seen.insert(library != nullptr  ? library->path
                                 : load.path.empty() ? load.name
                                                     : load.path)
                         .second)
        loads.push_back(&load);
    }
  }
  return loads;
}

Via first_via(const Setup& setup, const Load& load) {
  for (const auto& run : setup.runs) {
    for (const auto& other : run.loads) {
      if (load.via == Via::loaded && other.path == load.path && other.framework == load.framework &&
          other.via != Via::loaded)
        return other.via;
    }
  }
  return load.via;
}

std::string sentence(std::string_view text) {
  return text.empty() || text.ends_with('.') ? std::string(text) : std::string(text) + '.';
}

}  // namespace cuwhy
