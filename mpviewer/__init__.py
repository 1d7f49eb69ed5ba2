"""Find, name and measure microplastics in micro-FTIR maps."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mpviewer.analysis.pipeline import analyse
    from mpviewer.analysis.result import Settings
    from mpviewer.errors import InputError
    from mpviewer.export.analysis_file import open_analysis, read_analysis
    from mpviewer.export.report import census_of, write_report
    from mpviewer.formats.opening import open_map
    from mpviewer.formats.spectra import read_spectra
    from mpviewer.model.classifier import load_model

__all__ = [
    "InputError",
    "Settings",
    "analyse",
    "census_of",
    "load_model",
    "open_analysis",
    "open_map",
    "read_analysis",
    "read_spectra",
    "write_report",
]
_HOMES = {
    "InputError": "errors",
    "Settings": "analysis.result",
    "analyse": "analysis.pipeline",
    "census_of": "export.report",
    "write_report": "export.report",
    "load_model": "model.classifier",
    "open_analysis": "export.analysis_file",
    "open_map": "formats.opening",
    "read_analysis": "export.analysis_file",
    "read_spectra": "formats.spectra",
}


def __getattr__(name: str) -> Any:
    """Names load on first use, because importing torch takes seconds."""
    if name not in _HOMES:
        raise AttributeError(f"module 'mpviewer' has no attribute '{name}'")
    return getattr(import_module(f"mpviewer.{_HOMES[name]}"), name)
