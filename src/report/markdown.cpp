#include "report/markdown.hpp"

#include <ranges>

#include "base/lists.hpp"
#include "base/utf8.hpp"
#include "report/phrases.hpp"
#include "report/wording.hpp"

namespace cuwhy {
namespace {

std::string markdown_text(std::string_view text) {
  std::string out;
  for (const char c : replace_all(printable(text), "://", ":\u200b//")) {
    if (std::string_view("\\`*_[]<>|~&#!$").contains(c)) out += '\\';
    out += c;
    if (c == '@') out += "\u200b";  // a backslash does not stop a mention
  }
  return out;
}

// The fence is longer than any run of backticks inside it.
std::string markdown_block(const Strings& lines, std::string_view language, std::string_view indent) {
  std::string fence = "```";
  for (const auto& line : lines) {
    while (line.contains(fence)) fence += '`';
  }
  std::string out = format("{}{}{}\n", indent, fence, language);
  for (const auto& line : lines) out += format("{}{}\n", indent, printable(line));
  return out + format("{}{}\n", indent, fence);
}

std::string_view language_of(const std::vector<Instruction>& steps) {
  if (find_by(steps, &Instruction::type, Instruction::Type::edit) != nullptr) return "text";
  switch (steps.front().type) {
    case Instruction::Type::dockerfile: return "dockerfile";
    case Instruction::Type::python: return "python";
    default: return "sh";
  }
}

std::string markdown_fix(WordedFix fix) {
  // Its summary names the option.
  std::erase_if(fix.steps, [](const Instruction& it) {
    return it.type == Instruction::Type::flag && it.text.contains("YOUR_");
  });
  auto out = format(
      "- {} ({})\n", markdown_text(fix.summary),
      fix.proof == Proof::proved ? "proved by working out again what would load" : "predicted, not tried");
  if (const auto lines = fix.lines(); !lines.empty())
    out += markdown_block(lines, language_of(fix.steps), "  ");
  for (const auto& error : fix.remaining)
    out += format("  - This remains: {}\n", markdown_text(sentence(error)));
  return out;
}

std::string markdown_account(const Account& account, bool first, bool all) {
  const auto& finding = account.finding;
  if (!finding.is_error()) {
    return format("- **{}:** {} {}\n", finding.severity == Severity::note ? "Note" : "Warning",
                  markdown_text(sentence(account.summary)), markdown_text(account.hint));
  }
  const auto* lead = !first ? "Also possible"
                            : std::array{"Cause", "Likely cause",
                                         "Possible cause"}[static_cast<std::size_t>(finding.confidence)];
  if (!first && finding.confidence == Confidence::certain) lead = "Another fault";
  std::string out =
      format("**{}** (`{}`): {}\n\n", lead, finding.cause(), markdown_text(sentence(account.summary)));
  Strings evidence;
  for (const auto& [text, where, is_shown_above] : account.evidence)
    evidence.push_back(where ? format("{}: {}", describe(where), text) : text);
  if (first && !evidence.empty()) out += markdown_block(evidence, "text", "") + '\n';
  if (first && !account.effect.empty()) out += markdown_text(account.effect) + "\n\n";
  if (finding.is_rival) return out;
  constexpr std::size_t most_fixes = 2;
  const auto count = !first ? 1 : all ? account.fixes.size() : most_fixes;
  for (const auto& fix : account.fixes | std::views::take(count)) out += markdown_fix(fix);
  if (!account.impasse.empty())
    out += format("\nNo change of packages helps: {}.\n", markdown_text(account.impasse));
  return out + '\n';
}

}  // namespace

std::string diagnosis_markdown(const Report& report, bool all) {
  std::string out;
  if (const auto lines = headlines(report.setup); !lines.empty())
    out += format("Setup: {}.\n\n", markdown_text(join(lines, "; ")));
  if (report.accounts.empty()) {
    out += format("{}.\n", report.all_clear());
  } else if (report.is_clear() && !report.setup.knowledge.is_hearsay) {
    out += format("{}.\n\n", report.all_clear());
  }
  for (const auto& account : report.accounts)
    out += markdown_account(account, &account == report.accounts.data(), all);
  if (!report.accounts.empty() && !report.accounts[0].request.empty())
    out += "\nTo settle it, please post the output of:\n\n" +
           markdown_block({report.accounts[0].request}, "sh", "");
  if (!report.setup.knowledge.is_hearsay) out += format("\n{}\n", markdown_text(report.closing));
  return replace_all(out, "\n\n\n", "\n\n");
}

}  // namespace cuwhy
