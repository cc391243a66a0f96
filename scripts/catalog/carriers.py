"""data/carriers.toml: which widely used packages bring a framework. refresh_catalog.py describes the keys."""

from __future__ import annotations

import email.parser
import io
import itertools
import json
import re
import tarfile
import textwrap
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from .index import Link, RefreshError, get, list_links, read_metadata
from .published import CONNECTIONS, HEADER, LINUX, PURE, render_row

NAMES = Path(__file__).with_suffix(".txt")
SINCE = "2021"
UNPUBLISHED = {"onnxruntime", "tensorflow-cpu", "triton"}
NOT_FRAMEWORKS = {"conda-forge", "numpy", "scipy"}
DEVELOPMENT = re.compile(
    r"(^|-)(dev|devel|develop|development|tests?|testing|docs?|documentation|lint|linting|quality|style"
    r"|typing|types|mypy|ci|examples?|tutorials?|benchmarks?|bench|docsbuild|readthedocs|torchhub)($|-)"
)
EXTRA = re.compile(r'extra == "([^"]+)"')


@dataclass(frozen=True)
class Release:
    version: Version
    python: str = ""
    requires: tuple[str, ...] = ()


@dataclass(frozen=True)
class Line:
    """One of Requires-Dist."""

    name: str
    extras: frozenset[str]
    clauses: str
    caps: bool
    marker: str
    under: frozenset[str]  # the extras that its marker names


def listed_names() -> list[str]:
    lines = NAMES.read_text(encoding="utf-8").splitlines()
    return sorted({canonicalize_name(name) for line in lines for name in line.partition("#")[0].split()})


def frameworks(published: Path) -> set[str]:
    """With their companions and NVIDIA's wheels."""
    return ({it.stem for it in published.glob("*.toml")} - NOT_FRAMEWORKS) | UNPUBLISHED


def parse_line(text: str) -> Line | None:
    """None for one that is malformed, or under an extra for development."""
    try:
        line = Requirement(text)
    except InvalidRequirement:
        return None
    marker = EXTRA.sub(lambda it: f'extra == "{canonicalize_name(it[1])}"', str(line.marker or ""))
    under = frozenset(EXTRA.findall(marker))
    if under and all(DEVELOPMENT.search(it) for it in under):
        return None
    clauses = sorted(map(str, line.specifier), key=lambda it: (it[0] != ">", it[0] == "!", it))
    return Line(
        canonicalize_name(line.name),
        frozenset(map(canonicalize_name, line.extras)),
        ",".join(clauses),
        any(it[0] in "<=~" for it in clauses),
        marker.replace('"', "'"),
        under,
    )


def render_line(line: Line) -> str:
    extras = f"[{','.join(sorted(line.extras))}]" if line.extras else ""
    return line.name + extras + line.clauses + (f"; {line.marker}" if line.marker else "")


def version_and_rank(link: Link) -> tuple[Version, int] | None:
    """The rank is highest for a wheel for Linux, and lowest for an sdist. None for any other file."""
    try:
        if link.filename.endswith(".tar.gz"):
            return parse_sdist_filename(link.filename)[1], 0
        _, version, _, tags = parse_wheel_filename(link.filename)
    except ValueError:
        return None
    return version, 1 + any(re.fullmatch(f"{LINUX}|{PURE}", tag.platform) for tag in tags)


def release_files(links: Sequence[Link]) -> dict[Version, Link]:
    """The file that speaks for each release, oldest first: a wheel for Linux, another, or the sdist."""
    files: defaultdict[Version, list[tuple[int, Link]]] = defaultdict(list)
    for link in links:
        if not (parsed := version_and_rank(link)):
            continue
        version, rank = parsed
        if not (link.yanked or version.is_prerelease):
            files[version].append((rank, link))
    best = {version: max(files[version], key=lambda it: it[0])[1] for version in sorted(files)}
    recent = {version: link for version, link in best.items() if (link.uploaded or SINCE) >= SINCE}
    return recent or dict(list(best.items())[-1:])


def sdist_metadata(link: Link) -> bytes:
    with tarfile.open(fileobj=io.BytesIO(get(link.url, {})[0])) as archive:
        for member in archive:
            if re.fullmatch("[^/]+/PKG-INFO", member.name) and (file := archive.extractfile(member)):
                return file.read()
    return b""


def read_release(version: Version, link: Link) -> Release | None:
    """None for an sdist that does not tell its requirements until it is built."""
    wheel = link.filename.endswith(".whl")
    try:
        metadata = read_metadata(link) if wheel else sdist_metadata(link)
    except (tarfile.TarError, EOFError) as error:
        raise RefreshError(f"{link.filename}: {error}") from error
    fields = email.parser.BytesHeaderParser().parsebytes(metadata)
    requires = tuple(" ".join(line.split()) for line in fields.get_all("Requires-Dist", []))
    python = fields.get("Requires-Python", "").replace(" ", "")
    return Release(version, python, requires) if wheel or requires else None


def read_releases(links: Sequence[Link]) -> list[Release]:
    """Empty if none tells its requirements."""
    files = release_files(links)
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        read = list(pool.map(read_release, files, files.values()))
    told = {at: release for at, release in enumerate(read) if release}
    return [
        replace(told[min(told, key=lambda it: abs(it - at))], version=version)
        for at, version in enumerate(files if told else ())
    ]


def ways_in(lines: Mapping[str, Set[Line]], wanted: Set[str]) -> dict[str, set[str]]:
    """The extras by which any release of a package brings one that is `wanted`; "" is for none."""
    ways: dict[str, set[str]] = {name: set() for name in lines}
    while True:
        before = sum(map(len, ways.values()))
        for name, own in lines.items():
            for line in own:
                if line.name in wanted or ways.get(line.name, set()) & {"", *line.extras}:
                    ways[name] |= line.under or {""}
        if sum(map(len, ways.values())) == before:
            return ways


def of_interest(line: Line, wanted: Set[str], ways: Mapping[str, Set[str]]) -> Line | None:
    if line.name in wanted:
        return line
    if line.name == "numpy":
        return line if line.caps and not line.under else None
    if not (own := ways.get(line.name)):
        return None
    brings = bool(own & {"", *line.extras})
    if line.caps:
        return line if brings or not line.under else None
    return replace(line, clauses="") if brings else None


def reduce(packages: Mapping[str, Sequence[Release]], wanted: Set[str]) -> dict[str, list[Release]]:
    """Leaves each release with its lines of interest."""
    texts = {name: {text for it in own for text in it.requires} for name, own in packages.items()}
    parsed = {text: line for text in set().union(*texts.values()) if (line := parse_line(text))}
    ways = ways_in({name: {parsed[it] for it in own if it in parsed} for name, own in texts.items()}, wanted)
    kept = {text: render_line(it) for text, line in parsed.items() if (it := of_interest(line, wanted, ways))}
    return {
        name: [
            replace(it, requires=tuple(sorted({kept[text] for text in it.requires if text in kept})))
            for it in own
        ]
        for name, own in packages.items()
    }


def render_rows(releases: Sequence[Release]) -> Iterator[str]:
    for (python, requires), group in itertools.groupby(releases, lambda it: (it.python, it.requires)):
        versions = " ".join(str(it.version) for it in group)
        yield render_row({"versions": versions, "python": python, "requires": requires})


def render(packages: Mapping[str, Sequence[Release]]) -> str:
    carriers = sorted(name for name, own in packages.items() if any(it.requires for it in own))
    plain = " ".join(f"{json.dumps(name)}," for name in sorted(set(packages) - set(carriers)))
    text = [HEADER, "plain = [", *textwrap.wrap(plain, 110, break_on_hyphens=False), "]", "", "[carriers]"]
    for name in carriers:
        text += [f"{name} = [", *render_rows(packages[name]), "]"]
    return "\n".join([*text, ""])


def load(path: Path) -> dict[str, list[Release]]:
    if not path.exists():
        return {}
    file = tomllib.loads(path.read_text(encoding="utf-8"))
    packages: dict[str, list[Release]] = {name: [] for name in file["plain"]}
    for name, rows in file["carriers"].items():
        packages[name] = [
            Release(Version(version), row.get("python", ""), tuple(row.get("requires", ())))
            for row in rows
            for version in row["versions"].split()
        ]
    return packages


def refresh(
    index_url: str, data: Path, listed: Sequence[str], only: Sequence[str], *, prune: bool = False
) -> tuple[str, list[str]]:
    """The file's new text, and what is left to do by hand. With `only`, the others stay as they are."""
    if unknown := sorted(set(only) - set(listed)):
        raise RefreshError(f"{NAMES.name} has no package {unknown[0]}")
    packages = {name: own for name, own in load(data / "carriers.toml").items() if name in listed}
    problems = []
    for name in only or listed:
        links = list_links(index_url, name)
        if releases := read_releases(links):
            seen = {it[0] for it in map(version_and_rank, links) if it}
            releases += [it for it in packages.get(name, ()) if not prune and it.version not in seen]
            packages[name] = sorted(releases, key=lambda it: it.version)
        else:
            problems.append(f"{name}: no release tells its requirements")
    return render(reduce(packages, frameworks(data / "published"))), problems
