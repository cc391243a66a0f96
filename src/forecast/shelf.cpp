#include "forecast/shelf.hpp"

#include <ranges>

#include "base/lists.hpp"
#include "packaging/package_version.hpp"
#include "plan/choices.hpp"
#include "setup/wheels.hpp"

namespace cuwhy {
namespace {

// The framework whose own indexes have this package too.
const FrameworkInfo* host_on_indexes(const std::string& name) {
  const auto* extension = find_extension(name);
  const auto* host =
      extension != nullptr && !extension->stamp.empty() ? &traits_of(extension->host) : host_of_package(name);
  return host != nullptr && host->tags_agree ? host : nullptr;
}

std::string python_clauses(const Published& release) {
  if (!release.python) return release.requires_python;
  const auto& [first, last] = *release.python;
  return format(">={},<{}.{}", first, last.major(), last.minor() + 1);
}

}  // namespace

bool is_selected(const Installation& step, const std::string& group) {
  return group.empty() || has(step.groups, group) ||
         (step.takes_all_extras &&
          any_where(step.wants, [&](const Want& it) { return it.is_optional && it.group == group; }));
}

bool holds_in(const Installation& step, const MarkerContext& markers, const std::string& marker) {
  if (marker.empty()) return true;
  Strings extras;
  for (const auto& it : Marker::parse(marker).transform(&Marker::extras).value_or(Strings{})) {
    const auto prefix = step.lock ? step.lock->extra_prefix : "";
    if (is_selected(step, it.starts_with(prefix) ? it.substr(prefix.size()) : it)) extras.push_back(it);
  }
  // `extra != NAME` has to fail for one that is chosen.
  for (const auto& group : step.groups) {
    const auto name = (step.lock ? step.lock->extra_prefix : "") + group;
    if (marker.contains('\'' + name + '\'') || marker.contains('"' + name + '"')) add_once(extras, name);
  }
  if (extras.empty()) extras.emplace_back();
  return any_where(extras, [&](const std::string& it) { return markers.holds(marker, it) != Answer::no; });
}

const PackageIndex* tied_index(const Installation& step, const MarkerContext& markers,
                               const std::string& package) {
  // A tie binds only what the project itself asks for.
  const auto* tie = first_where(step.ties, [&](const Tie& it) {
    return it.package == package && is_selected(step, it.group) && holds_in(step, markers, it.marker);
  });
  const auto is_asked = [&](const Want& it) {
    return it.wanted.name == package && it.role != Want::Role::constraint;
  };
  return tie != nullptr && any_where(step.wants, is_asked)
             ? find_by(step.indexes, &PackageIndex::name, tie->index)
             : nullptr;
}

std::vector<Dependency> requirements_of(const MarkerContext& markers, const std::string& name,
                                        const Published& release) {
  std::vector<Dependency> requirements;
  for (const int place : release.requirements) {
    auto it = markers.dependency_that_matters(published(name).lines.at(static_cast<std::size_t>(place)));
    if (it && it->applies != Answer::no) requirements.push_back(*std::move(it));
  }
  return requirements;
}

Shelf::Shelf(Stock& stock, const Installation& step)
    : stock_(stock), step_(step), markers_(stock.setup().host, stock.setup().python) {}

bool Shelf::lists(const std::string& name) {
  if (is_published(name)) return true;
  const auto* carrier = find_carrier(name);
  return carrier != nullptr && !carrier->empty();
}

const Build* Shelf::build_at(const FrameworkInfo& host, const Version& release,
                             const std::string& tag) const {
  const auto builds = matching_builds(host.id, release, tag, wheel_platform(stock_.setup().host));
  return builds.empty() ? nullptr : builds.front();
}

void Shelf::add_from_index(const std::string& name, const std::string& tag, std::vector<Release>& releases) {
  const auto& host = *host_on_indexes(name);
  const auto& core = host.packages.front();
  const auto python = python_of(stock_.setup());
  std::vector<const Published*> hosts;
  for (const auto& it : published(core).releases) {
    if (!tag.starts_with("cu") || build_at(host, it.number(), tag) != nullptr) hosts.push_back(&it);
  }
  for (const auto& it : std::views::reverse(published(name).releases)) {
    const auto requirements = name == core ? std::vector<Dependency>{} : requirements_of(markers_, name, it);
    const auto* tie = find_by(requirements, &Dependency::name, core);
    const auto is_its_host = [&](const Published* other) {
      return name == core ? other == &it
                          : (tie == nullptr || stock_.allows(tie->clauses, other->version)) &&
                                goes_with(host.id, other->number(), name, it.number());
    };
    if (!any_where(hosts, is_its_host)) continue;
    const bool is_tagged = name == core || extension_traits(name).beside_host;
    releases.push_back({.version = is_tagged ? format("{}+{}", it.version, tag) : it.version,
                        .tag = tag,
                        .published = &it,
                        .fits = !python || !it.python || it.python->holds(python->first(2))});
  }
}

const std::vector<Release>& Shelf::releases(const std::string& name) {
  using enum PackageIndex::Use;
  const auto [entry, is_new] = releases_.try_emplace(name);
  auto& releases = entry->second;
  if (!is_new) return releases;
  if (!is_published(name)) {
    const auto python = python_of(stock_.setup());
    for (const auto& row : std::views::reverse(*find_carrier(name))) {
      for (const auto& version : std::views::reverse(row.versions))
        releases.push_back(
            {.version = version, .carrier = &row, .fits = !python || allows_python(row.python, *python)});
    }
    return releases;
  }
  bool is_on_usual = true;
  if (host_on_indexes(name) != nullptr) {
    const auto* tied = tied_index(step_, markers_, name);
    const bool compares = step_.tool == Installer::pip || step_.compares_indexes;
    // It brings back the usual index that a main one has replaced, and uv asks it first.
    const bool has_extra_mirror =
        any_where(step_.indexes, [](const PackageIndex& it) { return it.use == extra && it.is_mirror(); });
    for (const auto& index : step_.indexes) {
      if (index.tag().empty() || (tied != nullptr ? &index != tied : index.use == by_name) ||
          (!is_on_usual && index.use != extra))
        continue;
      if (index.use == main && tied == nullptr && has_extra_mirror) {
        if (compares) add_from_index(name, index.tag(), releases);
        continue;
      }
      add_from_index(name, index.tag(), releases);
      is_on_usual = is_on_usual && (index.use == links || (index.use == extra && compares));
      if (!is_on_usual && !compares) break;
    }
  }
  for (const auto& it : std::views::reverse(published(name).releases)) {
    if (is_on_usual && !it.yanked)
      releases.push_back({.version = it.version, .published = &it, .fits = !stock_.object_to(it)});
  }
  if (any_where(releases, [](const Release& it) { return !it.tag.empty(); }))
    std::ranges::stable_sort(releases, std::greater{},
                             [](const Release& it) { return PackageVersion::parse(it.version); });
  return releases;
}

Release Shelf::unlisted(const std::string& name, const std::string& version) {
  Release release{.version = version, .tag = std::string(after(version, "+"))};
  release.published = stock_.find_published(name, before(version, "+"));
  // A carrier's requirements change seldom, so the release before it stands in.
  const auto& known = releases(name);
  const auto* nearest = first_where(
      known, [&](const Release& it) { return Version::parse(it.version) <= Version::parse(version); });
  if (!known.empty()) release.carrier = (nearest != nullptr ? nearest : &known.back())->carrier;
  // Where one index is all there is, so is its build.
  if (release.tag.empty() && !known.empty() &&
      std::ranges::all_of(known, [](const Release& it) { return !it.tag.empty(); }))
    release.tag = known.front().tag;
  return release;
}

const Package& Shelf::open(const std::string& name, const Release& release) {
  if (release.package != nullptr) return *release.package;
  const auto [entry, is_new] = opened_.try_emplace({name, release.version, release.tag});
  auto& package = entry->second;
  if (!is_new) return package;
  package = {.name = name, .version = release.version};
  for (const auto& line : release.carrier != nullptr ? release.carrier->requirements : Strings{}) {
    if (auto it = markers_.dependency_from(line); it && it->applies != Answer::no)
      package.requirements.push_back(*std::move(it));
  }
  if (release.published != nullptr) {
    package.requirements = requirements_of(markers_, name, *release.published);
    package.python = python_clauses(*release.published);
    if (!stock_.setup().platform().is_windows())
      package.variant = stock_.release(name, *release.published).variant;
  }
  if (release.tag.empty()) return package;
  package.variant = release.version.contains('+') ? "" : release.tag;
  const auto* host = host_of_package(name);
  if (host == nullptr || !host->brings_libraries) return package;
  const auto number = package.number().value_or(Version{});
  const auto* build = release.tag.starts_with("cu") ? build_at(*host, number, release.tag) : nullptr;
  if (build == nullptr) {
    std::erase_if(package.requirements, [](const Dependency& it) { return is_nvidias(it.name); });
  } else if (!build->index.empty()) {
    const Framework framework{
        .id = host->id, .package = name, .version = {{number}}, .cuda = {{build->cuda}}};
    package.requirements =
        from_other_index(stock_, {Choice::Source::other_index, framework, number, build}, name).requirements;
  }
  return package;
}

}  // namespace cuwhy
