// For the two things that a Windows build expects and no wheel brings: Microsoft's C++ runtime, and zlib.
#include "base/path.hpp"
#include "plan/remedies.hpp"

namespace cuwhy {
namespace {

void supply_runtime(const Setup& setup, Verdict& verdict) {
  const auto& fault = verdict.finding.load->fault;
  const bool in_system = fault.provider.empty() || lower(file_name(parent(fault.provider))) == "system32";
  if (is_in_conda(setup) && (in_system || is_within(fault.provider, setup.python->prefix))) {
    const auto least = fault.detail.empty() ? "" : format(">={}", fault.version_number());
    verdict.offer(Safety::packages, {Aim::conda_runtime},
                  {action::Install{Manager::conda, {"vc14_runtime" + least}}});
  } else if (!in_system) {
    verdict.offer(Safety::system, {Aim::move_aside}, {action::MoveAside{fault.provider}});
  }
  if (in_system)
    verdict.offer(Safety::system, {Aim::install_runtime},
                  {action::SystemStep{action::SystemStep::Kind::install_msvc}});
}

void supply_zlib(const Setup& setup, Verdict& verdict) {
  if (is_in_conda(setup))
    verdict.offer(Safety::packages, {Aim::conda_zlib}, {action::Install{Manager::conda, {"libzlib-wapi"}}});
  verdict.offer(Safety::system, {Aim::supply_zlib});
}

}  // namespace

void windows_remedies(const Setup& setup, Verdict& verdict) {
  const auto& finding = verdict.finding;
  if (!setup.platform().is_windows() || !setup.knowledge.has_all_files() || !finding.load) return;
  if (finding.cause() == cause::host_too_old) supply_runtime(setup, verdict);
  if (finding.subject == "zlib" && finding.fitting.empty()) supply_zlib(setup, verdict);
}

}  // namespace cuwhy
