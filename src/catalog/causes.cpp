#include "catalog/causes.hpp"

#include "base/lists.hpp"
#include "catalog/row.hpp"

namespace cuwhy {
namespace {

Cause to_cause(const Row& row) {
  constexpr std::array<std::string_view, 4> families = {"packages", "driver", "gpu", "libraries"};
  const auto family = std::ranges::find(families, row.text("family")) - families.begin();
  return {row.text("id"),      row.text("title"), row.text("explanation"),           row.text("remedy"),
          row.text("confirm"), row.text("ask"),   static_cast<Cause::Family>(family)};
}

KindInfo to_kind(const Row& row) {
  return {row.text("id"),     row.text("cause"),   row.text("title"),  row.text("summary"),
          row.text("effect"), row.text("confirm"), row.text("remedy"), row.text("evidence")};
}

Signature to_signature(const Row& row) {
  using enum Signature::Role;
  static const std::map<std::string, Signature::Role> roles = {{"cause", cause},
                                                               {"consequence", consequence},
                                                               {"noise", noise},
                                                               {"unrelated", unrelated},
                                                               {"fact", fact}};
  std::vector<Suspect> suspects;
  for (const auto& entry : row.list("suspects")) {
    const auto subject = after(entry, ":");
    suspects.push_back(
        {std::string(before(entry, ":")), subject.empty() ? row.text("subject") : std::string(subject)});
  }
  return {row.text("id"),
          row.text("pattern"),
          roles.at(row.text("role")),
          row.text("framework"),
          row.text("subject"),
          row.text("means"),
          row.text("hint"),
          row.text("example"),
          row.text("source"),
          suspects,
          row.flag("decisive"),
          row.list("beats"),
          row.flag("sticky"),
          row.text("kind"),
          row.list("when")};
}

}  // namespace

const std::vector<Cause>& causes() {
  static const auto all = catalog_file("causes.toml").rows("cause", to_cause);
  return all;
}

const std::vector<KindInfo>& kinds() {
  static const auto all = catalog_file("kinds.toml").rows("kind", to_kind);
  return all;
}

// A report needs few kinds, so it reads only their rows.
KindInfo kind_info(const Kind& kind) {
  for (const auto& row : catalog_file("kinds.toml").items("kind")) {
    if (row.view("id") == kind.id) return to_kind(row);
  }
  return {std::string(kind.id), std::string(kind.cause)};
}

const std::vector<Signature>& signatures() {
  static const auto all = [] {
    std::vector<Signature> found;
    for (const auto name : catalog_files_in("signatures"))
      append(found, catalog_file(format("signatures/{}.toml", name)).rows("signature", to_signature));
    return found;
  }();
  return all;
}

const Cause* find_cause(std::string_view id) {
  return find_by(causes(), &Cause::id, id);
}

const Signature* find_signature(std::string_view id) {
  return find_by(signatures(), &Signature::id, id);
}

}  // namespace cuwhy
