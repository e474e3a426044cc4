"""Every name that a release made public is still there, and takes what it took."""

import inspect
import json
import re
import subprocess
from pathlib import Path

import tomoprep

INCLUDE = Path(__file__).parents[2] / "include"


def help_of(*command):
    return subprocess.check_output(["tomoprep", *command], text=True)


def names(release, kind):
    return json.loads((release / "names.json").read_text())[kind].items()


def words(text):
    return set(re.findall(r"[\w-]+", text))


def test_flags(release):
    for command, flags in names(release, "flags"):
        assert set(flags.split()) <= words(help_of(command, "--help")), command


def test_stages_with_their_parameters_and_choices(release):
    for stage, terms in names(release, "stages"):
        assert set(terms.split()) <= words(help_of("stages", stage)), stage


def test_settings_with_their_choices(release):
    for option, values in names(release, "choices"):
        for value in values.split():
            given = f"{option}{value}".split()
            said = subprocess.run(["tomoprep", "plan", "absent.npy", *given], capture_output=True)
            assert (said.returncode, b"absent.npy" in said.stderr) == (1, True), said


def test_python(release):
    for path, parameters in names(release, "python"):
        found = tomoprep
        for name in path.split("."):
            found = getattr(found, name)
        positional, _, named = (part.split() for part in parameters.partition("*"))
        if path == "Options":
            assert set(named) <= found.__annotations__.keys()
        elif parameters:
            now = list(inspect.signature(found).parameters.values())
            by_place = [one.name for one in now if one.kind == one.POSITIONAL_OR_KEYWORD]
            assert by_place[: len(positional)] == positional, path
            assert set(named) <= {one.name for one in now}, path


def test_the_c_header_keeps_each_function_constant_and_member(release):
    old = (release / "include/tomoprep/tomoprep.h").read_text()
    old = re.sub(r"/\*.*?\*/", "", old, flags=re.DOTALL)
    lines = ["#include <tomoprep/tomoprep.h>"]
    for declaration, name in re.findall(r"^(\w[\w *]* (tomoprep_\w+)\([^;]*;)", old, re.MULTILINE):
        lines += [f'_Static_assert(sizeof &{name}, "");', declaration]
    for name, value in re.findall(r"(TOMOPREP_\w+) = (\d+)", old):
        lines.append(f'_Static_assert({name} == {value}, "{name}");')
    for name, body in re.findall(r"struct (tomoprep_\w+) \{(.*?)\}", old, re.DOTALL):
        lines.append(f"typedef struct {{{body}}} old_{name};")
        for member in re.findall(r"(\w+)(?:;|\)\()", body):
            lines.append(
                f"_Static_assert(offsetof({name}, {member}) == offsetof(old_{name}, {member}) &&"
                f" __builtin_types_compatible_p(__typeof__((({name}*)0)->{member}),"
                f' __typeof__(((old_{name}*)0)->{member})), "{name}.{member}");'
            )
    assert len(lines) > 150
    command = ["cc", "-std=c11", "-fsyntax-only", "-I", INCLUDE, "-x", "c", "-"]
    subprocess.run(command, input="\n".join(lines), text=True, check=True)
