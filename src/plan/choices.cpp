#include "plan/choices.hpp"

#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "catalog/hardware.hpp"
#include "diagnose/compatibility.hpp"
#include "diagnose/defects.hpp"
#include "plan/action.hpp"
#include "plan/jetson.hpp"
#include "setup/queries.hpp"
#include "setup/wheels.hpp"

namespace cuwhy {
namespace {

using Source = Choice::Source;

Framework from_catalog(const FrameworkInfo& info, const Version& release, const Version& cuda,
                       const std::optional<Version>& cudnn) {
  const Location where(Location::Kind::catalog, format("{} {}", info.id, release));
  Framework framework{.id = info.id,
                      .package = info.packages.front(),
                      .version = {{release, Basis::catalog, where}},
                      .has_cuda = {{true, Basis::catalog, where}},
                      .cuda = {{cuda, Basis::catalog, where}},
                      .cudnn = known(cudnn, Basis::catalog, where)};
  if (cudnn && info.needs_cudnn_minor)
    framework.needs.push_back({cudnn_component().id, {cudnn->first(2), Basis::catalog, where}});
  return framework;
}

void set_code(Framework& framework, const std::vector<int>& sass, std::optional<int> ptx) {
  const auto* release = cuda_release(framework.cuda->value);
  if (sass.empty() || release == nullptr) return;
  framework.code = {
      {.sass = sass, .ptx = ptx, .ptx_isa = release->ptx}, Basis::catalog, framework.cuda->where};
}

std::optional<Objection> object_to_gpu(const Framework& framework, int gpu) {
  const auto& cuda = framework.cuda->value;
  const auto first = first_cuda_for(gpu).value_or(Version{});
  if (traits_of(framework.id).compiles_kernels) {
    const auto* release = cuda_release(cuda);
    const bool serves = release != nullptr && gpu >= release->oldest_gpu && cuda.major() >= first.major();
    return serves ? std::nullopt : std::optional<Objection>(objection::NoCode{gpu});
  }
  if (!framework.code) return objection::NoCode{gpu, true};
  // PTX alone serves only if the libraries of its CUDA know the GPU too.
  const auto covered = coverage(framework.code->value, gpu);
  if (covered == Coverage::machine_code || (covered == Coverage::ptx && cuda >= first)) return std::nullopt;
  return objection::NoCode{gpu};
}

std::optional<Objection> object_to_machine(const Setup& setup, const Framework& framework) {
  const auto& cuda = framework.cuda->value;
  for (const int gpu : capabilities(setup)) {
    if (const auto first = first_cuda_for(gpu), ceiling = driver_cuda(setup);
        first && ceiling && *ceiling < *first) {
      return objection::OldDriver{.needed = cuda_release(*first)->linux_driver.value_or(Version{}).first(1),
                                  .gpu = gpu};
    }
    if (auto reason = object_to_gpu(framework, gpu)) return reason;
    // A GB10 runs code for sm_120, but an NVRTC or ptxas from before its time compiles nothing for it.
    if (takes_arm_wheels(setup.host) && framework.code && cuda < first_cuda_for(gpu))
      return objection::NoCode{gpu};
  }
  if (driver_runs(setup, cuda) == Answer::no)
    return objection::OldDriver{driver_floor(setup, cuda).value_or(Version{}), cuda};
  return std::nullopt;
}

std::optional<Objection> object_to_libraries(const Choice& choice, const FixedLibraries& fixed) {
  const auto& build = *choice.build;
  const auto& info = choice.traits();
  if (build.bundled) return std::nullopt;
  if (!fixed.any() && build.cuda.major() < first_cuda_with_wheels) return objection::NoWheels{build.cuda};
  if (fixed.cuda) {
    // Libraries keep their names through a major from CUDA 11 on. A variant such as cuda113 is for one minor.
    const bool is_plugin = info.plugin && build.index.empty();
    const auto least =
        is_plugin && build.cuda.major() == info.plugin->cuda.major() ? info.plugin->cuda : build.cuda;
    const bool any_minor =
        !info.needs_cuda_minor &&
        !(build.package.ends_with(build.variant) && !build.variant.empty() && is_digit(build.variant.back()));
    const bool serves =
        fixed.cuda->major() == build.cuda.major() &&
        (build.cuda.major() < first_cuda_with_wheels ? fixed.cuda->agrees_with(build.cuda)
                                                     : any_minor || !fixed.cuda->surely_before(least));
    if (!serves) return objection::OtherCuda{least};
  }
  if (!fixed.cudnn || !build.cudnn) return std::nullopt;
  const auto least = build.cudnn->first(info.needs_cudnn_minor ? 2 : 1);
  if (fixed.cudnn->major() != least.major() || fixed.cudnn->surely_before(least))
    return objection::OtherCudnn{least};
  return std::nullopt;
}

std::optional<Objection> object_to_python(const Stock& stock, const Choice& choice) {
  const auto& build = *choice.build;
  const auto* published = stock.find_published(distribution_of(choice.traits(), build), choice.release.str());
  auto reason = published != nullptr ? stock.object_to(*published) : std::nullopt;
  if (published != nullptr && build.index.empty()) return reason;
  // Another index's wheels are built on the same system as the usual one's.
  if (reason && std::holds_alternative<objection::OldGlibc>(*reason)) return reason;
  const auto python = python_of(stock.setup());
  if (!python || !build.python || choice.release > build.releases.last ||
      build.python->holds(python->first(2)))
    return std::nullopt;
  return objection::OtherPython{*build.python, python->first(2)};
}

std::optional<Objection> object_to(const Stock& stock, const Choice& choice, const FixedLibraries& fixed) {
  const auto& setup = stock.setup();
  if (auto reason = object_to_python(stock, choice)) return reason;
  if (auto reason = object_to_machine(setup, choice.framework)) return reason;
  for (const auto& defect : defects()) {
    if (defect.package == choice.framework.id && defect.with_package.empty() &&
        defect.releases.holds(choice.release) && conditions_hold(defect, setup, choice.framework))
      return objection::KnownDefect{defect.source};
  }
  return object_to_libraries(choice, fixed);
}

std::vector<Version> releases_in(const Stock& stock, const FrameworkInfo& info, const Build& build) {
  std::vector<Version> releases;
  const auto* installed = find_installed(stock.setup(), info.id);
  if (installed != nullptr && installed->version && installed->version->value.size() > 2 &&
      !build.index.empty() && build.releases.holds(installed->version->value))
    releases.push_back(installed->version->value);
  // The parts of a release that is newer than the catalog can still be brought into step.
  const auto& listed = published(distribution_of(info, build)).releases;
  const auto front_release =
      installed != nullptr && !info.front.empty() ? staying(stock, *installed).release : Version{};
  if (installed != nullptr && installed->variant == build.variant && build.index.empty() && !listed.empty() &&
      build.releases.holds(listed.back().number()) && front_release > listed.back().number())
    releases.push_back(front_release);
  for (const auto& published : listed) {
    const auto number = published.number();
    if (published.yanked || !build.releases.holds(number) || number.str() != published.version) continue;
    // A front and its plugin are installed at one version, and a few releases were of only one of them.
    const auto* front = info.front.empty() ? &published : stock.find_published(info.front, published.version);
    if (front != nullptr && !front->yanked) add_once(releases, number);
  }
  if (!build.index.empty() || (releases.empty() && !takes_arm_wheels(stock.setup().host))) {
    for (const auto& end : {build.releases.first, build.releases.last}) add_once(releases, end);
  }
  return releases;
}

Choice from_conda(const Stock& stock, const FrameworkInfo& info, const CondaBuild& build) {
  Choice choice{Source::conda, from_catalog(info, build.release, build.cuda, build.cudnn), build.release};
  choice.framework.manager = Manager::conda;
  choice.conda_build = build.pattern;
  for (const auto& row : conda_gpus()) {
    if (row.package == build.package && row.releases.holds(build.release) && row.cuda == build.cuda)
      set_code(choice.framework, row.sass, row.ptx);
  }
  const auto& setup = stock.setup();
  const auto python = python_of(setup);
  choice.is_unlisted = !python || !has(build.pythons, python->first(2).str());
  choice.objection = object_to_machine(setup, choice.framework);
  if (build.glibc && setup.host.glibc && setup.host.glibc->value < *build.glibc)
    choice.objection = objection::OldGlibc{*build.glibc};
  return choice;
}

// pip leaves conda's record in place when it installs over the files.
std::optional<Choice> from_conda_record(const Stock& stock, const FrameworkInfo& info) {
  const auto* record = stock.conda_record(info.conda.front());
  const auto is_covered = [&](const std::string& name) {
    const auto* package = stock.installed(name);
    return package != nullptr && package->manager == Manager::pip;
  };
  if (record == nullptr || !record->number() || !record->build.contains("cuda") ||
      !any_where(info.packages, is_covered))
    return std::nullopt;
  const auto* bound = find_by(record->requirements, &Dependency::name, "cuda-version");
  const auto cuda = cuda_of_tag(record->build).or_else([&] {
    return bound != nullptr ? Version::parse(trim(bound->clauses, ">=")) : std::nullopt;
  });
  if (!cuda) return std::nullopt;
  auto choice = from_conda(stock, info, {record->name, *record->number(), record->build, *cuda});
  choice.source = Source::conda_record;
  choice.is_unlisted = false;
  return choice;
}

// The nearest release on the usual index for the same CUDA major tells which of NVIDIA's wheels there are.
const Published* model_for(const Choice& choice) {
  const Published* nearest = nullptr;
  const auto& info = choice.traits();
  for (const auto& release : published(choice.framework.package).releases) {
    const auto builds = matching_builds(info.id, release.number(), "", linux_platform.id);
    if (!builds.empty() && builds[0]->cuda.major() == choice.cuda_major() &&
        (nearest == nullptr || release.number() <= choice.release))
      nearest = &release;
  }
  return nearest;
}

std::string estimated_clauses(const Choice& choice, const std::string& wheel) {
  const auto* component = component_of_package(wheel).component;
  if (component != nullptr && component->built_against && choice.build->cudnn)
    return format("=={}.*", choice.build->cudnn->first(2));
  const bool follows_cuda = component != nullptr ? component->follows_cuda : is_published(wheel);
  return follows_cuda ? format("=={}.*", choice.build->cuda.first(2)) : "";
}

}  // namespace

Party Choice::party() const {
  Party party{framework.id, framework.version ? std::optional(release) : std::nullopt};
  if (stays()) return party;
  party.tag = source == Source::other_index ? build->variant : "";
  party.cuda = value_of(framework.cuda);
  party.cudnn = value_of(framework.cudnn);
  return party;
}

Choice staying(const Stock& stock, const Framework& framework) {
  const auto* front = stock.installed(traits_of(framework.id).front);
  const auto release = (front != nullptr ? front->number() : std::nullopt).or_else([&] {
    return value_of(framework.version);
  });
  return {Source::in_place, framework, release.value_or(Version{})};
}

std::vector<Choice> builds_for(const Stock& stock, const FrameworkInfo& info, const FixedLibraries& fixed) {
  const auto& setup = stock.setup();
  std::vector<Choice> choices;
  if (has(info.unlisted_on, setup.platform().id)) return choices;
  for (const auto* row : builds_on(info.id, wheel_platform(setup.host))) {
    const auto& build = *row;
    // pixi cannot tie one package to a page of links.
    const bool is_out_of_reach =
        setup.python && setup.python->installer == Python::Installer::pixi && index_of(build).is_flat;
    if (is_out_of_reach || jetson_cannot_run(setup, build.cuda, build.sass)) continue;
    for (const auto& release : releases_in(stock, info, build)) {
      Choice choice{build.index.empty() ? Source::usual_index : Source::other_index,
                    from_catalog(info, release, build.cuda, build.cudnn), release, &build};
      choice.framework.variant = build.variant;
      if (!info.plugin) choice.framework.package = distribution_of(info, build);
      set_code(choice.framework, build.sass, build.ptx);
      choice.objection = object_to(stock, choice, fixed);
      choices.push_back(std::move(choice));
    }
  }
  std::ranges::stable_sort(choices, std::greater{}, [](const Choice& it) {
    return std::tuple(it.release, it.build->index.empty(), it.build->cuda, it.build->cudnn);
  });
  return choices;
}

std::vector<Choice> conda_builds_for(const Stock& stock, const FrameworkInfo& info) {
  const auto& setup = stock.setup();
  std::vector<Choice> choices;
  // The catalog has conda-forge's builds for Linux x86-64 alone.
  if (wheel_platform(setup.host) != linux_platform.id) return choices;
  if (auto recorded = from_conda_record(stock, info)) choices.push_back(*std::move(recorded));
  for (const auto& build : conda_builds()) {
    if (build.package == info.conda.front()) choices.push_back(from_conda(stock, info, build));
  }
  // One that compiles its kernels has a build for each CUDA major, which its build string does not name.
  const auto* framework = find_installed(setup, info.id);
  if (info.compiles_kernels && framework != nullptr && framework->version) {
    for (const auto* build : matching_builds(info.id, framework->version->value, "", linux_platform.id))
      choices.push_back(
          from_conda(stock, info, {info.id, framework->version->value, "*", build->cuda.first(1)}));
  }
  std::ranges::stable_sort(choices, std::greater{}, &Choice::release);
  return choices;
}

Package from_other_index(Stock& stock, const Choice& choice, const std::string& name) {
  const auto* same = stock.find_published(name, choice.release.str());
  auto package = same != nullptr ? stock.release(name, *same) : Package{.name = name};
  package.version = format("{}+{}", choice.release, choice.build->variant);
  std::erase_if(package.requirements, [](const Dependency& it) { return is_nvidias(it.name); });
  const bool requires_wheels = choice.build->bundled && !choice.build->holds_libraries &&
                               finds_wheels(stock.setup(), choice.framework);
  const auto* model = requires_wheels ? model_for(choice) : nullptr;
  for (auto dependency :
       model != nullptr ? stock.nvidia_wheels_of(name, *model) : std::vector<Dependency>{}) {
    dependency.clauses = estimated_clauses(choice, dependency.name);
    package.requirements.push_back(std::move(dependency));
  }
  return package;
}

bool finds_wheels(const Setup& setup, const Framework& framework) {
  const auto& info = traits_of(framework.id);
  if (info.by_rpath && !setup.platform().has_rpath) return false;
  return info.finds_wheels && (!framework.version || framework.version->value >= *info.finds_wheels);
}

}  // namespace cuwhy
