// The names that would tell who someone is and where they work, and how each is replaced.
#pragma once

#include "redact/expansion.hpp"
#include "setup/setup.hpp"

namespace cuwhy {

class Identity {
 public:
  // Whoever runs cuwhy, also through sudo, and this machine. `passwd` is the text of /etc/passwd.
  void learn_from_caller(const Variables& variables, std::string_view passwd, unsigned user,
                         const std::string& host);
  // The machine that is being diagnosed, which may be another.
  void learn_from_setup(const Setup& setup, bool with_host);
  // From prompts, paths and loggers' prefixes.
  void learn_from_text(std::string_view text);
  // A redacted snapshot's stand-ins, which its owner's shell can fill in again.
  void learn_stand_ins(const Host& host);
  // So that it is kept.
  void forget(std::string_view name);

  // With stand-ins. A name that is also a word of the trade is replaced only in paths.
  std::string in_text(std::string_view text) const;
  // With variables.
  std::string in_command(std::string_view command, Shell shell) const;

 private:
  enum class Kind { home, user, host, token };

  struct Name {
    Kind kind;
    std::string text;
    std::string stand_in;
    Expansion expansion;
    bool is_word = false;
  };

  void add(Kind kind, std::string_view text, std::string_view stand_in, Expansion expansion);
  void add_home(std::string_view folder);
  void add_user(std::string_view name, Expansion expansion);
  void add_host(std::string_view name, Expansion expansion);
  const Name* name_at(std::string_view text, std::size_t at) const;

  std::map<std::string, std::vector<Name>> names_;  // by their letters, without case
};

}  // namespace cuwhy
