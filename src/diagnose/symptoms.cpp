// One error message has several causes. Each message names its suspects, most frequent first; the
// other facts strike some out and favour others; and a suspect that a rule has found leads. data/scores.toml
// has the points.
#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "diagnose/circumstances.hpp"
#include "diagnose/copies.hpp"
#include "diagnose/diagnose.hpp"
#include "diagnose/rivals.hpp"
#include "diagnose/rules.hpp"
#include "diagnose/signs.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

using Role = Signature::Role;

constexpr std::size_t most_quotes = 4;

void add_quote(Finding& finding, const Symptom& symptom) {
  if (!any_where(finding.quotes,
                 [&](const Symptom& it) { return it.where == symptom.where && it.text == symptom.text; }))
    finding.quotes.push_back(symptom);
}

bool is_absence(std::string_view cause) {
  return is_one_of(cause, cause::library_missing, cause::library_unreachable, cause::cuda_major_mismatch,
                   cause::cudnn_major_mismatch);
}

std::string absent_component(const Suspect& suspect) {
  if (suspect.cause == cause::cudnn_major_mismatch) return cudnn_component().id;
  return suspect.cause == cause::cuda_major_mismatch ? "cudart" : suspect.subject;
}

LibraryName missing_file(const Symptom& symptom) {
  return parse_library_name(value_of(symptom.values, "missing"));
}

// A message with few possible causes says more than one with many.
std::string_view strength_of(const Signature& signature) {
  constexpr std::size_t few = 3;
  if (signature.decisive) return "decisive";
  if (signature.suspects.size() == 1) return "only-cause";
  return signature.suspects.size() <= few ? "few-causes" : "";
}

class Weighing {
 public:
  Weighing(const Setup& setup, Findings findings)
      : setup_(setup), is_surveyed_(setup.knowledge.has_all_files()) {
    if (!setup.frameworks.empty()) framework_ = setup.frameworks.front();
    for (auto& finding : findings) {
      // In a text, a warning that a message bears out becomes an error.
      const bool contends =
          finding.is_error() || (finding.severity == Severity::warning && setup.knowledge.is_hearsay);
      if (contends) {
        rivals_.push_back({.finding = std::move(finding), .from_facts = true});
      } else {
        rest_.push_back(std::move(finding));
      }
    }
  }

  Findings conclude() {
    const bool is_unrelated = any_with(Role::unrelated);
    const bool is_specific = any_where(setup_.symptoms, [&](const Symptom& it) { return names_causes(it); });
    hear_causes();
    // These come second, since a suspect is about the library of the message that first names it.
    if (is_specific || !is_unrelated) hear_consequences(is_specific ? "aftermath" : "general-message");
    if (!is_surveyed_) weigh_circumstances();
    auto findings = rank_rivals(setup_, std::move(rivals_), is_unrelated && !is_specific);
    const bool has_failed = is_specific || any_with(Role::consequence);
    // With no GPU on the machine, of course a program complains.
    const bool is_surprise = has_failed && find_by(rest_, &Finding::cause, cause::driver_missing) == nullptr;
    if (!has_error(findings) && !is_unrelated && (is_surprise || setup_.story.is_told))
      findings.push_back(nothing_found(has_failed));
    append(findings, std::move(rest_));
    std::ranges::stable_sort(findings, {}, &Finding::severity);
    return findings;
  }

 private:
  bool has_role(const Symptom& symptom, Role role) const {
    const auto& signature = *find_signature(symptom.signature);
    return signature.role == role && all_hold(signature.when, circumstances_);
  }

  bool any_with(Role role) const {
    return any_where(setup_.symptoms, [&](const Symptom& it) { return has_role(it, role); });
  }

  bool names_causes(const Symptom& symptom) const {
    return has_role(symptom, Role::cause) && (!has_failed_kernel_ || !symptom.values.empty());
  }

  void hear_causes() {
    // The first complaint is nearest to the cause, and from the third on all are as far.
    constexpr int farthest = 2;
    int earlier = 0;
    for (const auto& symptom : setup_.symptoms) {
      const auto& signature = *find_signature(symptom.signature);
      if (is_one_of(signature.role, Role::noise, Role::unrelated)) note(symptom, signature);
      if (!names_causes(symptom)) continue;
      Terms terms;
      add_term(terms, "later-message", std::min(earlier++, farthest));
      hear(symptom, signature, terms);
    }
  }

  void hear_consequences(std::string_view term) {
    for (const auto& symptom : setup_.symptoms) {
      if (has_role(symptom, Role::consequence))
        hear(symptom, *find_signature(symptom.signature), {&weight(term)});
    }
  }

  void note(const Symptom& symptom, const Signature& signature) {
    Finding finding{.kind = Kind::any_of(signature.role == Role::noise ? cause::harmless_message
                                                                       : cause::not_installation),
                    .severity = Severity::note,
                    .confidence = Confidence::likely,
                    .subject = signature.subject,
                    .detail = Suspicion{signature.id},
                    .quotes = {symptom},
                    .advice = signature.id};
    if (find_by(rest_, &Finding::advice, signature.id) == nullptr)
      rest_.insert(signature.role == Role::noise ? rest_.end() : rest_.begin(), std::move(finding));
  }

  // The component that a general message is about is in the file or symbol that it names.
  static std::string subject_of(const Symptom& symptom, const Suspect& suspect) {
    for (const auto* capture : {"missing", "unloadable", "damaged"}) {
      const auto* component = parse_library_name(value_of(symptom.values, capture)).component;
      if (component != nullptr && suspect.subject == "framework") return component->id;
    }
    return suspect.subject;
  }

  // For a message which says that a library did not load, without its name: what if it is absent?
  void try_absence(const Symptom& symptom, const std::string& subject) {
    const auto* component = find_component(subject);
    const bool is_cudnn = component_traits(subject).built_against;
    const auto& version = is_cudnn ? framework_.cudnn : framework_.cuda;
    if (is_surveyed_ || component == nullptr || !version || (!is_cudnn && component->sonames.empty())) return;
    if (any_where(rivals_, [&](const Rival& it) { return it.finding.load && it.finding.subject == subject; }))
      return;
    const auto& platform = setup_.platform();
    const Load load{.name = is_cudnn ? platform.library_file(subject, version->value.major())
                                     : component->file_for(version->value, platform),
                    .fault = {LoadFault::Kind::not_found},
                    .where = symptom.where};
    auto finding = explain_absence(setup_, Run{}, framework_, load);
    // That a fitting copy is installed is no sign that it failed to load.
    if (finding.cause() == cause::library_unreachable || version->basis == Basis::guessed)
      finding.confidence = Confidence::possible;
    finding.framework = framework_.id;
    finding.load = load;
    rivals_.push_back({.finding = std::move(finding), .from_facts = true});
  }

  std::string_view sign_of(const Symptom& symptom, const Signature& signature, const Suspect& suspect) const {
    // What is known of a library's copies says nothing of someone else's file that it needs.
    const bool is_foreign = symptom.values.contains("missing") && missing_file(symptom).component == nullptr;
    if (is_foreign && !is_surveyed_) return "";
    return sign_for(setup_, framework_, suspect, symptom.witnessed && signature.role == Role::cause);
  }

  Rival& add_hypothesis(const Symptom& symptom, const Signature& signature, const Suspect& suspect) {
    auto& rival = rivals_.emplace_back(hypothesis(suspect, signature));
    // It is the file that is named that has to be supplied.
    if (const auto file = missing_file(symptom); !rival.finding.wanted.empty() && file.component != nullptr)
      rival.finding.wanted = {{file.component->id, "", file.major().value_or(0)}};
    return rival;
  }

  void weigh_suspect(const Symptom& symptom, const Signature& signature, const Suspect& suspect,
                     bool is_first, Terms terms) {
    const bool is_decisive = is_first && signature.decisive;
    auto sign = sign_of(symptom, signature, suspect);
    const bool is_against = !sign.empty() && weight(sign).points < 0;
    if (is_against && is_decisive && !is_surveyed_) sign = "";
    auto* known = first_where(rivals_, [&](const Rival& it) { return it.finding.cause() == suspect.cause; });
    if (known == nullptr && !sign.empty() && weight(sign).rules_out) return;
    auto& rival = known != nullptr ? *known : add_hypothesis(symptom, signature, suspect);
    if (!is_against || !rival.is_firm()) add_term(terms, sign);
    rival.support(std::move(terms));
    rival.decisive = rival.decisive || (is_decisive && signature.suspects.size() == 1);
    if (rival.finding.advice.empty() && is_first && !signature.hint.empty())
      rival.finding.advice = signature.id;
    if (rival.finding.quotes.size() < most_quotes) add_quote(rival.finding, symptom);
  }

  void hear(const Symptom& symptom, const Signature& signature, Terms prior) {
    add_term(prior, strength_of(signature));
    for (const auto& listed : signature.suspects) {
      const Suspect suspect{listed.cause, subject_of(symptom, listed)};
      const bool is_first = &listed == signature.suspects.data();
      if (is_absence(suspect.cause) && !symptom.values.contains("missing"))
        try_absence(symptom, absent_component(suspect));
      weigh_suspect(symptom, signature, suspect, is_first, prior);
      add_term(prior, is_first ? "not-first" : "rarer");
    }
    // A rule may find a deeper cause of the same library's failure than any that the message lists.
    for (auto& rival : rivals_) {
      if (rival.finding.load && rival.finding.load->where == symptom.where) add_quote(rival.finding, symptom);
    }
  }

  void weigh_circumstances() {
    for (const auto& row : weights()) {
      const auto* ground = first_where(rivals_, [&](const Rival& it) {
        return !it.finding.quotes.empty() && (row.after.empty() || has(row.after, it.finding.cause()));
      });
      if (row.when.empty() || ground == nullptr || !all_hold(row.when, circumstances_)) continue;
      const auto is_its = [&](const Rival& it) { return has(row.causes, it.finding.cause()); };
      if (row.raises) {
        const auto quotes = ground->finding.quotes;
        auto rival = hypothesis({row.causes[0], "framework"}, *find_signature(quotes[0].signature));
        rival.finding.detail = Suspicion{quotes[0].signature, &row};
        rival.finding.quotes = quotes;
        rival.suspicion.emplace();
        std::erase_if(rivals_, is_its);
        rivals_.push_back(std::move(rival));
      }
      for (auto& rival : rivals_) {
        if (is_its(rival)) rival.circumstances.push_back(&row);
      }
    }
  }

  Rival hypothesis(const Suspect& suspect, const Signature& signature) const {
    const auto* cause = find_cause(suspect.cause);
    const auto* component = find_component(suspect.subject);
    const bool named = component != nullptr && suspect.subject != "driver";
    const auto* known = find_by(kinds(), &KindInfo::id, signature.kind);
    return {{.kind = known != nullptr && known->cause == cause->id ? Kind{known->id, cause->id}
                                                                   : Kind::any_of(cause->id),
             .subject = suspect.subject,
             .detail = Suspicion{signature.id},
             .framework = framework_.id,
             .wanted = named ? std::vector<CopySet>{{suspect.subject}} : std::vector<CopySet>{}}};
  }

  Kind kind_of_nothing(bool failed) const {
    if (!failed) return setup_.symptoms.empty() ? kind::no_known_error : kind::only_noise;
    if (!is_surveyed_) return kind::all_ruled_out;
    return any_where(setup_.symptoms, &Symptom::witnessed) ? kind::unaccounted : kind::not_from_here;
  }

  Finding nothing_found(bool failed) const {
    Finding finding{.kind = kind_of_nothing(failed),
                    .severity = is_surveyed_ && failed ? Severity::warning : Severity::note,
                    .confidence = Confidence::possible,
                    .subject = "framework"};
    const auto* message = first_where(setup_.symptoms, [](const Symptom& it) {
      return is_one_of(find_signature(it.signature)->role, Role::cause, Role::consequence);
    });
    if (message != nullptr || setup_.story.last_exception)
      finding.quotes = {message != nullptr ? *message : *setup_.story.last_exception};
    return finding;
  }

  const Setup& setup_;
  bool is_surveyed_;  // the rules have read every file, so a message adds little
  // After a kernel has failed, every later call fails too, under any name.
  bool has_failed_kernel_ =
      any_where(setup_.symptoms, [](const Symptom& it) { return find_signature(it.signature)->sticky; });
  Strings circumstances_ = circumstances_of(setup_);
  Framework framework_;
  std::vector<Rival> rivals_;
  Findings rest_;
};

}  // namespace

void weigh_symptoms(const Setup& setup, Findings& findings) {
  findings = Weighing(setup, std::move(findings)).conclude();
}

}  // namespace cuwhy
