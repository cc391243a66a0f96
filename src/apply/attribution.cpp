#include "apply/attribution.hpp"

#include "base/disk.hpp"
#include "base/file_system.hpp"
#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "catalog/frameworks.hpp"
#include "setup/queries.hpp"
#include "survey/hook.hpp"

namespace cuwhy {
namespace {

bool is_moved(const Journal& journal, const Record& record) {
  return any_where(journal.packages, [&](const PackageMove& it) { return is_of(record, it); });
}

class Attribution {
 public:
  Attribution(const Journal& journal, Outcome outcome)
      : journal_(journal), tree_(journal.tree()), cut_short_(outcome == Outcome::cut_short) {
    if (journal.packages.empty()) return;
    ours_ = read_records(tree_);
    if (cut_short_) present_ = tree_.walk(inhabited_folders(ours_));
    others_ = other_records(journal, ours_);
    std::erase_if(ours_, [&](const Record& it) { return !is_moved(journal, it); });
    inhabited_ = inhabited_folders(ours_);
    auto strangers = others_;
    std::erase_if(strangers, [&](const Record& record) {
      return any_where(journal.packages,
                       [&](const PackageMove& it) { return are_twins(record.name, it.name); });
    });
    shared_ = inhabited_folders(strangers);
    for (const auto& [path, entry] : journal.files) {
      if (!entry.before.sha256.empty()) old_hashes_.insert(entry.before.sha256);
    }
  }

  Entries changes() {
    Paths recorded;
    for (const auto& file : journal_.files) recorded.insert(file.first);
    for (const auto& record : ours_) {
      for (const auto& file : record.files) recorded.insert(file.first);
    }
    for (const auto& name : tree_.list(journal_.site)) {
      if (name.starts_with(format("{}.draft-", hook_file_name)))
        recorded.insert(join_path(journal_.site, name));
    }
    for (const auto& path : recorded) consider(path, true);
    for (const auto& [path, entry] : journal_.neighbours) {
      if (!recorded.contains(path) && is_in_own_folder(path) && (cut_short_ || !tree_.look(path)))
        consider(path, false);
    }
    for (const auto& [path, state] : present_) {
      if (!recorded.contains(path) && !earlier(path).before && is_in_own_folder(path)) consider(path, false);
    }
    return std::move(changes_);
  }

 private:
  Entry earlier(std::string_view path) const {
    for (const auto* entries : {&journal_.files, &journal_.neighbours}) {
      if (const auto found = entries->find(path); found != entries->end()) return found->second;
    }
    return {};
  }

  bool is_named_like_a_package(std::string_view name) const {
    const auto normal = normalise_package_name(name);
    return any_where(journal_.packages,
                     [&](const PackageMove& it) { return before(it.name, "-") == before(normal, "-"); });
  }

  // One that no other package lives in. Outside site-packages, as in include/ or share/, it has its name too.
  bool is_own_folder(const std::string& folder) const {
    if (shared_.contains(folder) || is_within(journal_.site, folder) || !folder.contains('/')) return false;
    const bool is_recorded = journal_.files.contains(folder) || inhabited_.contains(folder);
    const bool is_new = !earlier(folder).before;
    if (!is_within(folder, journal_.site))
      return (is_recorded || is_new) && is_named_like_a_package(file_name(folder));
    // With no record yet, it is pip's hiding place for what it removes, or is named like the package.
    const auto top = before(std::string_view(folder).substr(journal_.site.size() + 1), "/");
    return is_recorded ||
           find_by(journal_.packages, &PackageMove::name, normalise_package_name(top)) != nullptr ||
           (is_new && (file_name(folder).starts_with('~') || is_named_like_a_package(top)));
  }

  bool is_in_own_folder(const std::string& path) const {
    const auto state = present_.find(path);
    const bool is_folder = state != present_.end() && state->second.type == Node::Type::folder;
    if (any_where(folders_above(is_folder ? path + '/' : path),
                  [&](const std::string& it) { return is_own_folder(it); }))
      return true;
    // A module or a script with the package's name, or a file that uv was about to rename.
    const auto name = file_name(path);
    if (!earlier(path).before && is_one_of(parent(path), journal_.site, "bin", "Scripts") &&
        (name.starts_with(".tmp") || find_by(journal_.packages, &PackageMove::name,
                                             normalise_package_name(before(name, "."))) != nullptr))
      return true;
    // conda's packages, and CUDA 13's wheels, share their folders. conda renames a file before it removes it.
    const auto* component = component_of_library(path);
    const auto is_its = [&](const PackageMove& it) {
      return component_of_package(it.name).component == component;
    };
    const auto beside = journal_.files.find(parent(path));
    return (path.ends_with(".c~") && journal_.files.contains(before(path, ".c~"))) ||
           (component != nullptr && any_where(journal_.packages, is_its) && !earlier(path).before &&
            (beside != journal_.files.end() || shared_.contains(parent(path))));
  }

  // What lay in a folder that the fix has replaced by a symlink is gone, whatever the link leads to.
  bool is_behind_new_link(const std::string& path) const {
    return any_where(folders_above(path), [&](const std::string& folder) {
      const auto found = changes_.find(folder);
      return found != changes_.end() && found->second.after.type == Node::Type::link &&
             any_where(ours_, [&](const Record& it) { return it.files.contains(folder); });
    });
  }

  bool is_vouched_for(const Records& records, const std::string& path, const FileState& state) const {
    return any_where(records, [&](const Record& it) { return it.vouches_for(path, state, cut_short_); });
  }

  bool is_ours(const std::string& path, const Entry& entry) const {
    if (path.starts_with(journal_.hook()))
      return path != journal_.hook() ||
             is_whole_hook(host_file_system()->read_text(tree_.full(path)).value_or(""));
    const bool is_hidden_copy = !entry.before && old_hashes_.contains(entry.after.sha256);
    return is_cache(path) || is_hidden_copy || is_vouched_for(ours_, path, entry.after);
  }

  void consider(const std::string& path, bool is_recorded) {
    using enum Node::Type;
    auto entry = earlier(path);
    entry.is_foreign = false;
    if (!is_behind_new_link(path)) entry.after = tree_.look(path);
    auto& [before, after, kept, is_foreign] = entry;
    if (before.type == other || after.type == other || (!before && !after)) return;
    if (before.type == folder || after.type == folder) {
      // An undo sets the modes of the folders that it makes only at its end.
      const bool may_lack_mode = journal_.is_being_undone && is_recorded && !is_within(journal_.site, path);
      if (may_lack_mode || (before.type != after.type && (is_recorded || !before || !after)))
        add(path, entry);
      return;
    }
    const auto backup = kept.empty() ? FileState{} : tree_.look(kept);
    const bool is_same = backup && after.type == file && is_same_file(tree_.full(kept), tree_.full(path));
    const bool looks_same =
        static_cast<const Node&>(before) == after || (before.type == link && before.is_like(after));
    if (looks_same && (is_same || !backup)) return;
    if (before.type == file && !backup && before.sha256.empty()) return;  // there is nothing to put back
    if (after) after = tree_.read(path);
    const bool is_ours_now = !after || is_ours(path, entry);
    if (is_same && !is_ours_now) return;  // the user has edited it where it lies
    // That may also have happened just before the installer removed it, and then the backup has the edit.
    if (backup && !is_same && (before.sha256.empty() || backup.modified != before.modified))
      before = tree_.read(kept);
    if (before.is_like(after) && before.modified == after.modified) return;
    if (!is_recorded && after && is_vouched_for(others_, path, after)) return;
    is_foreign = !is_ours_now && !before.is_like(after);
    add(path, entry);
  }

  void add(const std::string& path, Entry entry) {
    changes_[path] = std::move(entry);
    for (const auto& folder : folders_above(path)) {
      if (is_within(journal_.site, folder) || changes_.contains(folder)) break;
      Entry above = earlier(folder);
      above.after = tree_.look(folder);
      if (above.before.type != Node::Type::link) changes_[folder] = std::move(above);
    }
  }

  const Journal& journal_;
  Tree tree_;
  bool cut_short_;
  Records ours_, others_;
  std::map<std::string, FileState> present_;  // only if it was cut short
  Paths inhabited_, shared_;  // the folders of our packages, and of those that are no twins of them
  Paths old_hashes_;
  Entries changes_;
};

}  // namespace

Strings releases_in(const Records& records, const PackageMove& move) {
  Strings releases;
  for (const auto& record : records) {
    if (is_of(record, move)) releases.push_back(record.release);
  }
  return releases;
}

Records other_records(const Journal& journal, Records records) {
  // conda's packages for Python have a dist-info too, under whatever name.
  Paths inside;
  for (const auto& record : records) {
    for (const auto& file : record.files) {
      if (file.first.ends_with("/METADATA") && is_moved(journal, record)) inside.insert(parent(file.first));
    }
  }
  std::erase_if(records, [&](const Record& it) {
    return find_by(journal.packages, &PackageMove::name, it.name) != nullptr || inside.contains(it.path);
  });
  return records;
}

void claim_own_files(Journal& journal, const Records& records) {
  const auto claim = [&](const std::string& path) {
    if (auto node = journal.neighbours.extract(path)) journal.files.insert(std::move(node));
  };
  for (const auto& record : records) {
    if (!is_moved(journal, record)) continue;
    for (const auto& file : record.files) {
      for (const auto& path : folders_above(file.first + '/')) claim(path);
    }
  }
  claim(journal.hook());
  journal.files.try_emplace(journal.hook());
}

Entries replaced_neighbours(const Journal& journal, const Records& records) {
  const auto tree = journal.tree();
  Entries replaced;
  for (const auto& [path, entry] : journal.neighbours) {
    if (entry.kept.empty() || is_cache(path) || !path.contains('/') || is_within(path, "conda-meta"))
      continue;
    const auto glance = tree.look(path);
    if (static_cast<const Node&>(entry.before) == glance || (!glance && !entry.is_foreign) ||
        is_same_file(tree.full(entry.kept), tree.full(path)))
      continue;
    const auto now = tree.read(path);
    const auto backup = tree.read(entry.kept);
    const auto vouches = [&](const Record& it) { return now && it.vouches_for(path, now, true); };
    if (backup && backup.sha256 != now.sha256 && (entry.is_foreign || !any_where(records, vouches)))
      replaced[path] = entry;
  }
  return replaced;
}

Entries attribute_changes(const Journal& journal, Outcome outcome) {
  return Attribution(journal, outcome).changes();
}

}  // namespace cuwhy
