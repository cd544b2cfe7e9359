"""Find the packages; everything else is in setup.cfg."""

from setuptools import find_namespace_packages, find_packages, setup

# A folder of checks needs no __init__.py.
CHECKS = find_namespace_packages(include=["checks", "checks.*"], exclude=["*.__pycache__"])

setup(
    packages=[
        *find_packages(include=["profdoctor", "profdoctor.*"]),
        *(f"profdoctor.{name}" for name in CHECKS),
    ]
)
