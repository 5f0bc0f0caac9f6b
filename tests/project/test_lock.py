"""requirements.lock against pyproject.toml, with no network. `make lock` mends a failure here."""

import tomllib
from importlib.metadata import distributions

import pytest
from made_data import ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
ASKED = [
    *PROJECT["dependencies"],
    *(line for extra in PROJECT["optional-dependencies"].values() for line in extra),
]
LINES = (ROOT / "requirements.lock").read_text().splitlines()
LOCKED = [Requirement(line) for line in LINES if not line.startswith("#")]


def applying(requirements, **environment):
    return [item for item in requirements if not item.marker or item.marker.evaluate(environment)]


def pins(**environment):
    return {item.name: str(item.specifier).removeprefix("==") for item in applying(LOCKED, **environment)}


def unmet(lines, **environment):
    pinned = pins(**environment) | {PROJECT["name"]: PROJECT["version"]}
    return [
        str(item)
        for item in applying(map(Requirement, lines), **environment)
        if not (version := pinned.get(canonicalize_name(item.name)))
        or not item.specifier.contains(version, prereleases=True)
    ]


def test_each_line_is_one_version_from_no_particular_place():
    assert all([part.operator for part in item.specifier] == ["=="] and not item.url for item in LOCKED)
    assert not any("+" in str(item.specifier) for item in LOCKED)


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13"])
def test_the_lock_satisfies_the_project(python):
    assert not unmet(ASKED, python_version=python, python_full_version=f"{python}.0"), "run `make lock`"


def test_the_lock_satisfies_what_its_installed_packages_need():
    pinned = pins()
    needed = [
        line
        for package in distributions()
        if pinned.get(canonicalize_name(package.name)) == package.version
        for line in package.requires or []
    ]
    assert needed and not unmet(needed, extra=""), "run `make lock`"
