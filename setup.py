"""Package discovery. pyproject.toml cannot combine it with the data packages, which lie outside `pcadesk/`."""

from setuptools import find_packages, setup

setup(packages=[*find_packages(include=["pcadesk*"]), "pcadesk.resources", "pcadesk.docs"])
