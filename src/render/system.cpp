#include "render/system.hpp"

#include <ranges>

#include "base/lists.hpp"

namespace cuwhy {
namespace {

using StepKind = action::SystemStep::Kind;

std::string package_name(const Setup& setup, const Distribution& distribution, const std::string& name) {
  const auto* entry =
      first_where(distribution.packages, [&](const std::string& it) { return before(it, " ") == name; });
  // One that has its own name for g++ has its own for g++-12 too, which is not known.
  const auto is_unversioned = [&](const std::string& it) {
    return name.starts_with(format("{}-", before(it, " "))) && is_digit(name.back());
  };
  if (entry == nullptr && any_where(distribution.packages, is_unversioned)) return "";
  const auto python = setup.python ? value_of(setup.python->version) : std::nullopt;
  return entry != nullptr ? replace_all(after(*entry, " "), "{}", python.value_or(Version{3}).first(2).str())
                          : name;
}

// A step for this very subject goes before the general one.
std::string look_up(const StepCommands& table, const std::string& key, const std::string& subject) {
  auto found = table.find(key + '_' + subject);
  if (found == table.end()) found = table.find(key);
  return found == table.end()
             ? ""
             : replace_all(replace_all(found->second, "{branch}", before(subject, ".")), "{}", subject);
}

}  // namespace

std::vector<Instruction> system_instructions(const Setup& setup, const action::SystemStep& step) {
  using Type = Instruction::Type;
  const auto actor = actor_of(step);
  if (step.kind == StepKind::install_msvc)
    return {{Type::command, actor, "winget install Microsoft.VCRedist.2015+.x64"}};
  if (setup.platform().is_windows() || setup.host.is_shared ||
      (setup.host.wsl && step.kind >= StepKind::install_driver))
    return {};
  const auto* known = distribution_of(setup.host);
  const auto& distribution = known != nullptr ? *known : distributions().front();
  const auto subject = step.kind == StepKind::install_package
                           ? package_name(setup, distribution, step.subject)
                       : step.subject == "$(uname -r)" ? step.subject
                                                       : quote(step.subject, shell_of(setup));
  if (step.kind == StepKind::install_package && subject.empty()) return {};
  const auto installed =
      value_of(setup.driver.version).or_else([&] { return setup.kernel.module.version; }).value_or(Version{});
  const bool is_beyond =
      distribution.own_drivers && leading_number(subject) > distribution.own_drivers &&
      (step.kind == StepKind::install_driver ||
       (step.kind == StepKind::install_closed && installed.major() > distribution.own_drivers));
  const auto key =
      format("{}{}", action::step_keys[static_cast<std::size_t>(step.kind)], is_beyond ? "_beyond" : "");
  std::vector<Instruction> all;
  // A container shows its image's distribution, and its commands are typed elsewhere.
  if (auto words = look_up(distribution.preparations, key, subject); !words.empty() && !step.is_outside)
    all.push_back({Type::manual, actor, std::move(words)});
  if (auto text = look_up(step.is_outside ? general_steps() : distribution.steps, key, subject);
      !text.empty())
    all.push_back({step.is_outside ? Type::flag : Type::command, actor, std::move(text)});
  return all;
}

const Distribution* distribution_of(const Host& host) {
  for (const auto& id : host.distribution) {
    const auto latest_first = std::views::reverse(distributions());
    if (const auto* found = first_where(latest_first, [&](const Distribution& it) {
          return has(it.ids, id) && it.since <= host.distribution_release;
        }))
      return found;
  }
  return nullptr;
}

}  // namespace cuwhy
