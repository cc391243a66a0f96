// A target while it is being derived: what each package will be, and who needs what of it.
#pragma once

#include "plan/target.hpp"

namespace cuwhy {

// A requirement or a limit, as it bears on the draft.
struct Ask {
  Bound bound;
  bool is_enforced = false;  // the installer will see it, so the package will be there and meet it

  bool is_limit() const { return bound.source != Bound::Source::requirement; }
  const std::string& asker() const { return bound.who.name; }
  // NVIDIA's wheels require each other, which alone is no reason to keep one.
  bool is_from_outside_nvidia() const { return !is_limit() && !is_nvidias(asker()); }
};

class Draft {
 public:
  using Asks = std::map<std::string, std::vector<Ask>, std::less<>>;

  Draft(Stock& its_stock, const Goal& its_goal) : stock(its_stock), goal(its_goal) {}

  const Setup& setup() const { return stock.setup(); }

  // Null if it will not be there.
  const Package* package(std::string_view name) const;
  bool moves(std::string_view name) const;
  bool is_removed(std::string_view name) const;
  const Choice* choice_for(std::string_view framework) const;
  // Why it may not be replaced or removed.
  std::optional<Objection> protects(const std::string& name) const;

  // It is no change if that release is installed.
  void install(const Package& release, const Build* index = nullptr);
  // Of an installed package. Nothing happens to one that changes anyway.
  void mark(const std::string& name, Change::Kind kind);
  void remove(const std::string& name);
  void refresh(const std::string& component);

  // By the package that they are about.
  Asks asks() const;

  Stock& stock;
  const Goal& goal;
  TargetState target;
  std::vector<Bound> limits;
  std::vector<Dependency> roots;  // what the command will name, with their extras
  Stock::Installed as_published;  // the catalog's word on packages that stay, where a record may say less
  Strings fixed;                  // the frameworks' own packages, which a Choice has settled
};

// One that a plan chooses a release of, to go with its host's or with the driver.
const ExtensionInfo* companion_info(std::string_view package);

}  // namespace cuwhy
