"""`cuwhy mcp`, under the protocol's official client and line by line."""

import asyncio
import json

import pytest
from mcp import Client, StdioServerParameters

from support.troubles import stray_on_path

MESSAGE = "RuntimeError: The NVIDIA driver on your system is too old (found version 11040)."


def ask(machine, *calls):
    """The tools that are listed, and the result of each call."""
    program, *arguments = map(str, machine.command("/usr/bin/cuwhy", "mcp"))

    async def session():
        async with Client(StdioServerParameters(command=program, args=arguments)) as client:
            return (await client.list_tools()).tools, [await client.call_tool(*it) for it in calls]

    return asyncio.run(session())


def test_each_tool_answers_as_its_command_does_and_changes_nothing(machine, env):
    stray_on_path(env)
    calls = {
        ("check",): ("check", {}),
        ("check", "--json", "--gpu", "V100"): ("check", {"json": True, "gpu": "V100"}),
        ("explain", MESSAGE): ("explain", {"text": MESSAGE}),
        ("suggest", "jax", "torch"): ("suggest", {"frameworks": ["jax", "torch"]}),
        ("fix", "--keep", "jax"): ("plans", {"keep": ["jax"]}),
    }
    before = sorted(machine.path("/home").rglob("*"))
    tools, results = ask(machine, *calls.values())
    assert {it.name: it.annotations.read_only_hint for it in tools} == dict.fromkeys(
        ["check", "explain", "suggest", "plans"], True
    )
    for arguments, result in zip(calls, results, strict=True):
        assert (result.is_error, result.content[0].text) == (False, machine.cuwhy(*arguments).stdout)
    assert sorted(machine.path("/home").rglob("*")) == before


def test_a_bad_call_is_an_error_and_the_session_goes_on(machine, jax_env):
    bad = [
        ("plans", {"apply": True}),
        ("check", {"output": "x"}),
        ("check", {"target": "--apply"}),
        ("check", {"target": 3}),
        ("check", {"target": "-"}),
        ("explain", {"file": "/proc/self/fd/0"}),
        ("explain", {}),
        ("suggest", {"frameworks": []}),
    ]
    _, results = ask(machine, *bad, ("check", {}))
    assert [it.is_error for it in results] == [True] * len(bad) + [False]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("{", -32700),
        pytest.param('{"id": 1, "params": ' + "[" * 500_000 + "]" * 500_000 + "}", -32700, id="deep"),
        ("[]", -32600),
        ('{"id": 1}', -32600),
        ('{"id": 1, "method": "resources/list"}', -32601),
        ('{"id": 1, "method": "tools/call", "params": {"name": "run"}}', -32602),
    ],
)
def test_a_bad_line_gets_the_protocols_error(machine, line, code):
    lines = [line, '{"method": "notifications/initialized"}', '{"id": "last", "method": "ping"}', ""]
    first, last = map(json.loads, machine.cuwhy("mcp", input="\r\n".join(lines)).stdout.splitlines())
    assert first["error"]["code"] == code and last == {"jsonrpc": "2.0", "id": "last", "result": {}}
