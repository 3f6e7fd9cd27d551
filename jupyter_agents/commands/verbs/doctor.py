"""Check the install, the agents and the folders, and say what survives here."""

from argparse import ArgumentParser, Namespace

from ..checks import CHECKS, examine
from ..face import Face
from ..survival import forecast
from ..text import table


def configure(parser: ArgumentParser) -> None:
    pass


def execute(args: Namespace, face: Face) -> int:
    findings = [finding for check in CHECKS for finding in examine(check, face.client)]
    face.say(table(findings))
    face.say(f"\nWhat survives here:\n{table(forecast(face.client))}")
    return int(any(finding.verdict == "FAIL" for finding in findings))
