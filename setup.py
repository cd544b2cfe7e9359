"""Find the packages; everything else is in setup.cfg."""

from setuptools import find_packages, setup

setup(
    packages=[
        *find_packages(include=["profdoctor", "profdoctor.*"]),
        *(f"profdoctor.{name}" for name in find_packages(include=["checks", "checks.*"])),
    ]
)
