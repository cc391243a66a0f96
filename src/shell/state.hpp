// What a shell holds. Where a value cannot be known without running something, a mark stands in the text, and
// travels with it through every expansion. So of `$(some command)/lib:/opt/lib`, the second folder is known.
#pragma once

#include <map>
#include <memory>

#include "base/platform.hpp"
#include "shell/syntax.hpp"

namespace cuwhy::shell {

std::string mark_of(std::size_t doubt);
bool is_doubtful(std::string_view text);
// With a doubt in it, only if it also has some of a path.
bool is_surely_not_empty(std::string_view text);
std::vector<std::size_t> doubts_in(std::string_view text);
std::string_view after_doubts(std::string_view text);
// So that no file can forge one.
std::string without_mark_bytes(std::string text);

// Nothing unless all of the text is its digits.
std::optional<std::int64_t> whole_number(std::string_view text);

// Whether its value is a list of folders or files.
bool is_search_path(std::string_view name);

struct Script;

struct Variable {
  Strings values;  // one, unless it is an array
  bool is_exported = false;
  std::string converted;  // after `declare -i`, `-l` or `-u`: the mark that stands for whatever is assigned

  bool operator==(const Variable&) const = default;
};

struct Function {
  std::shared_ptr<const Script> script;
  const Node* body = nullptr;
  bool is_exported = false;
};

enum class Status { success, failure, unknown };
enum class Flow { onward, next_round, out_of_loop, returned, exited };
// `other` is one such as /bin/sh, which is bash on some systems only.
enum class Dialect { bash, zsh, other };

struct State {
  std::map<std::string, Variable, std::less<>> variables;
  std::map<std::string, Function, std::less<>> functions;
  Strings arguments;  // from $0
  std::string folder;
  Status status = Status::success;
  Flow flow = Flow::onward;
  int loops_to_leave = 0;  // before the one that `break` or `continue` means
  Dialect dialect = Dialect::bash;
  bool is_login = false;
  bool exports_all = false;
  bool refuses_unset = false;  // set -u

  // In zsh, `path` is PATH as an array.
  bool is_path_array(std::string_view name) const { return dialect == Dialect::zsh && name == "path"; }
  std::string true_name(std::string_view name) const {
    return std::string(is_path_array(name) ? "PATH" : name);
  }

  // Empty if it is not set.
  std::string value(std::string_view name) const;
  void set(const std::string& name, std::string value);
  void set_exported(const std::string& name, std::string value) {
    variables[name] = {{std::move(value)}, true};
  }
  Variables exported() const;

  // Keeps what holds whichever of the two is the true one, with the mark for the rest.
  void merge(const State& other, const std::string& mark);
};

}  // namespace cuwhy::shell
