#include "report/report.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "report/checklist.hpp"
#include "report/phrases.hpp"
#include "report/purposes.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

std::string confirming_command(const Setup& setup, const Finding& finding) {
  if (finding.kind == kind::step_fails && !setup.platform().has_audit) return "";
  if (finding.kind == kind::tool_absent && finding.confidence == Confidence::certain) return "";
  if (setup.declaration) return "";
  if (!finding.is_guess) return kind_info(finding.kind).confirm;
  const auto& pattern = find_cause(finding.cause())->confirm;
  const bool is_library = find_component(finding.subject) != nullptr && finding.subject != "driver";
  return pattern.empty() || (pattern.contains('{') && !is_library)
             ? "cuwhy check"
             : fill(pattern, {{"subject", finding.subject}});
}

std::string request_for(const Setup& setup, const Verdict& verdict) {
  const auto& cause = *find_cause(verdict.finding.cause());
  const bool assumes_driver =
      !verdict.fixes.empty() && verdict.fixes[0].purposes[0].aim == Aim::install_for_driver;
  if (!cause.ask.empty() && !setup.platform().is_windows()) return cause.ask;
  const bool is_machines =
      assumes_driver || is_one_of(cause.family, Cause::Family::driver, Cause::Family::gpu);
  const auto* list =
      setup.python && setup.python->installer == Python::Installer::uv ? "uv pip list" : "pip list";
  if (is_machines && !setup.driver.answers) return "nvidia-smi";
  return !setup.story.lists_packages ? list : setup.driver.answers ? "" : "nvidia-smi";
}

// With no package of its own to blame, it is the framework's, unless the machine is at fault.
std::string package_at_fault(const Setup& setup, const Finding& finding) {
  if (finding.kind == kind::files_overwritten) return finding.packages.back();
  if (!finding.packages.empty()) return finding.packages.front();
  if (extension_of(setup, finding.framework) != nullptr) return finding.framework;
  const auto* framework = find_installed(setup, finding.framework);
  const bool is_its = finding.subject == "framework" ||
                      is_one_of(finding.cause(), cause::driver_too_old, cause::gpu_unsupported);
  if (framework == nullptr || !is_its || finding.severity == Severity::note) return "";
  const auto& front = traits_of(framework->id).front;
  return front.empty() ? framework->package : front;
}

WordedFix word_plan(const Diagnosis& diagnosis, const Fix& fix) {
  auto worded = word(diagnosis.setup, fix);
  for (const auto place : fix.leaves)
    worded.remaining.push_back(state(diagnosis.setup, diagnosis.verdicts[place].finding).summary);
  return worded;
}

// A module's, once for each line that loads it.
std::vector<Origin> with_loadings(const Setting& setting, const Origin& origin) {
  const auto* module = find_by(setting.modules, &EnvironmentModule::name, origin.module);
  if (module == nullptr || module->loadings.empty()) return {origin};
  std::vector<Origin> all;
  for (const auto& loading : module->loadings) all.emplace_back(origin).source = loading.source;
  return all;
}

Account account_of(const Diagnosis& diagnosis, const Verdict& verdict) {
  const auto& setup = diagnosis.setup;
  const auto& finding = verdict.finding;
  Account account{state(setup, finding)};
  account.package = package_at_fault(setup, finding);
  account.confirm = confirming_command(setup, finding);
  if (!account.confirm.empty())
    account.request = setup.knowledge.is_hearsay ? request_for(setup, verdict) : account.confirm;
  if (!finding.advice.empty()) account.hint = find_signature(finding.advice)->hint;
  if (verdict.impasse) account.impasse = impasse_phrase(setup, *verdict.impasse);
  for (const auto& fix : verdict.fixes) account.fixes.push_back(word_plan(diagnosis, fix));
  account.finding = finding;
  for (const auto& stray : finding.strays) {
    for (const auto* origin : setup.setting.origins_of(stray))
      append(account.origins, with_loadings(setup.setting, *origin));
  }
  return account;
}

// The first error of a kernel is told as a warning of its environment's report.
void add_kernel(Diagnosis kernel, Report& report) {
  const auto spec = kernel.setup.setting.target;
  auto account = account_of(kernel, kernel.verdicts.front());
  account.summary = format("In the Jupyter kernel {}: {}", file_name(parent(spec)), account.summary);
  account.confirm = command_line({"cuwhy", "check", spec}, shell_of(kernel.setup));
  account.finding.severity = Severity::warning;
  account.finding.load.reset();
  for (auto& evidence : account.evidence) evidence.is_shown_above = false;
  if (!account.fixes.empty()) report.plans.push_back(account.fixes.front());
  const auto first_note = std::ranges::find(report.accounts, Severity::note,
                                            [](const Account& it) { return it.finding.severity; });
  report.accounts.insert(first_note, std::move(account));
}

}  // namespace

Strings WordedFix::lines() const {
  Strings texts;
  for (const auto& step : steps) {
    const auto file =
        short_names.contains(step.where.name) ? short_names.at(step.where.name) : step.where.name;
    if (step.type == Instruction::Type::edit && step.text.empty()) {
      texts.push_back(format("Remove line {} of {}.", step.where.line, file));
    } else if (step.type == Instruction::Type::edit) {
      texts.push_back(format("Change line {} of {} to:", step.where.line, file));
      for (const auto line : split(step.text, "\n")) texts.push_back(format("    {}", line));
    } else if (step.type == Instruction::Type::manual) {
      if (step.text != summary) texts.push_back("# " + step.text);
    } else {
      texts.push_back((is_typed_in_cell && step.type == Instruction::Type::command ? "!" : "") + step.text);
    }
  }
  return texts;
}

Strings WordedFix::commands() const {
  Strings texts;
  for (const auto& step : steps) {
    if (step.type == Instruction::Type::command) texts.push_back(step.text);
  }
  return texts;
}

bool Report::is_clear() const {
  return !has_error() && !any_where(accounts, [](const Account& it) {
    return it.finding.cause() == cause::undetermined &&
           !is_one_of(it.finding.kind, kind::gap, kind::compiler_chosen);
  });
}

WordedFix word(const Setup& setup, const Fix& fix) {
  WordedFix worded{fix_summary(setup, fix), {}, fix.safety, fix.proof, {}, fix.can_be_applied()};
  auto [steps, appended, by_hand] = render(setup, fix.actions);
  worded.steps = std::move(steps);
  for (const auto& step : setup.declaration ? worded.steps : std::vector<Instruction>{})
    worded.short_names[step.where.name] = short_path(setup, step.where.name);
  worded.is_typed_in_cell = setup.setting.is_typed_in_cell;
  if (fix.actions.empty())
    by_hand = fix.safety == Safety::system && fix.purposes[0].aim != Aim::standing_remedy
                  ? Actor::administrator
                  : Actor::user;
  if (by_hand) worded.steps.push_back({Instruction::Type::manual, *by_hand, worded.summary});
  return worded;
}

std::string proof_legend(const std::vector<WordedFix>& fixes) {
  Strings parts;
  if (find_by(fixes, &WordedFix::proof, Proof::proved) != nullptr)
    parts.emplace_back(
        "proved: cuwhy worked out again what would load with this change, and the error was gone.");
  if (find_by(fixes, &WordedFix::proof, Proof::predicted) != nullptr)
    parts.emplace_back(
        "predicted: it should work, by what cuwhy knows of these releases, but it was not tried.");
  return join(parts, " ");
}

Report word(Diagnosis diagnosis) {
  const auto& setup = diagnosis.setup;
  Report report;
  for (const auto& plan : diagnosis.plans) report.plans.push_back(word_plan(diagnosis, plan));
  for (const auto& verdict : diagnosis.verdicts) {
    for (auto consequence : verdict.finding.consequences) {
      consequence.severity = Severity::note;
      report.consequences.emplace_back(account_of(diagnosis, {consequence})).caused_by =
          report.accounts.size();
    }
    report.accounts.push_back(account_of(diagnosis, verdict));
  }
  for (auto& kernel : diagnosis.kernels) add_kernel(std::move(kernel), report);
  word_checklist(setup, report);
  report.setup = std::move(diagnosis.setup);
  return report;
}

}  // namespace cuwhy
