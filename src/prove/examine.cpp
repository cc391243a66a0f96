#include "prove/examine.hpp"

#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "diagnose/checklist.hpp"
#include "diagnose/diagnose.hpp"
#include "plan/plan.hpp"
#include "prove/replay.hpp"
#include "prove/settle.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

// The error is gone and none is new.
bool cures(const Findings& before, const Findings& after, const Finding& finding) {
  return !any_where(after, [&](const Finding& it) {
    const auto known = [&](const Finding& old) {
      return (old.is_error() || old.unless) && same_trouble(old, it);
    };
    return (it.severity <= finding.severity && same_trouble(it, finding)) ||
           ((it.is_error() || it.unless) && !any_where(before, known));
  });
}

// What would remain after a fix.
struct Aftermath {
  Findings findings;
  Checklist checks;

  // An error may vanish only because the version of the file that now loads cannot be read.
  bool is_known_for(const Finding& finding) const {
    return !any_where(checks.unchecked, [&](const Unchecked& it) {
      return it.why == Unchecked::Why::version_unreadable && !it.path.empty() &&
             is_one_of(finding.subject, it.what, parse_library_name(it.path).component_id());
    });
  }
};

class Trying {
 public:
  Trying(Surveyor& surveyor, const Examined& examined) : surveyor_(surveyor), examined_(examined) {}

  // Nothing if the fix cannot be tried in memory.
  std::optional<Aftermath> outcome_of(const Fix& fix) {
    if (const auto* remove =
            fix.actions.size() == 1 ? std::get_if<action::Remove>(fix.actions.data()) : nullptr)
      return outcome_without(remove->packages);
    const auto can_be_tried = [](const Action& it) {
      const auto* first = std::get_if<action::RunFirst>(&it);
      return first != nullptr
                 ? !first->imports.empty()
                 : std::holds_alternative<action::SetVariable>(it) || is_at_origin(it) ||
                       std::holds_alternative<action::Hook>(it) || std::holds_alternative<action::Launch>(it);
    };
    // No survey sees what a framework will do with memory.
    if (fix.actions.empty() || !std::ranges::all_of(fix.actions, can_be_tried) ||
        find_by(fix.purposes, &Purpose::aim, Aim::reserve_less) != nullptr)
      return std::nullopt;
    const bool launches = has_action<action::Launch>(fix.actions);
    const bool is_alone = fix.actions.size() == 1;
    if (launches && is_alone) return Aftermath{settled().findings, checklist(settled().setup)};
    Input input = launches ? settled().input : examined_.input;
    if (has_action<action::Hook>(fix.actions)) {
      input.preloads = settled().files;
      if (is_alone && !preloaded_) preloaded_ = outcome_with(input);
      if (is_alone) return preloaded_;
    }
    if (!change_setting(input, fix.actions)) return Aftermath{examined_.findings};
    change_variables(input.variables, all_of_type<action::SetVariable>(fix.actions));
    for (const auto& first : all_of_type<action::RunFirst>(fix.actions)) input.imports = first.imports;
    return outcome_with(input);
  }

 private:
  // False if the module system refuses, or the edits would do something else.
  bool change_setting(Input& input, const Actions& actions) {
    if (!input.outset) input.outset = {input.variables, input.working_folder};
    for (const auto& change : all_of_type<action::ChangeModule>(actions)) {
      const auto [answer, is_new] = answers_.try_emplace({input.variables, change.words()});
      if (is_new) answer->second = surveyor_.after_module(input, change.words());
      if (!answer->second) return false;
      input.variables = *answer->second;
    }
    for (const auto& stray : strays_of(actions)) take_out(input.variables, stray);
    Actions edits;
    std::ranges::copy_if(actions, std::back_inserter(edits), is_at_origin);
    if (edits.empty() || has(sound_edits_, edits)) return true;
    if (!edits_do_as_meant(surveyor_, examined_, edits, input.variables)) return false;
    sound_edits_.push_back(std::move(edits));
    return true;
  }

  const Settled& settled() {
    if (!settled_) settled_ = settle(surveyor_, examined_);
    return *settled_;
  }

  Aftermath outcome_with(Input input) {
    input.depth = Input::Depth::loads;
    return outcome_in(surveyor_.survey(input));
  }

  Aftermath outcome_without(const Strings& names) {
    std::vector<Package> packages;
    for (const auto& name : names) packages.push_back(*find_package(examined_.setup, name));
    auto input = examined_.input;
    input.depth = Input::Depth::loads;
    return outcome_in(surveyor_.survey_without(input, packages));
  }

  Aftermath outcome_in(const Result<Setup>& setup) const {
    return setup ? Aftermath{diagnose(*setup), checklist(*setup)} : Aftermath{examined_.findings};
  }

  Surveyor& surveyor_;
  const Examined& examined_;
  std::optional<Settled> settled_;
  std::optional<Aftermath> preloaded_;
  std::vector<Actions> sound_edits_;
  std::map<std::pair<Variables, Strings>, std::optional<Variables>> answers_;
};

}  // namespace

Result<Examined> examine(Surveyor& surveyor, Input input, const std::vector<Symptom>& symptoms,
                         const Story& story) {
  while (true) {
    auto setup = surveyor.survey(input);
    if (!setup) return fail(setup.error());
    setup->symptoms = symptoms;
    setup->story = {.is_told = story.is_told, .last_exception = story.last_exception};
    auto findings = diagnose(*setup);
    const auto about_files = [](const Finding& it) {
      return it.is_error() || !it.wanted.empty() || !it.strays.empty() || it.unless;
    };
    if (input.depth == Input::Depth::loads &&
        (any_where(findings, about_files) || setup->frameworks.empty())) {
      input.depth = Input::Depth::copies;
      continue;
    }
    const auto sought = input.sought.size();
    for (const auto& finding : findings) {
      for (const auto& wanted : finding.wanted) {
        if (find_by(finding.fitting, &CopySet::component, wanted.component) == nullptr)
          add_once(input.sought, wanted.component);
      }
    }
    if (input.sought.size() == sought)
      return Examined{std::move(input), *std::move(setup), std::move(findings)};
  }
}

Diagnosis prescribe(Surveyor& surveyor, const Examined& examined, const Strings& keep) {
  Trying trying(surveyor, examined);
  return plan(examined.setup, examined.findings, keep, [&](Fix& fix, const Findings& to_mend) {
    const auto outcome = trying.outcome_of(fix);
    if (!outcome) return true;
    const auto stays = [&](const Finding& it) {
      return !cures(examined.findings, outcome->findings, it) ||
             (has_action<action::Launch>(fix.actions) && stops_launch(outcome->findings, {it.framework}));
    };
    if (std::ranges::all_of(to_mend, [&](const Finding& it) { return outcome->is_known_for(it); }))
      fix.proof = Proof::proved;
    return !any_where(to_mend, stays);
  });
}

}  // namespace cuwhy
