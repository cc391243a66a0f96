#include "diagnose/checklist.hpp"

#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "catalog/frameworks.hpp"
#include "catalog/published.hpp"
#include "diagnose/compatibility.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

using Why = Unchecked::Why;

class Auditor {
 public:
  explicit Auditor(const Setup& setup) : setup_(setup) {}

  Checklist audit() {
    settle("driver", doubt_about_driver());
    settle("gpu", doubt_about_gpus());
    if (setup_.knowledge.is_hearsay) {
      leave({"files", Why::hearsay});
      return std::move(list_);
    }
    if (setup_.declaration) return audit_declaration();
    note_unfollowed_lines();
    for (const auto& framework : setup_.frameworks) note_unrecorded(framework);
    for (const auto& package : setup_.packages) {
      if (find_package(setup_, package.name) == &package) note_package(package);
    }
    note_versions();
    for (const auto& gap : setup_.gaps) note_gap(gap);
    if (!setup_.knowledge.has_all_packages()) leave({"packages", Why::list_partial});
    note_compilers();
    return std::move(list_);
  }

 private:
  Checklist audit_declaration() {
    auto blanks = setup_.declaration->blanks;
    std::ranges::stable_partition(blanks,
                                  [](const Blank& it) { return it.kind != Blank::Kind::unknown_package; });
    for (const auto& blank : blanks) list_.unchecked.push_back({.why = Why::blank, .blank = blank});
    for (const auto& package : setup_.packages) {
      const auto* info = framework_of_package(package.name);
      const auto host = info != nullptr ? info->id : extension_traits(package.name).host;
      if (is_published(package.name) && (info != nullptr || package.manager == Manager::pip) &&
          find_installed(setup_, host.empty() ? package.name : host) != nullptr)
        add_once(list_.checked, package.name);
    }
    leave({"files", Why::not_installed});
    return std::move(list_);
  }

  void leave(Unchecked unchecked) {
    if (find_by(list_.unchecked, &Unchecked::what, unchecked.what) == nullptr)
      list_.unchecked.push_back(std::move(unchecked));
  }

  void settle(const std::string& what, std::optional<Why> doubt) {
    doubt ? leave({what, *doubt}) : add_once(list_.checked, what);
  }

  std::optional<Why> doubt_about_driver() const {
    const auto& driver = setup_.driver;
    if (driver.version && driver.version->basis == Basis::given) return Why::assumed;
    if (driver.version || driver.cuda) return std::nullopt;
    return driver.module_loaded == Answer::yes ? Why::version_unreadable : Why::no_driver;
  }

  std::optional<Why> doubt_about_gpus() const {
    const auto gpus = visible_gpus(setup_);
    if (gpus.empty()) return Why::no_gpu;
    if (has_given_gpus(setup_)) return Why::assumed;
    if (any_where(gpus, [](const Gpu* it) { return !it->capability; })) return Why::unknown_gpu;
    return std::nullopt;
  }

  // Those that decide which Python starts come first.
  void note_unfollowed_lines() {
    auto lines = setup_.setting.unfollowed;
    std::ranges::stable_partition(lines, [](const Unfollowed& it) { return it.variable == "PATH"; });
    for (const auto& line : lines) {
      const auto& where = line.where;
      leave({.what = where.line == 0 ? where.name : format("{}:{}", where.name, where.line),
             .why = Why::not_followed,
             .line = line});
    }
  }

  void note_compilers() {
    const bool is_asked = any_where(setup_.builders, &Builder::is_asked_about);
    settle("compilers", is_asked ? std::nullopt : std::optional(Why::not_built));
    for (const auto& builder : setup_.builders) {
      for (const auto& it : builder.prerequisites) {
        const bool is_judged_by_it = it.kind == Prerequisite::Kind::nvcc ||
                                     (it.kind == Prerequisite::Kind::host_compiler && builder.newest_gcc);
        if (is_judged_by_it && !it.path.empty() && !it.version)
          leave({std::string(file_name(it.path)), Why::version_unreadable, it.path});
      }
    }
  }

  bool loads_for(const std::function<bool(const Load&)>& wanted) const {
    return any_where(setup_.runs, [&](const Run& run) { return any_where(run.loads, wanted); });
  }

  std::optional<Why> doubt_about(const Framework& framework) const {
    if (!setup_.python || !uses_cuda(framework)) return std::nullopt;
    // Whatever a model follows to its end asks for the driver, unless a load has failed before.
    const auto is_conclusive = [&](const Load& it) {
      return it.framework == framework.id && (is_driver_file(it.name) || (it.fault && !it.optional));
    };
    if (!any_where(setup_.runs, &Run::observed) && !loads_for(is_conclusive)) return Why::files_not_found;
    return framework.cuda ? std::nullopt : std::optional(Why::build_unknown);
  }

  // Without a package's record, nothing tells whether its release goes with the others'.
  void note_unrecorded(const Framework& framework) {
    if (!setup_.python) return settle(framework.id, std::nullopt);
    const auto& traits = traits_of(framework.id);
    if (framework.package.empty())
      leave({traits.packages.empty() || traits.rivals ? framework.id : traits.packages.front(),
             Why::no_record});
    if (!traits.plugin || framework.manager != Manager::pip) return;
    Strings parts = {traits.front, traits.packages.front()};
    for (const auto& part : traits.plugin->files) {
      if (loads_for([&](const Load& it) { return it.name.contains(before(part, ": ")); }))
        parts.push_back(replace_all(after(part, ": "), "{}", framework.variant));
    }
    for (const auto& name : parts) {
      if (find_package(setup_, name) == nullptr) leave({name, Why::no_record});
    }
  }

  std::optional<Why> doubt_about(const Package& package, const std::string& host_id) const {
    const auto* host = find_installed(setup_, host_id);
    if (host == nullptr)
      return any_where(setup_.runs, &Run::asked_for) ? Why::not_chosen : Why::files_not_found;
    const auto* extension = extension_of(setup_, package.name);
    // One that has no compiled module, or whose modules are judged by its version, needs no more.
    if (extension == nullptr)
      return package.is_compiled && !extension_traits(package.name).files.value_or(Strings{}).empty()
                 ? Why::files_not_found
                 : doubt_about(*host);
    const auto is_its = [&](const Load& it) {
      return extension->stands_alone() ? it.framework == package.name : it.extension == package.name;
    };
    const auto is_idle = [&](const Load& it) { return is_its(it) && it.fault && !is_driver_file(it.name); };
    const auto is_judged = [&](const Load& it) {
      return is_its(it) && !it.optional && (it.fault || has(extension->modules, it.name));
    };
    if (loads_for(is_idle) && !loads_for(is_judged)) return Why::not_judged;
    return doubt_about(*host);
  }

  void note_package(const Package& package) {
    const auto* info = framework_of_package(package.name);
    const auto* extension = extension_of(setup_, package.name);
    const auto* row = find_extension(package.name);
    const bool is_nvidias = component_of_package(package.name).component != nullptr;
    if (info == nullptr && extension == nullptr &&
        (row == nullptr || (row->files == Strings{} && row->compiles == Compiler::none)) && !is_nvidias)
      return;
    if (package.files != Scope::complete && setup_.knowledge.packages == Scope::complete)
      return leave({package.name, Why::files_hidden});
    if (package.fault != RecordFault::none) return leave({package.name, Why::no_record});
    if (is_nvidias) return;  // its files are judged as part of whatever loads them
    const auto host = extension != nullptr ? extension->host : info != nullptr ? info->id : row->host;
    settle(package.name, host.empty() ? std::nullopt : doubt_about(package, host));
  }

  void note_versions() {
    for (const auto& run : setup_.runs) {
      for (const auto& load : run.loads) {
        const auto* library = load.mapped && !load.optional ? library_at(setup_, load.path) : nullptr;
        const auto* framework = find_installed(setup_, load.framework);
        if (library != nullptr &&
            is_unproven(setup_, framework, *lead_of(files_of(setup_, set_of(*library)))))
          leave({library->component == "driver" ? driver_title(library->stem) : library->component,
                 Why::version_unreadable, library->path});
      }
    }
    for (const auto& framework : setup_.frameworks) {
      for (const auto& tool : framework.tools) {
        const auto* library = library_at(setup_, tool.path);
        if (library != nullptr && is_unproven(setup_, &framework, *library))
          leave({tool.component, Why::version_unreadable, tool.path});
      }
    }
  }

  void note_gap(const Gap& gap) {
    using enum Gap::Kind;
    // With no driver, nobody expects its program.
    if (gap.kind == smi_absent && setup_.driver.module_loaded != Answer::yes) return;
    const auto what = is_one_of(gap.kind, unreadable, dangling)        ? gap.subject
                      : is_one_of(gap.kind, path_assumed, path_quoted) ? "PATH"
                      : gap.kind == worded                             ? "host"
                                                                       : "nvidia-smi";
    leave({.what = what, .gap = gap});
  }

  const Setup& setup_;
  Checklist list_;
};

}  // namespace

bool Unchecked::is_blind_spot() const {
  return !is_one_of(why, Why::not_built, Why::assumed, Why::not_chosen, Why::not_installed);
}

Checklist checklist(const Setup& setup) {
  return Auditor(setup).audit();
}

}  // namespace cuwhy
