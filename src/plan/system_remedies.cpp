// These are only ever printed: cuwhy never uses sudo or touches the driver.
#include "base/lists.hpp"
#include "base/path.hpp"
#include "plan/remedies.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

using action::SystemStep;
using StepKind = SystemStep::Kind;

// Under one umask, all that was installed with it is hidden too.
void open_up(const Setup& setup, Verdict& verdict, const std::string& hidden) {
  const auto path = setup.python && is_within(hidden, setup.python->site) ? setup.python->site : hidden;
  if (!setup.platform().is_windows())
    verdict.offer(Safety::system, {.aim = Aim::make_readable, .paths = {path}},
                  {SystemStep{StepKind::make_readable, path}});
}

}  // namespace

void offer_system_package(const Setup& setup, Verdict& verdict, const std::string& name,
                          const std::string& conda) {
  if (is_in_conda(setup) && !conda.empty())
    verdict.offer(Safety::packages, {Aim::take_from_conda, {conda}},
                  {action::Install{Manager::conda, {conda}}});
  if (!name.empty())
    verdict.offer(Safety::system, {Aim::install_from_system, {name}},
                  {SystemStep{StepKind::install_package, name}});
}

bool is_denied(const Finding& finding) {
  const auto* damage = std::get_if<Damage>(&finding.detail);
  return damage != nullptr && damage->kind == Damage::Kind::denied && finding.packages.empty();
}

void system_remedies(const Setup& setup, Verdict& verdict) {
  const auto& finding = verdict.finding;
  const auto cause = finding.cause();
  const bool windows = setup.platform().is_windows();
  if (!finding.is_error()) return;
  if (is_one_of(finding.kind, kind::site_unreadable, kind::package_unreadable))
    open_up(setup, verdict, std::get<Gap>(finding.detail).subject);
  if (is_denied(finding)) open_up(setup, verdict, finding.load->path);
  const bool stray = finding.load && !finding.load->path.empty() && finding.packages.empty() &&
                     setup.knowledge.has_all_files() &&
                     !is_within(finding.load->path, setup.python ? setup.python->site : "");
  // On Windows the search begins in folders that no variable can get ahead of.
  const bool in_the_way =
      windows && cause == cause::library_shadowed && finding.load &&
      parent(finding.load->path) == finding.intruder &&
      is_one_of(finding.load->via, Via::default_folder, Via::program_folder, Via::working_folder);
  if (stray && (in_the_way || is_one_of(cause, cause::library_damaged, cause::driver_stub)))
    verdict.offer(Safety::system, {Aim::move_aside}, {action::MoveAside{finding.load->path}});
}

}  // namespace cuwhy
