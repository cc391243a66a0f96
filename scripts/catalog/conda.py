"""data/published/conda-forge.toml: the CUDA builds in that channel of the frameworks and of extensions."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from packaging.version import InvalidVersion, Version

from .index import get
from .published import HEADER, render_row

# Those that pip's index has only as source, each with its host's name in the channel.
EXTENSIONS = {"flash-attn": "pytorch"}
# A row's package, version, cuda, build and host.
Key = tuple[str, Version, str, str, tuple[str, ...]]


def lower_bound(depends: Sequence[str], *names: str) -> str:
    """The major and minor of the highest floor that any of the names is given."""
    matches = (re.match(rf"(?:{'|'.join(names)}) (?:>=|==)?(\d+\.\d+)", line) for line in depends)
    return max((match[1] for match in matches if match), key=Version, default="")


def host_range(depends: Sequence[str], host: str) -> tuple[str, ...]:
    """The first and last major.minor of the host that a build accepts; empty unless both are known."""
    first = lower_bound(depends, host)
    matches = (re.match(rf"{host} \S*<(\d+)\.(\d+)(\.0|a0|$)", line) for line in depends)
    lasts = [f"{match[1]}.{int(match[2]) - 1}" for match in matches if match and int(match[2])]
    return (first, min(lasts, key=Version)) if first and lasts else ()


def read_channel(channel_url: str) -> Any:
    return json.loads(get(f"{channel_url.rstrip('/')}/linux-64/repodata.json", {})[0])


def key_of(row: Mapping[str, Any]) -> Key:
    return row["package"], Version(row["version"]), row["cuda"], row["build"], tuple(row.get("host", ()))


def render_builds(
    channel: Mapping[str, Any], frameworks: Collection[str], known: Sequence[Mapping[str, Any]] = ()
) -> str:
    """The `known` rows stay if the channel has no such build."""
    groups: defaultdict[Key, list[list[str]]] = defaultdict(list)
    for record in (*channel["packages"].values(), *channel["packages.conda"].values()):
        mark = re.search(r"cuda_?(\d+)?", record["build"])
        host = EXTENSIONS.get(record["name"])
        if not (host or (mark and record["name"] in frameworks)):
            continue
        named = f"{mark[1][:-1]}.{mark[1][-1]}" if mark and mark[1] else ""
        cuda = named or lower_bound(record["depends"], "cuda-version", "cudatoolkit")
        try:
            version = Version(record["version"])
        except InvalidVersion:
            continue
        if cuda and not version.is_prerelease:
            pattern = f"{'*' if mark.start() else ''}{mark[0]}*" if mark else "*"
            hosts = host_range(record["depends"], host) if host else ()
            groups[record["name"], version, cuda, pattern, hosts].append(record["depends"])

    rows = [it for it in known if it["package"] in (*frameworks, *EXTENSIONS) and key_of(it) not in groups]
    for (package, version, cuda, pattern, hosts), builds in sorted(groups.items()):
        depends = [line for build in builds for line in build]
        pythons = {lower_bound(build, "python_abi") for build in builds} - {""}
        fields = {"package": package, "version": str(version), "build": pattern, "cuda": cuda}
        floors = {
            "cudnn": lower_bound(depends, "cudnn", "libcudnn"),
            "glibc": lower_bound(depends, "__glibc"),
        }
        rows.append(fields | floors | {"pythons": sorted(pythons, key=Version), "host": hosts})
    return "\n".join([HEADER, "build = [", *map(render_row, sorted(rows, key=key_of)), "]", ""])
