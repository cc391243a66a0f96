"""A name, a host and tokens are planted in every input, and are in no output that is meant for posting."""

import html
import json
import re
import socket

import pytest

from rig import frameworks, nvidia
from rig.host_faults import FAULTS
from rig.hosts import Host
from rig.machine import HOME, gpu_uuid
from support.packaging import lend_program
from support.troubles import WORK, old_wheel, old_wheel_and_spare, stray_on_path

USER, NODE = "mcurie", "radium07"
TOKENS = [
    "hf_" + "Zq8x" * 8,
    "token=polonium1",
    'api_key: "polonium 2"',
    "--password polonium3",
    "Authorization: Bearer polonium4polonium4",
    "https://me:polonium5@wheels.invalid/simple?key=polonium6",
    "https://conda.invalid/t/ma-polonium7/main",
    "ghp_" + "Zq8x" * 9,
    "sk-proj-" + "Zq8x" * 6,
    "AKIA" + "ZQ8X" * 4,
    "eyJZq8xZq8xZq8x.eyJZq8x.Zq8x",
    "WANDB_API_KEY=" + "5a8f" * 10,
    "5a8f" * 10,
    "polonium8-of-the-variable",
    "marie.c@sorbonne.edu",
    gpu_uuid(0),
]
PLANTED = [USER, NODE, "polonium", "zq8x", "5a8f5a8f", "sorbonne", "-1111-", "physics"]
ERROR = "ImportError: {path}/libcudnn_ops.so.9: cannot open shared object file: No such file {more}\n"


def leaks(text):
    plain = html.unescape(text).replace("\\", "").replace("\u200b", "").lower()
    return [it for it in [*PLANTED, f"/{socket.gethostname().lower()}/"] if it in plain]


def commands_in(markdown):
    return [block.split("\n") for block in re.findall(r"```sh\n(.*?)\n *```", markdown, re.DOTALL)]


@pytest.fixture
def personal(machine):
    home = machine.mkdir(f"/users/physics/{USER}")
    machine.variables |= {
        "HOME": home,
        "USER": USER,
        "SLURMD_NODENAME": NODE,
        "CUDA_VISIBLE_DEVICES": gpu_uuid(0),
        "MY_TOKEN": "polonium8-of-the-variable",
        "XLA_FLAGS": " ".join(f"--note={it}" for it in TOKENS if " " not in it),
        "PYTHONPATH": f"/scratch/{USER}/code:/data/{USER}_old",
    }
    machine.write("/etc/passwd", f"root:x:0:0::/root:/bin/sh\n{USER}:x:1234:1234::{home}:/bin/sh\n")
    return machine.with_gpu().venv(f"{home}/it's my venv")


def stray_in_scratch(env):
    stray_on_path(env, f"/scratch/{NODE}/{USER}/cudnn")
    env.machine.variables["LD_LIBRARY_PATH"] += (
        f":/scratch/{socket.gethostname()}/{USER}/mpi:/users/physics/{USER}/lib"
    )


def spare_at_home(env):
    old_wheel_and_spare(env, f"/users/physics/{USER}/cudnn/lib")
    env.machine.variables["CUDA_HOME"] = f"/users/physics/{USER}/cudnn"


def stub_at_home(env):
    frameworks.jax(env)
    env.pip_cuda()
    env.machine.variables["LD_LIBRARY_PATH"] = f"/users/physics/{USER}/stubs"
    env.machine.write(f"/users/physics/{USER}/stubs/libcuda.so.1", nvidia.stub_libcuda())


TROUBLES = [old_wheel, stray_in_scratch, spare_at_home, stub_at_home]
SUDO = {"HOME": "/root", "USER": "root", "SUDO_USER": USER, "SUDO_UID": "1234"}


@pytest.mark.parametrize("caller", [{}, SUDO], ids=["oneself", "sudo"])
@pytest.mark.parametrize("trouble", TROUBLES)
def test_nothing_planted_on_a_machine_is_posted(machine, personal, trouble, caller):
    trouble(personal)
    machine.write("/tmp/job.log", ERROR.format(path=personal.site, more=" ".join(TOKENS[:4])))
    verdicts = machine.check(**caller).errors
    machine.cuwhy("snapshot", "--no-redact", "--name", "a-node", "-o", "/tmp/whole.json", **caller)
    assert USER in machine.path("/tmp/whole.json").read_text()
    for line in [
        "snapshot",
        "check --markdown",
        "check --html",
        f"check --markdown --env OTHER=/scratch/{USER}",
        "explain --here --markdown /tmp/job.log",
        "snapshot /tmp/whole.json",
        "check --markdown /tmp/whole.json",
        "check --html /tmp/whole.json",
        "explain --markdown /tmp/whole.json",
        "compare --html /tmp/whole.json",
    ]:
        done = machine.cuwhy(*line.split(), **caller)
        assert done.returncode in (0, 1) and leaks(done.stdout) == [], line
    assert (
        verdicts and machine.check("-", input=machine.cuwhy("snapshot", **caller).stdout).errors == verdicts
    )


def test_compare_keeps_its_nodes_names_and_nothing_else(machine, personal):
    stray_in_scratch(personal)
    machine.cuwhy("snapshot", "--no-redact", "-o", "/tmp/whole.json")
    others = {"HOME": HOME, "USER": "pierre", "MY_TOKEN": None}
    page = machine.cuwhy(
        "compare", "--html", "/tmp/whole.json", f"/scratch/{USER}/absent.json", **others
    ).stdout
    assert leaks(page) == [NODE]


@pytest.mark.parametrize("token", TOKENS)
def test_no_token_on_a_quoted_line_is_posted(machine, token):
    text = f"RuntimeError: CUDA error: no kernel image is available for execution on the device, {token} \n"
    plain = machine.cuwhy("explain", input=text).stdout
    posted = machine.cuwhy("explain", "--markdown", input=text, MY_TOKEN="polonium8-of-the-variable").stdout
    assert leaks(plain) and leaks(posted) == [] and "no kernel image" in posted


@pytest.mark.parametrize(
    "giveaway",
    [
        f"(base) {USER}@{NODE}:~/work$ python train.py",
        f"[{USER}@{NODE}.cluster.invalid work]$ python train.py",
        f'File "/home/{USER}/train.py", line 3\n{NODE}:812:812 [0] NCCL INFO Bootstrap',
        f'File "C:\\Users\\{USER}\\train.py", line 3\nuname_result(system="Windows", node="{NODE}")',
        f"USER={USER}\nsrun: error: {NODE}: task 0: Exited with exit code 1",
        f"/nfs/a/{USER}/.local/lib/x.py:3: UserWarning\nLinux {NODE} 5.15.0-91-generic #101 SMP x86_64",
    ],
)
def test_a_stranger_s_names_are_learned_from_their_text(machine, giveaway):
    text = f"{giveaway}\n" + ERROR.format(path=f"/gpfs/{USER}/lib", more=f"on {NODE} as {USER}")
    assert leaks(machine.cuwhy("explain", "--markdown", "--no-redact", input=text).stdout) == [USER, NODE]
    assert leaks(machine.cuwhy("explain", "--markdown", input=text).stdout) == []


def test_credentials_go_even_when_names_are_kept(machine, personal):
    stray_in_scratch(personal)
    machine.variables["XLA_FLAGS"] = f"--note={TOKENS[5]}"
    for line in ("snapshot", "check --markdown", "check --html"):
        text = machine.cuwhy(*line.split(), "--no-redact").stdout
        assert USER in text and "polonium" not in text, line


@pytest.mark.parametrize("through", ["markdown", "a snapshot"])
@pytest.mark.parametrize("shell", ["bash", "fish", "tcsh"])
@pytest.mark.parametrize("trouble", TROUBLES)
def test_redacted_commands_have_the_same_words_once_the_shell_has_read_them(
    machine, personal, trouble, shell, through
):
    trouble(personal)
    del machine.variables["SLURMD_NODENAME"]
    machine.variables |= {"SHELL": f"/usr/bin/{shell}", "XLA_FLAGS": None}
    for name in (shell, "uname", "printf", "printenv", "sed"):
        lend_program(machine, name)
    plain = machine.cuwhy("--markdown", "--no-redact").stdout
    if through == "markdown":
        posted = machine.cuwhy("--markdown").stdout
    else:
        posted = machine.cuwhy(
            "check", "--markdown", "-", input=machine.cuwhy("snapshot").stdout, HOME=HOME, USER="pierre"
        ).stdout

    def read(markdown):
        lines = [it for block in commands_in(markdown) for it in block]
        script = machine.write("/tmp/script", "".join(f"printf '<%s>' {it}; echo\n" for it in lines))
        return set(machine.run(shell, script).stdout.splitlines())

    assert USER in "".join(read(plain)) and USER not in posted and read(plain) <= read(posted)


def test_a_redacted_fix_works_when_typed(machine, personal):
    spare_at_home(personal)
    posted = machine.cuwhy("--markdown", "--all").stdout
    (command,) = next(it for it in commands_in(posted) if "--apply" in it[0])
    assert "$HOME" in command
    assert (
        machine.shell(f'{command} --yes; python -c "{WORK}"').returncode == 0 and machine.check().errors == []
    )


def test_a_snapshot_that_was_taken_under_sudo_gives_commands_for_the_caller(machine, personal):
    spare_at_home(personal)
    report = machine.check("-", input=machine.cuwhy("snapshot", **SUDO).stdout)
    assert '"$HOME"' in report.commands and "/home/user" not in report.commands


def test_what_a_script_sets_is_not_posted_as_its_origin(machine, personal):
    old_wheel(personal)
    machine.variables["LOADEDMODULES"] = f"{USER}-tools"
    script = machine.write("/tmp/job.sh", f"#!/bin/bash\nexport XLA_FLAGS={TOKENS[0]}\npython train.py\n")
    snapshot = machine.cuwhy("snapshot", script).stdout
    assert "XLA_FLAGS" in snapshot and leaks(snapshot) == []


@pytest.mark.parametrize("through", ["markdown", "a snapshot"])
@pytest.mark.parametrize("name", ["compute_prohibited", "old_card_stops_cudnn"])
def test_a_command_that_names_a_gpu_asks_for_its_uuid(machine, name, through):
    host = Host(machine, **{key: it[0] for key, it in FAULTS[name].choices.items()})
    FAULTS[name].stage(host)
    host.settle()
    plain = machine.cuwhy("--markdown", "--no-redact").stdout
    if through == "markdown":
        posted = machine.cuwhy("--markdown").stdout
    else:
        posted = machine.cuwhy("check", "--markdown", "-", input=machine.cuwhy("snapshot").stdout).stdout

    def read(markdown):
        return machine.shell(f"printf '<%s>' {commands_in(markdown)[0][0]}").stdout

    assert leaks(plain) and leaks(posted + machine.cuwhy("--html").stdout) == []
    assert read(posted) == read(plain)


def test_json_and_text_are_for_the_user_and_keep_everything(machine, personal):
    stray_in_scratch(personal)
    assert USER in machine.cuwhy().stdout and USER in json.dumps(machine.check())


def test_no_number_of_hosts_lets_the_last_through(machine):
    ranks = "".join(f"rack{n}a:1:1 [0] NCCL INFO Bootstrap : Using eth0\n" for n in range(1500))
    text = f"{ranks}{NODE}:1:1 [0] NCCL WARN Cuda failure 'CUDA driver is a stub library' on {NODE}\n"
    assert NODE in machine.cuwhy("explain", "--markdown", "--no-redact", input=text).stdout
    assert NODE not in machine.cuwhy("explain", "--markdown", input=text).stdout
