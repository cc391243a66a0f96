#include "forecast/proposals.hpp"

#include <ranges>

#include "base/lists.hpp"
#include "catalog/kinds.hpp"
#include "diagnose/compatibility.hpp"
#include "forecast/conda.hpp"
#include "manifest/bases.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

void ask_conda(Revision& revision, const std::string& spec) {
  if (const auto wanted = conda_dependency(spec)) revision.asks.push_back({*wanted, Manager::conda});
}

// What steers a framework's own channel only stands in the way on conda-forge.
void move_to_community(const FrameworkInfo& info, Revision& revision) {
  revision.channel = community_channel;
  for (const auto& channel : channels()) {
    if (channel.framework != info.id) continue;
    append(revision.drops, channel.cpu_selectors);
    if (channel.selector.empty()) continue;
    append(revision.drops, {channel.selector, channel.old_selector});
    append(revision.dropped_channels, {channel.name, channel.needs_one_of.front(), "defaults"});
  }
}

void add_change(const action::ChangeProject& change, Revision& revision) {
  for (const auto& [entry, index] : change.additions) {
    if (!any_where(revision.asks,
                   [&](const Revision::Ask& it) { return it.wanted.name == entry.wanted.name; }))
      revision.asks.push_back({entry.wanted, Manager::pip, index});
  }
  // The framework settles the index, before its companions ask for it.
  std::ranges::stable_partition(
      revision.asks, [](const Revision::Ask& it) { return host_of_package(it.wanted.name) != nullptr; });
  for (const auto& entry : change.removals) revision.drops.push_back(entry.wanted.name);
  for (const auto& package : change.uninstalls) revision.drops.push_back(package.name);
  for (const auto& spec : change.conda) {
    ask_conda(revision, spec);
    if (const auto* info = framework_of_package(name_in_requirement(spec)))
      move_to_community(*info, revision);
  }
  std::erase_if(revision.drops, [&](const std::string& name) {
    return any_where(revision.asks, [&](const Revision::Ask& it) { return it.wanted.name == name; });
  });
  if (change.cuda) revision.assumed_cuda = change.cuda->first(2);
}

// One proposal for each CUDA that the release has on its framework's own channel, the newest first.
void add_selectors(const CondaChannel& channel, const Framework& framework,
                   std::vector<Proposal>& proposals) {
  const auto& release = framework.version->value;
  const bool is_new = release >= channel.selector_since;
  const auto& selector = is_new ? channel.selector : channel.old_selector;
  auto builds = builds_on(framework.id, linux_platform.id);
  std::erase_if(builds, [&](const Build* it) { return !it->releases.holds(release); });
  std::ranges::stable_sort(builds, std::greater{}, &Build::cuda);
  for (const auto* build : builds) {
    const auto spec = format("{}={}", selector, build->cuda.first(2));
    Proposal proposal{{.drops = channel.cpu_selectors},
                      {{{Aim::ask_for_build, {spec}, {}, {}, {party_of(framework)}}}}};
    ask_conda(proposal.revision, spec);
    if (is_new) proposal.revision.drops.push_back(channel.old_selector);
    if (is_new) proposal.revision.channel = channel.needs_one_of.front();
    proposals.push_back(std::move(proposal));
  }
}

Proposal community_build(const Setup& setup, const FrameworkInfo& info) {
  const auto spec = info.conda.front() + "=*=*cuda*";
  // The catalog knows which GPUs a build has only within the majors that it lists.
  Version newest;
  for (const auto& it : conda_builds()) {
    if (it.package == info.conda.front()) newest = std::max(newest, it.cuda.first(1));
  }
  const auto cuda = std::min(driver_cuda(setup).value_or(newest).first(1), newest);
  Proposal proposal{{.assumed_cuda = cuda}, {{{Aim::ask_for_build, {spec}, {}, {}, {{info.id}}}}}};
  if (setup.python->installer != Installer::pixi)
    proposal.fix.purposes.push_back({.aim = Aim::assume_cuda, .version = cuda});
  ask_conda(proposal.revision, spec);
  ask_conda(proposal.revision, format("cuda-version={}", cuda));
  move_to_community(info, proposal.revision);
  return proposal;
}

// pip's are built for pip's framework.
Proposal companions_from_conda(const Setup& setup, const Framework& framework) {
  Proposal proposal;
  for (const auto& it : setup.packages) {
    const auto& info = extension_traits(it.name);
    if (it.manager != Manager::pip || !info.beside_host || info.host != framework.id) continue;
    proposal.revision.drops.push_back(it.name);
    ask_conda(proposal.revision, it.name);
  }
  proposal.fix.purposes = {
      {.aim = Aim::install_companions, .names = proposal.revision.drops, .parties = {party_of(framework)}}};
  return proposal;
}

std::vector<Base> changeable_bases(const Manifest& manifest) {
  std::vector<Base> bases = {*manifest.base};
  for (const auto& step : manifest.steps) {
    if (!any_where(bases, [&](const Base& it) { return it.spot.where == step.base->spot.where; }))
      bases.push_back(*step.base);
  }
  std::erase_if(bases, [](const Base& it) {
    return !it.cuda || it.spot.text.empty() || it.kind == Base::Kind::unknown;
  });
  return bases;
}

// False if there is no such image.
bool move_base(Base& base, const CudaImage* row, bool with_libraries, bool compiles) {
  if (with_libraries && base.flavour == Base::Flavour::base) base.flavour = Base::Flavour::runtime;
  if (compiles) base.flavour = Base::Flavour::devel;
  if (base.kind != Base::Kind::toolkit) return true;
  const bool needs_cudnn = with_libraries || !base.cudnn_word.empty();
  if (row == nullptr && needs_cudnn && base.cudnn_word.empty()) row = cuda_image(base);
  if (row == nullptr) return true;
  base.cuda = row->version;
  if (needs_cudnn) base.cudnn_word = row->cudnn_tag;
  return has(row->systems, base.system) && (!needs_cudnn || row->cudnn);
}

// Null, for the release in use, and then the last patch of each, since NVIDIA deletes the others' tags first.
std::vector<const CudaImage*> images_near(const Version& cuda) {
  std::vector<const CudaImage*> rows;
  for (const auto& row : std::views::reverse(images().cudas)) {
    if (rows.empty() || rows.back()->version.first(2) != row.version.first(2)) rows.push_back(&row);
  }
  std::ranges::stable_sort(rows, {}, [&](const CudaImage* it) {
    return std::pair(std::abs(it->version.major() - cuda.major()),
                     std::abs(it->version.minor() - cuda.minor()));
  });
  rows.insert(rows.begin(), nullptr);
  return rows;
}

bool compiles_on(const Base& base, const Manifest& manifest, const Setup& setup) {
  const auto is_compiled = [&](const Want& it) {
    return find_by(setup.builders, &Builder::name, it.wanted.name) != nullptr;
  };
  return any_where(manifest.steps, [&](const Installation& step) {
    return step.base->spot.where == base.spot.where && any_where(step.wants, is_compiled);
  });
}

// Without what the other base is to supply.
Proposal for_other_base(Proposal proposal) {
  proposal.revision.variables.clear();
  std::erase_if(proposal.fix.purposes, [&](const Purpose& it) {
    return is_one_of(it.aim, Aim::set_variable, Aim::install_nvcc, Aim::load_once_installed) ||
           (proposal.needs_libraries &&
            is_one_of(it.aim, Aim::install_for_framework, Aim::install_for_cuda, Aim::install_fitting));
  });
  if (proposal.needs_libraries)
    std::erase_if(proposal.revision.asks, [](const Revision::Ask& it) { return is_nvidias(it.wanted.name); });
  return proposal;
}

}  // namespace

std::optional<Proposal> proposal_from(const Manifest& manifest, const Forecast& present, const Fix& plan) {
  Proposal proposal{.fix = plan};
  proposal.fix.actions.clear();
  for (const auto& step : plan.actions) {
    const auto* setting = std::get_if<action::SetVariable>(&step);
    const auto* install = std::get_if<action::Install>(&step);
    if (const auto* change = std::get_if<action::ChangeProject>(&step)) {
      add_change(*change, proposal.revision);
    } else if (setting != nullptr && manifest.base && setting->value && !setting->goes_first) {
      proposal.revision.variables[setting->name] = *setting->value;
    } else if (install != nullptr && install->manager == Manager::pip &&
               install->way == action::Install::Way::resolve) {
      for (const auto& text : install->requirements)
        proposal.revision.asks.push_back({MarkerContext().dependency_from(text).value_or(Dependency{})});
    } else if (std::holds_alternative<action::LeadWithWheels>(step)) {
      proposal.needs_libraries = true;
      std::erase_if(proposal.fix.purposes, [](const Purpose& it) { return it.aim == Aim::lead_with_wheels; });
      proposal.fix.purposes.push_back({Aim::load_once_installed});
    } else {
      return std::nullopt;
    }
  }
  // What no line asks for goes with the package that has brought it, and needs no word.
  std::erase_if(proposal.fix.purposes, [&](const Purpose& it) {
    return proposal.fix.purposes.size() > 1 &&
           is_one_of(it.aim, Aim::remove_twins, Aim::install_again, Aim::catalog_ends) &&
           (it.aim != Aim::remove_twins || !any_where(it.names, [&](const std::string& name) {
              return present.packages.contains(name) && present.packages.at(name).pick.through.empty() &&
                     !is_nvidias(name);
            }));
  });
  return proposal;
}

std::vector<Proposal> conda_proposals(const Manifest& manifest, const Setup& setup,
                                      const Findings& findings) {
  std::vector<Proposal> proposals;
  const auto* step = first_where(manifest.steps, [](const Installation& it) {
    return find_by(it.wants, &Want::manager, Manager::conda) != nullptr;
  });
  const auto* held = find_by(findings, &Finding::kind, kind::dependency_unheld);
  const auto* other = first_where(findings, [&](const Finding& it) { return &it != held && it.is_error(); });
  const auto* framework = other != nullptr ? find_installed(setup, other->framework) : nullptr;
  if (step != nullptr && framework != nullptr && framework->manager == Manager::conda) {
    const auto& info = traits_of(framework->id);
    if (other->cause() == cause::package_skew) proposals.push_back(companions_from_conda(setup, *framework));
    const auto* channel = channel_for(*step, info, value_of(framework->version).value_or(Version{}));
    if (channel != nullptr && !channel->selector.empty() && framework->version) {
      add_selectors(*channel, *framework, proposals);
    } else {
      proposals.push_back(community_build(setup, info));
    }
  }
  if (held == nullptr) return proposals;
  if (proposals.empty()) proposals.emplace_back();
  const auto& wanted = std::get<PackagePair>(held->detail).dependency;
  for (auto& [revision, fix, needs_libraries] : proposals) {
    ask_conda(revision, wanted.name + wanted.clauses);
    fix.purposes.push_back({.aim = Aim::hold_back,
                            .names = {wanted.name},
                            .version = Version::parse(trim(wanted.clauses, "<"))});
  }
  return proposals;
}

std::optional<Proposal> without_pin(const Findings& findings) {
  Strings names;
  for (const auto& finding : findings) {
    const auto* pair =
        finding.kind == kind::pins_conflict ? std::get_if<PackagePair>(&finding.detail) : nullptr;
    if (pair != nullptr && host_of_package(pair->other.name) == nullptr) add_once(names, pair->other.name);
  }
  return names.empty() ? std::nullopt
                       : std::optional(Proposal{{.drops = names}, {{{Aim::remove_twins, names}}}});
}

std::vector<Proposal> on_other_bases(const Manifest& manifest, const Setup& setup, const Proposal& proposal) {
  std::vector<Proposal> proposals;
  const auto bases = manifest.base ? changeable_bases(manifest) : std::vector<Base>{};
  if (bases.empty()) return proposals;
  const auto start = for_other_base(proposal);
  for (const auto* row : images_near(setup.frameworks.empty() ? *bases[0].cuda : cuda_in_use(setup))) {
    for (const bool with_libraries : {false, true}) {
      auto changed = start;
      Purpose purpose{Aim::change_base};
      bool exists = true;
      for (const auto& base : bases) {
        auto other = base;
        const bool is_last = base.spot.where == manifest.base->spot.where;
        if (!move_base(other, row, with_libraries && is_last, compiles_on(base, manifest, setup)))
          exists = false;
        if (image_name(other) == image_name(base)) continue;
        add_once(purpose.names, image_name(other));
        changed.revision.bases.push_back(std::move(other));
      }
      changed.fix.purposes.push_back(purpose);
      const auto is_same = [&](const Proposal& it) { return it.fix.purposes.back().names == purpose.names; };
      if (exists && !purpose.names.empty() && !any_where(proposals, is_same))
        proposals.push_back(std::move(changed));
    }
  }
  return proposals;
}

bool drop_stale_pins(const Manifest& manifest, const Forecast& present, const Forecast& changed,
                     Revision& revision) {
  const auto known = revision.drops.size();
  const auto has_moved = [](const Placed& it, const Placements& others) {
    const auto other = others.find(it.package.name);
    return other == others.end() || other->second.package.version != it.package.version;
  };
  const bool moves_framework = any_where(present.packages, [&](const auto& it) {
    return host_of_package(it.first) != nullptr && has_moved(it.second, changed.packages);
  });
  const auto is_stale = [&](const Dependency& wanted) {
    const auto requires_it = [&](const auto& it) {
      return find_by(it.second.package.requirements, &Dependency::name, wanted.name) != nullptr;
    };
    if (is_nvidias(wanted.name) && moves_framework && any_where(present.packages, requires_it)) return true;
    const auto excludes = [](const Dependency& one, const Dependency& other) {
      const auto pin = pinned_release(one);
      return pin && meets(pin->str(), other) == Answer::no;
    };
    return !is_published(wanted.name) && any_where(changed.packages, [&](const auto& it) {
      return is_published(it.first) && has_moved(it.second, present.packages) &&
             any_where(it.second.package.requirements, [&](const Dependency& need) {
               return need.is_needed() && need.name == wanted.name &&
                      (excludes(wanted, need) || excludes(need, wanted));
             });
    });
  };
  for (const auto& step : manifest.steps) {
    for (const auto& want : step.wants) {
      const auto is_asked = [&](const Revision::Ask& it) { return it.wanted.name == want.wanted.name; };
      if (want.manager == Manager::pip && !any_where(revision.asks, is_asked) && is_stale(want.wanted))
        add_once(revision.drops, want.wanted.name);
    }
  }
  return revision.drops.size() > known;
}

}  // namespace cuwhy
