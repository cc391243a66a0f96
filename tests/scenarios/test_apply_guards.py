"""What stops an apply, and what an undo leaves alone. test_apply_model.py mixes these at random."""

import json
import os
import shutil
import signal
import subprocess
import time

import pytest

from rig import frameworks, host, nvidia
from rig.machine import HOME
from support.applying import APPLY, UNDO, Watch, refusal, succeed, use_quick_pip
from support.first_release import VENV_FOLDERS, first_journal
from support.packaging import digest, lend_pip, lend_program, publish, publish_cudnn
from support.troubles import old_wheel, old_wheel_and_spare

PART = "nvidia/cudnn/lib/libcudnn_ops.so.9"


@pytest.fixture
def quick(env):
    old_wheel(env)
    use_quick_pip(env)
    return env


def use_uv(env):
    env.machine.write(
        f"{env.prefix}/pyvenv.cfg", env.machine.path(f"{env.prefix}/pyvenv.cfg").read_text() + "uv = 1\n"
    )
    env.machine.variables |= {"UV_FIND_LINKS": "/opt/wheels", "UV_OFFLINE": "1"}


# Dry runs


@pytest.mark.parametrize("has_json", [True, False], ids=["today's uv", "one with no JSON"])
@pytest.mark.parametrize("variable", ["FORCE_COLOR", "CLICOLOR_FORCE"])
def test_uvs_dry_run_is_understood_in_colour(machine, env, variable, has_json):
    old_wheel(env)
    use_uv(env)
    lend_program(machine, "uv")
    if not has_json:
        machine.path("/usr/bin/uv").rename(machine.path("/usr/bin/real-uv"))
        complaint = "echo \"error: unexpected argument '--output-format' found\" >&2; exit 2"
        machine.write(
            "/usr/bin/uv",
            f'#!/bin/sh\ncase "$*" in *--output-format*) {complaint};; esac\nexec real-uv "$@"\n',
        )
    env.pip("numpy", "1.26.4")
    env.pip("numba", "0.59.0", requires=["numpy<1.27"])
    publish(machine, "numpy", "2.1.0")
    publish_cudnn(machine, requires=["numpy>=2"])
    assert "would change numpy to 2.1.0" in refusal(machine, *APPLY, **{variable: "1"})
    assert machine.path(f"{env.site}/numpy-1.26.4.dist-info").exists()


@pytest.mark.parametrize(
    ("program", "output", "reason"),
    [
        ("pip", "print()", "does not understand"),
        ("pip", "print('{}')", "does not understand"),
        ("pip", """print('{"version": "2", "install": []}')""", "later format"),
        ("pip", """print('{"version": "1", "install": [{"name": "numpy"}]}')""", "does not understand"),
        ("pip", """print('{"version": "1", "install": []}')""", "would change nothing"),
        ("pip", "sys.exit('Usage: pip install\\nno such option: --dry-run')", "pip install --upgrade pip"),
        ("uv", "print('Would install 1 package', file=sys.stderr)", "does not understand"),
        ("uv", """print('{"changes": [{"name": "numpy", "action": "swapped"}]}')""", "no known kind"),
    ],
)
def test_a_dry_run_that_is_not_understood_stops_the_apply(machine, env, program, output, reason):
    old_wheel(env)
    source = f"#!{env.python}\nimport sys\n{output} if '--dry-run' in sys.argv else open('/tmp/ran', 'w')\n"
    machine.write("/usr/bin/uv" if program == "uv" else f"{env.site}/pip/__main__.py", source)
    if program == "uv":
        use_uv(env)
    watch = Watch(env)
    assert reason in refusal(machine, *APPLY)
    assert watch.changes() == [] and not machine.path("/tmp/ran").exists()


def test_pip_is_not_sent_elsewhere(machine, quick):
    assert "PIP_TARGET" in refusal(machine, *APPLY, PIP_TARGET="/tmp/elsewhere")


# Ctrl-C

DAWDLE = "import os, time; open('/tmp/pid', 'w').write(f'{os.getpid()}\\n'); time.sleep(60)\n"


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("moment", ["question", "dry run", "install", "confirmation"])
def test_an_interruption_leaves_nothing_running_and_nothing_changed(machine, quick, moment, sent):
    main = machine.path(f"{quick.site}/pip/__main__.py")
    if moment == "confirmation":
        jax = machine.path(f"{quick.site}/jax/__init__.py")
        jax.write_text(DAWDLE + jax.read_text())
    else:
        main.write_text(main.read_text() + f"if ('--dry-run' in sys.argv) == {moment == 'dry run'}: {DAWDLE}")
    watch, sign = Watch(quick), machine.path("/tmp/pid")
    line = machine.command(*(APPLY[:-1] if moment == "question" else APPLY))
    with subprocess.Popen(
        line, stdin=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
    ) as process:
        while moment == "question" and process.stderr.read(1) != b"]":
            pass
        while moment != "question" and not (sign.exists() and sign.read_text()):
            time.sleep(0.01)
        time.sleep(0.05)
        os.killpg(process.pid, sent)
        assert process.wait(20) == 2
        said = process.stderr.read().decode()
    assert "interrupted" in said and ("rolled back" in said) == (moment in ("install", "confirmation"))
    assert watch.changes() == [] and "nothing to undo" in succeed(machine, *UNDO).stderr
    assert moment == "question" or not os.path.exists(f"/proc/{int(sign.read_text())}")


# What has happened since


def test_an_edit_to_a_file_of_the_fix_is_named_and_can_be_moved_away(machine, quick):
    before = Watch(quick)
    succeed(machine, *APPLY)
    machine.write(f"{quick.site}/{PART}", "patched")
    watch = Watch(quick)
    assert PART in refusal(machine, *UNDO) and watch.changes() == []
    succeed(machine, "mv", f"{quick.site}/{PART}", HOME)
    succeed(machine, *UNDO)
    assert before.changes() == []


def test_an_edited_hook_is_not_deleted(machine, env):
    old_wheel_and_spare(env)
    succeed(machine, *APPLY)
    with machine.path(f"{env.site}/cuwhy_preload.pth").open("a") as hook:
        hook.write("/opt/mine\n")
    assert "cuwhy_preload.pth" in refusal(machine, *UNDO)


def test_a_damaged_backup_is_not_restored(machine, quick):
    succeed(machine, *APPLY)
    journal = json.loads(machine.path(f"{quick.prefix}/.cuwhy/1/journal.json").read_text())
    kept = journal["files"][f"{journal['site']}/{PART}"]["kept"]
    machine.write(f"{quick.prefix}/{kept}", "cut off")
    watch = Watch(quick)
    assert "backup" in refusal(machine, *UNDO) and watch.changes() == []


def test_a_copy_of_a_journal_is_not_taken_for_a_fix(machine, quick):
    machine.write(f"{quick.prefix}/.cuwhy/1.bak/journal.json", "{}")
    watch = Watch(quick)
    succeed(machine, *APPLY)
    succeed(machine, *UNDO)
    assert watch.changes() == []


def test_only_the_packages_own_files_are_journalled_and_kept(machine, quick):
    succeed(machine, *APPLY)
    journal = json.loads(machine.path(f"{quick.prefix}/.cuwhy/1/journal.json").read_text())
    files = {path: it for path, it in journal["files"].items() if not path.endswith("/nvidia")}
    assert all("cudnn" in it for it in files) and journal["neighbours"] == {}
    kept = {f".cuwhy/1/files/{it.name}" for it in machine.path(f"{quick.prefix}/.cuwhy/1/files").iterdir()}
    assert kept == {it["kept"] for it in files.values() if "kept" in it} | {".cuwhy/1/files/reserve"}


@pytest.mark.parametrize("later", [None, "9.2.0"])
def test_a_removed_twin_comes_back_but_not_over_another_release(machine, env, later):
    frameworks.jax(env)
    env.pip_cuda()
    env.pip_cudnn("9.1.0", "11.8")
    lend_pip(env)
    publish_cudnn(machine)
    before = Watch(env)
    assert "uninstall -y nvidia-cudnn-cu11" in succeed(machine, *APPLY).stderr
    if later:
        env.pip_cudnn(later, "11.8")
        before = Watch(env)
        assert "nvidia-cudnn-cu11 9.2.0" in refusal(machine, *UNDO)
    else:
        succeed(machine, *UNDO)
    assert before.changes() == []


def test_a_file_that_a_later_package_shares_stays(machine, quick):
    machine.remove("/opt/wheels")
    files = {f"nvidia/cudnn/lib/{name}": it for name, it in nvidia.cudnn("9.8.0", "12.8").items()}
    publish(machine, "nvidia-cudnn-cu12", "9.8.0.17", files | {"nvidia/__init__.py": ""})
    succeed(machine, *APPLY)
    quick.pip("nvidia-later", "1.0", {"nvidia/__init__.py": ""})
    succeed(machine, *UNDO)
    assert machine.path(f"{quick.site}/nvidia/__init__.py").exists()


def test_a_shared_file_that_was_already_lost_goes_with_the_fix(machine, quick):
    files = {f"nvidia/cudnn/lib/{name}": it for name, it in nvidia.cudnn("9.8.0", "12.8").items()}
    publish(machine, "nvidia-cudnn-cu12", "9.8.0.17", files | {"nvidia/__init__.py": ""})
    record = quick.pip("nvidia-earlier", "1.0", {"nvidia/__init__.py": ""})
    machine.write(f"{record}/RECORD", f"nvidia/__init__.py,sha256={digest(b'')},0\n")
    machine.remove(f"{quick.site}/nvidia/__init__.py")
    watch = Watch(quick)
    succeed(machine, *APPLY)
    succeed(machine, *UNDO)
    assert watch.changes() == []


def test_no_room_is_needed_to_undo(machine, quick):
    watch = Watch(quick)
    succeed(machine, *APPLY)
    succeed(machine, "bash", "-c", "ulimit -f 0; exec cuwhy fix --undo --yes")
    assert watch.changes() == []


# Journals of the first format


def apply_as_the_first_release_did(env, state, has_links):
    """Its backup mirrored the environment. Without hard links, nothing was ever pruned from it."""
    prefix = env.machine.path(env.prefix)
    store = prefix / ".cuwhy/1/files"
    for name in (it for it in VENV_FOLDERS if (prefix / it).exists()):
        shutil.copytree(
            prefix / name, store / name, symlinks=True, copy_function=os.link if has_links else shutil.copy2
        )
    succeed(env.machine, "python", "-m", "pip")
    env.machine.write(f"{env.prefix}/lib/saved meanwhile", "mine")
    live = [it.relative_to(prefix) for it in prefix.rglob("*") if ".cuwhy" not in it.parts]
    added = [
        str(it).replace(" ", "%20")
        for it in live
        if it.parts[0] in VENV_FOLDERS and not os.path.lexists(store / it)
    ]
    for kept in sorted(store.rglob("*"), reverse=True) if state != "applying" else []:
        now = prefix / kept.relative_to(store)
        if kept.is_symlink() or (kept.is_file() and now.exists() and kept.samefile(now)):
            kept.unlink()
        elif kept.is_dir() and now.exists() and not any(kept.iterdir()):
            kept.rmdir()
    (store.parent / "journal.json").write_text(first_journal(state, [] if state == "applying" else added))


@pytest.mark.parametrize("has_links", [True, False])
@pytest.mark.parametrize("state", ["applying", "applied", "undoing"])
def test_a_first_journal_takes_back_only_the_fix(machine, quick, state, has_links):
    quick.pip("tqdm", "1", {"tqdm/std.py": "old"})
    watch = Watch(quick)
    apply_as_the_first_release_did(quick, state, has_links)
    quick.pip("tqdm", "2", {"tqdm/std.py": "new"})
    quick.pip("rich", "1", {"rich/__init__.py": ""})
    succeed(machine, *UNDO)
    assert [it for it in watch.changes() if "tqdm" not in it and "rich" not in it] == ["lib/saved meanwhile"]
    assert machine.path(f"{quick.site}/tqdm/std.py").read_text() == "new"
    assert {it.name for it in machine.path(quick.site).glob("[tr]*-info")} == {
        "tqdm-2.dist-info",
        "rich-1.dist-info",
    }


@pytest.mark.parametrize("since", ["an edit", "another release"])
def test_a_first_journal_stops_at_what_has_changed_since(machine, quick, since):
    apply_as_the_first_release_did(quick, "applied", has_links=True)
    machine.write(f"{quick.site}/{PART}", "patched") if since == "an edit" else quick.pip_cudnn("9.10.2")
    watch = Watch(quick)
    assert (PART if since == "an edit" else "9.10.2") in refusal(machine, *UNDO) and watch.changes() == []


@pytest.mark.parametrize("state", ["applying", "applied"])
def test_a_first_journal_that_backed_up_only_a_symlink_says_so(machine, quick, state):
    shutil.move(machine.path(f"{quick.prefix}/lib"), machine.path("/tmp/lib"))
    machine.symlink(f"{quick.prefix}/lib", "../../../tmp/lib")
    machine.write(f"{quick.prefix}/.cuwhy/1/journal.json", first_journal(state))
    assert "no backup" in refusal(machine, *UNDO)
    assert machine.path(f"/tmp/lib/{host.PYTHON_TAG}/site-packages/{PART}").exists()
