#include "paste/claims.hpp"

#include "base/lists.hpp"
#include "catalog/causes.hpp"
#include "paste/readers.hpp"

namespace cuwhy {
namespace {

using Role = Signature::Role;

bool is_failure(const Claim& claim) {
  return claim.reading == nullptr && is_one_of(find_signature(claim.symptom.signature)->role, Role::cause,
                                               Role::consequence, Role::unrelated);
}

void note_symptom(Claim claim, Notes& notes) {
  constexpr int most_of_a_signature = 12;
  const auto& signature = *find_signature(claim.symptom.signature);
  auto& symptom = claim.symptom;
  auto& symptoms = notes.setup.symptoms;
  if (!signature.framework.empty())
    notes.clue(signature.framework, signature.role == Role::noise ? Notes::Clue::log : Notes::Clue::error);
  if (is_failure(claim)) notes.change_before_symptom = notes.last_change;
  auto* same = first_where(symptoms, [&](const Symptom& it) {
    return it.signature == symptom.signature && it.values == symptom.values;
  });
  if (same != nullptr) {
    // It keeps its first line, unless the writer has changed something since.
    if (same->where.line < notes.last_change) *same = std::move(symptom);
  } else if (std::ranges::count(symptoms, symptom.signature, &Symptom::signature) < most_of_a_signature) {
    symptoms.push_back(std::move(symptom));
  }
}

void note_reading(const Claim& claim, Notes& notes) {
  if (!claim.reading->circumstance.empty())
    return add_once(notes.setup.story.circumstances, claim.reading->circumstance);
  Groups groups = {claim.line};
  for (const auto& [start, length] : claim.groups)
    groups.push_back(std::string_view(claim.line).substr(start, length));
  claim.reading->note(notes, groups);
}

}  // namespace

void Claims::add(int pattern, Claim claim) {
  constexpr std::size_t most_readings = 400;
  constexpr std::size_t most_messages = 16;
  const auto most = claim.reading != nullptr ? most_readings : most_messages;
  claim.order = count_++;
  auto& [first, latest] = by_pattern_[pattern];
  const auto repeats = [&](const Claim& it) {
    return it.line == claim.line && it.groups == claim.groups && it.symptom.values == claim.symptom.values &&
           it.turn.number == claim.turn.number;
  };
  if (first.size() < most && latest.empty() && (first.empty() || !repeats(first.back())))
    return first.push_back(std::move(claim));
  if (!latest.empty() && repeats(latest.back())) latest.pop_back();
  latest.push_back(std::move(claim));
  if (latest.size() > most) latest.pop_front();
}

std::vector<Claim> Claims::take() {
  std::vector<Claim> all;
  for (auto& [pattern, ends] : std::exchange(by_pattern_, {})) {
    std::ranges::move(ends.first, std::back_inserter(all));
    std::ranges::move(ends.latest, std::back_inserter(all));
  }
  std::ranges::sort(all, {}, &Claim::order);
  return all;
}

void resolve_claims(Notes& notes) {
  auto claims = notes.claims.take();
  // The failure is the writer's, or else that of the first who shows one.
  const bool writer_fails =
      any_where(claims, [](const Claim& it) { return it.turn.is_writers && is_failure(it); });
  const auto* first = first_where(claims, is_failure);
  const int witness = writer_fails || first == nullptr ? 0 : first->turn.number;
  std::erase_if(claims, [&](const Claim& it) {
    return !it.turn.is_writers && it.turn.number != witness &&
           (it.reading == nullptr || !it.reading->is_heard_from_anyone);
  });
  int last_failure = 0;
  for (const auto& claim : claims) last_failure = is_failure(claim) ? claim.turn.number : last_failure;
  // What a later post says was changed, with no failure after it, was not so at the failure.
  const auto* change = first_where(claims, [&](const Claim& it) {
    return it.turn.number > last_failure && it.reading != nullptr && it.reading->circumstance == "change";
  });
  const auto afterwards = change != nullptr ? std::optional(change->line_number) : std::nullopt;
  for (auto& claim : claims) {
    notes.line = claim.line_number;
    if (claim.reading == nullptr) {
      note_symptom(std::move(claim), notes);
    } else if (!afterwards || claim.line_number < *afterwards || !claim.reading->circumstance.empty()) {
      note_reading(claim, notes);
    }
  }
}

}  // namespace cuwhy
