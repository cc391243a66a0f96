#include "compare/compare.hpp"

#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "catalog/kinds.hpp"
#include "catalog/releases.hpp"
#include "diagnose/diagnose.hpp"
#include "diagnose/peers.hpp"
#include "plan/plan.hpp"
#include "setup/completion.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

void add_lost_gpus(Group& group, const std::vector<Group>& groups) {
  std::vector<Peers> peers;
  for (const auto& other : groups) {
    if (other.part == group.part) peers.push_back({&other.diagnosis.setup, other.nodes.size()});
  }
  auto& diagnosis = group.diagnosis;
  auto lost = check_gpu_count(diagnosis.setup, peers, group.part.has_value());
  if (!lost) return;
  Findings findings = {*std::move(lost)};
  for (const auto& verdict : diagnosis.verdicts) {
    const auto& finding = verdict.finding;
    // The node's own error says why it has none.
    if (diagnosis.setup.gpus.empty() && finding.is_error() &&
        is_one_of(finding.cause(), cause::driver_missing, cause::gpu_hidden, cause::gpu_failed,
                  cause::driver_unready))
      return;
    if (!is_one_of(finding.kind, kind::no_gpu_here, kind::job_without_gpu)) findings.push_back(finding);
  }
  diagnosis = plan(std::move(diagnosis.setup), std::move(findings));
}

// Those behind an error that not every group has.
Strings telling_traits(const std::vector<Group>& groups) {
  Strings names;
  for (const auto& group : groups) {
    for (const auto& verdict : group.diagnosis.verdicts) {
      const auto lacks_it = [&](const Group& other) {
        return !any_where(other.diagnosis.verdicts, [&](const Verdict& it) {
          return it.finding.is_error() && same_trouble(it.finding, verdict.finding);
        });
      };
      if (!verdict.finding.is_error() || !any_where(groups, lacks_it)) continue;
      for (const auto& name : traits_behind(group.diagnosis.setup, verdict.finding)) add_once(names, name);
    }
  }
  return names;
}

std::vector<Difference> differences_among(const std::vector<Group>& groups) {
  const auto telling = telling_traits(groups);
  auto names = telling;
  Strings of_packages;
  for (const auto& group : groups) {
    for (const auto& trait : group.traits) add_once(names, trait.first);
    for (const auto& package : group.diagnosis.setup.packages) {
      if (bears_on_gpus(package.name)) add_once(of_packages, package_trait(package.name));
    }
  }
  std::vector<Difference> differences;
  for (const auto& name : names) {
    Difference difference{.what = name, .explains = has(telling, name), .is_package = has(of_packages, name)};
    for (const auto& group : groups)
      difference.values.push_back(group.traits.contains(name) ? group.traits.at(name) : "-");
    if (any_where(difference.values, [&](const std::string& it) { return it != difference.values[0]; }))
      differences.push_back(std::move(difference));
  }
  return differences;
}

}  // namespace

void Comparer::add(std::string node, std::string source, Setup setup, std::optional<JobPart> part) {
  if (const auto assumed = assume_hardware(setup, driver_, gpu_); !assumed)
    return add_unread({node, assumed.error().message});
  ++name_counts_[node];
  auto traits = traits_of_machine(setup);
  if (const auto given = leading_number(value_of(setup.host.variables, "SLURM_GPUS_ON_NODE"));
      gpu_.empty() && given && std::cmp_greater(*given, setup.gpus.size()))
    traits["GPUs given by Slurm"] = std::to_string(*given);
  if (part && !part->is_alone) traits["part of the job"] = std::to_string(part->index);
  auto findings = diagnose(setup);
  std::string key;
  for (const auto& [name, value] : traits) key.append(name).append(1, '\0').append(value).append(1, '\0');
  for (const auto& finding : findings)
    key.append(finding.kind.id).append(name_of(finding.severity)).append(finding.subject);
  const auto [entry, added] = group_by_key_.try_emplace(std::move(key), comparison_.groups.size());
  if (added)
    comparison_.groups.push_back({.traits = std::move(traits),
                                  .diagnosis = plan(std::move(setup), std::move(findings)),
                                  .part = part});
  comparison_.groups[entry->second].nodes.push_back(std::move(node));
  sources_.resize(comparison_.groups.size());
  sources_[entry->second].push_back(std::move(source));
}

void Comparer::add_unread(Unread unread) {
  comparison_.unread.push_back(std::move(unread));
}

Comparison Comparer::finish() {
  auto& groups = comparison_.groups;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    auto& nodes = groups[group].nodes;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (name_counts_[nodes[i]] > 1) nodes[i] = sources_[group][i];
    }
    std::ranges::sort(nodes);
  }
  for (auto& group : groups) add_lost_gpus(group, groups);
  std::ranges::stable_sort(
      groups, {}, [](const Group& it) { return std::pair(!it.diagnosis.has_error(), it.nodes.size()); });
  comparison_.differences = differences_among(groups);
  return std::move(comparison_);
}

}  // namespace cuwhy
