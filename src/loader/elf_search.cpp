#include "loader/elf_search.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"

namespace cuwhy {
namespace {

// The length of $NAME or ${NAME} at the front of the text, or zero.
std::size_t token_length(std::string_view text, std::string_view name) {
  if (text.starts_with("${") && before(text.substr(2), "}") == name && text.contains('}'))
    return name.size() + 3;
  if (!text.substr(1).starts_with(name)) return 0;
  const auto rest = text.substr(name.size() + 1);
  return rest.empty() || !(is_alphanumeric(rest[0]) || rest[0] == '_') ? name.size() + 1 : 0;
}

}  // namespace

std::string ElfSearch::expand(std::string_view text, std::string_view origin) const {
  std::string result;
  for (auto at = text.find('$'); at != std::string_view::npos; at = text.find('$')) {
    result += text.substr(0, at);
    text.remove_prefix(at);
    std::size_t length = 0;
    if (length = token_length(text, "ORIGIN"); length > 0) {
      result += origin;
    } else if (length = token_length(text, "LIB"); length > 0) {
      result += glibc_.lib_token();
    } else if (length = token_length(text, "PLATFORM"); length > 0) {
      result += glibc_.platform_token();
    } else {
      result += '$';
      length = 1;
    }
    text.remove_prefix(length);
  }
  result += text;
  return result;
}

Strings ElfSearch::expand_list(std::string_view list, std::string_view separators,
                               std::string_view origin) const {
  Strings folders;
  if (list.empty()) return folders;
  for (const auto entry : split(list, separators))
    folders.push_back(entry.empty() ? "." : expand(entry, origin));
  return folders;
}

// A folder's subfolders that exist, then itself. The loader remembers the same.
const Strings& ElfSearch::places_in(const std::string& folder) {
  const auto [entry, added] = places_.try_emplace(folder);
  if (!added) return entry->second;
  const auto full = join_path(working_folder_, folder);
  if (objects_.is_directory(full)) {
    // Resolved, so that the many spellings of one folder ($ORIGIN/../..) are examined once.
    const auto real = objects_.files().real_path(full).value_or(full);
    for (const auto& subfolder : glibc_.subfolders()) {
      if (objects_.is_directory(join_path(real, before(subfolder, "/"))) &&
          objects_.is_directory(join_path(real, subfolder))) {
        entry->second.push_back(join_path(real, subfolder));
      }
    }
    entry->second.push_back(real);
  } else if (!is_absolute(folder)) {
    entry->second.push_back(full);  // it may come to exist, so the loader always tries it
  }
  return entry->second;
}

ElfSearch::Outcome ElfSearch::attempt(const std::string& path, Via via, Found& found) {
  const auto note = [&](Outcome outcome, const Damage& damage, const Object* object = nullptr) {
    if (find_by(found.candidates, &Candidate::path, path) == nullptr)
      found.candidates.push_back({path, via, damage});
    if (outcome == Outcome::ends_search && found.path.empty()) {
      found.path = path;
      found.via = via;
      found.object = object;
      found.damage = damage;
    }
    return outcome;
  };
  const auto& opened = objects_.open(path);
  if (!opened) {
    switch (opened.error().kind) {
      case Error::Kind::absent: return Outcome::passed_over;
      case Error::Kind::not_a_directory: return Outcome::ends_list;
      case Error::Kind::denied: return note(Outcome::passed_over, damage_from(opened.error()));
      case Error::Kind::is_a_directory:
      case Error::Kind::special_file: return note(Outcome::ends_search, damage_from(opened.error()));
      default: return note(Outcome::ends_list, damage_from(opened.error()));
    }
  }
  const auto& elf = (*opened)->elf;
  if (const auto machine = elf ? elf->machine : elf.error().machine;
      machine != 0 && machine != glibc_.machine()) {
    return note(Outcome::passed_over, {Damage::Kind::other_machine, machine_name(machine)});
  }
  if (!elf)
    return note(elf.error().damage.kind == Damage::Kind::narrow ? Outcome::passed_over : Outcome::ends_search,
                elf.error().damage);
  if (elf->fixed_executable || (elf->pie_executable && glibc_.at_least({2, 30}))) {
    return note(Outcome::ends_search, {Damage::Kind::program});
  }
  return note(Outcome::ends_search, {}, *opened);
}

ElfSearch::Outcome ElfSearch::attempt_folder(const std::string& folder, const std::string& name, Via via,
                                             Found& found) {
  // Only the error from the last place, the folder itself, can end the list.
  auto outcome = Outcome::passed_over;
  for (const auto& place : places_in(folder)) {
    outcome = attempt(join_path(place, name), via, found);
    if (outcome == Outcome::ends_search) break;
  }
  return outcome;
}

Found ElfSearch::by_path(const std::string& path, Via via) {
  Found found;
  attempt(objects_.files().in_real_folder(join_path(working_folder_, path)), via, found);
  return found;
}

Found ElfSearch::by_name(const std::string& name, const std::vector<SearchStep>& steps,
                         bool no_default_folders, bool list_losers) {
  Found found;
  for (const auto& [via, folders] : steps) {
    if (via == Via::default_folder && no_default_folders) continue;
    if (via == Via::cache) {
      const auto path = glibc_.cached(name);
      const auto holds_it = [&](const std::string& folder) { return is_within(*path, folder); };
      if (path && !(no_default_folders && any_where(glibc_.default_folders(), holds_it))) {
        attempt(objects_.files().in_real_folder(*path), via, found);
      }
    }
    for (std::size_t i = 0; folders != nullptr && i < folders->size(); ++i) {
      const auto outcome = attempt_folder((*folders)[i], name, via, found);
      if (outcome == Outcome::ends_list || (outcome == Outcome::ends_search && !list_losers)) break;
    }
    if (!found.path.empty() && !list_losers) break;
  }
  return found;
}

}  // namespace cuwhy
