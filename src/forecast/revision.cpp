#include "forecast/revision.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "forecast/splicer.hpp"
#include "manifest/bases.hpp"
#include "setup/wheels.hpp"

namespace cuwhy {
namespace {

using Ask = Revision::Ask;
using Syntax = Spot::Syntax;

std::string in_quotes(std::string_view text) {
  return spelled(text, {.syntax = Syntax::quoted});
}

bool is_in_table(const Spot& spot) {
  return is_one_of(spot.syntax, Syntax::value, Syntax::field);
}

// The others have nothing to do with a fix, and stay.
bool chooses_build(std::string_view extra) {
  return extra.starts_with("cu1") || any_where(std::array{"cuda", "cpu", "gpu", "tpu", "rocm", "ctk"},
                                               [&](const char* word) { return extra.contains(word); });
}

class Reviser {
 public:
  Reviser(Documents& documents, const Manifest& manifest, const Forecast& present)
      : splicer_(documents),
        manifest_(manifest),
        present_(present),
        markers_(present.setup.host, present.setup.python) {}

  std::optional<Revised> run(const Revision& revision) {
    for (const auto& base : revision.bases) bases_[base.spot.where.line] = base;
    for (const auto& it : revision.asks) ask(it);
    for (const auto& [step, want] : wants()) {
      if (!has(revision.drops, want->wanted.name) || want->role == Want::Role::override) continue;
      splicer_.remove(want->spot);
      add_once(changed_, step);
    }
    for (const auto* step : changed_) change_solver(*step, revision);
    for (const auto& [line, base] : bases_) splicer_.replace(base.spot, image_name(base));
    for (const auto& [name, value] : revision.variables)
      splicer_.add_at_end(manifest_.file, {format("ENV {}={}", name, value)});
    Revised revised;
    for (auto& edit : splicer_.edits()) {
      revised.changes[{edit.where.name, edit.where.line}] = edit.text;
      revised.actions.emplace_back(std::move(edit));
    }
    for (const auto* step : changed_) add_relock(*step, revised.actions);
    return splicer_.is_whole() && !revised.changes.empty() ? std::optional(revised) : std::nullopt;
  }

 private:
  using Placing = std::pair<const Installation*, const Want*>;

  std::vector<Placing> wants() const {
    std::vector<Placing> all;
    for (const auto& step : manifest_.steps) {
      if (step.is_aside || step.removes || step.is_of_base) continue;
      for (const auto manager : {Manager::conda, Manager::pip}) {
        for (const auto* want : wants_in_force(step, markers_, manager)) all.emplace_back(&step, want);
      }
    }
    return all;
  }

  // The want that a new one goes beside: the one that has brought the package, or else the nearest in kind.
  std::optional<Placing> anchor_for(const Ask& ask) const {
    const auto placed = present_.packages.find(ask.wanted.name);
    const auto* pick = placed != present_.packages.end() ? &placed->second.pick : nullptr;
    auto all = wants();
    std::erase_if(all, [&](const Placing& it) {
      return it.second->manager != ask.manager || it.second->role != Want::Role::requirement ||
             it.second->spot.text.empty();
    });
    if (all.empty()) return std::nullopt;
    return std::ranges::max(all, {}, [&](const Placing& it) {
      const auto& name = it.second->wanted.name;
      return std::tuple(pick != nullptr && name == pick->through, framework_of_package(name) != nullptr,
                        it.second->group.empty(), it.first);
    });
  }

  void ask(const Ask& ask) {
    const auto placed = present_.packages.find(ask.wanted.name);
    const auto* origin = placed != present_.packages.end() ? &manifest_.steps[placed->second.step] : nullptr;
    const bool is_in_base = origin != nullptr && origin->is_of_base;
    if (is_in_base) change_base(*origin->base, ask);
    bool is_named = is_in_base;
    for (const auto& [step, want] : wants()) {
      if (want->wanted.name != ask.wanted.name || want->manager != ask.manager) continue;
      if (is_in_base && meets(trim(ask.wanted.clauses, "="), want->wanted) != Answer::no) continue;
      is_named = is_named || want->role == Want::Role::requirement;
      write(*step, *want, ask, true);
    }
    if (is_named) return;
    const auto anchor = anchor_for(ask);
    anchor ? write(*anchor->first, *anchor->second, ask, false) : splicer_.give_up();
  }

  // The build that an ask for a framework stands for.
  const Build* build_for(const Ask& ask) const {
    const auto* host = host_of_package(ask.wanted.name);
    const auto release = pinned_release(ask.wanted);
    if (host == nullptr || !host->tags_agree || !release) return nullptr;
    const auto builds = matching_builds(host->id, *release, after(ask.wanted.clauses, "+"),
                                        wheel_platform(present_.setup.host));
    return builds.empty() ? nullptr : builds.front();
  }

  // Its companions come with it.
  void change_base(const Base& present, const Ask& ask) {
    const auto* build = build_for(ask);
    if (build == nullptr) return;
    auto& base = bases_.try_emplace(present.spot.where.line, present).first->second;
    base.release = pinned_release(ask.wanted);
    base.cuda = build->cuda;
    if (base.release < framework_image(base)->tags_since || !build->cudnn) return splicer_.give_up();
    base.cudnn_word = format("cudnn{}", build->cudnn->major());
  }

  const PackageIndex* index_in_use(const Installation& step, const std::string& package) const {
    const auto* tied = tied_index(step, markers_, package);
    const auto* index = tied != nullptr ? tied : first_where(step.indexes, [](const PackageIndex& it) {
      return it.use != PackageIndex::Use::by_name && !it.tag().empty();
    });
    return index != nullptr && !index->tag().empty() ? index : nullptr;
  }

  // An index that is there is kept, for it may be a mirror, and others may be tied to it. Gives its new name.
  std::string retarget(const Installation& step, const PackageIndex& index, const std::string& tag) {
    const auto with_tag = [&](std::string text) {
      const auto at = lower(text).rfind(index.tag());
      return at == std::string::npos ? text : text.replace(at, index.tag().size(), tag);
    };
    splicer_.replace(index.spot, with_tag(index.spot.text));
    if (!index.spot.text.contains(index.tag())) splicer_.give_up();
    auto name = with_tag(index.name);
    if (index.name.empty() || find_by(step.indexes, &PackageIndex::name, name) != nullptr) return index.name;
    for (const auto& mention : index.mentions) splicer_.replace(mention, in_quotes(name));
    return name;
  }

  void add_option(const Installation& step, const Spot& spot, const action::Index& index) {
    const std::string name = index.is_flat ? "--find-links" : "--extra-index-url";
    if (spot.syntax == Syntax::quoted && spot.where.name != manifest_.file) return splicer_.give_up();
    if (spot.syntax == Syntax::line || spot.syntax == Syntax::yaml_item) {
      if (!has(indexed_, &step)) splicer_.insert_before(spot, format("{} {}", name, index.url));
    } else if (!has(indexed_, &step)) {
      splicer_.insert_before(spot, spelled(format("{}={}", name, index.url), spot));
      if (step.tool == Installer::uv)
        splicer_.insert_before(spot, spelled("--index-strategy=unsafe-best-match", spot));
    }
    add_once(indexed_, &step);
  }

  // Gives the field that ties it, where that stands in the package's own entry.
  std::string tie(const Installation& step, const Want& beside, const Ask& ask) {
    const auto& index = *ask.index;
    const auto& file = step.project;
    if (step.tool == Installer::pixi) {
      if (!is_in_table(beside.spot)) splicer_.give_up();
      return format("index = {}", in_quotes(index.url));
    }
    const auto* known = find_by(step.indexes, &PackageIndex::url, index.url);
    const auto [entry, is_new] = names_.try_emplace(
        {&step, index.url}, known != nullptr && !known->name.empty() ? known->name : index.name);
    const auto name = in_quotes(entry->second);
    const bool is_uv = step.tool == Installer::uv;
    if (is_new && (known == nullptr || known->name.empty())) {
      splicer_.add_at_end(
          file, {"", is_uv ? "[[tool.uv.index]]" : "[[tool.poetry.source]]", "name = " + name,
                 "url = " + in_quotes(index.url), is_uv ? "explicit = true" : "priority = \"explicit\""});
      if (index.is_flat) is_uv ? splicer_.add_at_end(file, {"format = \"flat\""}) : splicer_.give_up();
    }
    if (!is_uv && is_in_table(beside.spot)) return "source = " + name;
    // A Mac has no such build, and goes on taking the usual one.
    splicer_.add_to_table(
        file, is_uv ? "[tool.uv.sources]" : "[tool.poetry.dependencies]",
        is_uv ? format("{} = {{ index = {}, marker = \"sys_platform != 'darwin'\" }}", ask.wanted.name, name)
              : format("{} = {{ source = {} }}", ask.wanted.name, name));
    return "";
  }

  std::string choose_index(const Installation& step, const Want& beside, const Ask& ask) {
    const auto* present = index_in_use(step, ask.wanted.name);
    const auto* build = build_for(ask);
    if (present != nullptr && build != nullptr && !(ask.index && ask.index->is_flat)) {
      const auto name = retarget(step, *present, build->variant);
      if (ask.index) names_[{&step, ask.index->url}] = name;
      add_once(indexed_, &step);
    }
    if (!ask.index || (present != nullptr && !ask.index->is_flat)) return "";
    if (!step.project.empty() && beside.spot.where.name == step.project) return tie(step, beside, ask);
    add_option(step, beside.spot, *ask.index);
    return "";
  }

  void write(const Installation& step, const Want& beside, Ask ask, bool replaces) {
    add_once(changed_, &step);
    const auto& spot = beside.spot;
    Strings fields;
    if (ask.manager == Manager::pip) fields.push_back(choose_index(step, beside, ask));
    // A tie tells the build, and the release alone serves every platform.
    const auto* index = index_in_use(step, ask.wanted.name);
    if ((!step.project.empty() && !(ask.index && ask.index->is_flat)) ||
        (index != nullptr && index->use == PackageIndex::Use::main &&
         !any_where(step.indexes, &PackageIndex::is_mirror)))
      ask.wanted.clauses = before(ask.wanted.clauses, "+");
    for (const auto& extra : replaces ? beside.wanted.extras : Strings{}) {
      if (!chooses_build(extra)) add_once(ask.wanted.extras, extra);
    }
    if (beside.role == Want::Role::constraint) ask.wanted.extras.clear();
    if (is_in_table(spot)) return write_entry(beside, ask, std::move(fields), replaces);
    auto text = ask.manager == Manager::pip ? requirement_text(ask.wanted) : conda_text(ask.wanted);
    if (replaces && !beside.wanted.marker.empty()) text += " ; " + beside.wanted.marker;
    replaces ? splicer_.replace(spot, spelled(text, spot))
             : splicer_.insert_before(spot, spelled(text, spot));
  }

  static std::string conda_text(const Dependency& wanted) {
    const auto version = before(wanted.clauses, " ");
    const auto build = after(wanted.clauses, " ");
    const bool is_bare = !version.empty() && (is_digit(version[0]) || version == "*");
    return format("{}{}{}{}{}", wanted.name, is_bare ? "=" : "",
                  is_bare && version != "*" ? trim(version, ".*") : version, build.empty() ? "" : "=", build);
  }

  // In Poetry's and pixi's tables.
  void write_entry(const Want& beside, const Ask& ask, Strings fields, bool replaces) {
    const auto set = [&](const char* key, const Spot& spot, const std::string& value, bool is_needed) {
      if (replaces && !spot.text.empty()) return splicer_.replace(spot, value);
      if (is_needed) fields.push_back(format("{} = {}", key, value));
    };
    Strings extras;
    for (const auto& it : ask.wanted.extras) extras.push_back(in_quotes(it));
    const auto build = after(ask.wanted.clauses, " ");
    set("extras", beside.extras, format("[{}]", join(extras, ", ")), !extras.empty());
    set("build", beside.build, in_quotes(build.empty() ? "*" : build), !build.empty());
    std::erase(fields, "");
    fields.insert(fields.begin(),
                  in_quotes(ask.wanted.clauses.empty() ? "*" : before(ask.wanted.clauses, " ")));
    const bool is_bare = fields.size() == 1 || (replaces && beside.spot.syntax == Syntax::field);
    const auto value = is_bare ? join(fields, ", ") : format("{{ version = {} }}", join(fields, ", "));
    replaces ? splicer_.replace(beside.spot, value)
             : splicer_.add_line_before(beside.spot.where, format("{} = {}", ask.wanted.name, value));
  }

  void change_solver(const Installation& step, const Revision& revision) {
    if (!any_where(step.wants, [](const Want& it) { return it.manager == Manager::conda; })) return;
    const auto is_it = [&](const Want& it) { return it.wanted.name == revision.channel; };
    bool is_there = revision.channel.empty() || any_where(step.channels, is_it);
    for (const auto& channel : step.channels) {
      const auto& spot = channel.spot;
      if (!has(revision.dropped_channels, channel.wanted.name)) continue;
      // On a command line a channel follows its option, which has to be given something.
      const bool takes_its_place = !std::exchange(is_there, true) || spot.syntax == Syntax::word;
      takes_its_place ? splicer_.replace(spot, spelled(revision.channel, spot)) : splicer_.remove(spot);
    }
    if (!is_there && step.channels.empty()) splicer_.give_up();
    if (!is_there && !step.channels.empty()) {
      const auto& first = step.channels.front().spot;
      splicer_.insert_before(first,
                             spelled(revision.channel, first) + (first.syntax == Syntax::word ? " -c" : ""));
    }
    if (step.tool != Installer::pixi || !revision.assumed_cuda) return;
    const auto cuda = in_quotes(revision.assumed_cuda->str());
    if (step.assumed_cuda) return splicer_.replace(step.assumed_cuda_spot, cuda);
    splicer_.add_to_table(step.project,
                          lower(file_name(step.project)).starts_with("pixi")
                              ? "[system-requirements]"
                              : "[tool.pixi.system-requirements]",
                          "cuda = " + cuda);
  }

  void add_relock(const Installation& step, Actions& actions) const {
    if (!step.lock && !step.has_hashes) return;
    auto words = step.relock;
    const auto& file = step.wants.front().spot.where.name;
    if (words.empty()) words = {"uv", "pip", "compile", "--generate-hashes", file, "-o", file};
    if (has(words, "compile") && has(indexed_, &step)) {
      add_once(words, "--emit-index-url");
      if (!has(words, "--index-strategy")) append(words, {"--index-strategy", "unsafe-best-match"});
    }
    add_once(actions, Action(action::Relock{std::move(words)}));
  }

  Splicer splicer_;
  const Manifest& manifest_;
  const Forecast& present_;
  MarkerContext markers_;
  std::map<std::uint64_t, Base> bases_;  // by line
  std::vector<const Installation*> changed_, indexed_;
  std::map<std::pair<const Installation*, std::string>, std::string> names_;  // of indexes, by their URLs
};

}  // namespace

std::optional<Revised> revise(Documents& documents, const Manifest& manifest, const Forecast& present,
                              const Revision& revision) {
  return Reviser(documents, manifest, present).run(revision);
}

}  // namespace cuwhy
