#include "report/comparison.hpp"

#include "base/lists.hpp"
#include "report/text.hpp"

namespace cuwhy {
namespace {

constexpr std::size_t most_groups_shown = 12;
// A group stands out if the largest is this many times its size.
constexpr std::size_t odd_ratio = 4;

void write_differences(Page& page, const Comparison& comparison, bool explaining) {
  const auto& groups = comparison.groups;
  const auto* title = explaining                           ? "What explains it:"
                      : comparison.differences[0].explains ? "Other differences:"
                                                           : "Differences:";
  for (const auto& difference : comparison.differences) {
    if (difference.explains != explaining) continue;
    if (title != nullptr) page.gap().line(std::exchange(title, nullptr), Ink::bold);
    // Groups that agree on this one thing share a line.
    std::vector<std::pair<std::string, Strings>> nodes_by_value;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      auto* known = find_by(nodes_by_value, &std::pair<std::string, Strings>::first, difference.values[i]);
      append(
          (known != nullptr ? *known : nodes_by_value.emplace_back(difference.values[i], Strings{})).second,
          groups[i].nodes);
    }
    nodes_by_value.resize(std::min(nodes_by_value.size(), most_groups_shown));
    std::vector<Page::Row> rows;
    Strings brief;
    for (const auto& [value, nodes] : nodes_by_value) {
      rows.push_back({{host_ranges(nodes), value}});
      brief.push_back(format("{} on {}", value, host_ranges(nodes)));
    }
    if (explaining) page.line("  " + difference.what).table(rows, 4);
    if (!explaining) page.add("  ").wrap(format("{}: {}", difference.what, join(brief, "; ")), 4).end();
  }
}

}  // namespace

std::string group_title(const Group& group) {
  return group.nodes.size() > 1 ? format("{} ({} nodes)", host_ranges(group.nodes), group.nodes.size())
                                : host_ranges(group.nodes);
}

std::string problem_of(const Unread& unread) {
  switch (unread.reason) {
    case Unread::Reason::unreadable: break;
    case Unread::Reason::failed: return "the survey failed: " + unread.detail;
    case Unread::Reason::timed_out: return format("the survey timed out after {} s", unread.detail);
    case Unread::Reason::not_started: return "Slurm could not start a task there: " + unread.detail;
    case Unread::Reason::no_answer: return "the node gave no answer";
  }
  return unread.detail;
}

std::string survey_progress(std::size_t done, std::size_t total) {
  return format("{} of {} nodes surveyed", done, total);
}

std::string survey_again(const Strings& nodes) {
  return format("srun lost a node and ended the step; asking {} again", host_ranges(nodes));
}

std::string comparison_summary(const Comparison& comparison) {
  Strings failing;
  std::size_t total = 0;
  for (const auto& group : comparison.groups) {
    total += group.nodes.size();
    if (group.diagnosis.has_error()) append(failing, group.nodes);
  }
  if (total == 0) return "No snapshot could be read.";
  Strings unread;
  for (const auto& it : comparison.unread) unread.push_back(it.source);
  const auto rest =
      unread.empty() ? "" : format(" {} more could not be read: {}.", unread.size(), host_ranges(unread));
  if (!failing.empty())
    return format("{} of {} machines {} an error: {}.{}", failing.size(), total,
                  failing.size() == 1 ? "has" : "have", host_ranges(failing), rest);
  if (total == 1) return "No error on this one machine." + rest;
  if (comparison.groups.size() == 1)
    return format("{}{} machines are alike, with no error.{}", unread.empty() ? "All " : "", total, rest);
  return format("No error on any of {} machines, which fall into {} groups.{}", total,
                comparison.groups.size(), rest);
}

std::string comparison_text(const ComparisonReport& compared, Terminal terminal) {
  const auto& comparison = compared.comparison;
  Page page(terminal);
  const auto& groups = comparison.groups;
  page.paragraph(comparison_summary(comparison), 0, Ink::bold);
  if (!comparison.differences.empty()) write_differences(page, comparison, true);
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const auto& report = compared.reports[i];
    if (i >= most_groups_shown && i + 1 < groups.size()) continue;
    const bool odd = groups.size() > 1 && groups[i].nodes.size() * odd_ratio <= groups.back().nodes.size();
    page.gap()
        .add(group_title(groups[i]), Ink::bold)
        .line(report.has_error() ? ":"
              : odd              ? ": no error, but unlike the rest"
                                 : ": no error");
    Shown shown;
    for (const auto& account : report.accounts) {
      if (account.finding.is_error()) write_account(page, report.setup, account, shown);
    }
    if (report.has_blind_spot && !report.has_error()) page.paragraph(report.closing, 2);
  }
  if (groups.size() > most_groups_shown + 1)
    page.gap().line(
        format("{} more groups are left out; --json has them all.", groups.size() - most_groups_shown - 1),
        Ink::faint);
  if (!comparison.differences.empty()) write_differences(page, comparison, false);
  if (!comparison.unread.empty()) page.gap().line("Not compared:", Ink::yellow);
  for (const auto& unread : comparison.unread)
    page.add("  ").wrap(format("{}: {}", unread.source, problem_of(unread)), 4).end();
  return page.text();
}

}  // namespace cuwhy
