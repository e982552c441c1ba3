"""Fetching a published model. Only ever called after the user has agreed to it."""

import math
import tempfile
import urllib.request
from http.client import HTTPException
from pathlib import Path

from petquant.errors import InputError
from petquant.files import digest_of
from petquant.progress import tracked
from petquant.segmentation import store
from petquant.segmentation.published import Published
from petquant.segmentation.sources import import_models

_CHUNK = 2**20
_STALL_S = 30


def how_to_import(published: Published) -> str:
    return (
        f"On any machine, fetch {published.url} ({published.megabytes} MB). Then import it here with Import in "
        f"the panel, or with: petquant models import {published.archive}"
    )


def download(published: Published, stall_s: float = _STALL_S) -> None:
    """An installed model is never fetched again."""
    if store.is_installed(published.name):
        return
    with tempfile.TemporaryDirectory(prefix="petquant-") as folder:
        archive = Path(folder, published.archive)
        try:
            with urllib.request.urlopen(published.url, timeout=stall_s) as reply, archive.open("wb") as file:
                for _ in tracked(range(math.ceil(published.size / _CHUNK)), f"Downloading {published.name}"):
                    file.write(reply.read(_CHUNK))
        except (OSError, HTTPException) as error:
            raise _failed(published, str(error)) from None
        if (size := archive.stat().st_size) < published.size:
            raise _failed(published, f"the connection ended after {size:,} of {published.size:,} bytes")
        if digest_of(archive) != published.sha256:
            raise _failed(published, "the file's SHA-256 digest is not the expected one")
        import_models(archive)


def _failed(published: Published, cause: str) -> InputError:
    return InputError(f"{published.name} could not be downloaded: {cause}. {how_to_import(published)}")
