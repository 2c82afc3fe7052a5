"""Reading the YAML and JSON files that people write: scripts, plans, suites and arguments."""

import json
from pathlib import Path
from typing import TypeVar

import msgspec
import yaml

from pagehand.core.errors import SetupError

T = TypeVar("T")


def read_document(path: str | Path, shape: type[T]) -> T:
    """The file as `shape`. A mistake in it is a `SetupError` that names its place."""
    path = Path(path)
    try:
        content = path.read_bytes()
        document = json.loads(content) if path.suffix.lower() == ".json" else yaml.safe_load(content)
        return msgspec.convert(document, shape)
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}") from None
    except (ValueError, yaml.YAMLError, msgspec.ValidationError) as error:
        raise SetupError(f"{path}: {' '.join(str(error).split())}") from None
