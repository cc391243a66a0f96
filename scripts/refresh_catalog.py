#!/usr/bin/env python3
"""Refresh data/published/ from a package index and conda-forge, and bring data/releases/ up to date.

    python3 scripts/refresh_catalog.py [--index-url URL] [--channel-url URL] [--check] [--full] [--prune]
                                       [PACKAGE...]
    python3 scripts/refresh_catalog.py --carriers [--index-url URL] [--check] [--prune] [PACKAGE...]

Needs Python 3.11 and `packaging`.

The frameworks, their companions, NVIDIA's wheels and the packages in `planned` of components.toml each get a
file, with a row for each final release that has a wheel for Linux x86-64:

    version          as the index spells it
    requires_python  its Requires-Python
    built            of a companion, the build of its framework that it was compiled against
    python           the oldest and newest Python with a wheel; absent if one wheel serves many
    glibc            the oldest that its wheels' tags accept; absent if it has no compiled part
    windows          it has a wheel for Windows too
    arm              it has one for Linux AArch64 too, whose `glibc` is `arm_glibc` where that differs
    yanked           the index has withdrawn it
    requires         its whole Requires-Dist, as places in the file's `lines`, which releases share

An extension's rows also say what its wheels hold. Each is read, and none inferred from its neighbours:

    cuda             the CUDAs that it is built for: a major, with the minor where the wheel tells it
    cuda_glibc       the glibc that this takes, if its wheels for older ones are without CUDA
    sass, ptx        as in data/releases/: the GPUs that most of the code in its `files` is compiled for
    arm_cuda, arm_sass, arm_ptx   the same, of its wheel for Linux AArch64
    windows_cuda     the `cuda` of its wheel for Windows

`opened` at the top of a file means that its rows have these, so one without `cuda` names none. A framework's
rows have only the keys for AArch64, because data/releases/ has the other platforms.

conda-forge.toml has a row for each release and CUDA of a framework there: the `build` pattern that selects
it, the `cuda`, the oldest `cudnn` and `glibc`, and the `pythons`. An extension's row also has the first and
last major.minor of its `host`. A mirror may lack releases, so one that is not listed may still exist.

No wheel is saved. Metadata comes from the index's metadata files (PEP 658) where it has them, and
otherwise from a few range requests. The libraries that tell a wheel's CUDA are fetched by ranges too. What
is on record is reused; --full reads it all again, which is tens of gigabytes.

A framework's release that is newer than its rows in data/releases/ is added there, for Linux x86-64 and
Windows. Its `source` names what the wheel did not tell and was kept from the release before. The script then
reports each release that no [[build]] row covers, and each whose pins or wheels contradict its row. Those
rows are edited by hand, as are new extras, companions and the builds on other indexes.

--carriers refreshes data/carriers.toml instead, for the packages in scripts/catalog/carriers.txt. It reads
every release of each, and downloads the sdist of one that has no wheel. `plain` names those with no line of
interest in any release. `carriers` has the others, with a row for each run of releases that agree:

    versions         final releases from 2021 on that are not yanked, oldest first
    python           their Requires-Python; absent if they have none
    requires         their lines of interest; absent if they have none

A line of Requires-Dist is of interest if it is not under an extra for development, and it names
  - onnxruntime, tensorflow-cpu, triton, or a package in data/published/ other than NumPy and SciPy;
  - a listed package that brings one of those as it is asked for. Its clauses stay only if they cap or pin it;
  - with a cap or a pin and under no extra, NumPy or a listed package that has an extra which brings one.

A release whose sdist does not tell its requirements has those of the nearest that does. The rows of a package
that --carriers has not read yet are from the metadata that public lock files of Poetry and pixi record. They
lack the releases that none of those locked, so one that is not listed may still exist.

A release on record that the index or the channel does not list keeps its row, since a mirror may lack it.
--prune drops such rows: give it only with the index or the channel itself.

The index is --index-url, or else the one that pip is configured to use. It must not need a password. Without
--channel-url, the address of conda-forge or of a mirror of it, conda-forge.toml stays as it is.

Exit status: 0 if the catalog agrees with the index; 1 if something was reported, or if --check found a file
out of date; 2 if the index or the catalog could not be read.
"""

from __future__ import annotations

import argparse
import re
import sys
import tomllib
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from catalog import builds, carriers, conda, derived, published
from catalog.index import RefreshError, pip_index_url
from catalog.published import Reading
from catalog.wheels import Layout

from packaging.version import Version

DATA = Path(__file__).resolve().parent.parent / "data"
# Distributions that will have no more releases.
RETIRED = re.compile(r"tensorflow-gpu|cupy-cuda\d+")
# Where each framework's wheels have their GPU code.
LAYOUTS = {
    "ctranslate2": Layout(["ctranslate2.libs/libctranslate2*", "ctranslate2/ctranslate2.dll"]),
    "cupy": Layout(named=r"cupy_cuda(\d+)x-.*"),
    "jax": Layout(["jax_cuda*_plugin/*.so"]),
    "onnxruntime": Layout(
        ["onnxruntime/capi/*onnxruntime_providers_cuda.so"],
        stamp="onnxruntime/capi/build_and_package_info.py",
    ),
    "tensorflow": Layout(
        ["tensorflow/libtensorflow_cc.so.2"], stamp="tensorflow/python/platform/build_info.py"
    ),
    "torch": Layout(["torch/lib/*torch_cuda.so"], stamp="torch/version.py"),
}
# clang writes an older version of PTX than its CUDA's.
BUILT_BY_CLANG = ("tensorflow",)


@dataclass
class Wanted:
    oldest: Version = field(default_factory=lambda: Version("0"))
    reading: Reading = field(default_factory=Reading)
    framework: str = ""
    rows: list[builds.Build] = field(default_factory=list)  # those that must cover its releases


def table(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / f"{name}.toml").read_text(encoding="utf-8"))


def compilers() -> dict[str, list[str]]:
    releases = defaultdict(list)
    for it in table("cuda")["cuda"]:
        releases[it["ptx"]].append(it["version"])
    return releases


def extension_reading(extension: dict[str, Any]) -> Reading:
    layout = Layout(
        extension.get("files", ()),
        search=True,
        stamp=extension.get("stamp", f"{extension['package']}/version.py"),
        picks=extension.get("picks", {}).get("file", ""),
        compilers=compilers(),
    )
    return Reading(extension.get("stamp", ""), layout)


def framework_reading(name: str) -> Reading:
    """One that LAYOUTS lacks has all its libraries read."""
    layout = LAYOUTS.get(name, Layout(search=True))
    return Reading(
        layout=replace(layout, compilers={} if name in BUILT_BY_CLANG else compilers()), arm_only=True
    )


def framework_packages(framework: dict[str, Any]) -> dict[str, Wanted]:
    path = DATA / "releases" / f"{framework['id']}.toml"
    rows = builds.parse_builds(path.read_text(encoding="utf-8"), framework["id"])
    plugin = framework.get("plugin")
    wanted: defaultdict[str, Wanted] = defaultdict(Wanted)
    for row in rows:
        package = plugin["package"].format(row.variant) if plugin else row.package
        if row.on_index and row.linux and not RETIRED.fullmatch(package):
            wanted[package].rows.append(row)
    for it in list(wanted.values()):
        it.oldest = min(row.first for row in it.rows)
        it.framework, it.reading = framework["id"], framework_reading(framework["id"])
        for part in plugin["files"] if plugin else ():
            wanted.setdefault(part.partition(": ")[2].format(it.rows[0].variant), Wanted(it.oldest))
    # These have releases with no CUDA build, so no row need cover them.
    for package in framework["packages"] if plugin else ():
        wanted[package] = Wanted(min(row.first for row in rows), framework=framework["id"])
    return wanted


def nvidia_wheels(component: dict[str, Any]) -> Iterator[str]:
    if component.get("pip", "").startswith("nvidia-"):
        yield from (f"{component['pip']}-cu{major}" for major in component.get("suffixed", (11, 12)))
        if "plain_since" in component:
            yield component.get("plain", component["pip"])


def wanted_packages() -> dict[str, Wanted]:
    components = table("components")
    wanted = {name: Wanted() for it in components["component"] for name in nvidia_wheels(it)}
    wanted |= {name: Wanted(Version(oldest)) for name, oldest in components["planned"].items()}
    for it in table("extensions")["extension"]:
        if "published" in it:
            wanted[it["package"]] = Wanted(Version(it["published"]), extension_reading(it))
    for framework in table("frameworks")["framework"]:
        wanted |= framework_packages(framework)
    return wanted


def refresh(
    index_url: str, package: str, wanted: Wanted, *, full: bool, prune: bool
) -> tuple[dict[Path, str], list[str]]:
    """The new text of each file that the package has a part in, and what is left to do by hand."""
    path = DATA / "published" / f"{package}.toml"
    wheels = published.list_wheels(index_url, package, wanted.oldest)
    known = published.load(path)
    releases = published.read_releases(wheels, wanted.reading, {} if full else known)
    if not prune:
        releases += [it for it in known.values() if it.version >= wanted.oldest and it.version not in wheels]
        releases.sort(key=lambda it: it.version)
    files = {path: published.render(releases)}
    if not wanted.framework:
        return files, []
    path = DATA / "releases" / f"{wanted.framework}.toml"
    text = path.read_text(encoding="utf-8")
    rows, problems = list(wanted.rows), []
    for release in releases if rows else ():
        newest = max(row.last for row in rows)
        if release.version > newest and release.version in wheels and (layout := wanted.reading.layout):
            code = {
                name: published.code_of(published.serving(wheels[release.version], platform), layout)
                for name, platform in (("linux", published.LINUX), ("windows", published.WINDOWS))
            }
            before = builds.parse_builds(text, wanted.framework)
            text = derived.add_release(text, {row.variant for row in rows}, newest, release, code)
            new = [row for row in builds.parse_builds(text, wanted.framework) if row not in before]
            rows += [row for row in new if row.linux]
            if code["windows"].cuda and not any(row.windows for row in new):
                problems.append(f"{package} {release.version}: no [[build]] row covers it on Windows")
        problems += [f"{package} {release.version}: {it}" for it in builds.disagreements(release, rows)]
    if package == wanted.framework:
        newest = max(row.last for row in builds.parse_builds(text, package))
        text = derived.extend_extras(text, [it for it in releases if it.version <= newest])
    files[path] = text
    return files, problems


def save(files: dict[Path, str], *, check: bool) -> Iterator[str]:
    for path, text in files.items():
        if path.exists() and path.read_text(encoding="utf-8") == text:
            continue
        if check:
            yield f"{path.name} is out of date"
        else:
            path.write_text(text, encoding="utf-8", newline="\n")


def refresh_published(index_url: str, arguments: argparse.Namespace) -> list[str]:
    problems: list[str] = []
    wanted = wanted_packages()
    if unknown := sorted(set(arguments.packages) - set(wanted)):
        raise RefreshError(f"the catalog has no package {unknown[0]}")
    # Those with builds come first, because an extra reaches only as far as they do.
    for package in sorted(arguments.packages or wanted, key=lambda it: (not wanted[it].rows, it)):
        print(f"reading {package}", file=sys.stderr)
        files, found = refresh(
            index_url, package, wanted[package], full=arguments.full, prune=arguments.prune
        )
        problems += [*found, *save(files, check=arguments.check)]
    if arguments.channel_url:
        names = {it["conda"][0] for it in table("frameworks")["framework"] if "conda" in it}
        known = [] if arguments.prune else table("published/conda-forge")["build"]
        text = conda.render_builds(conda.read_channel(arguments.channel_url), names, known)
        problems += save({DATA / "published" / "conda-forge.toml": text}, check=arguments.check)
    return problems


def refresh_carriers(index_url: str, arguments: argparse.Namespace) -> list[str]:
    text, problems = carriers.refresh(
        index_url, DATA, carriers.listed_names(), arguments.packages, prune=arguments.prune
    )
    return [*problems, *save({DATA / "carriers.toml": text}, check=arguments.check)]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--index-url", help="a simple package index (default: pip's)")
    parser.add_argument("--channel-url", default="", help="conda-forge, or a mirror of it")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if a file is out of date")
    parser.add_argument("--full", action="store_true", help="read known releases again")
    parser.add_argument("--prune", action="store_true", help="drop releases that are no longer listed")
    parser.add_argument("--carriers", action="store_true", help="refresh data/carriers.toml instead")
    parser.add_argument("packages", nargs="*", metavar="PACKAGE", help="refresh only these")
    arguments = parser.parse_args()
    try:
        index_url = arguments.index_url or pip_index_url()
        problems = (refresh_carriers if arguments.carriers else refresh_published)(index_url, arguments)
    except (RefreshError, OSError, ValueError, zipfile.BadZipFile) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
