// Changes of the environment that leave nothing to choose, or for which the catalog has nothing to choose
// from.
#include "base/lists.hpp"
#include "catalog/drivers.hpp"
#include "diagnose/compatibility.hpp"
#include "plan/choices.hpp"
#include "plan/remedies.hpp"
#include "setup/queries.hpp"
#include "setup/wheels.hpp"

namespace cuwhy {
namespace {

using action::Install;

void reinstall_as_copies(const Setup& setup, Verdict& verdict) {
  Install install{.way = Install::Way::as_copies};
  for (const auto& name : verdict.finding.packages) {
    const auto& package = *find_package(setup, name);
    install.requirements.push_back(exact_requirement(package));
    if (const auto* build = build_of(package)) add_once(install.indexes, index_of(*build));
  }
  verdict.offer(Safety::packages, {Aim::install_as_copies, verdict.finding.packages}, {install});
}

// Where wheels are no help: Windows builds that expect a toolkit, and CUDA before 11.
void install_toolkit(const Setup& setup, Verdict& verdict, const Framework& framework) {
  const bool windows = setup.platform().is_windows();
  if (!framework.cuda || (!windows && framework.cuda->value.major() >= first_cuda_with_wheels)) return;
  if (windows && setup.knowledge.has_all_files() && traits_of(framework.id).brings_libraries) return;
  const auto& cuda = framework.cuda->value;
  const Purpose purpose{.aim = Aim::install_toolkit, .names = {framework.id}, .version = cuda};
  // conda installs only into an environment of its own.
  const bool has_conda = setup.knowledge.is_hearsay || is_in_conda(setup) || (!windows && !setup.python);
  if (cuda.major() >= first_cuda_in_conda_parts || !has_conda) return verdict.offer(Safety::system, purpose);
  verdict.offer(Safety::packages, purpose, {action::InstallToolkit{cuda, value_of(framework.cudnn)}});
}

bool no_listed_build_suits(const Setup& setup, const Framework& framework) {
  const auto* info = find_framework(framework.id);
  return info != nullptr &&
         !any_where(builds_for(Stock(setup), *info, {}), [](const Choice& it) { return !it.objection; });
}

void offer_arm_build(const Setup& setup, Verdict& verdict, const Framework& framework) {
  const auto* system = setup.host.l4t ? jetson_system(*setup.host.l4t) : nullptr;
  const auto& core = traits_of(framework.id).packages.front();
  if (system == nullptr || !has(system->packages, core) || framework.manager != Manager::pip)
    return verdict.offer(Safety::packages, {Aim::arm_build, {framework.id}});
  Install install{.requirements = {core},
                  .way = Install::Way::again,
                  .indexes = {{.name = "jetson", .url = system->index, .is_alone = true}}};
  for (const auto& name : system->packages) {
    if (name.starts_with(core) && find_package(setup, name) != nullptr) add_once(install.requirements, name);
  }
  verdict.offer(Safety::packages, {Aim::jetson_build, {framework.id}}, {install});
}

void advise_other_build(const Setup& setup, Verdict& verdict) {
  const auto& finding = verdict.finding;
  const auto* extension =
      extension_of(setup, finding.extension.empty() ? finding.framework : finding.extension);
  const bool is_of_host = is_one_of(finding.kind, kind::extension_abi, kind::extension_for_other_cuda,
                                    kind::extension_lacks_build);
  const bool is_of_machine =
      is_one_of(finding.cause(), cause::driver_too_old, cause::gpu_unsupported, cause::ptx_too_new);
  const auto is_the_users = [](const Fix& it) { return it.safety != Safety::system; };
  if (extension == nullptr || (!is_of_host && !is_of_machine) || any_where(verdict.fixes, is_the_users))
    return;
  Purpose purpose{Aim::other_build, {extension->package}};
  if (const auto* host = is_of_host ? find_installed(setup, finding.framework) : nullptr) {
    purpose.parties = {party_of(*host)};
    purpose.parties[0].cuda = value_of(host->cuda);
  }
  if (const auto ceiling = driver_cuda(setup); ceiling && finding.cause() == cause::driver_too_old)
    purpose.version = ceiling->first(1);
  verdict.offer(Safety::packages, std::move(purpose));
}

}  // namespace

bool is_in_conda(const Setup& setup) {
  return setup.python && setup.python->kind == Python::Kind::conda;
}

Action loading_wheels(const Setup& setup) {
  // An image has no cuwhy in it, and a text's writer may have none.
  if (!setup.knowledge.has_all_files() || setup.host.is_image_file()) return action::LeadWithWheels{};
  if (setup.python && setup.python->kind != Python::Kind::system && setup.python->runs_pth_code())
    return action::Hook{};
  return action::Launch{};
}

void add_advice(const Setup& setup, Verdict& verdict) {
  const auto& finding = verdict.finding;
  const auto* absence = std::get_if<Absence>(&finding.detail);
  if (absence != nullptr && absence->by_library && !setup.knowledge.has_all_files()) {
    verdict.offer(Safety::launch,
                  {.aim = Aim::cudnn_for_cuda,
                   .version = find_installed(setup, finding.framework)->cuda->value.first(1)});
  } else if (!finding.advice.empty() &&
             !any_where(verdict.fixes, [](const Fix& it) { return it.purposes[0].cure != nullptr; })) {
    verdict.offer(Safety::launch, {Aim::follow_hint, {finding.advice}});
  }
  advise_other_build(setup, verdict);
  if (verdict.fixes.empty() && finding.is_error() && !verdict.impasse)
    verdict.offer(Safety::system, {.aim = Aim::standing_remedy, .kind = finding.kind});
}

void standing_remedies(const Setup& setup, Verdict& verdict) {
  const auto& finding = verdict.finding;
  const auto cause = finding.cause();
  if (finding.kind == kind::links_dangling) return reinstall_as_copies(setup, verdict);
  if (finding.kind == kind::leftover_record)
    return verdict.offer(Safety::packages, {Aim::retire_record},
                         {action::MoveAside{std::get<PackagePair>(finding.detail).one.where.name}});
  if (cause == cause::host_too_old && !setup.platform().is_windows() && finding.load &&
      finding.load->fault.version_family() != "GLIBC") {
    if (!setup.python || is_in_conda(setup) || !setup.knowledge.has_all_files())
      verdict.offer(Safety::packages, {Aim::conda_libstdcxx},
                    {Install{Manager::conda, {"libstdcxx-ng>=13"}}});
    return;
  }
  const auto* framework = find_installed(setup, finding.framework);
  if (framework == nullptr) return;
  if ((takes_arm_wheels(setup.host) || setup.host.l4t) &&
      is_one_of(cause, cause::cpu_only_build, cause::driver_too_old, cause::gpu_unsupported) &&
      no_listed_build_suits(setup, *framework))
    offer_arm_build(setup, verdict, *framework);
  if (!finding.wanted.empty() && finding.subject != "zlib" && finding.packages.empty() &&
      !is_one_of(cause, cause::library_damaged, cause::library_unreachable, cause::host_too_old))
    install_toolkit(setup, verdict, *framework);
}

}  // namespace cuwhy
