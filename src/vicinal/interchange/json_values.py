"""Any stored value as JSON that is safe to print."""

import json
import math
import re
from typing import Any

# Control characters, changes of writing direction, line separators and lone surrogates.
UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_ENCODERS = [json.JSONEncoder(ensure_ascii=each, check_circular=False) for each in (False, True)]


def to_json(value: object, is_ascii: bool = False) -> str:
    """One line, which gives a terminal no orders."""
    line = _ENCODERS[is_ascii].encode(in_json_types(value))
    if line.isprintable():  # as most are, which is far quicker to tell
        return line
    return UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", line)


def in_json_types(value: Any) -> Any:
    """Metadata in the types that JSON has."""
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, dict):
        return {str(in_json_types(key)): in_json_types(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [in_json_types(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return value.hex()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
