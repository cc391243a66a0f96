"""Generated machines: a distribution, GPUs, perhaps a container or a job, oddities, and no fault or one.

CUWHY_CASES is how many to run, and CUWHY_SEED the first. With `-rP`, the figures are printed.
"""

import os
import random
import shutil
from collections import Counter

from rig.host_faults import ANYWHERE, FAULTS, WITH_NCCL
from rig.host_oddities import ODDITIES
from rig.hosts import Host
from rig.machine import Machine
from support.remedies import misdirected

SEED = int(os.environ.get("CUWHY_SEED", "0"))
SEEDS = range(SEED, SEED + int(os.environ.get("CUWHY_CASES", "100")))
SHARE_WORKING, SHARE_NAMED = 0.35, 0.95

OF_SEVERAL_GPUS = {it.kind for it in FAULTS.values() if it.choices["hardware"] == WITH_NCCL["hardware"]}

# The oddities that would mend a fault, or add another to it.
CLASHES = {
    "secure_boot_with_a_signed_module": {"module-not-loaded", "nouveau", "secure-boot"},
    "uvm_loads_on_demand": {"uvm-fatal", "device-denied", "after-suspend"},
    "gpu_is_asleep": {"gpu-off-bus"},
    "mig_with_an_instance": {"mig-without-instance"},
    "suspended_with_its_memory_kept": {"after-suspend"},
    "repeat_after_the_end_of_the_list": {"old-card-in-sight", "gpu-off-bus", *OF_SEVERAL_GPUS},
    "interfaces_left_out": {"interface-unmatched"},
    "little_locked_memory_and_no_adapter": {"adapter-unmatched", "adapters-down", "verbs-absent"},
}


def generate(machine, seed):
    """Gives the host, its fault or None, and a description."""
    chance = random.Random(seed)
    name = None if chance.random() < SHARE_WORKING else chance.choice(list(FAULTS))
    fault = FAULTS.get(name)
    options = {key: chance.choice(it) for key, it in (fault.choices if fault else ANYWHERE).items()}
    if options["container"] and options["distribution"] == "nixos":
        options["distribution"] = "ubuntu"
    if options["container"] not in (None, "apptainer"):
        options["cluster"] = None
    host, odd = Host(machine, **options), []
    for oddity in sorted(chance.sample(list(ODDITIES), chance.randrange(5)), key=list(ODDITIES).index):
        stage, suits = ODDITIES[oddity]
        if suits(host) and not (fault and fault.kind in CLASHES.get(oddity, ())):
            stage(host)
            odd.append(oddity)
    if fault:
        fault.stage(host)
    return host, fault, f"seed {seed}: {name} with {odd} on {options}"


def outcome(report, fault):
    errors = [it["kind"] for it in report.with_severity("error")]
    if fault is None or fault.severity == "warning":
        warnings = [it["kind"] for it in report.with_severity("warning")]
        if errors:
            return "false alarm"
        return "passed" if fault is None else "named" if fault.kind in warnings else "misnamed"
    return "all-clear" if not errors else "named" if errors[0] == fault.kind else "misnamed"


def test_no_false_alarm_no_false_all_clear_and_nearly_all_are_named(tmp_path):
    counts = Counter()
    for seed in SEEDS:
        host, fault, description = generate(Machine(tmp_path / "machine"), seed)
        report = host.check()
        result, wrong = outcome(report, fault), misdirected(host, report)
        counts.update([result, *(["misdirected"] if wrong else [])])
        if result not in ("passed", "named") or wrong:
            print(f"{result}: {description}\n  {[it['kind'] for it in report['findings']]} {wrong}")
        shutil.rmtree(host.machine.root)
    print(f"{len(SEEDS)} machines: {dict(counts)}")
    assert (counts["false alarm"], counts["all-clear"], counts["misdirected"]) == (0, 0, 0)
    assert counts["named"] >= SHARE_NAMED * (counts["named"] + counts["misnamed"])
