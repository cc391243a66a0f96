// A diagnosis in words, which each form of report lays out. Nothing decides anything from these.
#pragma once

#include "compare/compare.hpp"
#include "render/instructions.hpp"
#include "report/findings/statement.hpp"

namespace cuwhy {

struct WordedFix {
  std::string summary;
  std::vector<Instruction> steps;
  Safety safety = Safety::packages;
  Proof proof = Proof::predicted;
  Strings remaining;  // the errors that it leaves
  bool can_be_applied = false;
  bool is_typed_in_cell = false;
  Variables short_names;  // of the files that it changes

  // Those of its steps that are typed anywhere, and those that a shell runs as they are.
  Strings lines() const;
  Strings commands() const;
};

struct Account : Statement {
  Finding finding;
  std::string package;  // the one at fault
  std::string confirm;  // the command that would settle it
  std::string request;  // the same, for someone who has no cuwhy
  std::string hint;
  std::string impasse;
  std::vector<Origin> origins;
  std::vector<WordedFix> fixes;
  std::optional<std::size_t> caused_by;
};

struct Omission {
  std::string what, why;
};

struct Report {
  Setup setup;
  std::vector<Account> accounts;
  std::vector<Account> consequences;  // already told of in their causes' evidence
  std::vector<WordedFix> plans;
  Strings checked;
  std::vector<Omission> unchecked;
  bool has_blind_spot = false;
  std::string closing;  // "Checked: ... Not checked: ..."

  bool has_error() const { return !accounts.empty() && accounts.front().finding.is_error(); }
  // It has no error, and not for want of something to judge.
  bool is_clear() const;
  // For a report with no error, with no full stop.
  std::string_view all_clear() const {
    return has_blind_spot ? "No error found in what could be checked" : "No error found";
  }
};

struct ComparisonReport {
  Comparison comparison;
  std::vector<Report> reports;  // one for each group

  const Report& of(const Group& group) const {
    return reports[static_cast<std::size_t>(&group - comparison.groups.data())];
  }
};

WordedFix word(const Setup& setup, const Fix& fix);
// What "proved" and "predicted" mean, as far as these fixes are called so.
std::string proof_legend(const std::vector<WordedFix>& fixes);
Report word(Diagnosis diagnosis);

}  // namespace cuwhy
