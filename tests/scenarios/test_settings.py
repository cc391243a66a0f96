"""Job scripts, kernels, activations and images: what is judged, who is named, and what is never run."""

import json
import re

import pytest

from rig import frameworks, nvidia
from rig.elf import Elf
from rig.environment import Conda, Venv
from rig.host import REPOSITORY
from rig.machine import HOME
from rig.report import Report
from support import sites
from support.packaging import lend_program
from support.troubles import (
    STRAY,
    WORK,
    changes,
    contents,
    old_wheel_and_spare,
    part_folders,
    prose,
    stray_on_path,
)

JOBS = REPOSITORY / "tests/data/jobs"
STARTS = dict(re.findall(r"^\| (\S+\.job) \|.*\| (\w+) \|$", (JOBS / "README.md").read_text(), re.MULTILINE))
JOB = f"{HOME}/job.sh"
ON_PATH = f"export LD_LIBRARY_PATH={STRAY}:$LD_LIBRARY_PATH"
FROM_DOCKER = f"""#!/bin/sh
export PATH="{HOME}/venv/bin"
export LD_LIBRARY_PATH="${{LD_LIBRARY_PATH:-"{STRAY}"}}"
"""


@pytest.fixture
def wheel(machine, env):
    """A working environment, and an old cuDNN that no variable names yet. Gives the wheel's folder."""
    folder = stray_on_path(env)
    del machine.variables["LD_LIBRARY_PATH"]
    machine.write(f"{HOME}/train.py", WORK)
    return folder


def check_job(machine, *lines, **variables):
    machine.write(JOB, "\n".join(["#!/bin/bash", *lines, ""]))
    return machine.check(JOB, **variables)


def origins(report):
    return [(it["kind"], it["file"], it["line"]) for it in report.first["origins"]]


def edits(fix):
    return [(it["line"], it["text"]) for it in fix["actions"] if it["type"] == "edit"]


# Scripts


def test_the_line_is_named_and_only_its_entry_goes(machine, wheel):
    assert machine.check().errors == []
    report = check_job(machine, "cd ~", f'export LD_LIBRARY_PATH="/opt/mpi/lib:{STRAY}"', "python train.py")
    assert origins(report) == [("script", JOB, 3)]
    assert edits(report["plans"][0]) == [(3, 'export LD_LIBRARY_PATH="/opt/mpi/lib"')]
    assert (report["plans"][0]["commands"], report["plans"][0]["proof"]) == ([], "proved")
    assert "as ~/job.sh:4 starts it" in machine.cuwhy(JOB).stdout


def test_every_plan_for_a_job_works(machine, wheel):
    lines = [ON_PATH, "nohup python train.py"]
    for plan in check_job(machine, *lines)["plans"]:
        check_job(machine, *lines)
        commands = [it.replace("--apply", "--apply --yes") for it in sites.make_edits(machine, plan)]
        lend_program(machine, "nohup")
        assert machine.shell("\n".join(commands)).returncode == 0
        assert part_folders(machine.run("bash", JOB)) == {wheel}, plan
        assert machine.check(JOB).errors == [], plan
        machine.cuwhy("fix", "--undo", "--yes")


def test_a_script_as_windows_saves_it(machine, wheel):
    machine.write(JOB, f"\ufeff#!/bin/bash\r\n{ON_PATH}\r\npython train.py\r\n")
    assert origins(machine.check(JOB)) == [("script", JOB, 2)]


def test_a_job_in_csh(machine, wheel):
    machine.write(JOB, f"#!/bin/tcsh\nsetenv LD_LIBRARY_PATH {STRAY}:/opt/mpi\npython train.py\n")
    assert edits(machine.check(JOB)["plans"][0]) == [(2, "setenv LD_LIBRARY_PATH /opt/mpi")]


def test_nothing_in_a_script_is_run(machine, wheel):
    evil = machine.write(f"{HOME}/evil", "#!/bin/sh\n: > /tmp/ran\n")
    machine.write(f"{HOME}/bin/nvidia-smi", "#!/bin/sh\n: > /tmp/ran\n")
    lines = [
        f"export LMOD_CMD={evil} PATH=~/bin:$PATH",
        "module load x",
        "x=$(./evil)",
        "./evil",
        "echo > /tmp/ran",
        "rm -r ~/venv",
        "python train.py",
    ]
    machine.write(JOB, "\n".join(lines))
    before = contents(machine, HOME)
    assert machine.check(JOB).errors == []
    assert (changes(before, contents(machine, HOME)), machine.path("/tmp/ran").exists()) == ([], False)


@pytest.mark.parametrize(
    "line",
    [
        "export LD_LIBRARY_PATH=$(find-libs):$LD_LIBRARY_PATH",
        "source /only/on/nodes.sh",
        'eval "$(spack load --sh cudnn)"',
        "module load cudnn",
        "if ping node; then export LD_LIBRARY_PATH=/opt/a:$LD_LIBRARY_PATH; fi",
        "select x in a; do :; done )",
    ],
)
def test_a_line_that_is_not_followed_is_named_and_leaves_no_error(machine, wheel, line):
    report = check_job(machine, ON_PATH, line, "python train.py")
    assert f"{JOB}:3" in report.unchecked
    assert (report.errors, report.warnings[0]) == ([], "library-shadowed")
    assert "what could be checked" in machine.cuwhy(JOB).stdout


def test_what_comes_after_the_stray_folder_undoes_nothing(machine, wheel):
    assert (
        check_job(machine, f"export LD_LIBRARY_PATH={STRAY}:$(find-libs)", "python train.py").cause
        == "library-shadowed"
    )


def test_the_start_that_uses_the_gpu_is_judged_and_the_others_are_named(machine, wheel):
    other = Venv(machine, f"{HOME}/plots").python
    report = check_job(
        machine, "CUDA_VISIBLE_DEVICES= python prepare.py", "python train.py", f"{other} plot.py"
    )
    assert (report.errors, report["setting"]["line"]) == ([], 3)
    assert {f"{JOB}:2", f"{JOB}:4"} <= report.unchecked.keys()


@pytest.mark.parametrize(
    ("directive", "warns"),
    [
        ("--mem=4G", True),
        ("--gres=tmp:1", True),
        ("--gres=gpu:a100:2", False),
        ("--gres gpu", False),
        ("-G 1", False),
        ("--tres-per-task=cpu=4,gres/gpu=1", False),
        ("--gpus-per-node=1", False),
    ],
)
def test_a_job_that_asks_for_no_gpu_gets_a_warning(machine, wheel, directive, warns):
    report = check_job(machine, f"#SBATCH {directive}", "python train.py", "#SBATCH --gres=gpu:1")
    assert (report.status, report.warnings) == (0, ["gpu-hidden"] * warns)
    if warns:
        sites.make_edits(machine, report["plans"][0])
        assert machine.check(JOB).warnings == []


@pytest.mark.parametrize(
    ("exported", "errors"),
    [
        ("ALL,A=1", ["library-shadowed"]),
        ("PATH,LD_LIBRARY_PATH", ["library-shadowed"]),
        ("PATH,A=1", []),
        ('"NONE"', []),
    ],
)
def test_a_job_inherits_only_what_it_exports(machine, env, wheel, exported, errors):
    lines = [f"#SBATCH -G1 --export={exported}", f"{env.python} train.py"]
    assert check_job(machine, *lines, LD_LIBRARY_PATH=STRAY).errors == errors


def test_a_value_that_a_directive_gives_is_not_checked(machine, wheel):
    report = check_job(machine, f"#SBATCH -G1 --export=ALL,LD_LIBRARY_PATH={STRAY}", "python train.py")
    assert f"{JOB}:2" in report.unchecked


def test_a_wrapper_is_read(machine, env, wheel):
    wrapper = machine.write(
        "/opt/app/python.sh",
        f'#!/bin/bash\nHERE=$(dirname "${{BASH_SOURCE[0]}}")\n. $HERE/setup.sh\n{env.python} "$@"\n',
    )
    machine.write("/opt/app/setup.sh", ON_PATH)
    assert origins(machine.check(wrapper, PATH="/bin")) == [("script", "/opt/app/setup.sh", 1)]


@pytest.mark.parametrize("command", [["bash", JOB], [JOB], ["env", "A=1", "bash", "-c", f". {JOB}"]])
def test_run_mends_what_the_job_itself_sets(machine, wheel, command):
    check_job(machine, ON_PATH, "python train.py")
    assert part_folders(machine.cuwhy("run", "--", *command)) == {wheel}


@pytest.mark.parametrize(
    "text",
    [
        "f() { f; f; }; f",
        "x=a; while :; do x=$x$x; done; . job.sh",
        "$(" * 9999,
        "if a; then " * 9999,
        "a=1; for i in " + "b " * 99 + "; do a=$a$a; done",
    ],
)
def test_a_script_that_would_never_end(machine, wheel, text):
    assert check_job(machine, text, "python train.py").errors == []


@pytest.mark.parametrize(
    "text",
    [
        "for g in {0..0} {0,0}; do CUDA_VISIBLE_DEVICES=$g python train.py; done",
        "g=7; for ((g=0; g<1; g++)); do CUDA_VISIBLE_DEVICES=$g python train.py; done",
        "G=(5 5); G[0]=0; CUDA_VISIBLE_DEVICES=${G[0]} python train.py",
        "#SBATCH --gres=gpu:1\nexport CUDA_VISIBLE_DEVICES=$CUDA_VISIBLE_DEVICES\npython train.py",
        "export CUDA_VISIBLE_DEVICES=$OMPI_COMM_WORLD_LOCAL_RANK\nexec python train.py",
        "#SBATCH --gres=gpu:4\nCUDA_VISIBLE_DEVICES=3 python train.py",
        "python train.py\nJAX_PLATFORMS=cpu python plot.py",
        "export CUDA_VISIBLE_DEVICES=-1\nexport $(cat .env)\npython train.py",
        f"{ON_PATH}\ntime LD_LIBRARY_PATH= python train.py --version 2",
        f"{ON_PATH}\necho 1 | xargs -I{{}} env -u LD_LIBRARY_PATH python train.py",
    ],
)
def test_a_job_that_works_gets_no_error(machine, wheel, text):
    assert check_job(machine, text).errors == []


@pytest.mark.parametrize(
    "text",
    [
        f"add() {{ export LD_LIBRARY_PATH=$1:$LD_LIBRARY_PATH; }}\nadd /opt/mpi\nadd {STRAY}",
        f"for d in /opt/mpi {STRAY}; do\n  export LD_LIBRARY_PATH=$d:$LD_LIBRARY_PATH\ndone",
        f"set -eu\nexport LD_LIBRARY_PATH={STRAY}\nexport LD_LIBRARY_PATH=/opt/mpi:$LD_LIBRARY_PATH",
        f": ${{LD_LIBRARY_PATH:=/opt/mpi:{STRAY}}}\nexport LD_LIBRARY_PATH",
        f'L=(/opt/mpi {STRAY}); export LD_LIBRARY_PATH=$(IFS=:; echo "${{L[*]}}")',
        f"export LD_LIBRARY_PATH=/opt/mpi:\\\n{STRAY}",
    ],
)
def test_the_first_fix_takes_nothing_else_with_it(machine, wheel, text):
    machine.write(
        f"{HOME}/train.py", f"import os; assert '/opt/mpi' in os.environ['LD_LIBRARY_PATH']; {WORK}"
    )
    fix = check_job(machine, text, "python train.py")["plans"][0]
    assert sites.make_edits(machine, fix) == []
    assert part_folders(machine.run("bash", JOB)) == {wheel}


def test_two_starts_with_one_fault_are_both_mended(machine, wheel):
    line = f"LD_LIBRARY_PATH={STRAY} python train.py"
    assert sorted(edits(check_job(machine, line, line)["plans"][0])) == [
        (2, "python train.py"),
        (3, "python train.py"),
    ]


def test_a_wrapper_that_is_named_python_is_read_for_a_job(machine, env, wheel):
    wrapper = machine.write(f"{HOME}/bin/python", f'#!/bin/sh\n{ON_PATH}\nexec {env.python} "$@"\n')
    assert origins(check_job(machine, "PATH=~/bin:$PATH", "python train.py")) == [("script", wrapper, 2)]


def test_conda_activate_needs_condas_function_and_follows_its_settings(machine, wheel):
    base, work = Conda(machine, "/opt/conda"), Conda(machine, "/scratch/envs/work")
    Conda(machine, f"{HOME}/.conda/envs/work")
    machine.write(f"{HOME}/.condarc", "envs_dirs:\n  - /scratch/envs  # no quota\n")
    setup = machine.write(f"{base.prefix}/etc/profile.d/conda.sh", "")
    assert check_job(machine, "conda activate work", "python train.py").first["kind"] == "conda-not-set-up"
    report = check_job(machine, f". {setup}", "conda activate work", "python train.py")
    assert (report.warnings, report["python"]["executable"]) == ([], work.python)


def test_condas_function_stays_in_its_own_shell_unless_it_is_exported(machine, wheel):
    setup = machine.write(f"{Conda(machine, '/opt/conda').prefix}/etc/profile.d/conda.sh", "")
    Conda(machine, "/opt/conda/envs/work")
    sets_up = machine.write(f"{HOME}/setup.sh", f"#!/bin/bash\n. {setup}\n")
    works = machine.write(f"{HOME}/work.sh", "#!/bin/bash\nconda activate work\npython train.py\n")
    for lines in ([f". {setup}", works], [sets_up, f". {works}"]):
        assert check_job(machine, *lines).first["kind"] == "conda-not-set-up"
    for start in (works, f"bash {works}"):
        assert check_job(machine, f". {setup}", "export -f conda", start).warnings == []


# Logins


def test_a_value_that_was_typed_is_only_unset(machine, wheel):
    report = machine.check(LD_LIBRARY_PATH=STRAY)
    assert (origins(report), report["plans"][0]["commands"]) == ([], ["unset LD_LIBRARY_PATH"])


def test_a_line_of_the_sites_is_undone_in_the_users_own_file(machine, wheel):
    machine.write("/etc/profile", ON_PATH, mode=0o444)
    machine.write(f"{HOME}/.bash_profile", "umask 022")
    report = Report(machine.run("bash", "-lic", "cuwhy --json"))
    assert origins(report) == [("start_up", "/etc/profile", 1)]
    assert machine.shell("\n".join(report["plans"][0]["commands"]), LD_LIBRARY_PATH=STRAY).returncode == 0
    assert part_folders(machine.run("bash", "-lic", "python train.py")) == {wheel}


def test_an_old_library_in_ld_preload_is_blamed_on_its_line(machine, jax_env):
    machine.write(
        f"{jax_env.site}/jaxlib/xla_extension.so",
        Elf(needed=["libstdc++.so.6"], version_needs={"libstdc++.so.6": ["GLIBCXX_3.4.30"]}),
    )
    machine.write(
        f"{machine.glibc.folder}/libstdc++.so.6", Elf(soname="libstdc++.so.6", versions=["GLIBCXX_3.4.30"])
    )
    old = machine.write("/opt/gcc/libstdc++.so.6", Elf(soname="libstdc++.so.6", versions=["GLIBCXX_3.4.19"]))
    machine.write(f"{HOME}/.bashrc", f"export LD_PRELOAD={old}\n")
    assert (
        machine.python(WORK).returncode == 0
        and "GLIBCXX_3.4.30" in machine.python(WORK, LD_PRELOAD=old).stderr
    )
    finding = machine.check(LD_PRELOAD=old).first
    assert finding["kind"] == "bad-preload"
    assert [it["commands"] for it in finding["fixes"]] == [["unset LD_PRELOAD"]]
    assert edits(finding["fixes"][0]) == [(1, f"# export LD_PRELOAD={old}")]


def test_a_posted_report_shows_no_secret_of_the_line(machine, wheel):
    token = "hf_" + "a1B2" * 9
    machine.write(f"{HOME}/.bashrc", f"export HF_TOKEN={token} DB=hunter2 LD_LIBRARY_PATH={STRAY}\n")
    for command in (["check", "--markdown"], ["check", "--html"], ["snapshot"]):
        text = machine.cuwhy(*command, LD_LIBRARY_PATH=STRAY).stdout
        assert ".bashrc" in text and token not in text and "hunter2" not in text


# Modules


@pytest.fixture(params=["lmod", "modules"])
def login(request, machine, wheel):
    sites.lend_basics(machine)
    sites.lend_modules(machine, request.param)
    sites.add_module(machine, "cudnn/9.1", [("LD_LIBRARY_PATH", STRAY)])
    machine.write(f"{HOME}/.bash_profile", ". ~/.bashrc\n")
    machine.write(f"{HOME}/.bashrc", "umask 022\nmodule load cudnn/9.1\n")
    return lambda text: machine.run("bash", "-lic", text)


@pytest.mark.sites
def test_a_module_is_swapped_for_a_release_that_fits(machine, env, login):
    env.uninstall("nvidia-cudnn-cu12")
    machine.write_all(STRAY, nvidia.cudnn("9.1.0", "12.8"))
    for release, cuda in (("9.8.0", "12.8"), ("9.12.0", "13.0")):
        sites.add_module(
            machine,
            f"cudnn/{release}",
            [("LD_LIBRARY_PATH", machine.write_all(f"/opt/{release}", nvidia.cudnn(release, cuda)))],
        )
    plan = Report(login("cuwhy --json"))["plans"][0]
    assert (plan["commands"], plan["proof"]) == (["module swap cudnn/9.1 cudnn/9.8.0"], "proved")
    assert part_folders(login(plan["commands"][0] + "; python train.py")) == {"/opt/9.8.0"}
    sites.make_edits(machine, plan)
    assert part_folders(login("python train.py")) == {"/opt/9.8.0"}


@pytest.mark.sites
@pytest.mark.parametrize(
    "lines",
    [
        ["module load both"],
        ["for it in mpi cudnn; do module load $it; done"],
        ["module load cudnn", "module load needy"],
    ],
)
def test_a_module_that_the_job_needs_stays(machine, wheel, login, lines):
    machine.write(f"{HOME}/.bashrc", "")
    machine.write(f"{HOME}/train.py", f"import os; assert os.environ['PYTHONPATH'] == '/opt/mine'; {WORK}")
    sites.add_module(machine, "mpi/4", [("PYTHONPATH", "/opt/mine")])
    sites.add_module(
        machine,
        "both/1",
        [("LD_LIBRARY_PATH", STRAY), ("PYTHONPATH", "/opt/mine"), ("PATH", f"{HOME}/venv/bin")],
    )
    machine.write(f"{sites.MODULES}/needy/1", "#%Module\nprereq cudnn\nprepend-path PYTHONPATH /opt/mine\n")
    machine.variables["PATH"] = "/usr/bin:/bin" if "both" in lines[0] else machine.variables["PATH"]
    machine.write(JOB, "\n".join(["#!/bin/bash", *lines, "python train.py\n"]))
    assert sites.make_edits(machine, Report(login(f"cuwhy --json {JOB}"))["plans"][0]) == []
    assert part_folders(login(f"bash {JOB}")) == {wheel}


@pytest.mark.sites
@pytest.mark.parametrize("line", ["ml try-load cudnn", "ml --terse load cudnn"])
def test_ml_takes_the_subcommands_of_module(machine, login, line):
    machine.write(f"{HOME}/.bashrc", "")
    machine.write(JOB, f"{line}\npython train.py\n")
    assert Report(login(f"cuwhy --json {JOB}")).errors == ["library-shadowed"]


@pytest.mark.sites
def test_snapshots_and_compare_carry_modules_and_origins(machine, login):
    assert login("cuwhy snapshot -o /tmp/a.json; module purge; cuwhy snapshot -o /tmp/b.json").returncode == 0
    report = machine.check("/tmp/a.json")
    assert (report.first["origins"][0]["module"], report.first["origins"][0]["line"]) == ("cudnn/9.1", 2)
    assert report["plans"][0]["commands"] == ["module unload cudnn/9.1"]
    difference = json.loads(machine.cuwhy("compare", "--json", "/tmp/a.json", "/tmp/b.json").stdout)[
        "differences"
    ][0]
    assert difference == {"what": "modules", "values": ["cudnn/9.1", "-"], "explains": True}


@pytest.mark.sites
def test_asking_the_module_system_writes_nothing(machine, login):
    machine.write(JOB, "module save mine\nmodule purge\nmodule load cudnn\npython train.py\n")
    login("true")
    before = contents(machine, HOME)
    assert Report(login(f"unset HISTFILE; cuwhy --json {JOB}")).cause == "library-shadowed"
    assert changes(before, contents(machine, HOME)) == []


@pytest.mark.sites
@pytest.mark.parametrize("name", STARTS)
def test_a_public_job_script(machine, name):
    sites.lend_basics(machine.with_gpu())
    sites.lend_modules(machine, "lmod")
    sites.lend_micromamba(machine)
    base, work, venv = (
        Conda(machine, f"{HOME}/miniconda3"),
        Conda(machine, f"{HOME}/miniconda3/envs/work"),
        Venv(machine, f"{HOME}/venv"),
    )
    machine.write_all(
        base.prefix, dict.fromkeys(["bin/conda", "bin/activate", "etc/profile.d/conda.sh"], "#!/bin/sh\n")
    )
    machine.write(f"{HOME}/.bashrc", f". {base.prefix}/etc/profile.d/conda.sh\n")
    sites.add_activate(venv)
    for env in (work, venv):
        frameworks.jax(env)
        env.pip_cuda()
        machine.write_all(
            f"{env.prefix}/bin",
            dict.fromkeys(["torchrun", "accelerate", "deepspeed", "vllm"], f"#!{env.python}\n"),
        )
    for module in ("cuda/12.8", "cudnn/9.8.0", "gcc/12.2.0", "openmpi/4.1.5"):
        sites.add_module(machine, module, [("LD_LIBRARY_PATH", f"/opt/{module}/lib")])
    sites.add_module(machine, "anaconda3/2024.06", [("PATH", f"{base.prefix}/bin")])
    job = machine.write(f"{HOME}/project/{name}", (JOBS / name).read_text())
    report = Report(
        machine.run(
            "bash",
            "-lic",
            f"cuwhy check --json {job}",
            cwd=f"{HOME}/project",
            PATH=f"{base.prefix}/bin:/usr/bin:/bin",
        )
    )
    unfollowed = {what: why for what, why in report.unchecked.items() if what.startswith(job)}
    print(unfollowed)
    assert report.errors == []
    if prefix := {"venv": venv.prefix, "conda": work.prefix}.get(STARTS[name]):
        assert report["python"]["executable"].startswith(f"{prefix}/bin/") and "jax" in report["checked"]
    else:
        assert unfollowed


# Kernels


def test_a_plain_check_warns_of_a_kernel_that_would_fail(machine, env, wheel):
    sites.add_kernel(machine, "fine", [env.python])
    sites.add_kernel(machine, "other", [Venv(machine, "/opt/venv").python], {"LD_LIBRARY_PATH": STRAY})
    assert machine.check().warnings == []
    spec = sites.add_kernel(machine, "old", [env.python], {"LD_LIBRARY_PATH": STRAY})
    report = machine.check()
    assert (report.status, report.warnings, report.first["confirm"]) == (
        0,
        ["library-shadowed"],
        f"cuwhy check {spec}",
    )
    assert "restart the kernel" in report["plans"][0]["summary"]
    assert machine.check(spec).status == 1
    sites.make_edits(machine, report["plans"][0])
    assert machine.check().warnings == []


@pytest.mark.parametrize(
    ("variables", "folder"), [(None, "cudnn"), ({}, "cudnn"), ({"A": "1"}, "cudnn"), ({}, 'my "\\cudnn"')]
)
def test_a_variable_for_a_kernel_goes_into_its_spec(machine, env, variables, folder):
    frameworks.jax(env)
    env.pip_cuda(cudnn=None)
    spare = machine.write_all(f"/opt/{folder}/lib", nvidia.cudnn("9.8.0", "12.8"))
    machine.symlink("/usr/local/cuda/lib64", spare)
    spec = sites.add_kernel(machine, "work", [env.python], variables)
    plans = machine.check(spec)["plans"]
    assert "cuwhy run" not in json.dumps(plans)
    sites.make_edits(machine, next(it for it in plans if edits(it)))
    assert json.loads(machine.path(spec).read_text())["env"]["LD_LIBRARY_PATH"].startswith(spare)
    assert machine.check(spec).errors == []


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('{"argv": [', "must be JSON"),
        ('{"argv": ["/gone/bin/python"]}', "starts /gone/bin/python, which is not there"),
    ],
)
def test_a_spec_that_is_no_use(machine, text, says):
    done = machine.cuwhy(machine.write("/tmp/k/kernel.json", text))
    assert done.returncode == 2 and says in done.stderr


def test_fixes_in_a_notebook_suit_one(machine, env):
    old_wheel_and_spare(env)
    text = machine.cuwhy("--all", JPY_PARENT_PID="1").stdout
    assert f"!{env.python} -m pip install" in text and re.search(r"!cuwhy fix --apply .*--yes", text)
    assert "restart the kernel" in prose(text) and "cuwhy run" not in text and "export " not in text


# Activations and images


def test_an_environment_is_judged_as_activated(machine, env, wheel):
    script = sites.add_activate(env)
    machine.write(script, machine.path(script).read_text() + ON_PATH)
    assert machine.check(env.prefix, PATH="/bin", VIRTUAL_ENV=None).first["origins"][0]["file"] == script
    assert machine.check(env.python).errors == []


@pytest.mark.parametrize(
    ("files", "place"),
    [
        (
            {".singularity.d/env/10-docker2singularity.sh": FROM_DOCKER},
            3,
        ),
        ({".singularity.d/env/90-environment.sh": f"#!/bin/sh\nPATH={HOME}/venv/bin\n{ON_PATH}\n"}, 3),
        ({"etc/environment": f"PATH={HOME}/venv/bin\nLD_LIBRARY_PATH={STRAY}\n", "etc/rc": ""}, 2),
    ],
)
def test_an_image_has_its_own_variables(machine, wheel, files, place):
    machine.write_all("", files)
    report = machine.check("--root", "/", "--driver", "570.86.15", PATH="/bin")
    assert [(kind, line) for kind, _, line in origins(report)] == [("image", place)]
    assert machine.check("--root", "/", "--driver", "570.86.15", "--env", "LD_LIBRARY_PATH=").errors == []
