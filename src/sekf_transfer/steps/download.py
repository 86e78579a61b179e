"""Fetch a log, and keep it only if its checksum is the expected one."""

import hashlib
import shutil
from http.client import HTTPException
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

from sekf_transfer.errors import InputError
from sekf_transfer.files import atomic_path
from sekf_transfer.steps.command import run

TIMEOUT = 60  # seconds of silence


def main(url: str, sha256: str, out: Path) -> None:
    with atomic_path(out) as scratch, scratch.open("w+b") as file:
        try:
            with urlopen(url, timeout=TIMEOUT) as response:
                shutil.copyfileobj(response, file)
        except (URLError, HTTPException, TimeoutError, ValueError) as error:
            raise InputError(
                f"cannot fetch {url} ({error}); copy the file here and give it as the log's path"
            ) from error
        file.seek(0)
        found = hashlib.file_digest(file, "sha256").hexdigest()
        if found != sha256.lower():
            raise InputError(f"{url} has the SHA-256 {found}, and the config expects {sha256}")


if __name__ == "__main__":
    run(main)
