// What NCCL needs of the machine (its src/misc/socket.cc and transport/net_ib). Every PyTorch loads it and
// most never call it, so only a wrong setting is held against a machine with one GPU.
#include "base/lists.hpp"
#include "base/path.hpp"
#include "diagnose/rules.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

// Its entries are prefixes, each perhaps with a port. "^" before them all excludes, and "=" asks for whole
// names.
bool selects(std::string_view list, std::string_view name, int port = 0) {
  const bool excludes = list.starts_with('^');
  list.remove_prefix(excludes ? 1 : 0);
  const bool is_exact = list.starts_with('=');
  list.remove_prefix(is_exact ? 1 : 0);
  return list.empty() || excludes != any_where(words(list, ","), [&](std::string_view entry) {
                           const auto wanted = before(entry, ":");
                           return (is_exact ? name == wanted : name.starts_with(wanted)) &&
                                  (port == 0 || leading_number(after(entry, ":")).value_or(port) == port);
                         });
}

class NcclRules {
 public:
  NcclRules(const Setup& setup, const Run& run, const Load& nccl, Findings& findings)
      : setup_(setup),
        network_(setup.network),
        run_(run),
        nccl_(nccl),
        findings_(findings),
        is_used_(visible_gpus(setup).size() > 1 ||
                 leading_number(value_of(setup.host.variables, "SLURM_JOB_NUM_NODES")) > 1) {}

  void check() {
    check_interfaces();
    check_plugin();
    if (is_used_) check_shared_memory();
    if (setting("NCCL_IB_DISABLE").value != "1" && lower(setting("NCCL_NET").value) != "socket") check_rdma();
  }

 private:
  NcclSetting setting(std::string_view name) const {
    const auto* found = find_by(network_.settings, &NcclSetting::name, name);
    return found != nullptr ? *found : NcclSetting{};
  }

  void add(const Kind& kind, HostFault fault, bool is_fatal = false) {
    findings_.push_back(about_host(kind, std::move(fault), Confidence::likely,
                                   is_fatal && is_used_ ? Severity::error : Severity::warning));
    findings_.back().subject = "host";
  }

  const Load* opened(bool is_verbs) const {
    return first_where(run_.loads, [&](const Load& it) {
      return it.by_dlopen && it.needed_by == nccl_.path && it.name.starts_with("libibverbs") == is_verbs;
    });
  }

  void check_interfaces() {
    const auto list = setting("NCCL_SOCKET_IFNAME");
    if (!list.value.empty() && network_.interfaces &&
        !any_where(*network_.interfaces, [&](const std::string& it) { return selects(list.value, it); }))
      add(kind::interface_unmatched, {list.value, list.where}, true);
  }

  void check_plugin() {
    const auto* plugin = opened(false);
    if (plugin == nullptr || plugin->mapped) return;
    const auto* failed = first_where(run_.loads, [&](const Load& it) { return &it >= plugin && it.fault; });
    const auto& load = failed != nullptr ? *failed : *plugin;
    const bool is_needed = !is_one_of(lower(setting("NCCL_NET").value), "", "ib", "socket");
    if (is_used_ || is_needed)
      add(kind::net_plugin_fails,
          {load.path.empty() || load.fault.detail.empty() ? load.name : load.fault.detail,
           plugin->path.empty() ? setting("NCCL_NET_PLUGIN").where : Location(plugin->path)},
          is_needed);
  }

  void check_shared_memory() {
    constexpr int least_mib = 256;
    // From then on it shares memory through the driver, where that is new enough.
    const Version first_with_other_way{2, 24};
    const auto version = version_at(setup_, nccl_.path);
    const bool has_other_way = !version || *version >= first_with_other_way;
    if (network_.shm_mib && *network_.shm_mib < least_mib)
      add(kind::shm_small, {std::to_string(*network_.shm_mib), {"/proc/self/mounts"}},
          !has_other_way && setting("NCCL_SHM_DISABLE").value != "1");
  }

  void check_rdma() {
    constexpr int least_kib = 1 << 20;
    const auto& ports = network_.ports;
    const Location adapters("/sys/class/infiniband");
    const auto list = setting("NCCL_IB_HCA");
    const bool is_up = any_where(ports, &AdapterPort::is_active);
    if (!is_up && is_used_ && find_by(ports, &AdapterPort::link_layer, "InfiniBand") != nullptr)
      return add(kind::adapters_down, {.where = adapters});
    if ((is_up || is_used_) && !list.value.empty() && !list.value.starts_with('^') &&
        !any_where(ports, [&](const AdapterPort& it) {
          return it.is_active && selects(list.value, it.adapter, it.number);
        }))
      return add(kind::adapter_unmatched, {list.value, list.where});
    if (!is_up || !is_used_) return;
    if (const auto* verbs = opened(true); verbs != nullptr && !verbs->mapped)
      return add(kind::verbs_absent, {"libibverbs.so.1", adapters});
    if (!network_.has_verbs_devices) return add(kind::verbs_absent, {"/dev/infiniband", adapters});
    if (network_.memlock_kib && *network_.memlock_kib < least_kib)
      add(kind::memlock_low, {std::to_string(*network_.memlock_kib), {"/proc/self/limits"}});
  }

  const Setup& setup_;
  const Network& network_;
  const Run& run_;
  const Load& nccl_;
  Findings& findings_;
  bool is_used_;
};

}  // namespace

void check_nccl(const Setup& setup, Findings& findings) {
  if (setup.gpus.empty() || is_described(setup) || setup.setting.is_batch_job) return;
  for (const auto& run : setup.runs) {
    const auto* nccl = first_where(
        run.loads, [](const Load& it) { return it.mapped && file_name(it.name).starts_with("libnccl.so"); });
    if (nccl != nullptr) return NcclRules(setup, run, *nccl, findings).check();
  }
}

}  // namespace cuwhy
