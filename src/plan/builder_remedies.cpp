// A compiler that is here already comes first, then one that the environment can hold, then the system's.
#include "base/format.hpp"
#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "catalog/hardware.hpp"
#include "diagnose/compatibility.hpp"
#include "plan/remedies.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

using Part = Prerequisite::Kind;

// From CUDA 13 pip has a whole nvcc. Its folder lacks only the names that build systems look for.
void install_wheels(const Setup& setup, Verdict& verdict, const Version& cuda) {
  const auto root = join_path(setup.python->site, format("nvidia/cu{}", cuda.major()));
  const auto runtime = find_component("cudart")->file_for(cuda, linux_platform);
  verdict.offer(Safety::packages, {.aim = Aim::install_for_cuda, .names = {"nvcc"}, .version = cuda},
                {action::Install{.requirements = {format("cuda-toolkit[nvcc,cccl]=={}.*", cuda)}},
                 action::Link{runtime, join_path(root, "lib/libcudart.so")},
                 action::Link{"lib", join_path(root, "lib64")}, action::SetVariable{"CUDA_HOME", root}});
}

void make_link(const Setup& setup, Verdict& verdict, const Prerequisite& part) {
  const bool is_own = setup.python && is_within(part.versioned, setup.python->prefix);
  if (!is_own && (!setup.python || setup.python->kind == Python::Kind::system || part.variable.empty()))
    return;
  const auto folder = is_own ? parent(part.versioned) : setup.python->site;
  Actions actions = {action::Link{part.versioned, join_path(folder, part.sought)}};
  if (!is_own) actions.emplace_back(action::SetVariable{part.variable, folder});
  verdict.offer(Safety::packages, {.aim = Aim::make_link, .paths = {part.versioned}}, std::move(actions));
}

void install_nvcc(const Setup& setup, Verdict& verdict, const BuildFault& fault) {
  const auto cuda = fault.limit.size() > 0 ? fault.limit : cuda_in_use(setup).first(2);
  const auto* host = find_installed(setup, fault.builder.host);
  // Then it is the framework that has to move, and its own finding says so.
  if (host != nullptr && host->cuda && host->cuda->value.major() != cuda.major()) return;
  if (is_in_conda(setup))
    verdict.offer(Safety::packages, {.aim = Aim::take_from_conda, .names = {"the toolkit"}, .version = cuda},
                  {action::Install{Manager::conda, {format("cuda-toolkit={}", cuda)}},
                   action::SetVariable{"CUDA_HOME", setup.python->prefix}});
  if (setup.python && setup.python->kind == Python::Kind::venv && !setup.python->project && host != nullptr &&
      host->cuda && cuda == host->cuda->value.first(2) &&
      cuda.major() >= find_component("ptxas")->plain_since &&
      !is_within(fault.builder.prerequisites.front().path, setup.python->site))
    install_wheels(setup, verdict, cuda);
  verdict.offer(Safety::system, {.aim = Aim::install_nvcc, .version = cuda});
}

// pip's toolkit, all at the release of its headers, which the framework pins.
void align_wheels(const Setup& setup, Verdict& verdict, const BuildFault& fault) {
  const auto* headers = find_by(fault.builder.prerequisites, &Prerequisite::kind, Part::cuda_headers);
  if (headers == nullptr || !headers->version ||
      find_by(fault.builder.prerequisites, &Prerequisite::kind, Part::ptxas) == nullptr)
    return install_nvcc(setup, verdict, fault);
  verdict.offer(
      Safety::packages, {.aim = Aim::install_for_cuda, .names = {"nvcc"}, .version = headers->version},
      {action::Install{.requirements = {format("cuda-toolkit[nvcc,cccl]=={}.*", *headers->version)}}});
}

void install_extra(const Setup& setup, Verdict& verdict, const BuildFault& fault) {
  const auto* package = find_package(setup, fault.builder.name);
  const int cuda = cuda_in_use(setup).major();
  if (package == nullptr) return;
  if (package->manager == Manager::conda) return offer_system_package(setup, verdict, "", "cuda-nvcc-impl");
  const auto extra = replace_all(extension_traits(package->name).extra, "{}", std::to_string(cuda));
  verdict.offer(
      Safety::packages, {.aim = Aim::install_for_cuda, .names = {"nvrtc", "NVVM"}, .version = Version{cuda}},
      {action::Install{
          .requirements = {replace_all(exact_requirement(*package), "==", format("[{}]==", extra))}}});
}

}  // namespace

void builder_remedies(const Setup& setup, Verdict& verdict) {
  const auto* fault = std::get_if<BuildFault>(&verdict.finding.detail);
  if (fault == nullptr) return;
  const auto& part = fault->prerequisite;
  if (!part.alternative.empty() && !part.variable.empty())
    verdict.offer(Safety::launch, {Aim::set_variable, {part.variable}, {part.alternative}},
                  {action::SetVariable{part.variable, part.alternative}});
  if (const auto& since = extension_traits(fault->builder.name).needs_nvcc_before;
      since && verdict.finding.is_error() && part.kind == Part::nvcc && part.path.empty())
    verdict.offer(Safety::packages,
                  {.aim = Aim::install_later, .names = {fault->builder.name}, .version = since},
                  {action::Install{.requirements = {format("{}>={}", fault->builder.name, *since)}}});
  if (verdict.finding.kind == kind::toolkit_mixed) return align_wheels(setup, verdict, *fault);
  if (verdict.finding.kind == kind::gcc_too_new)
    return offer_system_package(setup, verdict, format("g++-{}", *fault->builder.newest_gcc),
                                format("gxx={}", *fault->builder.newest_gcc));
  switch (part.kind) {
    case Part::c_compiler: return offer_system_package(setup, verdict, "gcc", "gcc");
    case Part::cxx_compiler:
    case Part::host_compiler: return offer_system_package(setup, verdict, "g++", "gxx");
    case Part::python_headers: return offer_system_package(setup, verdict, "python-headers", "");
    case Part::ninja:
      // It is on PATH only while its environment is active.
      if (find_package(setup, "ninja") != nullptr && setup.python)
        return verdict.offer(Safety::launch,
                             {Aim::lead_search_path, {"PATH"}, {parent(setup.python->executable)}},
                             {action::SetVariable{"PATH", parent(setup.python->executable), true}});
      return verdict.offer(Safety::packages, {Aim::install_required, {"ninja"}},
                           {action::Install{.requirements = {"ninja"}}});
    case Part::nvrtc:
    case Part::nvvm: return install_extra(setup, verdict, *fault);
    case Part::libcuda_link:
    case Part::cudart_link: return make_link(setup, verdict, part);
    case Part::cache: return;
    default: return install_nvcc(setup, verdict, *fault);
  }
}

}  // namespace cuwhy
