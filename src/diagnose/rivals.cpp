#include "diagnose/rivals.hpp"

#include "base/lists.hpp"

namespace cuwhy {
namespace {

constexpr std::size_t most_rivals = 4;
constexpr int clear_lead = 9;  // nearly twice the odds

void settle_severity(const Setup& setup, Rival& rival, bool is_programs_fault) {
  auto& finding = rival.finding;
  // With no message to go by, whoever wrote the text still has some trouble.
  if (rival.suspicion || (setup.symptoms.empty() && finding.cause() == cause::package_conflict))
    finding.severity = Severity::error;
  // With the failure explained, or only a guess against it, a doubtful fact is no error.
  if (!setup.knowledge.has_all_files() && !rival.suspicion && !finding.load &&
      (is_programs_fault || finding.confidence == Confidence::possible))
    finding.severity = Severity::warning;
}

Confidence confidence_in_leader(const Setup& setup, const std::vector<Rival>& sorted) {
  const bool is_alone = sorted.size() == 1 || !sorted[1].finding.is_error();
  if (!is_alone && sorted[0].score() < sorted[1].score() + clear_lead) return Confidence::possible;
  // The rules have read every file, and have not found it.
  if (setup.knowledge.has_all_files())
    return any_where(setup.symptoms, &Symptom::witnessed) ? Confidence::likely : Confidence::possible;
  return is_alone && sorted[0].decisive ? Confidence::certain : Confidence::likely;
}

bool leaves_room_for(const Findings& better, const Finding& guess) {
  return better.empty() || (better.size() < most_rivals && better[0].confidence != Confidence::certain &&
                            find_by(better, &Finding::cause, guess.cause()) == nullptr);
}

}  // namespace

void add_term(Terms& terms, std::string_view id, int times) {
  for (; times > 0 && !id.empty(); --times) terms.push_back(&weight(id));
}

// Many lines of one failure are not many proofs.
void Rival::support(Terms more) {
  if (!more.empty() && more.back()->rules_out) return;
  if (!suspicion) {
    suspicion = std::move(more);
    return;
  }
  const int gain = points_of(more) - points_of(*suspicion);
  if (std::abs(gain) <= -weight("not-first").points) is_seconded = true;
  if (gain > 0) suspicion = std::move(more);
}

Terms Rival::terms() const {
  Terms all;
  if (is_firm() && finding.confidence == Confidence::certain) add_term(all, "seen");
  if (!is_firm()) {
    all = suspicion.value_or(Terms{});
    if (from_facts) add_term(all, suspicion ? "rule-allows" : "doubtful-fact");
  } else if (suspicion) {
    add_term(all, "borne-out");
    if (points_of(*suspicion) >= 0) add_term(all, "usual-cause");
    if (points_of(*suspicion) >= weight("decisive").points) add_term(all, "usual-cause");
  } else {
    // With a driver that cannot work, nothing else gets its turn to fail.
    add_term(all, finding.load || finding.subject == "driver" ? "fatal-fact" : "idle-fact");
  }
  if (is_seconded) add_term(all, "seconded");
  append(all, circumstances);
  return all;
}

Findings rank_rivals(const Setup& setup, std::vector<Rival> rivals, bool is_programs_fault) {
  for (auto& rival : rivals) settle_severity(setup, rival, is_programs_fault);
  std::ranges::stable_sort(rivals, std::greater{},
                           [](const Rival& it) { return std::pair(it.finding.is_error(), it.score()); });
  Findings findings;
  for (const auto& rival : rivals) {
    auto finding = rival.finding;
    if (rival.from_facts && setup.knowledge.has_all_files()) {
      if (rival.suspicion) finding.confidence = Confidence::certain;
    } else if (finding.is_error()) {
      if (!leaves_room_for(findings, finding)) continue;
      finding.is_rival = !findings.empty();
      finding.confidence = finding.is_rival ? Confidence::possible : confidence_in_leader(setup, rivals);
      finding.is_guess = finding.confidence != Confidence::certain;
      finding.score = rival.terms();
    }
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace cuwhy
