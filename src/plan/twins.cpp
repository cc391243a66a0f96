// Wheels of one library for two CUDAs install the same files. Their records then say one thing and the bytes
// another, and removing either leaves the other hollow.
#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "plan/derive.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

struct Wheel {
  std::string name;
  const Component* component = nullptr;
  int cuda = 0;
};

std::vector<Wheel> wheels_of(const Draft& draft) {
  std::vector<Wheel> wheels;
  const auto add = [&](const std::string& name) {
    const auto [component, cuda] = component_of_package(name);
    const auto* package = draft.package(name);
    if (cuda && package != nullptr && package->manager == Manager::pip &&
        find_by(wheels, &Wheel::name, name) == nullptr)
      wheels.push_back({name, component, *cuda});
  };
  for (const auto& entry : draft.stock.installed()) add(entry.first);
  for (const auto& entry : draft.target.changes) add(entry.first);
  return wheels;
}

bool overwrite_each_other(const Wheel& one, const Wheel& other) {
  return one.component == other.component && one.component->wheels_collide(one.cuda, other.cuda);
}

// Who needs it. Nothing if it is only left over.
std::optional<Party> user_of(const Draft& draft, const Draft::Asks& asks, const Wheel& wheel) {
  if (const auto found = asks.find(wheel.name); found != asks.end()) {
    if (const auto* ask = first_where(found->second, &Ask::is_from_outside_nvidia)) return ask->bound.who;
  }
  const auto* choice = first_where(draft.target.choices, [&](const Choice& it) {
    // A framework with an extra for NVIDIA's wheels may have any of them from there.
    const bool may_use = wheel.component->built_against
                             ? it.framework.cudnn.has_value()
                             : has(it.traits().libraries, wheel.component->id) || it.traits().plugin;
    return it.cuda_major() == wheel.cuda && it.framework.manager == Manager::pip && may_use;
  });
  return choice != nullptr ? std::optional(choice->party()) : std::nullopt;
}

// With those of NVIDIA's wheels that would be left requiring it.
void remove_wheel(Draft& draft, const std::string& name) {
  draft.remove(name);
  for (const auto& [other, package] : draft.stock.installed()) {
    const auto needs_it = [&](const Dependency& it) { return it.name == name && it.is_needed(); };
    if (is_nvidias(other) && !draft.is_removed(other) && any_where(package.requirements, needs_it))
      remove_wheel(draft, other);
  }
}

std::optional<Objection> part_twins(Draft& draft, const Draft::Asks& asks, const Wheel& one,
                                    const Wheel& other) {
  const auto ones = user_of(draft, asks, one);
  const auto others = user_of(draft, asks, other);
  const bool is_old =
      draft.target.change_of(one.name) == nullptr && draft.target.change_of(other.name) == nullptr;
  const bool is_goal = has(draft.goal.to_satisfy, one.name) && has(draft.goal.to_satisfy, other.name);
  if (ones && others) {
    if (!is_old || is_goal) return objection::Twins{*ones, *others, one.component->id, one.cuda, other.cuda};
    draft.target.cost += cost::left_unmet;
    return std::nullopt;
  }
  if (!ones && !others && is_old && !is_goal) return std::nullopt;
  const auto rank = [&](const Wheel& it, const std::optional<Party>& user) {
    return std::tuple(user.has_value(), draft.moves(it.name), draft.package(it.name)->overwritten_by.empty(),
                      it.cuda);
  };
  const bool first_stays = rank(one, ones) > rank(other, others);
  remove_wheel(draft, first_stays ? other.name : one.name);
  draft.mark(first_stays ? one.name : other.name, Change::Kind::renew);
  return std::nullopt;
}

// XLA takes the newest CUDA's tools that it finds, whichever it was built for. While that CUDA's folder is
// there at all, a toolkit's come before its own wheel's.
void remove_newer_tools(Draft& draft, const Draft::Asks& asks, const std::vector<Wheel>& wheels) {
  const bool has_toolkit = any_where(draft.setup().libraries, [](const Library& it) {
    return it.component == "ptxas" && it.is_installed() && it.place != Library::Place::environment;
  });
  bool is_clearing = false;
  for (const auto& wheel : wheels) {
    const auto is_misled = [&](const Choice& it) {
      return has(it.traits().libraries, "ptxas") && it.cuda_major() != 0 && it.cuda_major() < wheel.cuda &&
             (!it.stays() || has(draft.goal.involved, it.framework.id));
    };
    const bool shares_folder =
        has_toolkit && wheel.component->plain_since && wheel.cuda >= *wheel.component->plain_since;
    if ((wheel.component->is_tool() || shares_folder) && any_where(draft.target.choices, is_misled) &&
        !user_of(draft, asks, wheel) && !draft.protects(wheel.name)) {
      remove_wheel(draft, wheel.name);
      is_clearing = is_clearing || shares_folder;
    }
  }
  // Those that hold only headers.
  for (const auto& [name, package] : draft.stock.installed()) {
    if (is_clearing && name.starts_with("nvidia-cuda-") && !name.contains("-cu1") &&
        component_of_package(name).component == nullptr && !draft.protects(name) &&
        !(asks.contains(name) && any_where(asks.at(name), &Ask::is_from_outside_nvidia)))
      remove_wheel(draft, name);
  }
}

}  // namespace

std::optional<Objection> clear_twins(Draft& draft) {
  const auto asks = draft.asks();
  const auto wheels = wheels_of(draft);
  for (const auto& one : wheels) {
    for (const auto& other : wheels) {
      if (&one >= &other || !overwrite_each_other(one, other) || draft.is_removed(one.name) ||
          draft.is_removed(other.name))
        continue;
      if (auto reason = part_twins(draft, asks, one, other)) return reason;
    }
  }
  remove_newer_tools(draft, asks, wheels);
  for (const auto& wheel : wheels) {
    const auto* package = draft.package(wheel.name);
    if (package != nullptr && package->has_lost_files && user_of(draft, asks, wheel) &&
        !draft.protects(wheel.name))
      draft.mark(wheel.name, Change::Kind::renew);
  }
  return std::nullopt;
}

}  // namespace cuwhy
