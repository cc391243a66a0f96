#include "forecast/forecast.hpp"

#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "forecast/conda.hpp"
#include "forecast/locked.hpp"

namespace cuwhy {
namespace {

class Installing {
 public:
  Installing(const Setup& machine, const Manifest& manifest, bool relocks)
      : stock_(machine), manifest_(manifest), relocks_(relocks), markers_(machine.host, machine.python) {
    declaration_ = {.file = manifest.file, .blanks = manifest.blanks, .is_image = manifest.base.has_value()};
  }

  Forecast run() && {
    for (const auto& step : manifest_.steps) {
      if (!step.is_aside) install(step);
    }
    if (manifest_.base && manifest_.base->kind == Base::Kind::unknown) forget_what_base_may_have();
    if (has_own_builds_) forget_builds();
    Setup setup = stock_.setup();
    for (const auto& [name, placed] : packages_) {
      const bool matters = bears_on_gpus(name) || is_published(name);
      if (matters ||
          any_where(placed.package.requirements, [](const Dependency& it) { return bears_on_gpus(it.name); }))
        setup.packages.push_back(placed.package);
      if (matters) declaration_.picks.push_back(placed.pick);
      if (framework_of_package(name) != nullptr && placed.pick.way == Pick::Way::newest)
        declaration_.is_exact = false;
    }
    const auto hides_packages = [](const Blank& it) {
      return is_one_of(it.kind, Blank::Kind::line, Blank::Kind::absent_file, Blank::Kind::unknown_base,
                       Blank::Kind::unknown_release);
    };
    const bool is_partial = any_where(declaration_.blanks, hides_packages);
    declaration_.is_exact = declaration_.is_exact && !is_partial;
    setup.knowledge.packages = is_partial ? Scope::partial : Scope::complete;
    setup.declaration = std::move(declaration_);
    describe_packages(manifest_, setup);
    return {std::move(setup), std::move(packages_)};
  }

 private:
  void install(const Installation& step) {
    if (step.removes) {
      for (const auto& want : step.wants) packages_.erase(want.wanted.name);
      return;
    }
    note_indexes(step);
    auto locked = step.lock ? follow_lock(stock_, step) : Resolution{};
    if (step.lock && !relocks_ && (step.is_frozen || is_up_to_date(stock_, step, locked.packages)))
      return adopt(step, std::move(locked));
    if (!wants_in_force(step, markers_, Manager::conda).empty()) adopt(step, solve(stock_, step));
    std::erase_if(locked.packages,
                  [](const auto& it) { return it.second.package.manager == Manager::conda; });
    adopt(step, resolve(stock_, step, packages_, locked.packages));
  }

  void adopt(const Installation& step, Resolution resolution) {
    for (auto& [name, placed] : resolution.packages) {
      placed.step = static_cast<std::size_t>(&step - manifest_.steps.data());
      if (step.is_of_base) placed.pick.way = Pick::Way::in_base;
      // It has whichever was the newest on the day that it was made.
      if (step.is_of_base && has(numeric_packages(), name)) placed.package = {name};
      // pip's files replace conda's.
      if (const auto* info = host_of_package(name);
          info != nullptr && placed.package.manager == Manager::pip && name == info->packages.front())
        packages_.erase(info->conda.front());
      packages_[name] = std::move(placed);
    }
    for (const auto& blank : resolution.blanks) add_once(declaration_.blanks, blank);
    declaration_.is_refused = declaration_.is_refused || (resolution.is_refused && !step.is_of_base);
  }

  // Any but a mirror of the usual index may have builds of its own.
  void note_indexes(const Installation& step) {
    for (const auto& index : step.lock && !relocks_ ? std::vector<PackageIndex>{} : step.indexes) {
      const bool is_idle =
          index.use == PackageIndex::Use::by_name && !any_where(step.ties, [&](const Tie& it) {
            return bears_on_gpus(it.package) && tied_index(step, markers_, it.package) == &index;
          });
      const auto is_listed = [&](const FrameworkInfo& info) {
        return any_where(releases_of(info.id).builds,
                         [&](const Build& it) { return it.index.ends_with(' ' + index.url); });
      };
      const bool is_early = index.url.contains("/nightly") || index.url.contains("/test/");
      if (!is_idle && !index.is_mirror() &&
          (is_early || (index.tag().empty() && !any_where(frameworks(), is_listed))))
        add_once(declaration_.blanks,
                 Blank{Blank::Kind::unknown_index, "", index.spot.where ? index.spot.where : step.where});
      has_own_builds_ =
          has_own_builds_ ||
          (!is_idle && (is_early || (index.use == PackageIndex::Use::frameworks && index.tag().empty())));
    }
  }

  // A loose requirement is met by whatever release is there already.
  void forget_what_base_may_have() {
    std::erase_if(packages_, [&](const auto& it) {
      const auto& step = manifest_.steps[it.second.step];
      return step.project.empty() && step.tool != Installer::conda &&
             (it.second.pick.way == Pick::Way::newest || is_nvidias(it.first));
    });
    declaration_.is_refused = false;
  }

  // An index of nightly builds, or one that uv chooses by the driver, has others than the catalog.
  void forget_builds() {
    std::erase_if(packages_, [&](const auto& it) {
      const auto* host = host_of_package(it.first);
      const bool is_open =
          it.second.pick.way != Pick::Way::locked && it.second.pick.way != Pick::Way::in_base &&
          ((host != nullptr && host->tags_agree) || !extension_traits(it.first).stamp.empty());
      if (is_open)
        declaration_.blanks.push_back({Blank::Kind::unknown_release, it.first, it.second.pick.where});
      return is_open;
    });
    declaration_.is_refused = false;
  }

  Stock stock_;
  const Manifest& manifest_;
  bool relocks_;
  MarkerContext markers_;
  Declaration declaration_;
  Placements packages_;
  bool has_own_builds_ = false;
};

}  // namespace

Forecast forecast(const Setup& machine, const Manifest& manifest, bool relocks) {
  return Installing(machine, manifest, relocks).run();
}

}  // namespace cuwhy
