"""The one way in for users' files, and the one way out."""

from plait.files.command import command_scope
from plait.files.inputs import (
    content_digest,
    folder_of,
    opening,
    read_bytes,
    read_text,
    reading,
    spooled,
    temporary_copy,
)
from plait.files.outputs import (
    check_outputs,
    check_writable,
    encoded,
    is_occupied,
    protect_inputs,
    replacing,
    replacing_folder,
    write_bytes,
    write_text,
)
from plait.files.paths import cache_folder, fingerprint, numbered, partial_path
from plait.types.paths import STDIN, is_stream, relative_link

__all__ = [
    "STDIN",
    "cache_folder",
    "check_outputs",
    "check_writable",
    "command_scope",
    "content_digest",
    "encoded",
    "fingerprint",
    "folder_of",
    "is_occupied",
    "is_stream",
    "numbered",
    "opening",
    "partial_path",
    "protect_inputs",
    "read_bytes",
    "read_text",
    "reading",
    "relative_link",
    "replacing",
    "replacing_folder",
    "spooled",
    "temporary_copy",
    "write_bytes",
    "write_text",
]
