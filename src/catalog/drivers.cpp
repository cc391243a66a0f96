#include "catalog/drivers.hpp"

#include "base/lists.hpp"
#include "catalog/hardware.hpp"
#include "catalog/row.hpp"

namespace cuwhy {
namespace {

PciRange to_pci_range(const Row& row) {
  return {row.number("since").value_or(0), row.number("capability").value_or(0)};
}

LastBranch to_last_branch(const Row& row) {
  return {row.number("below").value_or(0), row.number("branch").value_or(0)};
}

JetsonSystem to_jetson_system(const Row& row) {
  return {row.version("l4t"), row.version("cuda"), row.text("index"), row.list("packages")};
}

JetsonChip to_jetson_chip(const Row& row) {
  return {row.text("chip"), row.text("name"), row.number("capability").value_or(0)};
}

}  // namespace

const DriverTables& driver_tables() {
  static const auto all = [] {
    const auto file = catalog_file("drivers.toml");
    return DriverTables{file.rows("pci", to_pci_range),
                        file.rows("last_branch", to_last_branch),
                        file.rows("jetson_system", to_jetson_system),
                        file.rows("jetson_chip", to_jetson_chip),
                        file.number("open_since").value_or(0),
                        file.number("only_open_since").value_or(0),
                        file.number("lasting_branch").value_or(0),
                        file.number("newest_common").value_or(0),
                        file.numbers("xids_for_reset"),
                        file.numbers("xids_for_restart")};
  }();
  return all;
}

std::optional<int> generation_of_device(int pci_id) {
  int capability = 0;
  for (const auto& range : driver_tables().pci) {
    if (range.since <= pci_id) capability = range.capability;
  }
  return capability != 0 ? std::optional(capability) : std::nullopt;
}

// A GPU comes with the driver of the first CUDA that compiles for it.
std::optional<int> first_branch_for(int capability) {
  const auto cuda = first_cuda_for(capability);
  const auto* release = cuda ? cuda_release(*cuda) : nullptr;
  return release != nullptr && release->linux_driver ? std::optional(release->linux_driver->major())
                                                     : std::nullopt;
}

std::optional<int> last_branch_for(int capability) {
  const auto* row =
      first_where(driver_tables().last_branches, [&](const LastBranch& it) { return capability < it.below; });
  return row != nullptr ? std::optional(row->branch) : std::nullopt;
}

const JetsonSystem* jetson_system(const Version& l4t) {
  const JetsonSystem* found = nullptr;
  for (const auto& system : driver_tables().jetson_systems) {
    if (system.l4t <= l4t) found = &system;
  }
  return found;
}

}  // namespace cuwhy
