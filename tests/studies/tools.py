"""Starts the Python programs, and reads what they write."""

import csv
import json
import sys
from html.parser import HTMLParser

from support.program import BUILD, SOURCE, python_path

SCALE, PLOT = BUILD / "bin/halostream-scale", BUILD / "bin/halostream-plot"
DECK = SOURCE / "inputs/weak-scaling.yaml"
SMALL = (DECK, "grid.cells_per_rank=12", "time.steps=10", "--seconds=0")
CAUSES = ("sweep", "boundary", "packing", "waiting", "imbalance", "io", "other")

# It would run a command in a shell, a script in a page, a formula in a sheet, and TeX in a figure.
AWKWARD = "=1+1 <script>é & \"a\" 'b' $(touch gotcha) $_^$ 100%j"


def scale(halostream, *words, env=None):
    env = {"HALOSTREAM_PYTHON": sys.executable} | (env or {})
    return halostream(*words, program=SCALE, report=False, env=env)


def without_matplotlib(directory):
    """An environment in which a study ends without its page, which takes longest."""
    (directory / "matplotlib.py").write_text("raise ModuleNotFoundError(name='matplotlib')")
    return {"PYTHONPATH": python_path(directory)}


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def runs_of(study):
    return {path: json.loads(path.read_text()) for path in study.glob("*/ranks-*/run-*.json")}


def write_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


class Page(HTMLParser):
    def __init__(self, study):
        super().__init__()
        self.text, self.tags, self.links = "", set(), []
        self.feed((study / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data
