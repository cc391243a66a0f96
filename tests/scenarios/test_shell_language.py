"""The value that a script gives a variable, judged by the real bash. Each leaves its result in V."""

import pytest

from rig.machine import HOME
from support import sites
from support.troubles import stray_on_path

JOB = f"{HOME}/job.sh"


@pytest.fixture
def read(machine, env):
    """Gives the value that bash passes to the Python, the predicted one, and whether a line is in doubt."""
    stray_on_path(env)
    del machine.variables["LD_LIBRARY_PATH"]
    sites.lend_basics(machine)
    machine.variables["PATH"] += ":/usr/bin"
    for name in ("cuda-11/lib", "cuda-12/lib", "cuda-12/.old"):
        machine.mkdir(f"{HOME}/{name}")
    machine.write(f"{HOME}/cuda-notes", "")
    machine.write(f"{HOME}/.bash_profile", "export CUDA_HOME=login\n")
    machine.write(f"{HOME}/show.py", "import os; print(os.environ.get('CUDA_HOME', ''), end='')")

    def values(*lines):
        machine.write(JOB, "\n".join(["#!/bin/bash", *lines, ""]))
        report = machine.check(JOB)
        predicted = report["setting"]["variables"].get("CUDA_HOME") or ""
        return machine.run("bash", JOB).stdout, predicted, f"{JOB}:2" in report.unchecked

    return values


@pytest.mark.parametrize(
    "line",
    [
        "A=old; export A=new V=$A",
        "false; status=$?; V=$status",
        "x=$(false); V=$?",
        "f() { false; return; }; f; V=$?",
        'G=(0 7); for i in "${!G[@]}"; do V=$V$i; done',
        "G=(aa bb); V=${#G[*]}",
        "V=$(echo --flag x)",
        "V=$(echo -n a; printf %s b; echo c)",
        "V=$(dirname /a/b/)$(basename /a/b/)",
        "if hash nonesuch 2>/dev/null; then V=yes; else V=no; fi",
        "f() { :; }; V=$(type -t f)$(type -t dirname)",
        "V=$(echo cuda-*/)",
        "V=$(echo ~/cuda-1?/lib ~/cuda-1[23])",
        "V=$(echo cuda-12/*)",
        "V=~user/lib",
    ],
)
def test_a_value_is_that_of_bash(read, line):
    real, predicted, is_in_doubt = read(line, 'CUDA_HOME="$V" python show.py')
    assert real and (predicted, is_in_doubt) == (real, False)


@pytest.mark.parametrize(
    "line",
    [
        "f() { return 3; }; f; V=$?",
        "G=(a b c); i=1; V=${G[$i+1]}",
        "declare -A G=([small]=0); for it in ${G[@]}; do V=$it; done",
        "G=(a b); unset 'G[0]'; V=${G[*]}",
        "i=5; V=$[i%4]",
        "V=1; : $((V++))",
        "V=1; let V+=1",
        "V=$(echo -e 'a\\tb')",
        "V=' a'; V=${V//[[:space:]]/}",
        "if [ 12.1 -ge 12 ]; then V=yes; else V=no; fi",
        "V=/opt/$HOSTTYPE",
        "V=~other/lib",
    ],
)
def test_a_value_that_is_not_worked_out_is_not_guessed(read, line):
    assert read(line, 'CUDA_HOME="$V" python show.py')[1:] == ("", True)


@pytest.mark.parametrize(
    ("line", "inner", "value"),
    [
        ("set -a; ./inner.sh", "#!/bin/bash\nCUDA_HOME=own", ""),
        ("bash inner.sh", "#!/bin/bash -l", ""),
        ("./inner.sh", "#!/bin/bash -l", "login"),
    ],
)
def test_a_new_shell_has_only_its_own_options(machine, read, line, inner, value):
    machine.write("/etc/profile", "")
    machine.write(f"{HOME}/inner.sh", f"{inner}\npython show.py\n")
    assert read(line) == (value, value, False)
