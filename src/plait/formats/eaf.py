"""ELAN's annotation format, version 3.0."""

import mimetypes
import os
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import regex

from plait.files import relative_link
from plait.formats.tiers import tiers
from plait.types.transcript import Transcript

_DOCUMENT = {
    "AUTHOR": "",
    "FORMAT": "3.0",
    "VERSION": "3.0",
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
_NOT_XML = regex.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def render(transcript: Transcript, folder: Path) -> str:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    document = Element("ANNOTATION_DOCUMENT", _DOCUMENT, DATE=now)
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if audio := transcript.audio_file:
        # ELAN falls back on the relative link. An absolute one would show the user's folders.
        link = relative_link(audio, folder)
        SubElement(
            header,
            "MEDIA_DESCRIPTOR",
            MEDIA_URL=f"file:///{quote(os.fsencode(audio.name))}",
            RELATIVE_MEDIA_URL=link if link.startswith("../") else f"./{link}",
            MIME_TYPE=mimetypes.guess_type(link)[0] or "audio/*",
        )

    # Each boundary has a slot of its own, so that moving one in ELAN moves no other.
    order = SubElement(document, "TIME_ORDER")
    times: list[tuple[int, str]] = []

    def slot(time: int) -> str:
        times.append((time, f"ts{len(times) + 1}"))
        return times[-1][1]

    numbers = count(1)
    for name, intervals in tiers(transcript).items():
        tier = SubElement(document, "TIER", TIER_ID=name, LINGUISTIC_TYPE_REF="default-lt")
        for start, end, label in intervals:
            annotation = SubElement(
                SubElement(tier, "ANNOTATION"),
                "ALIGNABLE_ANNOTATION",
                ANNOTATION_ID=f"a{next(numbers)}",
                TIME_SLOT_REF1=slot(start),
                TIME_SLOT_REF2=slot(end),
            )
            SubElement(annotation, "ANNOTATION_VALUE").text = label
    for time, name in sorted(times, key=lambda pair: pair[0]):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=name, TIME_VALUE=str(time))
    SubElement(document, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="default-lt", TIME_ALIGNABLE="true")

    indent(document)
    body = _NOT_XML.sub("", tostring(document, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'
