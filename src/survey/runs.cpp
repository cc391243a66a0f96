#include "survey/runs.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "catalog/releases.hpp"
#include "setup/queries.hpp"
#include "survey/extensions/loading.hpp"
#include "survey/hook.hpp"
#include "survey/programs.hpp"
#include "survey/windows/python.hpp"

namespace cuwhy {
namespace {

bool is_nvidia_file(std::string_view name) {
  return component_of_library(name) != nullptr;
}

bool is_driver_call(std::string_view symbol) {
  return symbol.size() > 2 && symbol.starts_with("cu") && lower(symbol[2]) != symbol[2];
}

// All the symbols of NVIDIA's own files are checked, and of packages' files for the GPU. Of anyone else's,
// only those that NVIDIA's libraries should supply.
SymbolCheck symbols_to_check(const Strings& gpu_files, const std::string& path, const Strings& needed) {
  if (parse_library_name(path).component_id() == "driver") return SymbolCheck::none;
  const auto is_it = [&](const std::string& it) {
    return file_name(it) == file_name(path) && file_name(parent(it)) == file_name(parent(tidy_path(path)));
  };
  if (is_nvidia_file(path) || any_where(gpu_files, is_it)) return SymbolCheck::all;
  return any_where(needed, is_nvidia_file) ? SymbolCheck::selected : SymbolCheck::none;
}

Trial trial_of(const CopySet& set, const Run& run) {
  const auto* failed = first_where(run.loads, [&](const Load& it) {
    return it.fault && !it.optional && has(run.imports, it.framework) &&
           blame(it.name, it.fault) == set.component;
  });
  return failed != nullptr ? Trial{set, std::string(file_name(failed->name)), failed->fault} : Trial{set};
}

// CUDA 11.8's cuBLASLt looks for NVRTC as it starts, and does without.
void start_cublas(Session& session) {
  const auto cublas = session.module_named("libcublasLt.so.11");
  const auto* file = cublas ? session.library(*cublas) : nullptr;
  if (file != nullptr && value_of(file->version) >= Version{11, 11})
    session.dlopen("libnvrtc.so", *cublas, Demand::optional);
}

// Its network plugin and RDMA's library, both of which it does without (src/plugin/plugin_open.cc).
void start_nccl(Session& session) {
  const auto nccl = session.module_named("libnccl.so");
  if (!nccl) return;
  const auto& network = session.around().setup.network;
  const auto* setting = find_by(network.settings, &NcclSetting::name, "NCCL_NET_PLUGIN");
  const auto listed = setting != nullptr ? setting->value : "libnccl-net.so";
  for (const auto name : listed == "none" ? words("") : words(listed, ",")) {
    Strings names = {std::string(name)};
    if (!name.contains('/') && !name.contains(".so")) names.push_back(format("libnccl-net-{}.so", name));
    session.dlopen_any(names, *nccl, Demand::optional, setting == nullptr);
  }
  if (!network.ports.empty())
    session.dlopen_any({"libibverbs.so", "libibverbs.so.1"}, *nccl, Demand::optional);
}

const Trial* trial_alone(const Setup& setup, const Run& pair, const CopySet& set) {
  const Trial* worst = nullptr;
  for (const auto& id : pair.imports) {
    const auto* alone = find_by(setup.runs, &Run::imports, Strings{id});
    const auto* trial = alone != nullptr ? find_by(alone->trials, &Trial::set, set) : nullptr;
    if (trial != nullptr && (worst == nullptr || trial->fault)) worst = trial;
  }
  return worst;
}

}  // namespace

Run Simulator::simulate(const Strings& imports, const std::vector<Redirect>& redirects, bool list_losers) {
  LoaderOptions options{
      .variables = around_.input.variables,
      .symbol_check = [&](const std::string& path,
                          const Strings& needed) { return symbols_to_check(gpu_files_, path, needed); },
      .selects_symbol = [](std::string_view symbol) { return component_of_symbol(symbol) != nullptr; },
      .supplied_later = std::string(around_.platform().driver_file),
      .is_supplied_later = is_driver_call};
  if (!redirects.empty())
    options.redirect = [&](std::string_view name) { return redirected(redirects, name); };
  if (list_losers) options.lists_losers = is_nvidia_file;

  Run run{.imports = imports};
  Session session(around_, inventory_, loader_.process(setup_, std::move(options)), run);
  session.act_for(imports.empty() ? "" : imports.front());
  if (!setup_.python && !imports.empty()) {
    load_program(session, *find_by(setup_.frameworks, &Framework::id, imports.front()));
  } else {
    session.start_python(program_);
    for (const auto& path : imports.empty() ? Strings{} : preloads_) session.preload(path);
    for (auto& load : run.loads) {
      if (load.via == Via::path && has(preloads_, load.path)) load.via = Via::redirect;
    }
    for (const auto& id : imports) {
      session.act_for(id);
      const auto models = framework_models();
      const auto* model = find_by(models, &FrameworkModel::id, id);
      (model != nullptr ? (*model)->load : load_standalone)(session, *find_installed(setup_, id));
    }
    if (imports.empty()) session.load_driver(0);
  }
  session.finish();
  start_cublas(session);
  start_nccl(session);
  return run;
}

bool Simulator::differs_from_alone(const Run& pair, std::string_view component) const {
  return any_where(pair.loads, [&](const Load& load) {
    if (!component.empty() && blame(load.name, load.fault) != component) return false;
    const auto* alone = find_by(setup_.runs, &Run::imports, Strings{load.framework});
    if (alone == nullptr || !(is_nvidia_file(load.name) || load.fault)) return false;
    return !any_where(alone->loads,
                      [&](const Load& it) { return it.path == load.path && it.fault == load.fault; });
  });
}

void Simulator::run_all(const Strings& imports) {
  if (setup_.python && setup_.python->runs_pth_code())
    preloads_ = hook_preloads(around_.files(), *setup_.python);
  append(preloads_, around_.input.preloads);
  if (setup_.python && !reads_pth_files(around_.files(), *setup_.python)) preloads_.clear();
  const auto& redirects = around_.input.redirects;
  const bool list_losers = around_.input.depth == Input::Depth::copies;
  if (!imports.empty() || setup_.frameworks.empty()) {
    setup_.runs.push_back(simulate(imports, redirects, list_losers));
    setup_.runs.back().asked_for = !imports.empty();
    return;
  }
  Strings with_cuda;
  for (const auto& framework : setup_.frameworks) {
    setup_.runs.push_back(simulate({framework.id}, redirects, list_losers));
    // A package of which nothing more is known is tried after a framework only if it fails alone.
    const bool is_known = !traits_of(framework.id).id.empty();
    const bool fails =
        any_where(setup_.runs.back().loads, [](const Load& it) { return it.fault && !it.optional; });
    if (setup_.python && uses_cuda(framework) && (is_known || fails)) with_cuda.push_back(framework.id);
  }
  for (const auto& first : with_cuda) {
    for (const auto& second : with_cuda) {
      if (first == second || traits_of(first).id.empty()) continue;
      auto pair = simulate({first, second}, redirects, false);
      if (!differs_from_alone(pair)) continue;
      std::erase_if(pair.loads, [](const Load& load) { return !is_nvidia_file(load.name) && !load.fault; });
      setup_.runs.push_back(std::move(pair));
    }
  }
}

void Simulator::try_other_copies() {
  constexpr int most_trials = 16;  // of one component in one run
  std::vector<CopySet> sets;
  for (const auto& library : setup_.libraries) {
    const bool is_tool = find_component(library.component)->is_tool();
    // A copy that a wheel has renamed is that wheel's own business.
    const bool renamed = !file_name(library.path).starts_with(format("lib{}.so", library.stem));
    const bool has_choice =
        around_.platform().is_windows() ? library.component != "driver" : library.major && !renamed;
    if (has_choice && !is_tool && library.flavour != Library::Flavour::stub) add_once(sets, set_of(library));
  }
  for (auto& run : setup_.runs) {
    for (const auto& set : sets) {
      // Worth a trial if something that the run asks for could come from this set, and does not.
      const auto could_serve = [&](const Load& load) {
        const auto name = parse_library_name(load.name);
        if (name.component_id() != set.component || name.major().value_or(set.major) != set.major)
          return false;
        return parent(load.path) != set.folder &&
               (!load.optional || !load.path.empty() || set.component == "driver");
      };
      const auto tried = std::ranges::count_if(
          run.trials, [&](const Trial& it) { return it.set.component == set.component; });
      if (tried >= most_trials || !any_where(run.loads, could_serve)) continue;
      // A pair's trial is worth its cost only for a component that the order of imports bears on.
      const auto* known = run.imports.size() == 2 && !run.asked_for && !differs_from_alone(run, set.component)
                              ? trial_alone(setup_, run, set)
                              : nullptr;
      if (known != nullptr) {
        run.trials.push_back(*known);
        continue;
      }
      auto redirects = redirects_to(setup_, set);
      append(redirects, around_.input.redirects);
      run.trials.push_back(trial_of(set, simulate(run.imports, redirects, false)));
    }
  }
}

}  // namespace cuwhy
