// `command -v`, `type`, `hash` and `which`: what a name stands for.
#include "base/lists.hpp"
#include "base/path.hpp"
#include "shell/interpreter.hpp"

namespace cuwhy::shell {
namespace {

constexpr std::string_view builtins_of_all =
    ". : [ alias bg break cd command continue echo eval exec exit export false fg getopts hash jobs kill "
    "local printf pwd read readonly return set shift test times trap true type ulimit umask unalias unset "
    "wait";
constexpr std::string_view builtins_of_bash =
    "bind builtin caller compgen complete compopt declare dirs disown enable fc help history let logout "
    "mapfile popd pushd readarray shopt source suspend typeset";
constexpr std::string_view builtins_of_others =
    "autoload bindkey emulate print setopt unsetopt whence zle zmodload zstyle";
constexpr std::string_view keywords =
    "! [[ ]] { } case coproc do done elif else esac fi for function if in select then time until while";

}  // namespace

std::optional<Status> Interpreter::look_for_command(const Call& call, const std::string& name) {
  const auto asker = file_name(call.words[0]);
  const auto is_among = [&](std::string_view list) { return has(words(list), name); };
  const bool wants_file = asker == "which" || (asker == "type" && call.has_option('P'));
  const bool is_bash = state_.dialect == Dialect::bash;
  const std::string_view kind = wants_file                                                ? "file"
                                : is_among(keywords)                                      ? "keyword"
                                : state_.functions.contains(name)                         ? "function"
                                : is_among(builtins_of_all) || is_among(builtins_of_bash) ? "builtin"
                                                                                          : "file";
  const bool depends_on_shell =
      is_among(keywords) || is_among(builtins_of_bash) || is_among(builtins_of_others);
  if (!is_bash && !wants_file && depends_on_shell) return std::nullopt;
  const auto found = kind == "file" ? find_program(name) : name;
  if (!found) {
    if (is_doubtful(name + state_.value("PATH")) || intercept({{name}, {nullptr}})) return std::nullopt;
    return Status::failure;
  }
  if (asker == "type" && call.has_option('t')) return print(kind);
  if (asker == "hash" || (asker == "type" && call.has_option('p') && kind != "file")) return Status::success;
  const bool prints_sentence = asker == "type" ? !wants_file && !call.has_option('p') : call.has_option('V');
  return print(prints_sentence ? doubt(Doubt::Reason::output) : *found);
}

}  // namespace cuwhy::shell
