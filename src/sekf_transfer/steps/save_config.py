"""Keep the config, with its overlays applied, beside the results."""

import json
from pathlib import Path

from sekf_transfer.files import atomic_path
from sekf_transfer.steps.command import Settings, run


def main(out: Path, settings: Settings) -> None:
    with atomic_path(out) as scratch:
        scratch.write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    run(main)
