// The order of glibc's loading (elf/dl-deps.c, dl-open.c, dl-version.c): names that are loaded
// already win; dependencies load breadth first; versions and symbols are checked once all are mapped.
#include "loader/elf_process.hpp"

#include <unordered_set>

#include "base/lists.hpp"
#include "base/path.hpp"

namespace cuwhy {
namespace {

constexpr ModuleId main_program = 0;

struct Module {
  std::string path;
  std::string origin;
  const Object* object = nullptr;
  // Whose DT_NEEDED brought it in. RPATH is inherited along this chain, which dlopen breaks.
  std::optional<ModuleId> loader;
  Strings rpath;
  Strings runpath;
  std::vector<ModuleId> dependencies;
  bool expanded = false;
  bool lacks_dependency = false;

  const Elf& elf() const {
    static const Elf blank;
    return object != nullptr ? *object->elf : blank;
  }
};

class ElfProcess final : public Process {
 public:
  ElfProcess(Objects& objects, const Glibc& glibc, ElfSearch& search, LoaderOptions options)
      : objects_(objects), glibc_(glibc), search_(search), options_(std::move(options)) {}

  Opened start(const std::string& program) override {
    // The program's $ORIGIN comes from /proc/self/exe, which has its symlinks resolved.
    const auto real = program.empty() ? program : objects_.files().real_path(program).value_or(program);
    add(real, sound_object(real), std::nullopt);
    Opened opened{{Request{
        .name = std::string(file_name(real)), .via = Via::program, .path = real, .module = main_program}}};
    library_path_ =
        search_.expand_list(value_of(options_.variables, "LD_LIBRARY_PATH"), ":;", modules_[0].origin);

    Request loader{.name = glibc_.loader(), .requester = real, .fault = {LoadFault::Kind::not_found}};
    if (const auto* object = sound_object(glibc_.loader())) {
      const auto path = objects_.files().in_real_folder(glibc_.loader());
      loader = {.name = glibc_.loader(),
                .requester = real,
                .via = Via::path,
                .path = path,
                .module = add(path, object, std::nullopt)};
    }
    if (!modules_[0].elf().interpreter.empty() || program.empty()) opened.requests.push_back(loader);

    std::vector<ModuleId> scope = {main_program};
    for (const auto& name : preloads()) {
      auto& request = opened.requests.emplace_back(resolve(name, main_program, false));
      request.optional = true;  // the loader warns and goes on
      if (!request.path.empty() && request.via != Via::loaded) request.via = Via::preload;
      if (request.module) add_once(scope, *request.module);
    }
    load_dependencies(scope, opened);
    global_ = scope;
    stack_is_executable_ =
        value_of(options_.variables, "GLIBC_TUNABLES").contains("glibc.rtld.execstack=2") ||
        any_where(modules_, [](const Module& it) { return it.elf().wants_executable_stack(); });
    link(0, scope, opened);
    return opened;
  }

  Opened open(const std::string& name, ModuleId caller, OpenMode mode) override {
    const ModuleId first_new = modules_.size();
    Opened opened{{resolve(name, caller, true)}};
    const auto root = opened.module();
    if (!root) return opened;
    std::vector<ModuleId> scope = {*root};
    load_dependencies(scope, opened);
    link(first_new, scope, opened);
    refuse_executable_stacks(first_new, opened);
    if (opened.failed()) {
      rewind(first_new);
      opened.forget_from(first_new);
    } else if (mode.global) {
      for (const auto module : scope) add_once(global_, module);
    }
    return opened;
  }

  std::size_t size() const override { return modules_.size(); }

  void rewind(std::size_t size) override {
    const auto unloaded = [&](const auto& entry) { return entry.second >= size; };
    std::erase_if(by_name_, unloaded);
    std::erase_if(by_object_, unloaded);
    std::erase_if(global_, [&](ModuleId it) { return it >= size; });
    modules_.resize(size);
  }

  const std::string& path_of(ModuleId module) const override { return modules_[module].path; }

 private:
  const Object* sound_object(const std::string& path) {
    if (path.empty()) return nullptr;
    const auto& object = objects_.open(path);
    return object && (*object)->elf ? *object : nullptr;
  }

  Strings preloads() const {
    Strings names;
    const auto variable = value_of(options_.variables, "LD_PRELOAD");
    for (const auto name : words(variable, " :")) names.emplace_back(name);
    append(names, glibc_.system_preloads());
    return names;
  }

  ModuleId add(const std::string& path, const Object* object, std::optional<ModuleId> loader) {
    // A library's $ORIGIN is the folder where it was found, even if it is a symlink to elsewhere.
    auto& module = modules_.emplace_back(
        Module{.path = path, .origin = parent(path), .object = object, .loader = loader});
    module.rpath = search_.expand_list(module.elf().rpath.value_or(""), ":", module.origin);
    module.runpath = search_.expand_list(module.elf().runpath.value_or(""), ":", module.origin);
    const ModuleId id = modules_.size() - 1;
    if (!module.elf().soname.empty()) by_name_.try_emplace(module.elf().soname, id);
    if (id != main_program) by_object_.try_emplace(object, id);
    return id;
  }

  std::vector<SearchStep> steps_for(ModuleId requester) const {
    std::vector<SearchStep> steps;
    const auto& module = modules_[requester];
    if (!module.elf().runpath) {
      for (std::optional id = requester; id && *id != main_program; id = modules_[*id].loader) {
        steps.push_back({Via::rpath, &modules_[*id].rpath});
      }
      steps.push_back({Via::rpath, &modules_[main_program].rpath});
    }
    steps.push_back({Via::library_path, &library_path_});
    steps.push_back({Via::runpath, &module.runpath});
    steps.push_back({Via::cache});
    steps.push_back({Via::default_folder, &glibc_.default_folders()});
    return steps;
  }

  Found search(const std::string& name, ModuleId requester) {
    const auto& module = modules_[requester];
    if (name.contains('/')) return search_.by_path(search_.expand(name, module.origin), Via::path);
    return search_.by_name(name, steps_for(requester), module.elf().no_default_folders, lists_losers(name));
  }

  bool lists_losers(const std::string& name) const {
    return options_.lists_losers && options_.lists_losers(name);
  }

  Request resolve(const std::string& name, ModuleId requester, bool by_dlopen) {
    Request request{.name = name, .requester = modules_[requester].path, .by_dlopen = by_dlopen};
    const auto reuse = [&](ModuleId module) {
      request.via = Via::loaded;
      request.path = modules_[module].path;
      request.module = module;
      return std::move(request);
    };
    if (const auto known = by_name_.find(name); known != by_name_.end()) {
      if (lists_losers(name)) request.candidates = search(name, requester).candidates;
      return reuse(known->second);
    }

    const auto redirected = options_.redirect ? options_.redirect(name) : std::nullopt;
    Found found;
    if (!redirected) found = search(name, requester);
    if (redirected && !redirected->empty()) found = search_.by_path(*redirected, Via::redirect);
    request.via = found.via;
    request.path = found.path;
    request.candidates = std::move(found.candidates);
    if (found.object == nullptr) {
      request.fault = {.kind = found.path.empty() ? LoadFault::Kind::not_found : LoadFault::Kind::damaged,
                       .damage = found.damage};
      request.optional = found.path.empty() && name == options_.supplied_later;
      return request;
    }

    const auto same_file = by_object_.find(found.object);
    const bool is_new = same_file == by_object_.end();
    const ModuleId module =
        is_new ? add(found.path, found.object, by_dlopen ? std::nullopt : std::optional(requester))
               : same_file->second;
    if (!name.contains('$')) by_name_.try_emplace(name, module);
    request.module = module;
    if (!is_new) return reuse(module);
    return request;
  }

  // Extends `scope` to all that its modules need.
  void load_dependencies(std::vector<ModuleId>& scope, Opened& opened) {
    std::unordered_set<ModuleId> seen(scope.begin(), scope.end());
    for (std::size_t next = 0; next < scope.size(); ++next) {
      auto& module = modules_[scope[next]];
      if (!std::exchange(module.expanded, true)) {
        for (const auto& name : module.elf().needed) {
          const auto& request = opened.requests.emplace_back(resolve(name, scope[next], false));
          if (request.module) module.dependencies.push_back(*request.module);
          module.lacks_dependency = module.lacks_dependency || (!request.module && !request.optional);
        }
      }
      for (const auto dependency : module.dependencies) {
        if (seen.insert(dependency).second) scope.push_back(dependency);
      }
    }
  }

  const Module* named(const std::string& name) const {
    const auto known = by_name_.find(name);
    return known == by_name_.end() ? nullptr : &modules_[known->second];
  }

  LoadFault check_versions(const Module& module) const {
    LoadFault fault;
    const auto number = [](std::string_view version) { return Version::parse(after(version, "_")); };
    for (const auto& need : module.elf().version_needs) {
      const auto* provider = named(need.file);
      // A provider with no versions at all only earns a warning.
      if (need.weak || provider == nullptr || provider->elf().version_definitions.empty()) continue;
      if (find_by(provider->elf().version_definitions, &VersionDefinition::version, need.version) != nullptr)
        continue;
      // Of one family's missing versions, the newest says what would be enough.
      const bool newer = before(need.version, "_") == before(fault.detail, "_") &&
                         number(need.version) > number(fault.detail);
      if (!fault || newer) fault = {LoadFault::Kind::version_missing, need.version, provider->path};
    }
    return fault;
  }

  LoadFault check_symbols(const Module& module, const std::vector<ModuleId>& scope) {
    if (!options_.symbol_check || module.object == nullptr) return {};
    // Trial runs load the same file again and again, mostly beside the same others.
    const auto in_reach = [&](const Object* object) {
      const auto id = by_object_.find(object);
      return object == modules_[main_program].object ||
             (id != by_object_.end() && (has(scope, id->second) || has(global_, id->second)));
    };
    auto& known = objects_.suppliers(*module.object);
    if (known && std::ranges::all_of(*known, in_reach)) return {};

    const auto check = options_.symbol_check(module.path, module.elf().needed);
    std::vector<const Object*> suppliers;
    static const std::vector<Import> nothing;
    for (const auto& symbol : check == SymbolCheck::none ? nothing : objects_.imports(*module.object)) {
      if (check == SymbolCheck::selected && !options_.selects_symbol(symbol.name)) continue;
      const auto supplies = [&](ModuleId id) {
        const auto* object = modules_[id].object;
        if (object == nullptr || !objects_.defines(*object, symbol)) return false;
        add_once(suppliers, object);
        return true;
      };
      // Only whether some module defines it matters, so the likeliest are asked first.
      const auto provider = symbol.need != nullptr ? by_name_.find(symbol.need->file) : by_name_.end();
      if (provider != by_name_.end() && supplies(provider->second)) continue;
      if (any_where(module.dependencies, supplies) || any_where(scope, supplies) ||
          any_where(global_, supplies))
        continue;
      if (options_.is_supplied_later && named(options_.supplied_later) == nullptr &&
          options_.is_supplied_later(symbol.name))
        continue;
      return {LoadFault::Kind::symbol_missing, symbol.name,
              provider != by_name_.end() ? modules_[provider->second].path : ""};
    }
    known = std::move(suppliers);
    return {};
  }

  void link(ModuleId first_new, const std::vector<ModuleId>& scope, Opened& opened) {
    // With a library absent, its symbols are too, and that is no news.
    const bool whole = !any_where(scope, [&](ModuleId id) { return modules_[id].lacks_dependency; });
    for (auto& request : opened.requests) {
      if (!request.module || *request.module < first_new || request.via == Via::loaded) continue;
      const auto& module = modules_[*request.module];
      request.fault = check_versions(module);
      if (!request.fault && whole) request.fault = check_symbols(module, scope);
      if (request.fault) request.optional = false;
    }
  }

  // From 2.41 only the start of a process can make its stacks executable (elf/dl-load.c), which the
  // tunable can force.
  void refuse_executable_stacks(ModuleId first_new, Opened& opened) const {
    if (glibc_.version() < Version{2, 41} || stack_is_executable_) return;
    for (auto& request : opened.requests) {
      if (request.module >= first_new && request.via != Via::loaded &&
          modules_[*request.module].elf().wants_executable_stack())
        request.fault = {.kind = LoadFault::Kind::damaged, .damage = {Damage::Kind::executable_stack}};
    }
  }

  Objects& objects_;
  const Glibc& glibc_;
  ElfSearch& search_;
  LoaderOptions options_;
  Strings library_path_;
  std::deque<Module> modules_;  // references stay valid while it grows
  std::unordered_map<std::string, ModuleId> by_name_;
  std::unordered_map<const Object*, ModuleId> by_object_;
  std::vector<ModuleId> global_;
  bool stack_is_executable_ = false;
};

}  // namespace

std::unique_ptr<Process> elf_process(Objects& objects, const Glibc& glibc, ElfSearch& search,
                                     LoaderOptions options) {
  return std::make_unique<ElfProcess>(objects, glibc, search, std::move(options));
}

}  // namespace cuwhy
