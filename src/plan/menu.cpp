// Which frameworks a plan has a say over, and how far each build is from what is installed.
#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "catalog/drivers.hpp"
#include "catalog/hardware.hpp"
#include "diagnose/compatibility.hpp"
#include "plan/derive.hpp"
#include "plan/search.hpp"
#include "setup/completion.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

constexpr int usual_cuda = 12;

// For a text that does not say which CUDA the framework is for. Nothing if nothing hints at one.
std::optional<Version> guess_cuda(const Setup& setup, const Known<Version>& cudnn) {
  const auto* runtime = find_by(setup.libraries, &Library::component, "cudart");
  if (runtime != nullptr && runtime->major) return Version{*runtime->major};
  if (!cudnn || cudnn->value.major() < 8) return std::nullopt;
  // cuDNN 8 and 9 are both built for CUDA 11 and 12; for 12, from 8.8.
  const auto ceiling = value_of(setup.driver.cuda);
  return Version{cudnn->value.surely_before({8, 8}) || (ceiling && ceiling->major() < 12) ? 11 : usual_cuda};
}

// The file that a framework asks for says more than a guess at its build.
Framework as_it_asks(const Setup& setup, const Goal& goal, Framework framework) {
  const auto& cudnn = cudnn_component().id;
  for (const auto& supply : goal.supplies) {
    if (supply.framework != framework.id) continue;
    if (supply.component == cudnn && supply.major != 0 &&
        (!framework.cudnn || framework.cudnn->value.major() != supply.major)) {
      framework.cudnn = {{Version{supply.major}}};
      std::erase_if(framework.needs, [&](const Need& it) {
        return it.component == cudnn && it.minimum.value.major() != supply.major;
      });
    }
    if (const auto* need = need_for(framework, cudnn); need != nullptr && !framework.cudnn)
      framework.cudnn = need->minimum;
    const auto majors = find_component(supply.component)->cuda_majors(supply.major);
    if (!framework.cuda && majors.size() == 1) framework.cuda = {{Version{majors[0]}}};
    if (!framework.cuda) framework.cuda = known(guess_cuda(setup, framework.cudnn), Basis::guessed);
    if (!framework.cuda && (has(majors, usual_cuda) || (majors.empty() && supply.major != 0)))
      framework.cuda = {{Version{usual_cuda}}};
  }
  return framework;
}

std::vector<Framework> frameworks_in_play(const Stock& stock, const Goal& goal) {
  const auto& setup = stock.setup();
  auto frameworks = setup.frameworks;
  append(frameworks, setup.bystanders);
  // A text follows one framework, and may list others that share its libraries.
  for (const auto& [name, package] : stock.installed()) {
    const auto* info = setup.knowledge.is_hearsay ? framework_of_package(name) : nullptr;
    if (info == nullptr || name != info->packages.front() || !package.number() ||
        package.manager != Manager::pip || package.build_tag().starts_with("cpu") ||
        !info->brings_libraries || find_installed(setup, info->id) != nullptr)
      continue;
    auto& listed = frameworks.emplace_back(Framework{.id = info->id,
                                                     .package = name,
                                                     .version = known(package.number(), Basis::metadata),
                                                     .variant = package.build_tag()});
    complete_framework(listed, setup);
  }
  for (const auto& id : goal.involved) {
    const bool is_supplied = find_by(goal.supplies, &Supply::framework, id) != nullptr;
    if ((is_supplied || find_framework(id) != nullptr) && find_by(frameworks, &Framework::id, id) == nullptr)
      frameworks.push_back(
          {.id = id, .package = find_framework(id) != nullptr ? traits_of(id).packages.front() : ""});
  }
  for (auto& framework : frameworks) framework = as_it_asks(setup, goal, std::move(framework));
  return frameworks;
}

class Pricing {
 public:
  Pricing(Stock& stock, const Goal& goal, const Framework& framework)
      : stock_(stock), goal_(goal), present_(staying(stock, framework)), info_(present_.traits()) {
    for (const auto& [name, package] : stock.installed()) {
      if (is_part_of(info_, name)) parts_.push_back(&package);
      if (info_.is_package(name)) continue;
      for (const auto& it : package.requirements) {
        const auto pin = it.is_needed() && info_.is_package(it.name) ? pinned_release(it) : std::nullopt;
        if (pin) add_once(pinned_, *pin);
      }
    }
  }

  std::vector<Option> options() {
    const auto& id = present_.framework.id;
    std::vector<Option> options;
    const bool is_absent = stock_.setup().knowledge.has_all_files() &&
                           find_installed(stock_.setup(), id) == nullptr &&
                           stock_.installed(present_.framework.package) == nullptr;
    if (!has(goal_.to_replace, id) && !is_absent)
      options.push_back(
          {present_, has(goal_.involved, id) ? cost::asked_for * companions_to_move(stock_, present_) : 0});
    // Its own extra brings them at the releases that it is made for.
    for (auto& choice :
         has(goal_.to_complete, id) && !info_.brings_libraries ? builds() : std::vector<Choice>{}) {
      if (is_installed(choice) && !choice.objection)
        options.insert(options.begin(), {std::move(choice), -cost::held_libraries});
    }
    if (info_.id.empty() || !has_ground_to_move()) return options;
    auto choices = builds();
    for (const auto& choice : choices) add_once(series_, choice.release.first(2));
    if (has(goal_.to_replace, id) && seems_to_suit(choices)) return options;
    for (auto& choice : choices) {
      if (is_in_place(choice) || !is_of_older_cuda(choice) ||
          goal_.cuda_major.value_or(choice.cuda_major()) != choice.cuda_major())
        continue;
      const auto cost = choice.objection ? 0 : cost_of(choice);
      options.push_back({std::move(choice), cost});
    }
    return options;
  }

 private:
  // A plan is foreseen by the rules, which would pass any build where only a message had cast suspicion, or
  // where the text leaves the present build unknown.
  bool has_ground_to_move() const {
    const auto& framework = present_.framework;
    const auto is_ground = [&](const Finding& it) {
      if (std::holds_alternative<Suspicion>(it.detail))
        return it.cause() == cause::package_skew && !info_.front.empty() && framework.version;
      return it.wanted.empty() || it.framework != framework.id ||
             (framework.version && framework.cuda && framework.cuda->basis > Basis::guessed &&
              !goal_.supplies.empty());
    };
    return has(goal_.to_replace, framework.id) || any_where(goal_.findings, is_ground);
  }

  std::vector<Choice> builds() const {
    const bool is_condas = present_.framework.manager == Manager::conda;
    const bool was_condas = !info_.conda.empty() && stock_.conda_record(info_.conda.front()) != nullptr;
    auto choices = is_condas || was_condas ? conda_builds_for(stock_, info_) : std::vector<Choice>{};
    if (!is_condas)
      std::erase_if(choices, [](const Choice& it) { return it.source == Choice::Source::conda; });
    // Installing over conda's files is the last resort.
    if (!is_condas || !any_where(choices, [](const Choice& it) { return !it.objection; }))
      append(choices,
             builds_for(stock_, info_, has(goal_.involved, info_.id) ? goal_.fixed : FixedLibraries{}));
    return choices;
  }

  bool is_installed(const Choice& choice) const {
    const auto& framework = present_.framework;
    return framework.version && choice.release == present_.release && framework.cuda &&
           uses_cuda(framework) && choice.framework.manager == framework.manager &&
           choice.source != Choice::Source::conda_record &&
           choice.framework.cuda->value.agrees_with(framework.cuda->value) &&
           (framework.variant.empty() || framework.variant == choice.framework.variant ||
            choice.is_from_conda());
  }

  // The build of a framework in parts is still worth choosing, to bring its parts into step.
  bool is_in_place(const Choice& choice) const {
    // The usual build is only a guess at the one that is there, and a message may say otherwise.
    const auto belies_guess = [](const Finding& it) {
      return is_one_of(it.cause(), cause::cpu_only_build, cause::cuda_major_mismatch) && it.wanted.empty();
    };
    if (const auto& cuda = present_.framework.cuda;
        cuda && cuda->basis == Basis::guessed && any_where(goal_.findings, belies_guess))
      return false;
    return is_installed(choice) &&
           (info_.front.empty() || has(goal_.to_replace, info_.id) || !is_out_of_step());
  }

  bool is_out_of_step() const {
    return any_where(goal_.findings, [&](const Finding& it) {
      return it.framework == info_.id && it.cause() == cause::package_skew;
    });
  }

  // In a text, a suspicion may fall on a build that the catalog holds to suit. No other is then any better.
  bool seems_to_suit(const std::vector<Choice>& choices) const {
    return any_where(goal_.findings,
                     [](const Finding& it) {
                       return is_one_of(it.cause(), cause::gpu_unsupported, cause::ptx_too_new,
                                        cause::host_too_old);
                     }) &&
           !stock_.setup().knowledge.has_all_files() &&
           any_where(choices, [&](const Choice& it) { return is_installed(it) && !it.objection; });
  }

  bool is_of_older_cuda(const Choice& choice) const {
    return !has(goal_.to_older_cuda, info_.id) || !present_.framework.cuda ||
           choice.framework.cuda->value.surely_before(present_.framework.cuda->value);
  }

  // Of a framework in parts, each that is at that release already is one less to move.
  int cost_of_moving(const Choice& choice) const {
    if (choice.source == Choice::Source::conda_record) return cost::put_back;
    if (choice.release != present_.release && has(pinned_, choice.release)) return cost::put_back;
    int parts = 0;
    int in_place = 0;
    for (const auto* part : parts_) {
      if (!info_.is_package(part->name) && !part->name.contains(choice.framework.variant)) continue;
      ++parts;
      in_place += part->number() == choice.release ? 1 : 0;
    }
    return info_.front.empty() || parts == 0 ? cost::asked_for
                                             : cost::asked_for - (cost::asked_for / 2 * in_place / parts);
  }

  // With no release to stay near, the newest is the nearest.
  int distance_to(const Choice& choice) const {
    const auto& release = choice.release;
    // conda-forge builds only its newest release against today's libraries, and the older ones decay.
    const bool is_rolling = choice.source == Choice::Source::conda && release != present_.release;
    const auto from =
        present_.release.size() > 1 && !is_rolling ? present_.release.first(2) : series_.front();
    const auto to = release.first(2);
    const auto steps = static_cast<int>(std::ranges::count_if(
        series_, [&](const Version& it) { return std::min(from, to) < it && it <= std::max(from, to); }));
    if (!present_.framework.version && stock_.setup().knowledge.is_hearsay)
      return steps * cost::series_unknown;
    if (from == to && (is_rolling || present_.release.size() < 3)) return is_rolling ? 1 : 0;
    if (const int patches = release.patch() - present_.release.patch(); from == to)
      return std::min(patches < 0 ? 1 - patches : patches, cost::series_up - 1);
    constexpr int steepest = 3;
    // Each step back loses more of what the user's code may need.
    return to > from ? std::max(steps, 1) * cost::series_up
                     : std::max(steps * std::min(steps, steepest), 1) * cost::series_down;
  }

  int cost_of_cuda(const Choice& choice) const {
    const int present = present_.cuda_major();
    if (present == 0 || choice.cuda_major() == present || goal_.fixed.any()) return 0;
    return choice.cuda_major() > present && !driver_cuda(stock_.setup())
               ? cost::unknown_driver
               : cost::other_cuda * std::abs(choice.cuda_major() - present);
  }

  bool is_on_windows(const Choice& choice) const {
    return !choice.build->index.empty() &&
           any_where(builds_on(info_.id, windows_platform.id), [&](const Build* it) {
             return it->variant == choice.build->variant && it->releases.holds(choice.release);
           });
  }

  // For what a text does not say, the build that serves the most machines.
  int cost_of_assuming(const Choice& choice) const {
    const auto& setup = stock_.setup();
    if (!setup.knowledge.is_hearsay) return 0;
    if (choice.cuda_major() < first_cuda_with_wheels && choice.cuda_major() != present_.cuda_major())
      return cost::unknown_driver;
    const auto& code = choice.framework.code;
    const auto lacks = [&](int gpu) { return coverage(code->value, gpu) == Coverage::none; };
    const bool may_lack_gpu = capabilities(setup).empty() && code && present_.cuda_major() == 0 &&
                              (lacks(driver_tables().open_since) || lacks(driver_tables().newest_common));
    const bool may_lack_driver = !driver_cuda(setup) && present_.cuda_major() == 0 &&
                                 choice.cuda_major() == cuda_releases().back().version.major();
    const bool may_lack_cuda = setup.host.system == Host::System::unknown && info_.tags_agree &&
                               choice.build != nullptr && !is_on_windows(choice);
    return cost::assumption * static_cast<int>(std::ranges::count(
                                  std::array{may_lack_gpu, may_lack_driver, may_lack_cuda}, true));
  }

  int cost_of(const Choice& choice) const {
    const bool is_pinned = cost_of_moving(choice) == cost::put_back;
    return cost_of_moving(choice) + (is_pinned ? 0 : distance_to(choice)) + cost_of_cuda(choice) +
           cost_of_assuming(choice) + cost::asked_for * companions_to_move(stock_, choice) +
           (choice.source == Choice::Source::other_index ? cost::other_index : 0) +
           (choice.build != nullptr && choice.build->holds_libraries ? cost::held_libraries : 0) +
           (choice.is_unlisted ? cost::unlisted : 0) +
           (has(goal_.involved, info_.id) ? 0 : cost::sound_framework) +
           (goal_.fixed.any() && has(goal_.to_replace, info_.id) ? cost::not_standing_alone : 0);
  }

  Stock& stock_;
  const Goal& goal_;
  Choice present_;
  const FrameworkInfo& info_;
  std::vector<const Package*> parts_;
  std::vector<Version> pinned_;  // the releases that other packages pin
  std::vector<Version> series_;  // newest first
};

}  // namespace

Menu menu_for(Stock& stock, const Goal& goal) {
  Menu menu;
  for (const auto& framework : frameworks_in_play(stock, goal)) {
    auto& options = menu.emplace_back(Pricing(stock, goal, framework).options());
    const auto is_protected = [&](const std::string& name) {
      const auto* installed = stock.installed(name);
      return is_kept(name, goal.keep) || (installed != nullptr && installed->is_from_checkout());
    };
    const auto* kept = first_where(traits_of(framework.id).packages, is_protected);
    for (auto& option : options) {
      if (kept != nullptr && !option.choice.stays())
        option.choice.objection = objection::Kept{*kept, !is_kept(*kept, goal.keep)};
    }
  }
  return menu;
}

}  // namespace cuwhy
