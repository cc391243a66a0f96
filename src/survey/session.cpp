#include "survey/session.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"

namespace cuwhy {

void Session::act_for(std::string framework) {
  framework_ = std::move(framework);
}

bool Session::first_import(const std::string& framework) {
  if (has(imported_, framework)) return false;
  imported_.push_back(framework);
  return true;
}

Module Session::record(const Opened& opened, Demand demand, Loss loss) {
  failed_over_nvidia_ = false;
  for (const auto& request : opened.requests) {
    const auto name =
        component_of_library(request.name) != nullptr ? parse_library_name(request.name) : LibraryName{};
    if (request.fault && !request.optional && name.component != nullptr) failed_over_nvidia_ = true;
    if (request.module && !mapped_.contains(file_name(request.path)))
      mapped_.emplace(file_name(request.path), *request.module);
    if (request.module && request.via != Via::loaded && extension_.empty())
      expect_delayed_imports(request, demand);
    // Reuse is worth a record only where it decides which of NVIDIA's files a framework gets.
    bool first_use = false;
    if (request.module && name.component != nullptr) {
      // What a framework asks for in earnest goes before what it has only preloaded.
      const auto [entry, added] = served_.try_emplace({framework_, name.stem}, *request.module, demand);
      first_use = added || (entry->second.second == Demand::optional && demand == Demand::required);
      if (first_use) entry->second = {*request.module, demand};
    }
    if ((request.via == Via::loaded && !first_use && request.candidates.empty()) ||
        (request.via == Via::program && request.path.empty()))
      continue;

    Load load{.name = request.name,
              .path = request.path,
              .needed_by = request.requester,
              .via = request.via,
              .by_dlopen = request.by_dlopen,
              .optional = demand == Demand::optional || request.optional,
              .mapped = request.module.has_value(),
              .fault = request.fault,
              .candidates =
                  name.component != nullptr || request.fault ? request.candidates : std::vector<Candidate>{},
              .framework = framework_,
              .extension = extension_,
              .loss = request.fault ? loss : Loss::none};
    const auto is_repeat = [&](const Load& other) {
      return other.name == load.name && other.path == load.path && other.framework == load.framework &&
             other.fault == load.fault && (!load.fault || other.extension == load.extension) &&
             other.mapped == load.mapped &&
             (load.by_dlopen || !load.optional || !load.fault || other.needed_by == load.needed_by) &&
             (load.optional || !other.optional);
    };
    if (any_where(run_.loads, is_repeat)) continue;
    if (name.component != nullptr && !load.path.empty())
      inventory_.add(load.path, Library::Place::search_path, true);
    run_.loads.push_back(std::move(load));
  }
  return opened.module();
}

Module Session::start(const std::string& program) {
  return record(process_->start(program), Demand::required);
}

void Session::start_python(const std::string& program) {
  const auto& python = around_.setup.python;
  if (!python || python->program.empty()) return void(start(program));
  start(python->program);
  // conda's is patched to add these.
  const auto base = parent(python->program);
  if (!around_.files().is_directory(join_path(base, "conda-meta"))) return;
  for (const auto* folder : {"bin", "Scripts", "Library/bin", "Library/usr/bin", "Library/mingw-w64/bin"})
    add_folder(Via::added_folder, join_path(base, folder));
}

void Session::preload(const std::string& path) {
  if (!ctypes(path, Demand::optional) && around_.platform().is_windows())
    dlopen(path, 0, Demand::optional, {.order = DllOrder::altered});
}

// Whether a delayed import is ever called cannot be told, but NVIDIA's libraries are there to be.
void Session::expect_delayed_imports(const Request& request, Demand demand) {
  for (const auto& name : process_->delayed(*request.module)) {
    const bool matters =
        component_of_library(name) != nullptr && component_of_library(request.name) == nullptr;
    later([this, name, caller = *request.module, demand = matters ? demand : Demand::optional] {
      is_driver_file(name) ? load_driver(caller) : void(dlopen(name, caller, demand));
    });
  }
}

OpenMode Session::as_python_opens(OpenMode mode, const std::string& name) const {
  const auto& python = around_.setup.python;
  const bool before_safe_search = python && python->version && python->version->value < Version{3, 8};
  mode.order = !python || (before_safe_search && name.ends_with(".pyd")) ? DllOrder::altered
               : before_safe_search                                      ? DllOrder::standard
                                                                         : DllOrder::safe;
  return mode;
}

Module Session::import(const std::string& path, Demand demand, OpenMode mode) {
  return record(attempt(path, mode), demand);
}

Module Session::ctypes(const std::string& name, Demand demand, OpenMode mode) {
  // A bare name is searched for with the RPATH of ctypes' own compiled module.
  for (const auto& folder : !ctypes_ && around_.setup.python ? around_.setup.python->path : Strings{}) {
    const auto file =
        folder.ends_with("lib-dynload") ? around_.first_file(folder, {"_ctypes.*so"}) : std::nullopt;
    if (file) ctypes_ = import(*file, Demand::optional);
  }
  ctypes_ = ctypes_.value_or(0);
  return record(process_->open(name, *ctypes_, as_python_opens(mode, name)), demand);
}

Module Session::dlopen(const std::string& name, ModuleId caller, Demand demand, OpenMode mode) {
  return record(process_->open(name, caller, mode), demand);
}

Module Session::try_open(const std::string& name, OpenMode mode, Demand demand) {
  const auto opened = process_->open(name, 0, mode);
  return opened.module() ? record(opened, demand) : std::nullopt;
}

Module Session::dlopen_any(const Strings& names, ModuleId caller, Demand demand, bool only_if_found) {
  std::optional<Opened> best;
  const auto interest = [](const Opened& opened) {
    const auto& request = opened.requests.front();
    const auto suffix = parse_library_name(request.name).suffix;
    return std::tuple(opened.module().has_value(), !request.path.empty(), !request.candidates.empty(),
                      suffix && suffix->size() == 1);
  };
  for (const auto& name : names) {
    auto opened = process_->open(name, caller, {});
    // A truncated file does not fail: it maps, and the first touch of what is missing kills the process.
    const bool fatal = opened.requests.front().fault.damage.kind == Damage::Kind::truncated;
    if (fatal) return record(opened, Demand::required);
    if (!best || interest(opened) > interest(*best)) best = std::move(opened);
    if (best->module()) break;
  }
  return best && !(only_if_found && best->requests.front().path.empty()) ? record(*best, demand)
                                                                         : std::nullopt;
}

void Session::import_numpy() {
  const auto numpy =
      first_import("numpy") && !around_.platform().is_windows() ? around_.module("numpy") : std::nullopt;
  if (!numpy) return;
  const auto core = around_.first_file(*numpy, {"_core/_multiarray_umath*.so", "core/_multiarray_umath*.so"});
  if (core) import(*core, Demand::optional);
}

void Session::load_driver(ModuleId caller) {
  dlopen(std::string(around_.platform().driver_file), caller, Demand::required, {.order = DllOrder::system});
}

Opened Session::attempt(const std::string& path, OpenMode mode) {
  return process_->open(path, 0, as_python_opens(mode, path));
}

void Session::aside(const std::string& package, const std::function<void()>& work) {
  const auto size = process_->size();
  const auto before = std::tuple(served_, mapped_);
  extension_ = package;
  work();
  extension_.clear();
  std::tie(served_, mapped_) = before;
  process_->rewind(size);
}

Module Session::module_for(std::string_view stem) const {
  const auto found = served_.find({framework_, std::string(stem)});
  return found == served_.end() ? std::nullopt : Module(found->second.first);
}

Module Session::module_named(std::string_view start) const {
  const auto found = mapped_.lower_bound(start);
  return found != mapped_.end() && found->first.starts_with(start) ? Module(found->second) : std::nullopt;
}

const Library* Session::library(ModuleId module) {
  return inventory_.add(path_of(module), Library::Place::search_path, true);
}

void Session::later(std::function<void()> work) {
  later_.emplace_back([this, framework = framework_, work = std::move(work)] {
    act_for(framework);
    work();
  });
}

void Session::finish() {
  // The last import first: it is the one that cannot count on an earlier one's loads.
  while (!later_.empty()) {
    const auto work = std::move(later_.back());
    later_.pop_back();
    work();
  }
}

}  // namespace cuwhy
