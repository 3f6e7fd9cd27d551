"""What is left of a notebook when two programs write it in place at once, and how to sort that out.

The other program empties the file and fills it from the start, while our write lands whole. If ours
lands first and is longer, its end stays behind theirs. If it lands later, it covers their start.
"""

import json
from contextlib import suppress

import msgspec

# Any notebook that nbformat writes begins with this much in common.
_START = 12


def is_cut_short(data: bytes) -> bool:
    """JSON that is wrong in another way, such as with git's conflict markers, will stay so."""
    return "truncated" in _complaint(data)


def is_garbled(data: bytes) -> bool:
    if not (complaint := _complaint(data)) or "truncated" in complaint:
        return False
    with suppress(ValueError, RecursionError):
        json.loads(data)  # Jupyter also takes NaN.
        return False
    return True


def theirs_in(data: bytes, ours: bytes) -> bytes | None:
    """Give the other program's notebook, if only the end of ours follows it."""
    text = data.decode("latin-1")
    with suppress(ValueError, RecursionError):
        end = json.JSONDecoder().raw_decode(text)[1]
        # Cutting an emptied file to our length fills it with zeros.
        if len(data) == len(ours) and ours.endswith(data[end:].lstrip(b"\0\r\n")):
            return data[:end] + b"\n"
    return None


def may_be_mixed(data: bytes, ours: bytes) -> bool:
    """Say whether a garbled file can be ours with a part of another program's write in it."""
    return data[:_START] == ours[:_START] and b"\n<<<<<<<" not in data


def _complaint(data: bytes) -> str:
    try:
        msgspec.json.decode(data, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError) as error:
        return str(error)
    return ""
