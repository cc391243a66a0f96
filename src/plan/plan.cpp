#include "plan/plan.hpp"

#include <numeric>

#include "base/lists.hpp"
#include "diagnose/diagnose.hpp"
#include "plan/ranking.hpp"
#include "plan/remedies.hpp"
#include "plan/repairs.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

using Places = std::vector<std::size_t>;  // among the verdicts

bool is_from_origin(const Fix& fix) {
  return any_where(fix.actions, is_at_origin);
}

bool is_swap(const Fix& fix) {
  return fix.purposes[0].aim == Aim::swap_module;
}

// Whether the two pull a variable or a module two ways.
bool collide(const Actions& one, const Actions& other) {
  const auto variables = all_of_type<action::SetVariable>(one);
  const auto modules = all_of_type<action::ChangeModule>(one);
  const auto is_changed_otherwise = [&](const action::ChangeModule& it) {
    return find_by(modules, &action::ChangeModule::name, it.name) != nullptr && !has(modules, it);
  };
  return any_where(all_of_type<action::ChangeModule>(other), is_changed_otherwise) ||
         any_where(all_of_type<action::SetVariable>(other), [&](const auto& it) {
           return find_by(variables, &action::SetVariable::name, it.name) != nullptr;
         });
}

bool merge(Fix& plan, const Fix& part) {
  const auto is_in = [&](const Action& it) { return has(plan.actions, it); };
  if (!part.actions.empty() && std::ranges::all_of(part.actions, is_in)) return true;
  if (collide(plan.actions, part.actions)) return false;
  append(plan.purposes, part.purposes);
  for (const auto& step : part.actions) add_once(plan.actions, step);
  // Loads are settled among the packages as they will be.
  std::ranges::stable_partition(plan.actions, std::not_fn(steers_loading));
  plan.safety = std::max(plan.safety, part.safety);
  plan.proof = Proof::predicted;
  // A repair is none the worse for having the environment load its own libraries.
  if (plan.rank != Rank::repair || part.rank != Rank::own_copy) plan.rank = std::max(plan.rank, part.rank);
  return true;
}

class Planner {
 public:
  Planner(Diagnosis& diagnosis, const Strings& keep, const Prover& prove)
      : diagnosis_(diagnosis), setup_(diagnosis.setup), keep_(keep), prove_(prove) {}

  void run() {
    Places errors;
    for (auto& verdict : diagnosis_.verdicts) {
      if (verdict.finding.is_error() && !verdict.finding.is_rival) errors.push_back(own_fixes_.size());
      own_fixes_.push_back(fixes_without_search(verdict.finding));
    }
    if (!errors.empty()) diagnosis_.plans = plans_for(errors);
    for (std::size_t place = 0; place < own_fixes_.size(); ++place) give_fixes(place, has(errors, place));
    if (!errors.empty()) return;
    for (const auto& verdict : diagnosis_.verdicts) {
      const auto* first = verdict.fixes.empty() ? nullptr : verdict.fixes.data();
      if (first != nullptr && !first->actions.empty() &&
          find_by(diagnosis_.plans, &Fix::actions, first->actions) == nullptr)
        diagnosis_.plans.push_back(*first);
    }
  }

 private:
  const Finding& finding_at(std::size_t place) const { return diagnosis_.verdicts[place].finding; }

  Findings findings_at(const Places& places) const {
    Findings findings;
    for (const auto place : places) findings.push_back(finding_at(place));
    return findings;
  }

  Fixes fixes_without_search(const Finding& finding) const {
    Verdict verdict{finding};
    if (finding.severity == Severity::note) return {};
    if (offer_cures(setup_, verdict)) return verdict.fixes;
    for (const auto remedies :
         {origin_remedies, launch_remedies, standing_remedies, extension_remedies, builder_remedies,
          windows_remedies, runtime_remedies, device_remedies, machine_remedies, system_remedies})
      remedies(setup_, verdict);
    Fixes fixes;
    for (auto& fix : verdict.fixes) {
      const auto is_kept_one = [&](const std::string& name) { return is_kept(name, keep_); };
      // Of the ways to clear a variable, and of the releases to swap to, the first that works is enough.
      const auto is_alike = [&](const Fix& it) {
        return is_from_origin(it) && is_from_origin(fix) && is_swap(it) == is_swap(fix);
      };
      if (is_in_vain(setup_, fix) || any_where(fixes, is_alike) || (is_swap(fix) && !prove_)) continue;
      if (any_where(named_packages(fix.actions), is_kept_one) || (prove_ && !prove_(fix, {finding})))
        continue;
      if (fix.purposes[0].aim != Aim::follow_cure) rank_fix(setup_, finding, fix);
      fixes.push_back(std::move(fix));
    }
    std::ranges::stable_sort(fixes, {}, &Fix::rank);
    return fixes;
  }

  // In a text, a message decides which of the rules' findings are told.
  const Findings& present() {
    if (present_) return *present_;
    Places all(own_fixes_.size());
    std::iota(all.begin(), all.end(), 0);
    present_ = findings_at(all);
    if (setup_.symptoms.empty()) return *present_;
    auto silent = setup_;
    silent.symptoms.clear();
    append(*present_, diagnose(silent));
    return *present_;
  }

  // Those of the findings that packages can mend, all at once.
  Fixes repairs(Places places, bool wants_alternatives = true) {
    // Where only a message points to a cause, its own cure knows more than the search.
    const auto has_cure = [&](std::size_t it) {
      return std::holds_alternative<Suspicion>(finding_at(it).detail) &&
             any_where(own_fixes_[it], [](const Fix& fix) {
               return fix.purposes[0].cure != nullptr && !fix.purposes[0].cure->is_last;
             });
    };
    std::erase_if(places,
                  [&](std::size_t it) { return !is_of_packages(setup_, finding_at(it)) || has_cure(it); });
    if (places.empty()) return {};
    if (const auto known = repairs_.find({places, wants_alternatives}); known != repairs_.end())
      return known->second;
    if (!stock_) stock_.emplace(setup_);
    auto goal = goal_of(setup_, findings_at(places), keep_);
    goal.wants_alternatives = wants_alternatives;
    auto [list, impasse] = repairs_for(*stock_, goal, present());
    Fixes fixes;
    for (auto& [fix, remaining] : list) {
      for (std::size_t place = 0; place < own_fixes_.size(); ++place) {
        const auto& finding = finding_at(place);
        const bool is_gone =
            !is_guess(finding) && (!finding.framework.empty() || !finding.packages.empty()) &&
            !any_where(remaining, [&](const Finding& it) { return same_trouble(it, finding); });
        if (has(places, place) || is_gone) fix.mends.push_back(place);
      }
      if (!prove_ || prove_(fix, findings_at(places))) fixes.push_back(std::move(fix));
    }
    for (const auto place : places) {
      if (auto& own = diagnosis_.verdicts[place].impasse; !own) own = impasse;
    }
    return repairs_[{places, wants_alternatives}] = fixes;
  }

  // No rule would find it again, so its absence afterwards says nothing.
  static bool is_guess(const Finding& finding) {
    return finding.is_guess || std::holds_alternative<Suspicion>(finding.detail) ||
           std::holds_alternative<Step>(finding.detail);
  }

  bool is_proved_for(Fix plan, const Finding& finding) const {
    plan.proof = Proof::predicted;
    return prove_ && prove_(plan, {finding}) && plan.proof == Proof::proved;
  }

  // Adds to a plan what the findings that it leaves need, in its own manner where there is a choice.
  void complete(Fix& plan, const Places& places) {
    const auto is_left = [&](std::size_t it) { return !has(plan.mends, it); };
    for (const auto place : places) {
      if (!is_left(place)) continue;
      // What a hook would do today says little of what it will do among other packages.
      const auto& finding = finding_at(place);
      if (plan.changes_packages() && is_of_own_copies(setup_, finding) &&
          (has_action<action::Hook>(plan.actions) || finding.cause() == cause::library_unreachable)) {
        add_once(plan.actions, loading_wheels(setup_));
        plan.mends.push_back(place);
        continue;
      }
      // One folder may be behind several faults.
      if (is_from_origin(plan) && is_proved_for(plan, finding)) {
        plan.mends.push_back(place);
        continue;
      }
      auto parts = own_fixes_[place];
      if (!plan.changes_packages()) {
        Places left;
        std::ranges::copy_if(places, std::back_inserter(left), is_left);
        // One that would also mend what this plan does is a plan by itself.
        const auto found = repairs(left, false);
        const auto* rest = first_where(
            found, [&](const Fix& it) { return has(it.mends, place) && !has(it.mends, plan.mends[0]); });
        if (rest != nullptr) parts.push_back(*rest);
      }
      std::ranges::stable_sort(parts, {}, [&](const Fix& it) {
        return std::tuple(it.actions != plan.actions,
                          is_from_origin(it) != is_from_origin(plan) || is_swap(it) != is_swap(plan),
                          plan.can_last() && !it.can_last(), it.rank);
      });
      const auto* part = first_where(parts, [&](const Fix& it) { return merge(plan, it); });
      if (part == nullptr) continue;
      plan.mends.push_back(place);
      for (const auto other : part->mends) add_once(plan.mends, other);
    }
    std::ranges::copy_if(places, std::back_inserter(plan.leaves), is_left);
  }

  Fixes plans_for(const Places& places) {
    auto starts = repairs(places);
    // If nothing mends them all, something may mend each.
    for (const auto place : starts.empty() && places.size() > 1 ? places : Places{})
      append(starts, repairs({place}));
    for (const auto place : places) {
      for (auto fix : own_fixes_[place]) {
        fix.mends = {place};
        starts.push_back(std::move(fix));
      }
      if (!own_fixes_[place].empty()) break;
    }
    Fixes plans;
    for (auto& plan : starts) {
      const auto parts = plan.purposes.size();
      const bool is_workaround = plan.rank == Rank::workaround;
      complete(plan, places);
      // Whoever has to change packages anyway may as well have the repair.
      if (is_workaround && plan.changes_packages() &&
          any_where(plans, [](const Fix& it) { return it.leaves.empty(); }))
        continue;
      if (plan.purposes.size() > parts && prove_ && !prove_(plan, findings_at(plan.mends))) continue;
      const auto is_same = [&](const Fix& it) {
        return std::ranges::is_permutation(it.actions, plan.actions);
      };
      if (plan.actions.empty() || !any_where(plans, is_same)) plans.push_back(std::move(plan));
    }
    order_plans(plans);
    for (auto& plan : plans) finish_hook(plan, plans);
    return plans;
  }

  // `cuwhy fix --apply` must come to this plan, and not to a better one.
  void finish_hook(Fix& plan, const Fixes& plans) const {
    for (auto& step : plan.actions) {
      if (auto* hook = std::get_if<action::Hook>(&step))
        *hook = {keep_, !plan.changes_packages() && any_where(plans, &Fix::changes_packages)};
    }
  }

  void give_fixes(std::size_t place, bool is_planned_for) {
    auto& verdict = diagnosis_.verdicts[place];
    const auto& finding = verdict.finding;
    if (finding.severity == Severity::note) return;
    for (const auto& plan : finding.is_rival ? Fixes{} : diagnosis_.plans) {
      if (has(plan.mends, place)) verdict.fixes.push_back(plan);
    }
    if (verdict.fixes.empty() && !is_planned_for) verdict.fixes = plans_for({place});
    if (any_where(verdict.fixes, [](const Fix& it) {
          return it.changes_packages() || has_action<action::InstallToolkit>(it.actions);
        }))
      verdict.impasse.reset();
    const auto advised = verdict.fixes.size();
    add_advice(setup_, verdict);
    if (place == 0 && finding.is_error())
      diagnosis_.plans.insert(diagnosis_.plans.end(),
                              verdict.fixes.begin() + static_cast<std::ptrdiff_t>(advised),
                              verdict.fixes.end());
  }

  Diagnosis& diagnosis_;
  const Setup& setup_;
  const Strings& keep_;
  const Prover& prove_;
  std::vector<Fixes> own_fixes_;  // for each verdict
  std::optional<Stock> stock_;
  std::optional<Findings> present_;
  std::map<std::pair<Places, bool>, Fixes> repairs_;
};

}  // namespace

Diagnosis plan(Setup setup, Findings findings, const Strings& keep, const Prover& prove) {
  Diagnosis diagnosis{.setup = std::move(setup)};
  for (auto& finding : findings) diagnosis.verdicts.push_back({std::move(finding)});
  Planner(diagnosis, keep, prove).run();
  return diagnosis;
}

}  // namespace cuwhy
