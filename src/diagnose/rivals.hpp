// The possible causes of one failure, with the points that each has gathered.
#pragma once

#include "diagnose/finding.hpp"

namespace cuwhy {

// Rows of data/scores.toml.
using Terms = std::vector<const Weight*>;

// An empty id adds nothing.
void add_term(Terms& terms, std::string_view id, int times = 1);

struct Rival {
  Finding finding;
  bool from_facts = false;         // a rule has found it
  bool decisive = false;           // a message alone proves it
  std::optional<Terms> suspicion;  // from the message that points to it most strongly
  bool is_seconded = false;
  Terms circumstances;

  // By one more message.
  void support(Terms more);

  // A rule has found it, and not from a guess.
  bool is_firm() const { return from_facts && finding.confidence != Confidence::possible; }
  Terms terms() const;
  int score() const { return points_of(terms()); }
};

// The best first, each with the confidence that its lead allows. `is_programs_fault` says that a message has
// already explained the failure as no fault of the installation.
Findings rank_rivals(const Setup& setup, std::vector<Rival> rivals, bool is_programs_fault);

}  // namespace cuwhy
