#include "redact/identity.hpp"

#include <re2/re2.h>

#include "base/lists.hpp"
#include "base/path.hpp"
#include "base/utf8.hpp"
#include "catalog/components.hpp"
#include "catalog/releases.hpp"
#include "redact/tokens.hpp"

namespace cuwhy {
namespace {

constexpr std::string_view some_home = "/home/user";
constexpr std::string_view some_user = "$USER";
constexpr std::string_view some_host = "$HOSTNAME";
constexpr std::string_view some_short_host = "$HOST";

// Spellings that differ only in case have one key. Beyond ASCII, so have some that differ otherwise.
char key_letter(char c) {
  return c < 0 ? '?' : lower(c);
}

Expansion whole_host_name() {
  return {.program = "uname -n"};
}

Expansion short_host_name() {
  return {.program = "hostname -s"};
}

// They identify nobody, and replacing them would change what a path means.
bool is_common(std::string_view name) {
  return name.size() < 2 ||
         !std::ranges::any_of(
             name, [](char c) { return !is_digit(c) && c != '.'; }) ||
         is_one_of(lower(name), "usr", "lib", "bin", "local", "home", "tmp", "opt", "var", "cuda", "compat",
                   "nvidia", "wsl", "user", "users", "root", "conda", "ubuntu", "admin", "public", "default",
                   "localhost", "envs", "nobody", "nonexistent");
}

bool is_word_of_the_trade(std::string_view name) {
  return find_framework(name) != nullptr || find_component(name) != nullptr || name.starts_with("python") ||
         is_one_of(name, "gpu", "cpu", "pip", "venv", "linux", "docker", "node", "test", "data", "host");
}

}  // namespace

void Identity::add(Kind kind, std::string_view text, std::string_view stand_in, Expansion expansion) {
  std::string key(text);
  std::ranges::transform(key, key.begin(), key_letter);
  auto& alike = names_[key];
  if (find_by(alike, &Name::text, text) == nullptr)
    alike.push_back(
        {kind, std::string(text), std::string(stand_in), std::move(expansion), is_word_of_the_trade(text)});
}

void Identity::add_home(std::string_view folder) {
  const auto home = tidy_path(folder);
  // /root, /tmp and the like are nobody's.
  if (!is_absolute(home) || (parent(home) == root_of(home) && is_common(file_name(home)))) return;
  if (is_windows_path(home)) return add(Kind::home, home, R"(C:\Users\user)", {"USERPROFILE"});
  add(Kind::home, home, some_home, {"HOME"});
}

void Identity::add_user(std::string_view name, Expansion expansion) {
  if (!is_common(name)) add(Kind::user, name, some_user, std::move(expansion));
}

void Identity::add_host(std::string_view name, Expansion expansion) {
  if (!is_common(name)) add(Kind::host, name, some_host, std::move(expansion));
  const auto first = before(name, ".");
  if (!is_common(first)) add(Kind::host, first, some_short_host, short_host_name());
}

void Identity::learn_from_caller(const Variables& variables, std::string_view passwd, unsigned user,
                                 const std::string& host) {
  constexpr std::size_t shortest_token = 8;
  // The commands will be typed in the shell from which sudo was called.
  for (const auto* name : {"SUDO_USER", "DOAS_USER"}) add_user(value_of(variables, name), {"USER"});
  for (const auto* name : {"USER", "USERNAME", "LOGNAME", "SLURM_JOB_USER"})
    add_user(value_of(variables, name), {name});
  for (const auto* name : {"SUDO_HOME", "HOME", "USERPROFILE"}) add_home(value_of(variables, name));
  const auto caller = value_of(variables, "SUDO_USER") + value_of(variables, "DOAS_USER");
  for (const auto line : words(passwd, "\n")) {
    const auto fields = split(line, ":");
    if (fields.size() < 6) continue;
    const bool is_behind_sudo = fields[0] == caller || fields[2] == value_of(variables, "SUDO_UID");
    if (is_behind_sudo) add_home(fields[5]);
    if (is_behind_sudo || fields[2] == std::to_string(user)) add_user(fields[0], {.program = "id -un"});
  }
  for (const auto* name : {"SLURMD_NODENAME", "COMPUTERNAME", "HOSTNAME"}) {
    // bash sets HOSTNAME and zsh does not, but one that is exported is there in any shell.
    add_host(value_of(variables, name), {name});
  }
  add_host(host, whole_host_name());
  for (const auto& [name, value] : variables) {
    if (value.size() >= shortest_token && !is_absolute(value) && names_a_token(name))
      add(Kind::token, value, "REDACTED", {name});
  }
}

void Identity::learn_from_setup(const Setup& setup, bool with_host) {
  const auto& host = setup.host;
  add_home(host.home);
  // root, who came by su or in a container, looks at the environment of the user who has the trouble.
  const bool has_own_home = !host.home.empty() && !is_common(file_name(host.home));
  const auto owners = setup.python && !has_own_home ? words(setup.python->prefix, "/") : words("");
  if (owners.size() > 2 && owners[0] == "home" && !is_common(owners[1])) {
    add_home(format("/home/{}", owners[1]));
    add_user(owners[1], {"USER"});
  }
  add_user(file_name(host.home),
           host.platform().is_windows() ? Expansion{"USERNAME"} : Expansion{.program = "basename $HOME"});
  if (with_host)
    add_host(host.name, host.platform().is_windows() ? Expansion{"COMPUTERNAME"} : whole_host_name());
}

void Identity::learn_from_text(std::string_view text) {
  static const std::array<RE2, 6> users = {{
      {R"(/(?:home\w?|[Uu]sers|scratch)/([\w.@-]+)(?:/|\s|$))", RE2::Latin1},
      {R"((?i):\\+Users\\+([^\\/:*?"<>|\r\n]+)\\)", RE2::Latin1},
      {R"(/([\w.-]+)/(?:\.local|\.cache|\.conda|\.pyenv|miniconda3?|anaconda3|miniforge3|mambaforge)/)",
       RE2::Latin1},
      {R"(([A-Za-z_][\w.-]*)@[\w.-]+[ :](?:[~/]|\S*\]?[$#%] ))", RE2::Latin1},  // a prompt
      {R"(\b(?:SUDO_|SLURM_JOB_)?(?:USER|LOGNAME|USERNAME)=["']?([\w.-]+))", RE2::Latin1},
      {R"(\b(?:uid=\d+|UserId=)\(?([A-Za-z_][\w.-]*))", RE2::Latin1},
  }};
  static const std::array<RE2, 7> hosts = {{
      {R"([A-Za-z_][\w.-]*@([\w.-]+)[ :](?:[~/]|\S*\]?[$#%] ))", RE2::Latin1},
      {R"(([\w.-]+):\d+:\d+ \[\d+\])", RE2::Latin1},           // NCCL
      {R"((?m)^\[([A-Za-z][\w.-]+):\d{3,}\] )", RE2::Latin1},  // Open MPI
      {R"((?im)(?:\bhost ?name|^ *host|\bnode|nodename|nodelist) *[=:] *["']?([A-Za-z][\w.-]*\w))",
       RE2::Latin1},
      {R"((?:srun|slurmstepd): error: (?:\*\*\* .* ON )?([\w.-]+)(?:: task| CANCELLED))", RE2::Latin1},
      {R"(\bLinux ([\w.-]+) \d+\.\d+\.\d+)", RE2::Latin1},                         // uname -a
      {R"(\d\d:\d\d:\d\d\S* ([\w.-]+) (?:kernel|[\w.-]+\[\d+\]):)", RE2::Latin1},  // syslog
  }};
  const auto each = [&](const RE2& pattern, const std::function<void(std::string_view)>& take) {
    re2::StringPiece rest(text.data(), text.size());
    for (std::string name; RE2::FindAndConsume(&rest, pattern, &name);) take(name);
  };
  for (const auto& pattern : users) each(pattern, [&](std::string_view it) { add_user(it, {"USER"}); });
  for (const auto& pattern : hosts)
    each(pattern, [&](std::string_view it) { add_host(it, whole_host_name()); });
}

void Identity::learn_stand_ins(const Host& host) {
  // Under sudo, the machine's home is root's, and the stand-in is for the caller's.
  add_home(host.platform().is_windows() ? std::string_view(host.home) : some_home);
  add(Kind::user, some_user, some_user, {host.platform().is_windows() ? "USERNAME" : "USER"});
  add(Kind::host, some_host, some_host,
      host.platform().is_windows() ? Expansion{"COMPUTERNAME"} : whole_host_name());
  add(Kind::host, some_short_host, some_short_host, short_host_name());
}

void Identity::forget(std::string_view name) {
  for (auto& entry : names_) {
    std::erase_if(entry.second, [&](const Name& it) {
      return it.kind == Kind::host && before(it.text, ".") == before(name, ".");
    });
  }
}

const Identity::Name* Identity::name_at(std::string_view text, std::size_t at) const {
  // A name as long as this is unlikely to be part of another word by chance.
  constexpr std::size_t distinctive = 6;
  const auto stands_here = [&](const Name& it) {
    const auto here = text.substr(at, it.text.size());
    // Windows lets a folder be spelled in any case.
    if (here != it.text && (!text.contains('\\') || fold_case(here) != fold_case(it.text))) return false;
    const auto rest = text.substr(at + here.size());
    const bool goes_on = !rest.empty() && is_alphanumeric(rest[0]);
    const bool has_begun = at > 0 && is_alphanumeric(text[at - 1]);
    if (it.kind == Kind::token || it.text.starts_with('$')) return true;
    // Inside a longer path it is not the home, which may lie on another disk.
    if (it.kind == Kind::home)
      return !has_begun && !goes_on && !rest.starts_with('_') && !rest.starts_with('-');
    // What follows site-packages in one path is a package's name, not a person's.
    const auto path = text.substr(0, at).substr(text.find_last_of(": ", at) + 1);
    if (!it.is_word)
      return (!has_begun && !goes_on) || (it.text.size() >= distinctive && !path.contains("-packages"));
    return (path.ends_with('/') || path.ends_with('\\')) && !path.contains("-packages") &&
           !path.ends_with("/lib/") && !path.ends_with("/bin/") && (rest.empty() || rest[0] == path.back());
  };
  const Name* longest = nullptr;
  std::string key;
  for (const char c : text.substr(at)) {
    const auto next = names_.lower_bound(key += key_letter(c));
    if (next == names_.end() || !next->first.starts_with(key)) break;
    if (const auto* name = next->first == key ? first_where(next->second, stands_here) : nullptr)
      longest = name;
  }
  return longest;
}

std::string Identity::in_text(std::string_view text) const {
  std::string out;
  for (std::size_t at = 0; at < text.size();) {
    const auto* name = name_at(text, at);
    out += name != nullptr ? name->stand_in : text.substr(at, 1);
    at += name != nullptr ? name->text.size() : 1;
  }
  return out;
}

std::string Identity::in_command(std::string_view command, Shell shell) const {
  return with_expansions(command, shell,
                         [&](std::string_view word, std::size_t at) -> std::optional<Substitution> {
                           const auto* name = name_at(word, at);
                           if (name == nullptr) return std::nullopt;
                           return Substitution{name->text.size(), name->expansion};
                         });
}

}  // namespace cuwhy
