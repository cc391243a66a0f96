// The claims of a text, and what is believed of them. Later lines replace earlier ones: when a writer has
// tried several things, the last state counts.
#pragma once

#include "paste/claims.hpp"
#include "setup/setup.hpp"

namespace cuwhy {

struct Notes {
  // How surely a line shows which framework the report is about.
  enum class Clue { none, mention, package, log, traceback, error };

  struct Sighting {
    Clue clue = Clue::none;
    std::uint64_t line = 0;
  };

  struct Listed {
    Package package;
    Basis basis;
    std::uint64_t line;
    std::string extra;  // as in jax[cuda12]
  };

  Claims claims;
  Turn turn;
  std::string writer;
  std::uint64_t line = 0;
  Location where() const { return Location::in_text(line); }
  Known<Version> version(std::string_view text, Basis basis) const {
    return known(Version::parse(text), basis, where());
  }

  Setup setup{.knowledge = {.packages = Scope::partial,
                            .files = Scope::partial,
                            .variables = Scope::partial,
                            .driver = Scope::partial,
                            .is_hearsay = true}};
  std::map<std::string, Listed> packages;
  std::map<std::string, Framework> frameworks;                    // what they have said of themselves
  std::map<std::string, Sighting> clues;                          // the strongest for each framework
  std::map<std::pair<std::string, std::string>, Library> copies;  // by component, and owner or mention
  std::vector<Load> loads;                                        // from ldd and LD_DEBUG
  std::string question;  // a form's heading or a Python prompt, which the next line answers
  // The packages that tracebacks pass through, by line.
  std::vector<std::pair<std::uint64_t, std::string>> frames;
  std::string named_extension;    // the first that is spoken of
  std::string last_named;         // the package that prose spoke of last
  std::uint64_t last_change = 0;  // the line of the last installation, or of words such as "now I get"
  std::uint64_t change_before_symptom = 0;

  // Ignores packages that have no bearing on GPUs, and versions that are not versions.
  void package(std::string_view name, std::string_view version, Basis basis, Manager manager = Manager::pip,
               std::string_view build = "");
  void requirement(std::string_view text);
  void remove_package(std::string_view name);
  // A copy whose version is known and whose place is not. No owner means a toolkit, or the system.
  void copy(const std::string& component, Known<Version> version, const std::string& owner = "");
  void mentioned_copy(const std::string& component, Known<Version> version, Library::Mention mention);
  void gpu(std::string_view text, bool prose);
  void capability(std::string_view text, Basis basis);
  void clue(const std::string& framework, Clue strength);
  Framework& framework(const std::string& id);
  Python& python();
};

}  // namespace cuwhy
