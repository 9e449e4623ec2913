"""The course around the package: command line, notebook build and exercise checks."""

from .exercises import check as check
