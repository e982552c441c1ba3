"""Builders for test inputs."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def codes(result):
    return [finding.code for finding in result.findings]
