"""Optional packages."""

import importlib.util


def install_command(extra: str) -> str:
    return f"pip install 'gridwave[{extra}]'"


def require_matplotlib(purpose: str) -> None:
    if importlib.util.find_spec("matplotlib") is None:
        raise ImportError(f"{purpose} needs Matplotlib: {install_command('plot')}")
