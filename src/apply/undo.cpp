#include "apply/undo.hpp"

#include <ranges>

#include "apply/attribution.hpp"
#include "apply/backup.hpp"
#include "apply/history.hpp"
#include "base/disk.hpp"
#include "base/file_system.hpp"
#include "base/lists.hpp"
#include "base/path.hpp"

namespace cuwhy {
namespace {

// Dry runs and folders' names punctuate a version differently, and a dry run may leave out the build.
bool is_release(std::string_view release, std::string_view wanted) {
  const auto plain = [](std::string_view it) { return words(it, ".-_+!"); };
  return plain(wanted.contains('-') ? release : before(release, "-")) == plain(wanted);
}

Result<> check_releases(const Journal& journal, const Records& records) {
  const bool is_settled = journal.state == Journal::State::applied && !journal.is_being_undone;
  for (const auto& move : journal.packages) {
    const auto now = releases_in(records, move);
    const auto is_unknown = [&](const std::string& release) {
      return !has(move.before, release) &&
             !any_where(*move.after, [&](const std::string& it) { return is_release(release, it); });
    };
    if (!move.after || (is_settled ? now == *move.after : !any_where(now, is_unknown))) continue;
    return fail(format("{} {} since that fix, so undoing it would damage the environment", move.name,
                       now.empty() ? "has been removed" : join_prose(now) + " has been installed"));
  }
  return {};
}

std::string some_of(const Tree& tree, Strings paths) {
  constexpr std::size_t most = 3;
  const auto count = paths.size();
  paths.resize(std::min(count, most));
  for (auto& path : paths) path = tree.full(path);
  if (count > most) paths.push_back(format("{} more", count - most));
  return join_prose(paths);
}

class UndoPlanner {
 public:
  UndoPlanner(const Journal& journal, const Records& records)
      : tree_(journal.tree()),
        others_(other_records(journal, records)),
        fixed_at_(journal.written()),
        is_sealed_(journal.state == Journal::State::applied),
        was_being_undone_(journal.is_being_undone) {}

  Result<Entries> plan(const Entries& changes) {
    for (const auto& [path, entry] : changes) consider(path, entry);
    if (!changed_.empty()) {
      return fail(
          format("{} changed since that fix, and undoing it would lose that. Move your version out of the "
                 "way, and undo again",
                 some_of(tree_, changed_)));
    }
    if (!lost_.empty())
      return fail(format("the backup of {} is gone or has been changed", some_of(tree_, lost_)));
    const auto files = host_file_system();
    Paths folders;
    for (const auto& [path, step] : steps_) {
      if (step.before.type != Node::Type::folder || step.after.type != Node::Type::folder)
        folders.insert(parent(tree_.full(path)));
    }
    for (const auto& folder : folders) {
      if (files->is_directory(folder) && !files->may_read_and_write(folder))
        return fail(folder + ": permission denied");
    }
    return std::move(steps_);
  }

 private:
  void consider(const std::string& path, Entry entry) {
    const bool is_behind_link = any_where(folders_above(path), [&](const std::string& it) {
      return steps_.contains(it) && steps_.at(it).after.type == Node::Type::link;
    });
    const auto now = is_behind_link ? FileState{} : is_sealed_ ? tree_.read(path) : entry.after;
    const auto after = std::exchange(entry.after, now);
    const auto& before = entry.before;
    if (now.type == Node::Type::folder ||
        (now.type == Node::Type::link && after.type == Node::Type::folder)) {
      if (after.type != Node::Type::folder && before.type != Node::Type::folder)
        return changed_.push_back(path);
      // A folder that the user has moved elsewhere, or given another mode, stays so.
      const bool is_as_left = !after || (now.mode == after.mode && now.group == after.group);
      if (now.type == Node::Type::folder &&
          (before.type != Node::Type::folder || is_as_left || was_being_undone_))
        steps_[path] = entry;
      return;
    }
    const bool has_backup =
        before.type != Node::Type::file || (!entry.kept.empty() && tree_.read(entry.kept).is_like(before));
    if (now.is_like(before) && (!now || !has_backup || now.type == Node::Type::link)) return;
    const bool is_others =
        now && any_where(others_, [&](const Record& it) { return it.vouches_for(path, now, true); });
    // A package installed since may have brought the same file: NVIDIA's wheels all have nvidia/__init__.py.
    const auto came_later = [&](const Record& it) {
      return it.written >= fixed_at_ && it.files.contains(path);
    };
    if (is_others && !before && (!now.is_like(after) || any_where(others_, came_later))) return;
    const bool is_as_left = now.is_like(after) && (!entry.is_foreign || (!is_sealed_ && !is_others));
    if (now && !is_as_left && !now.is_like(before) && !is_cache(path)) return changed_.push_back(path);
    if (!has_backup && !is_cache(path)) return lost_.push_back(path);
    if (!has_backup) entry.before = {};
    entry.is_foreign = entry.is_foreign && now && !is_sealed_;
    steps_[path] = std::move(entry);
  }

  Tree tree_;
  Records others_;
  std::int64_t fixed_at_;
  bool is_sealed_;
  bool was_being_undone_;
  Entries steps_;
  Strings changed_, lost_;
};

class Restorer {
 public:
  explicit Restorer(const Journal& journal) : journal_(journal), tree_(journal.tree()) {}

  Result<> restore(const Entries& steps) {
    for (const auto& [path, step] : steps) {
      if (path.ends_with(".py") && !step.before.is_like(step.after)) remove_caches_of(path, steps);
    }
    // First what frees room.
    for (const bool foreign : {false, true}) {
      for (const auto& [path, step] : steps) {
        const bool is_replaced = step.before.type == Node::Type::file && !step.is_foreign;
        if (!step.after || step.after.type == Node::Type::folder || is_replaced || step.is_foreign != foreign)
          continue;
        const auto done = foreign ? set_aside(path, path) : remove_file(tree_.full(path));
        if (!done) return tree_.at(path, done);
      }
    }
    for (const auto& [path, step] : std::views::reverse(steps)) {
      if (step.after.type != Node::Type::folder || step.before.type == Node::Type::folder) continue;
      remove_empty_folder(tree_.full(path + "/__pycache__"));
      remove_empty_folder(tree_.full(path));
    }
    for (const auto& [path, step] : steps) {
      if (const auto done = put_back(path, step); !done) return tree_.at(path, done);
    }
    for (const auto& [path, step] : std::views::reverse(steps)) {
      const auto done = step.before ? set_mode_and_owner(tree_.full(path), step.before) : Result<>();
      if (!done) return tree_.at(path, done);
    }
    return {};
  }

  Result<> keep_backups(const Entries& doubts) {
    for (const auto& [path, entry] : doubts) {
      if (const auto done = set_aside(path, entry.kept); !done) return tree_.at(path, done);
    }
    return {};
  }

  const Strings& shelves() const { return shelves_; }

 private:
  // Python has compiled the module since, and tells a stale cache only by the source's size and second.
  void remove_caches_of(const std::string& source, const Entries& steps) const {
    const auto folder = parent(source) + "/__pycache__";
    const auto stem = file_name(source).substr(0, file_name(source).size() - std::string_view("py").size());
    const auto names = tree_.list(folder);
    for (const auto& name : names) {
      const auto path = join_path(folder, name);
      if (name.starts_with(stem) && is_cache(path) && !steps.contains(path))
        std::ignore = remove_file(tree_.full(path));
    }
    if (!names.empty() && !steps.contains(folder)) remove_empty_folder(tree_.full(folder));
  }

  Result<> move(const std::string& from, const std::string& to) const {
    const auto renamed = rename_file(tree_.full(from), tree_.full(to));
    if (renamed || renamed.error().kind != Error::Kind::other_disk) return renamed;
    const auto draft = tree_.full(join_path(parent(to), format("{}-draft", own_folder)));
    auto done = remove_file(draft);
    if (done) done = copy_file(tree_.full(from), draft);
    if (done) done = rename_file(draft, tree_.full(to));
    std::ignore = remove_file(done ? tree_.full(from) : draft);
    return done;
  }

  Result<> put_back(const std::string& path, const Entry& step) const {
    if (!step.before) return {};
    const auto made = make_folder(tree_.full(step.before.type == Node::Type::folder ? path : parent(path)));
    if (!made || step.before.type == Node::Type::folder) return made;
    return step.before.type == Node::Type::link ? make_symlink(step.before.target, tree_.full(path))
                                                : move(step.kept, path);
  }

  // On the file's own disk, where it takes no more room than it does now.
  Result<> set_aside(const std::string& path, const std::string& from) {
    const auto name = "set-aside-" + journal_.id;
    const bool is_apart = tree_.look(journal_.stores().back()) && is_within(path, journal_.site);
    const auto shelf =
        is_apart ? format("{}/{}-{}", journal_.site, own_folder, name) : join_path(own_folder, name);
    auto place = join_path(shelf, is_apart ? path.substr(journal_.site.size() + 1) : path);
    while (tree_.look(place)) place += '~';
    add_once(shelves_, tree_.full(shelf));
    const auto made = make_folder(tree_.full(parent(place)));
    return made ? move(from, place) : made;
  }

  const Journal& journal_;
  Tree tree_;
  Strings shelves_;
};

}  // namespace

Result<Undoing> plan_undo(const Journal& journal) {
  using enum Journal::State;
  if (journal.state == preparing) return Undoing{};
  const auto records = journal.packages.empty() ? Records{} : read_records(journal.tree());
  const auto same = check_releases(journal, records);
  const bool is_sealed = journal.state == applied;
  auto steps = same ? UndoPlanner(journal, records)
                          .plan(is_sealed ? journal.files : attribute_changes(journal, Outcome::cut_short))
                    : fail(same.error());
  if (!steps) return fail(steps.error());
  auto doubts = replaced_neighbours(journal, records);
  std::erase_if(doubts, [&](const auto& it) { return steps->contains(it.first); });
  return Undoing{*std::move(steps), std::move(doubts), is_sealed ? journal.history : own_history(journal)};
}

Result<Strings> carry_out_undo(Journal& journal, const Undoing& undoing) {
  Restorer restorer(journal);
  Result<> done;
  if (journal.state != Journal::State::preparing) {
    release_reserve(journal);
    done = journal.mark_as_being_undone();
  }
  // The records go last: if this is killed, they still tell whose the remaining files are.
  Entries files;
  Entries records;
  for (const auto& step : undoing.steps) {
    const auto is_record = [](const std::string& it) { return record_named(it).has_value(); };
    (any_where(folders_above(step.first + '/'), is_record) ? records : files).insert(step);
  }
  if (done) done = restorer.restore(files);
  if (done) done = restorer.restore(records);
  if (done) done = restorer.keep_backups(undoing.doubts);
  if (done) done = remove_from_history(journal, undoing.history);
  if (done) done = journal.discard();
  if (!done) return fail(done.error());
  return restorer.shelves();
}

}  // namespace cuwhy
