#include "apply/apply.hpp"

#include "apply/backup.hpp"
#include "apply/installer.hpp"
#include "apply/undo.hpp"
#include "base/disk.hpp"
#include "base/lists.hpp"
#include "base/path.hpp"
#include "base/process.hpp"
#include "catalog/components.hpp"
#include "catalog/releases.hpp"
#include "launch/preloading.hpp"
#include "launch/probe.hpp"
#include "plan/goal.hpp"
#include "prove/settle.hpp"
#include "survey/hook.hpp"
#include "survey/interpreter.hpp"
#include "survey/packages.hpp"
#include "survey/sys_path.hpp"

namespace cuwhy {

namespace {

// A survey that remembers nothing of the disk before the last change.
struct FreshSurvey {
  std::unique_ptr<FileSystem> files = host_file_system();
  Surveyor surveyor{*files};
};

Result<> write_hook(FreshSurvey& survey, const Examined& examined, const Journal& journal) {
  const auto& python = *examined.setup.python;
  auto preloads = hook_preloads(*survey.files, python);
  const auto settled = settle(survey.surveyor, examined);
  for (const auto& path : settled.files) add_once(preloads, path);
  if (preloads.empty()) return {};
  const auto tree = journal.tree();
  return tree.at(journal.hook(),
                 replace_file(tree.full(journal.hook()), lasting_hook(*survey.files, python, preloads)));
}

Result<Python> writable_python(const Input& input) {
  const auto files = host_file_system();
  const auto target = find_target(*files, input);
  if (!target) return fail(target.error());
  if (!target->is_python || target->path.empty())
    return fail("a fix can only be applied to a Python environment; `cuwhy run` serves other programs");
  auto python = survey_python(*files, input, target->path);
  if (python.kind == Python::Kind::conda && python.refuses_changes)
    return fail(format("conda has marked {} as frozen, and cuwhy does not change it", python.prefix));
  if (python.kind == Python::Kind::system)
    return fail(format(
        "{} is managed by the system, and cuwhy does not change it. Make an environment with `{} -m venv`",
        python.executable, input.platform().python_command));
  return python;
}

Result<std::unique_ptr<Lock>> lock_environment(const Python& python) {
  auto lock = lock_folder(python.prefix);
  if (!lock) return fail(format("another `cuwhy fix`, or its installer, is at work in {}", python.prefix));
  return lock;
}

std::unexpected<Setback> set_back(decltype(Setback::reason) reason, const Setup& setup = {},
                                  Setback::Aftermath aftermath = Setback::Aftermath::not_begun) {
  return std::unexpected(Setback{std::move(reason), setup, aftermath});
}

bool needs_other_index(const Fix& plan) {
  return any_where(all_of_type<action::Install>(plan.actions),
                   [](const action::Install& it) { return !it.indexes.empty(); });
}

// The best plan, and after it those that need less of the network, in case its index cannot be reached.
Attempt<Fixes> choose_plans(const Diagnosis& diagnosis, const Terms& terms) {
  Fixes plans;
  for (const auto& plan : diagnosis.plans) {
    if (!plan.can_be_applied() || (terms.no_install && plan.changes_packages())) continue;
    if (plans.empty() || (plans.back().changes_packages() && !plan.changes_packages()) ||
        (needs_other_index(plans.back()) && !needs_other_index(plan)))
      plans.push_back(plan);
  }
  const auto* printed =
      first_where(diagnosis.plans, [](const Fix& it) { return it.can_last() && !it.can_be_applied(); });
  if (!plans.empty()) return plans;
  if (printed != nullptr && !terms.no_install) return set_back(*printed, diagnosis.setup);
  return set_back(diagnosis.verdicts.front(), diagnosis.setup);
}

// Better means that an error is gone, that none is new, and that the real libraries agree.
Attempt<> judge_outcome(const Examined& before, const Examined& after, const Dialogue& dialogue) {
  const auto is_among = [](const Finding& finding, const Findings& findings) {
    return any_where(findings, [&](const Finding& it) { return it.is_error() && same_trouble(it, finding); });
  };
  const bool has_mended = any_where(
      before.findings, [&](const Finding& it) { return it.is_error() && !is_among(it, after.findings); });
  for (const auto& finding : after.findings) {
    if (finding.is_error() && (!has_mended || !is_among(finding, before.findings)))
      return set_back(finding, after.setup);
  }
  dialogue.tell({Progress::Kind::confirming});
  auto sound = after;
  std::erase_if(sound.setup.frameworks, [&](const Framework& it) {
    return any_where(after.findings, [&](const Finding& finding) {
      return finding.is_error() && finding.framework == it.id;
    });
  });
  const auto probed = probe(sound, {.only_loading = true});
  if (interrupted()) return set_back(Error{"it was interrupted"});
  if (!probed) return set_back(probed.error());
  if (const auto* failed = find_by(probed->steps, &Step::outcome, Step::Outcome::failed))
    return set_back(*failed);
  return {};
}

Attempt<Diagnosis> carry_out(const Fix& plan, const Examined& before, const Input& input, Journal& journal,
                             const Dialogue& dialogue) {
  auto done = take_backup(journal);
  if (done) done = run_installer(before.setup, input.variables, package_actions(plan.actions));
  if (!done) return set_back(done.error());

  // What has just been installed may itself lie where the framework does not look.
  FreshSurvey between;
  const auto installed = examine(between.surveyor, input);
  done = installed ? write_hook(between, *installed, journal) : fail(installed.error());
  if (!done) return set_back(done.error());

  FreshSurvey afterwards;
  const auto after = examine(afterwards.surveyor, input);
  if (!after) return set_back(after.error());
  if (const auto judged = judge_outcome(before, *after, dialogue); !judged)
    return std::unexpected(judged.error());
  if (const auto sealed = seal(journal); !sealed) return set_back(sealed.error());
  return prescribe(afterwards.surveyor, *after);
}

Result<> take_back(Journal& journal, const Undoing& undoing, const Dialogue& dialogue) {
  const auto shelves = carry_out_undo(journal, undoing);
  if (!shelves) return fail(shelves.error().message + ". Once that is mended, run `cuwhy fix --undo`");
  for (const auto& shelf : *shelves) dialogue.tell({Progress::Kind::set_aside, {shelf}});
  return {};
}

Setback roll_back(Journal& journal, Setback setback, const Dialogue& dialogue) {
  const bool had_begun = journal.state != Journal::State::preparing;
  // Whichever releases the installer has taken in these few moments, they are the fix's.
  for (auto& move : journal.packages) move.after.reset();
  const auto undoing = plan_undo(journal);
  const auto undone = undoing ? take_back(journal, *undoing, dialogue) : fail(undoing.error());
  using enum Setback::Aftermath;
  setback.aftermath = !undone ? stuck : had_begun ? rolled_back : unchanged;
  if (!undone) setback.obstacle = undone.error();
  return setback;
}

struct Rehearsed {
  Fix plan;
  std::vector<PackageMove> moves;
};

// If none passes, the failure is the best one's.
Result<Rehearsed> rehearse_first(const Setup& setup, const Input& input, const Fixes& plans,
                                 const Strings& keep, const Dialogue& dialogue) {
  std::optional<Error> failure;
  for (const auto& plan : plans) {
    if (interrupted()) return fail("it was interrupted");
    if (plan.changes_packages()) dialogue.tell({Progress::Kind::rehearsing});
    auto moves = rehearse(setup, input.variables, package_actions(plan.actions), keep);
    if (moves && moves->empty() && plan.changes_packages())
      moves = fail("the installer would change nothing, so the plan cannot help");
    if (moves && failure) dialogue.tell({Progress::Kind::passed_over, {failure->message}});
    if (moves) return Rehearsed{plan, *std::move(moves)};
    if (!failure) failure = moves.error();
  }
  return fail(*failure);
}

}  // namespace

Result<> check_keep(const Python& python, const Strings& keep) {
  const auto installed = keep.empty() ? Packages{} : survey_packages(*host_file_system(), python);
  for (const auto& name : keep) {
    const bool is_known = find_framework(name) != nullptr || find_component(name) != nullptr;
    if (!is_known &&
        !any_where(installed.list, [&](const Package& it) { return is_kept(it.name, {name}); })) {
      return fail(
          format("--keep names {}, which is neither installed here nor a framework or a library", name));
    }
  }
  return {};
}

Attempt<Applied> apply_best_plan(const Input& input, const Terms& terms, const Dialogue& dialogue) {
  const auto& keep = terms.keep;
  defer_interruptions();
  const auto python = writable_python(input);
  const auto lock = python ? lock_environment(*python) : fail(python.error());
  const auto earlier = lock ? last_journal(python->prefix) : fail(lock.error());
  if (!earlier) return set_back(earlier.error());
  if (*earlier && ((*earlier)->state != Journal::State::applied || (*earlier)->is_being_undone))
    return set_back(Error{"an earlier fix was cut short; run `cuwhy fix --undo` first"});

  if (const auto known = check_keep(*python, keep); !known) return set_back(known.error());

  FreshSurvey survey;
  const auto before = examine(survey.surveyor, input);
  if (!before) return set_back(before.error());
  auto diagnosis = prescribe(survey.surveyor, *before, keep);
  if (!diagnosis.has_error()) return Applied{std::move(diagnosis)};
  const auto plans = choose_plans(diagnosis, terms);
  if (!plans) return std::unexpected(plans.error());
  auto rehearsed = rehearse_first(before->setup, input, *plans, keep, dialogue);
  if (!rehearsed) return set_back(rehearsed.error(), {}, Setback::Aftermath::unchanged);
  auto& [plan, moves] = *rehearsed;
  const auto title = dialogue.agree_to_plan(diagnosis, plan, moves);
  if (!title) return set_back(title.error());

  auto journal = begin_journal(*python, *title);
  if (!journal) return set_back(journal.error(), {}, Setback::Aftermath::unchanged);
  journal->packages = std::move(moves);
  auto outcome = carry_out(plan, *before, input, *journal, dialogue);
  if (!outcome) return std::unexpected(roll_back(*journal, outcome.error(), dialogue));
  return Applied{*std::move(outcome), {plan}};
}

Result<bool> undo_last_plan(const Input& input, const Dialogue& dialogue) {
  defer_interruptions();
  // An installer that was killed may have left the environment without its interpreter.
  const auto folder =
      host_file_system()->real_path(join_path(input.working_folder, input.target)).value_or("");
  const bool names_prefix =
      !input.target.empty() && host_file_system()->is_directory(join_path(folder, own_folder));
  const auto python = names_prefix ? Python{.prefix = folder} : writable_python(input);
  const auto lock = python ? lock_environment(*python) : fail(python.error());
  auto journal = lock ? last_journal(python->prefix) : fail(lock.error());
  if (!journal) return fail(journal.error());
  if (!*journal) return false;
  auto& last = **journal;
  auto done = dialogue.agree_to_undo(last.summary, last.state != Journal::State::applied);
  if (!done) return fail(done.error());
  // Only now, since the answer may have been long in coming.
  const auto undoing = plan_undo(last);
  if (!undoing) {
    return fail(format("{}. Nothing was changed. To forget the fix instead, delete {}",
                       undoing.error().message, last.tree().full(last.folder)));
  }
  if (const auto lack = lack_of_room(last.tree().full(last.site)))
    dialogue.tell({Progress::Kind::no_room, {*lack}});
  done = take_back(last, *undoing, dialogue);
  if (!done) return fail(done.error());
  return true;
}

}  // namespace cuwhy
