"""The model file: safetensors, which holds numbers and text and can run no code. Reading it needs no torch."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from mpviewer.errors import InputError
from mpviewer.files import replacing
from mpviewer.materials import Material
from mpviewer.model.templates import Templates

FORMAT_VERSION = 2  # 1 has no `own_materials`
HEADER_KEY = "mpviewer"
WEIGHTS, TEMPLATES = "weights/", "templates/"


@dataclass(frozen=True)
class Calibration:
    temperature: float = 1.0  # divides the logits
    max_uncertainty: float = 0.5  # above it, the model declines to name a material


@dataclass(frozen=True)
class ModelFile:
    name: str
    classes: list[str]  # the network has one more output, for `other`
    preprocessing: dict[str, Any]
    network: dict[str, int]
    calibration: Calibration
    weights: dict[str, np.ndarray]
    templates: Templates
    recipe: dict[str, Any] = field(default_factory=dict)  # how it was made, for people to read
    own_materials: tuple[Material, ...] = ()  # the classes that are not in the table of materials
    sha256: str = ""  # of the file it was read from


def shipped_model_path() -> Path:
    return Path(str(resources.files("mpviewer.resources") / "model.safetensors"))


def write_model_file(model: ModelFile, path: Path) -> None:
    header = {key: getattr(model, key) for key in ("name", "classes", "preprocessing", "network", "recipe")}
    header |= {"format_version": FORMAT_VERSION, "calibration": asdict(model.calibration)}
    header["own_materials"] = [asdict(material) for material in model.own_materials]
    tensors = {WEIGHTS + key: value.astype(np.float16) for key, value in model.weights.items()}
    tensors |= {TEMPLATES + key: value for key, value in model.templates.to_tensors().items()}
    with replacing(path) as temporary:
        temporary.write_bytes(safetensors.numpy.save(tensors, {HEADER_KEY: json.dumps(header)}))


def _under(prefix: str, tensors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {key.removeprefix(prefix): value for key, value in tensors.items() if key.startswith(prefix)}


def read_model_file(path: Path) -> ModelFile:
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    try:
        with safetensors.safe_open(path, "numpy") as stored:
            header = json.loads((stored.metadata() or {})[HEADER_KEY])
            version = int(header.pop("format_version"))
            if version <= FORMAT_VERSION:
                tensors = {key: stored.get_tensor(key) for key in list(stored.keys())}
                header["calibration"] = Calibration(**header["calibration"])
                header["own_materials"] = tuple(Material(**entry) for entry in header.get("own_materials", ()))
                templates = Templates.from_tensors(_under(TEMPLATES, tensors))
                if all(np.isfinite(value).all() for value in tensors.values()):
                    return ModelFile(**header, weights=_under(WEIGHTS, tensors), templates=templates, sha256=sha256)
                raise ValueError("not finite")
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, AttributeError):
        raise InputError("is not an mpviewer model, or is damaged", path) from None
    raise InputError(f"is a model in format {version}, from a newer mpviewer; update mpviewer to use it", path)
