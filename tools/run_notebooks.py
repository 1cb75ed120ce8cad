"""Runs the notebooks, and saves each with its fresh outputs."""

from pathlib import Path

import nbformat
from nbclient import execute

for path in sorted(Path("notebooks").glob("*.ipynb")):
    notebook = nbformat.read(path, nbformat.NO_CONVERT)
    nbformat.write(execute(notebook, cwd=str(path.parent), record_timing=False), path)
