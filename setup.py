"""For tools that look for a setup.py. The project is described in pyproject.toml."""

from setuptools import setup

setup()
