"""The value that a script gives a variable, judged by the real shell. Each leaves its result in V."""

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
    machine.write(f"{HOME}/break.sh", "break\n")
    machine.write(f"{HOME}/.bash_profile", "export CUDA_HOME=login\n")
    machine.write(f"{HOME}/show.py", "import os; print(os.environ.get('CUDA_HOME', ''), end='')")

    def values(*lines, shell="/bin/bash"):
        machine.write(JOB, "\n".join([f"#!{shell}", *lines, ""]))
        report = machine.check(JOB)
        predicted = report["setting"]["variables"].get("CUDA_HOME") or ""
        return machine.run(JOB).stdout, predicted, f"{JOB}:2" in report.unchecked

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
        "for a in 1 2; do for b in x y; do V=$V$a$b; break 2; done; V=$V-; done",
        "for a in 1 2; do for b in x y; do V=$V$a$b; continue 2; done; V=$V-; done",
        "for a in 1 2; do for b in x y; do V=$V$a$b; break 9; done; done; V=$V.",
        "for a in 1 2; do for b in x y; do for c in p q; do V=$V$c; break 2; done; done; V=$V$a; done",
        "f() { break; V=$V-; }; for a in 1 2; do f; V=$V$a; done",
        "for a in 1 2; do V=$V$a; . ./break.sh; V=$V-; done",
        "V=$(echo {0..6..2} {7..1..3} {08..10} {a..e..2} {C..A})",
        "V=$(echo {a,{b,c}}{1,2} {a}{b,c} {} {,x}y ~/{p,q})",
        """A=x,y; V=$(echo {$A} "{a,b}"{1,2} {'a,b',"$A"} cuda-{11,12}/l*)""",
        "V=$(echo {1..64})",
        "V=kept; for i in {1..100}; do W=$i; done",
        "X=outer; f() { local X; V=${X-unset}; }; f; V=$V$X",
        "f() { local X=1; local X; V=$X; }; f",
        "X=a; f() { local X+=b; V=$X; }; f",
        "declare -u X; f() { local X=a; V=$X; }; f",
        "if shopt -q login_shell; then V=yes; else V=no; fi",
        "V=$BASH",
        "V=$(command -v cd)$(command -v printf)$(type -t source)$(type -t if)$(type -p cd)$(type -P printf)",
        "X=$(id -u)/lib; V=${X:+set}",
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
        "for a in 1 2; do for b in x y; do V=$V$a; break $(id -u); done; done",
        "for a in 1 2; do V=$a; for b in x; do if id; then break 2; else break; fi; done; done",
        "for i in {1..100}; do V=$i; done",
        "V=$(echo {1..9}{1..9})",
        "V=$(echo {-1..1})",
        "n=3; V=$(echo {1..$n})",
        "declare -i V=1+1",
        "declare -i V; V=1; V+=1",
        "declare -u V=a",
        "typeset -l V; for V in A; do :; done",
        "export X=outer; f() { local X; V=$X.; }; f",
        "if shopt -q nullglob; then V=yes; else V=no; fi",
        "V=$(type dirname)",
        "X=$(grep none /etc/passwd); V=${X:+set}",
        "V=${SLURM_JOB_ID+set}",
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


def test_a_login_shell_knows_that_it_is_one(machine, read):
    machine.write("/etc/profile", "")
    machine.write(f"{HOME}/.bash_profile", "shopt -q login_shell && export CUDA_HOME=login\n")
    assert read("bash -lc 'python show.py'") == ("login", "login", False)


def test_a_variable_may_stop_being_exported(read):
    assert read("export CUDA_HOME=a; declare +x CUDA_HOME", "python show.py") == ("", "", False)


@pytest.mark.parametrize("value", ["/opt/a${X:+:$X}", "${X:+$X:}/opt/a", "${X:+/opt/b:}/opt/a"])
def test_a_folder_beside_one_that_may_be_absent_is_known(machine, read, value):
    read("X=$(grep none /etc/passwd)", f"LD_LIBRARY_PATH={value} python show.py")
    assert machine.check(JOB)["setting"]["variables"]["LD_LIBRARY_PATH"] == "/opt/a"


@pytest.mark.parametrize(
    "line",
    [
        'A=(a b); V="$A"',
        "A=(a b); for it in $A; do V=$V$it.; done",
        "path=(/opt/a $path); V=$PATH",
        "typeset -U path; path=(/usr/bin $HOME/venv/bin); path+=(/opt/a /opt/b); path+=/opt/c; V=$PATH",
        'PATH=/opt/a:$PATH; path=("${path[@]}" /opt/b); V=$PATH',
        "V=${ZSH_VERSION:+zsh}${BASH_VERSION:+bash}$BASH",
        "f() { V=$0; }; f",
    ],
)
def test_a_value_is_that_of_zsh(machine, read, line):
    sites.lend_shell(machine, "zsh")
    real, predicted, is_in_doubt = read(line, 'CUDA_HOME="$V" python show.py', shell="/usr/bin/zsh")
    assert real and (predicted, is_in_doubt) == (real, False)


@pytest.mark.parametrize(
    "line",
    ["A=(a b); V=${A[1]}", "A=(a b); V=$A[1]", "A=(aaa b); V=${#A}", "A='a b'; for V in $A; do :; done"],
)
def test_a_value_is_not_guessed_where_zsh_differs(machine, read, line):
    sites.lend_shell(machine, "zsh")
    assert read(line, 'CUDA_HOME="$V" python show.py', shell="/usr/bin/zsh")[1:] == ("", True)


@pytest.mark.parametrize("name", ["base", "work", "/scratch/own"])
def test_an_environment_has_the_name_that_micromamba_gives_it(machine, env, read, name):
    sites.lend_micromamba(machine)
    for prefix in (f"{HOME}/miniconda3", f"{HOME}/miniconda3/envs/work", "/scratch/own"):
        machine.write(f"{prefix}/conda-meta/history", "")
    activate = f'eval "$(micromamba shell hook -s bash)"; micromamba activate {name}'
    assert read(activate, f"CUDA_HOME=$CONDA_DEFAULT_ENV {env.python} show.py") == (name, name, False)
