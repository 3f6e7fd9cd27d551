"""Files that go with messages. Each is written once, so anyone may add one."""

import re
import uuid
from pathlib import Path

from ..errors import InvalidError, TooLargeError
from ..model import ID_PATTERN, MAX_ATTACHMENT_BYTES
from ..paths import make_private, write_private
from .folder import SessionFolder


def save(folder: SessionFolder, name: str, data: bytes) -> str:
    if len(data) > MAX_ATTACHMENT_BYTES:
        raise TooLargeError(f"An attachment may hold {MAX_ATTACHMENT_BYTES >> 20} MB at most.")
    attachment_id = uuid.uuid4().hex[:12]
    # The path is typed into prompts, so it holds nothing that needs quoting.
    plain_name = re.sub(r"[^\w.-]+", "_", name)[-60:].strip(".") or "file"
    place = make_private(make_private(folder.path / "attachments") / attachment_id)
    write_private(place / plain_name, data)
    return attachment_id


def find(folder: SessionFolder, attachment_id: str) -> Path:
    if re.fullmatch(ID_PATTERN, attachment_id):
        for path in folder.path.glob(f"attachments/{attachment_id}/[!.]*"):
            return path
    raise InvalidError(f"This session has no attachment {attachment_id[:80]!r}. Upload it first.")
