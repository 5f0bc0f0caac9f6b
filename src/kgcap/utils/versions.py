"""What was installed when a result was made."""

import platform
from importlib.metadata import distributions


def versions() -> dict[str, str]:
    """Of Python and of every package. Where one is installed twice, the first on the path counts."""
    found = {package.name: package.version for package in reversed(list(distributions())) if package.name}
    return {"python": platform.python_version(), **dict(sorted(found.items()))}
