#include "report/text.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "render/instructions.hpp"
#include "report/declaration.hpp"
#include "report/phrases.hpp"
#include "report/wording.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

void write_headlines(Page& page, const Setup& setup) {
  for (const auto& line : headlines(setup)) page.paragraph(line);
  page.gap();
}

void write_chain(Page& page, const Setup& setup, const Finding& finding) {
  const auto chain = chain_to(setup, finding);
  if (chain.empty() || chain.front()->needed_by.empty()) return;
  std::vector<Page::Row> rows = {{{brief_path(setup, chain.front()->needed_by)}}};
  // Python's ctypes only acts for the framework.
  if (file_name(chain.front()->needed_by).starts_with("_ctypes"))
    rows[0].cells[0] = "import " + finding.framework;
  for (const auto* load : chain) {
    const auto* library = library_at(setup, load->path);
    const auto version = library != nullptr && library->version ? library->version->value.str() : "";
    const auto from = library != nullptr   ? provenance(setup, *library)
                      : load->path.empty() ? ""
                                           : brief_path(setup, parent(load->path));
    const auto branch = std::string(3 * (rows.size() - 1), ' ') + "└─ " + std::string(file_name(load->name));
    rows.push_back({{branch, version, from, std::string(phrase_for(first_via(setup, *load)))}});
  }
  page.table(rows, 2);
  // On a line of its own, where no path can push it off the screen.
  const auto indent = 3 * chain.size() + 2;
  if (const auto fault = fault_phrase(setup, *chain.back()); !fault.empty())
    page.add(std::string(indent, ' ')).line("✗ " + fault, Ink::red);
}

void write_mechanism(Page& page, const Setup& setup, const Account& account) {
  const auto& finding = account.finding;
  write_chain(page, setup, finding);
  for (const auto& [text, location, is_shown_above] : account.evidence) {
    const auto where = describe(location);
    if (is_shown_above) continue;
    if (location.kind == Location::Kind::text) {
      page.add("  ").add(where + ": ", Ink::faint).wrap(text, 4).end();
    } else {
      // The chain shows the file at fault already.
      const bool is_told = where.empty() || text.contains(short_path(setup, where)) ||
                           (finding.load && where == finding.load->path);
      page.add("  - ").wrap(is_told ? text : format("{} ({})", text, brief_path(setup, where)), 4).end();
    }
  }
}

// What loads for each component; with no framework, what is there to be loaded.
void write_libraries(Page& page, const Setup& setup) {
  std::vector<CopySet> sets;
  for (const auto& run : setup.runs) {
    for (const auto& load : run.loads) {
      const auto* library = library_at(setup, load.path);
      if (library != nullptr && !load.optional && load.extension.empty()) add_once(sets, set_of(*library));
    }
  }
  for (const auto& library : setup.libraries) {
    if (setup.frameworks.empty() && library.is_installed()) add_once(sets, set_of(library));
  }
  std::vector<Page::Row> rows;
  Strings shown = {"driver"};
  for (const auto& component : components()) {
    if (component.headline) add_once(shown, component.id);
  }
  for (const auto& component : shown) {
    for (const auto& set : sets) {
      const auto* lead = set.component == component ? lead_of(files_of(setup, set)) : nullptr;
      if (lead == nullptr) continue;
      const auto* kind = lead->flavour == Library::Flavour::stub ? "stub" : "";
      rows.push_back({{set.component == "driver" ? driver_title(lead->stem) : set.component,
                       lead->version ? lead->version->value.str() : kind, provenance(setup, *lead)}});
    }
  }
  if (setup.frameworks.empty())
    page.gap().line(rows.empty() ? "No CUDA is installed here." : "The CUDA that is here:");
  page.table(rows, 2);
}

void write_all_clear(Page& page, const Report& report) {
  const auto& setup = report.setup;
  page.add(format("{}. ", report.all_clear()), report.has_blind_spot ? Ink::yellow : Ink::green);
  if (setup.frameworks.empty()) {
    page.end();
    return;
  }
  page.line(setup.runs.empty() || !setup.runs[0].observed ? "This is what would load:"
                                                          : "This is what loaded:");
  write_libraries(page, setup);
}

void write_picks(Page& page, const Report& report) {
  const auto& setup = report.setup;
  std::vector<Page::Row> rows;
  for (const auto& pick : setup.declaration->picks) {
    if (has(report.checked, pick.package))
      rows.push_back({{pick.package, find_package(setup, pick.package)->version, pick_phrase(pick),
                       format("line {} of {}", pick.where.line, file_name(pick.where.name))}});
  }
  page.add(format("{}. ", report.all_clear()), report.has_blind_spot ? Ink::yellow : Ink::green)
      .line(rows.empty() ? "It names no GPU build that cuwhy could judge."
                         : "By cuwhy's catalog, it would install:")
      .table(rows, 2);
}

// One plan may mend several findings, and is told once.
void write_fixes(Page& page, const Account& account, Shown& shown) {
  constexpr std::size_t most_fixes = 2;
  if (account.fixes.empty()) return;
  const auto lines = account.fixes.front().lines();
  if (!shown.all && !lines.empty() && has(shown.first_fixes, lines)) {
    page.line("  The fix above mends this too.", Ink::green);
    return;
  }
  shown.first_fixes.push_back(lines);
  const auto count = shown.all ? account.fixes.size() : std::min(account.fixes.size(), most_fixes);
  page.gap();
  for (std::size_t i = 0; i < count; ++i) {
    write_fix(page, i == 0 ? "fix" : "or", account.fixes[i]);
    shown.fixes.push_back(account.fixes[i]);
  }
  if (count < account.fixes.size())
    page.line(format("  --all shows {} more.", account.fixes.size() - count), Ink::faint);
}

}  // namespace

void write_fix(Page& page, std::string_view label, const WordedFix& fix) {
  page.add("  ")
      .add(format("{} ({}): ", label, name_of(fix.proof)), Ink::green)
      .wrap(sentence(fix.summary), 4)
      .end();
  for (const auto& command : fix.lines()) page.add("      ").line(command, Ink::cyan);
  for (const auto& error : fix.remaining) page.paragraph(format("This remains: {}", sentence(error)), 4);
}

void write_account(Page& page, const Setup& setup, const Account& account, Shown& shown) {
  const auto& finding = account.finding;
  const auto doubt = finding.confidence != Confidence::certain && finding.is_error()
                         ? format(", {}", name_of(finding.confidence))
                         : "";
  const auto ink = std::array{Ink::red, Ink::yellow, Ink::bold}[static_cast<std::size_t>(finding.severity)];
  page.gap().add(format("{}[{}]{}: ", name_of(finding.severity), finding.cause(), doubt), ink);
  page.wrap(sentence(account.summary), 2, finding.is_error() ? Ink::bold : Ink::plain).end();
  // What a text says comes first, since its reader must recognise the error.
  const bool leads_with_fix = !setup.knowledge.is_hearsay && !account.fixes.empty();
  if (!leads_with_fix) write_mechanism(page, setup, account);
  if (!account.effect.empty()) page.paragraph(account.effect, 2);
  if (finding.severity == Severity::note && !account.hint.empty()) page.paragraph(account.hint, 2);
  write_fixes(page, account, shown);
  if (!account.impasse.empty())
    page.paragraph(format("No change of packages helps: {}.", account.impasse), 2);
  if (leads_with_fix && (finding.load || any_where(account.evidence, std::not_fn(&Evidence::is_shown_above))))
    write_mechanism(page.gap().line("  why:", Ink::faint), setup, account);
  const auto* purpose =
      finding.kind == kind::no_gpu_here ? "  to judge for a GPU node: " : "  to settle it: ";
  if (!account.confirm.empty()) page.add(purpose).line(account.confirm, Ink::cyan);
}

std::string diagnosis_text(const Report& report, Terminal terminal, bool all) {
  const auto& setup = report.setup;
  if (setup.knowledge.is_hearsay) return explanation_text(report, terminal, all);
  Page page(terminal);
  write_headlines(page, setup);
  const bool judged = setup.knowledge.has_all_files() && !report.has_error();
  if (judged && report.is_clear()) write_all_clear(page, report);
  if (setup.declaration && !report.has_error()) write_picks(page, report);
  Shown shown{all};
  for (const auto& account : report.accounts) write_account(page, setup, account, shown);
  if (judged && setup.frameworks.empty()) write_libraries(page, setup);
  if (!shown.fixes.empty()) page.gap().paragraph(proof_legend(shown.fixes), 0, Ink::faint);
  if (report.has_error())
    page.gap().line(format("`cuwhy causes {}` explains more.", report.accounts[0].finding.cause()),
                    Ink::faint);
  return page.gap().paragraph(report.closing).text();
}

std::string plans_text(const Report& report, const Strings& keep, Terminal terminal) {
  Page page(terminal);
  write_headlines(page, report.setup);
  if (!report.has_error() && report.plans.empty())
    return page.line(format("{}, so there is nothing to fix.", report.all_clear()))
        .gap()
        .paragraph(report.closing)
        .text();
  for (const auto& account : report.accounts) {
    const auto& finding = account.finding;
    if (report.has_error() ? !finding.is_error() : account.fixes.empty()) continue;
    page.add(format("{}[{}]: ", name_of(finding.severity), finding.cause()),
             finding.is_error() ? Ink::red : Ink::yellow)
        .wrap(sentence(account.summary), 2)
        .end();
    if (!account.impasse.empty())
      page.paragraph(format("No change of packages helps: {}.", account.impasse), 2);
  }
  for (const auto& plan : report.plans)
    write_fix(page.gap(), format("plan {}", &plan - report.plans.data() + 1), plan);
  if (!report.plans.empty()) page.gap().paragraph(proof_legend(report.plans), 0, Ink::faint);
  const auto& python = report.setup.python;
  const auto* applicable = report.has_error() && python && python->kind != Python::Kind::system
                               ? first_where(report.plans, &WordedFix::can_be_applied)
                               : nullptr;
  for (const auto& apply : applicable != nullptr ? instructions_for(report.setup, action::Hook{keep})
                                                 : std::vector<Instruction>{})
    page.gap().line(format("`{}` makes plan {}'s changes to the environment, and --undo takes them back.",
                           apply.text, applicable - report.plans.data() + 1),
                    Ink::faint);
  return page.gap().paragraph(report.closing).text();
}

Strings suggestion_reasons(const Setup& setup, const Suggestion& suggestion) {
  Strings reasons;
  std::string last;
  for (const auto& [party, objection] : suggestion.rejections) {
    const auto why = objection_phrase(setup, objection);
    if (std::exchange(last, party.name + why) != party.name + why)
      reasons.push_back(format("Not {}: {}.", describe(party), why));
  }
  if (!setup.driver.version)
    reasons.emplace_back(
        "There is no driver here, so a new one is assumed. Name the real machine's with --driver and --gpu.");
  return reasons;
}

std::string suggestion_text(const Setup& setup, const Suggestion& suggestion, Terminal terminal) {
  Page page(terminal);
  write_headlines(page, setup);
  if (suggestion.plans.empty()) page.line("No releases that cuwhy knows work together here.", Ink::red);
  const auto needs_index = [](const Fix& fix) {
    return any_where(all_of_type<action::Install>(fix.actions),
                     [](const auto& it) { return !it.indexes.empty(); });
  };
  const auto is_from_pypi = [&](const Fix& fix) {
    const auto installs = all_of_type<action::Install>(fix.actions);
    return find_by(installs, &action::Install::manager, Manager::pip) != nullptr && !needs_index(fix);
  };
  for (const auto& fix : suggestion.plans) {
    const auto plan = word(setup, fix);
    const auto* lead = &fix == suggestion.plans.data()                 ? ""
                       : needs_index(*(&fix - 1)) && is_from_pypi(fix) ? "Or, from PyPI alone: "
                                                                       : "Or: ";
    page.gap().paragraph(sentence(lead + plan.summary));
    for (const auto& line : plan.lines()) page.add("    ").line(line, Ink::cyan);
  }
  const auto reasons = suggestion_reasons(setup, suggestion);
  if (!reasons.empty()) page.gap();
  for (const auto& reason : reasons) page.paragraph(reason);
  return page.text();
}

}  // namespace cuwhy
