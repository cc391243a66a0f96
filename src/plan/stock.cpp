#include "plan/stock.hpp"

#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "plan/jetson.hpp"
#include "setup/queries.hpp"
#include "setup/wheels.hpp"

namespace cuwhy {
namespace {

// The catalog's platform stands in for one that is not known.
Host assumed(Host host) {
  if (host.system == Host::System::unknown) host.system = Host::System::linux_gnu;
  if (host.machine.empty()) host.machine = "x86_64";
  return host;
}

// Some do not say which releases of their host they are for. One that another package brings, and that does
// without its compiled code, is that package's to choose.
void add_unstated_host(const Setup& setup, Package& package) {
  const auto& info = extension_traits(package.name);
  const auto clauses = entry_for(info.hosts, package.number().value_or(Version{}));
  if (!clauses.empty() && !package.is_from_checkout() &&
      (info.loss != Loss::silent || !is_required(setup, package.name)))
    package.requirements.push_back(
        {.name = traits_of(info.host).packages.front(), .clauses = clauses, .applies = Answer::yes});
}

}  // namespace

Stock::Stock(const Setup& setup) : setup_(setup), markers_(assumed(setup.host), setup.python) {
  for (const auto& package : setup.packages) {
    if (is_pips(package) || setup.knowledge.is_hearsay) installed_.emplace(package.name, package);
  }
  for (auto& [name, package] : installed_) {
    const auto* published = setup.knowledge.is_hearsay && package.manager == Manager::pip
                                ? find_published(name, before(package.version, "+"))
                                : nullptr;
    if (published == nullptr) {
      add_unstated_host(setup_, package);
      continue;
    }
    package.requirements = release(name, *published).requirements;
    if (package.version.contains('+'))
      std::erase_if(package.requirements, [](const Dependency& it) { return is_nvidias(it.name); });
  }
}

const Package* Stock::installed(std::string_view name) const {
  const auto found = installed_.find(name);
  return found != installed_.end() ? &found->second : nullptr;
}

const Package* Stock::conda_record(std::string_view name) const {
  return first_where(setup_.packages,
                     [&](const Package& it) { return it.name == name && !it.build.empty(); });
}

const Package& Stock::release(const std::string& name, const Published& published) {
  const auto [entry, added] = releases_.try_emplace(&published);
  auto& package = entry->second;
  if (!added) return package;
  package = {.name = name, .version = published.version, .variant = published.built};
  if (takes_arm_wheels(setup_.host) && published.arm_cuda.empty()) package.variant.clear();
  const auto& lines = cuwhy::published(name).lines;
  for (const int place : published.requirements) {
    const auto& line = lines.at(static_cast<std::size_t>(place));
    const auto [parsed, is_new] = lines_.try_emplace(&line);
    if (is_new) parsed->second = markers_.dependency_that_matters(line);
    if (parsed->second) package.requirements.push_back(*parsed->second);
  }
  add_unstated_host(setup_, package);
  return package;
}

std::vector<Dependency> Stock::nvidia_wheels_of(const std::string& name, const Published& published) {
  auto needed = release(name, published).requirements;
  if (takes_arm_wheels(setup_.host)) {
    const MarkerContext on_x86(assumed({}), setup_.python);
    needed.clear();
    for (const int place : published.requirements) {
      if (auto it = on_x86.dependency_that_matters(
              cuwhy::published(name).lines.at(static_cast<std::size_t>(place))))
        needed.push_back(*std::move(it));
    }
  }
  std::erase_if(needed, [](const Dependency& it) { return !is_nvidias(it.name); });
  return needed;
}

const Published* Stock::find_published(std::string_view name, std::string_view version) const {
  const auto& releases = published(name).releases;
  return find_by(releases, &Published::version, version);
}

std::optional<Objection> Stock::object_to(const Published& published) const {
  if (const auto python = python_of(setup_)) {
    if (published.python && !published.python->holds(python->first(2)))
      return objection::OtherPython{*published.python, python->first(2)};
    if (!allows_python(published.requires_python, *python))
      return objection::OtherPython{.present = python->first(2), .clauses = published.requires_python};
  }
  if (setup_.platform().is_windows())
    return published.on_windows ? std::nullopt : std::optional<Objection>(objection::NoBuild{});
  const bool is_arm = takes_arm_wheels(setup_.host);
  if (is_arm && !published.on_arm) return objection::NoBuild{};
  if (!published.arm_sass.empty() && !published.arm_cuda.empty() &&
      jetson_cannot_run(setup_, published.arm_cuda.front(), published.arm_sass))
    return objection::NoBuild{};
  const auto& glibc = is_arm && published.arm_glibc ? published.arm_glibc : published.glibc;
  if (glibc && setup_.host.glibc && setup_.host.glibc->value < *glibc) return objection::OldGlibc{*glibc};
  return std::nullopt;
}

const std::vector<Version>& Stock::cudas_of(const Published& published) const {
  static const std::vector<Version> none;
  if (setup_.platform().is_windows()) return published.windows_cuda;
  if (published.cuda_glibc && setup_.host.glibc && setup_.host.glibc->value < *published.cuda_glibc)
    return none;
  return takes_arm_wheels(setup_.host) ? published.arm_cuda : published.cuda;
}

bool Stock::concerns(const std::string& name) {
  const auto [entry, is_new] = concerns_.try_emplace(name);
  if (is_new) entry->second = is_published(name) || is_nvidias(name) || bears_on_gpus(name);
  return entry->second;
}

bool Stock::allows(const std::string& clauses, const std::string& version) {
  if (clauses.empty() || version.empty() || !is_digit(version[0])) return true;
  const auto [entry, added] = clauses_.try_emplace(clauses);
  auto& [set, answers] = entry->second;
  if (added) set = SpecifierSet::parse(clauses);
  const auto [answer, is_new] = answers.try_emplace(version, true);
  if (is_new && set) answer->second = set->contains(version);
  return answer->second;
}

std::optional<Version> python_of(const Setup& setup) {
  const auto version = setup.python ? value_of(setup.python->version) : std::nullopt;
  return version && version->size() > 1 ? version : std::nullopt;
}

const Dependency* tie_to_host(const Package& package, const FrameworkInfo& host) {
  return first_where(package.requirements,
                     [&](const Dependency& it) { return it.is_needed() && host.is_package(it.name); });
}

bool is_part_of(const FrameworkInfo& info, std::string_view package) {
  return info.is_package(package) || info.is_plugin(package);
}

bool is_nvidias(std::string_view package) {
  return package.starts_with("nvidia-") || package.starts_with("cuda-");
}

}  // namespace cuwhy
