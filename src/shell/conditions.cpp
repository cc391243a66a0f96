// `test`, `[` and `[[`.
#include "base/lists.hpp"
#include "shell/interpreter.hpp"
#include "shell/pattern.hpp"

namespace cuwhy::shell {
namespace {

constexpr std::size_t longest_test = 64;

Status compare(const std::string& left, std::string_view operation, const std::string& right) {
  if (is_doubtful(left + right)) return Status::unknown;
  if (is_one_of(operation, "=", "==", "!=")) return status_of((left == right) == (operation != "!="));
  const auto one = whole_number(trim(left));
  const auto other = whole_number(trim(right));
  if (!one || !other) return Status::unknown;
  const auto holding = *one < *other ? "-lt -le -ne" : *one > *other ? "-gt -ge -ne" : "-eq -le -ge";
  return is_one_of(operation, "-lt", "-le", "-gt", "-ge", "-eq", "-ne")
             ? status_of(has(words(holding), operation))
             : Status::unknown;
}

Status is_not_empty(std::string_view text) {
  return is_surely_not_empty(text) ? Status::success : text.empty() ? Status::failure : Status::unknown;
}

}  // namespace

Status Interpreter::test_file(std::string_view operation, const std::string& operand) {
  if (operation == "-n") return is_not_empty(operand);
  if (operation == "-z") return negated(is_not_empty(operand));
  if (operation == "-v")
    return is_doubtful(state_.value(operand)) ? Status::unknown
                                              : status_of(state_.variables.contains(operand));
  const auto path = path_from_here(operand);
  if (is_doubtful(path) || !is_one_of(operation, "-e", "-f", "-d", "-r", "-x", "-s")) return Status::unknown;
  const auto status = files_.status(path);
  if (!status || operand.empty()) return Status::failure;
  return status_of(operation == "-f"   ? files_.is_file(path)
                   : operation == "-d" ? files_.is_directory(path)
                   : operation == "-x" ? status->executable
                                       : operation != "-s" || status->size > 0);
}

Status Interpreter::test(std::span<const std::string> words) {
  if (words.size() > longest_test || has(words, "(")) return Status::unknown;
  for (const bool is_either : {true, false}) {
    const auto joint = std::ranges::find_if(words, [&](const std::string& it) {
      return is_either ? is_one_of(it, "-o", "||") : is_one_of(it, "-a", "&&");
    });
    if (joint == words.end() || joint == words.begin()) continue;
    const auto one = test({words.begin(), joint});
    const auto other = test({joint + 1, words.end()});
    const auto decisive = status_of(is_either);
    return one == decisive || other == decisive ? decisive : one == other ? one : Status::unknown;
  }
  if (words.size() > 1 && words[0] == "!") return negated(test(words.subspan(1)));
  switch (words.size()) {
    case 0: return Status::failure;
    case 1: return is_not_empty(words[0]);
    case 2: return test_file(words[0], words[1]);
    case 3: return compare(words[0], words[1], words[2]);
    default: return Status::unknown;
  }
}

// Each match against a pattern is settled first, and leaves a word that tests the same.
Status Interpreter::test_brackets(const Node& node) {
  Strings words;
  for (std::size_t i = 0; i < node.words.size(); ++i) {
    const auto operation = node.words[i].plain();
    if (!is_one_of(operation, "=", "==", "!=", "=~") || words.empty() || i + 1 == node.words.size()) {
      words.push_back(expand_whole(node.words[i]));
      continue;
    }
    const auto& right = node.words[++i];
    const auto pattern = operation == "=~" ? '*' + expand_pattern(right) + '*' : expand_pattern(right);
    // A regular expression is understood only if it is all in quotes, and so is plain text.
    const bool is_understood = operation != "=~" || std::ranges::all_of(right.parts, &Part::is_quoted);
    auto& left = words.back();
    left = !is_understood || is_doubtful(left + pattern)   ? doubt(Doubt::Reason::condition)
           : matches(pattern, left) == (operation != "!=") ? "1"
                                                           : "";
  }
  return test(words);
}

}  // namespace cuwhy::shell
