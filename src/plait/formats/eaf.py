"""ELAN's annotation format, version 3.0.

Words lie within their segment, with times of their own and gaps between them. A language belongs
to its word and a translation to its segment, so those have no times.
"""

import mimetypes
import os
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from urllib.parse import quote

from plait.corpus.exchange.elan import CHECKSUM_PROPERTY
from plait.files import relative_link
from plait.formats.tiers import Tier, tiers
from plait.formats.xml import escaped
from plait.types.transcript import Transcript

_PARENTS = {"words": "segments", "languages": "words", "translation": "segments"}
_TIME_ALIGNED = ("segments", "words")
# Each kind of tier has the linguistic type of its name.
_TYPES = """\
  <LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="segments" TIME_ALIGNABLE="true"/>
  <LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="words" TIME_ALIGNABLE="true" CONSTRAINTS="Included_In"/>
  <LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="languages" TIME_ALIGNABLE="false"
    CONSTRAINTS="Symbolic_Association"/>
  <LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="translation" TIME_ALIGNABLE="false"
    CONSTRAINTS="Symbolic_Association"/>
  <CONSTRAINT STEREOTYPE="Included_In" DESCRIPTION="Within the parent's interval, with gaps"/>
  <CONSTRAINT STEREOTYPE="Symbolic_Association" DESCRIPTION="One for each parent annotation"/>"""


def render(transcript: Transcript, folder: Path) -> str:
    all_tiers, times = list(tiers(transcript)), list[int]()
    body = list(_tier_elements(all_tiers, times))
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<ANNOTATION_DOCUMENT AUTHOR="" FORMAT="3.0" VERSION="3.0"'
        ' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
        ' xsi:noNamespaceSchemaLocation="http://www.mpi.nl/tools/elan/EAFv3.0.xsd"'
        f' DATE="{datetime.now(UTC).isoformat(timespec="seconds")}">',
        '  <HEADER MEDIA_FILE="" TIME_UNITS="milliseconds">',
        *([_media_element(audio, folder)] if (audio := transcript.audio_file) else []),
        '    <PROPERTY NAME="lastUsedAnnotationId">'
        f"{sum(len(tier.entries) for tier in all_tiers)}</PROPERTY>",
        f'    <PROPERTY NAME="{CHECKSUM_PROPERTY}">{transcript.checksum}</PROPERTY>',
        "  </HEADER>",
        "  <TIME_ORDER>",
        *(
            f'    <TIME_SLOT TIME_SLOT_ID="ts{index + 1}" TIME_VALUE="{times[index]}"/>'
            for index in sorted(range(len(times)), key=times.__getitem__)
        ),
        "  </TIME_ORDER>",
        *body,
        _TYPES,
        "</ANNOTATION_DOCUMENT>\n",
    ]
    return "\n".join(lines)


def _media_element(audio: Path, folder: Path) -> str:
    """ELAN falls back on the relative link. An absolute one would show the user's folders."""
    link = relative_link(audio, folder)
    return (
        f'    <MEDIA_DESCRIPTOR MEDIA_URL="file:///{quote(os.fsencode(audio.name))}"'
        f' RELATIVE_MEDIA_URL="{escaped(link if link.startswith("../") else f"./{link}")}"'
        f' MIME_TYPE="{mimetypes.guess_type(link)[0] or "audio/*"}"/>'
    )


def _tier_elements(all_tiers: Sequence[Tier], times: list[int]) -> Iterator[str]:
    """Each boundary adds a slot of its own to `times`, so that moving one moves no other."""
    numbers: dict[str, dict[int, int]] = {}  # of each tier's annotations, by their starts
    number, value_of = 0, cache(escaped)
    for tier in all_tiers:
        parent = _PARENTS[tier.kind] + tier.suffix if tier.kind in _PARENTS else None
        attributes = {
            "TIER_ID": tier.name,
            "LINGUISTIC_TYPE_REF": tier.kind,
            "PARENT_REF": parent,
            "PARTICIPANT": tier.voice,
        }
        listed = (f'{name}="{escaped(value)}"' for name, value in attributes.items() if value)
        yield f"  <TIER {' '.join(listed)}>"
        numbered = numbers[tier.name] = {}
        for start, end, label in tier.entries:
            numbered[start] = number = number + 1
            if parent and tier.kind not in _TIME_ALIGNED:
                element, place = "REF_ANNOTATION", f'ANNOTATION_REF="a{numbers[parent][start]}"'
            else:
                times += (start, end)
                element = "ALIGNABLE_ANNOTATION"
                place = f'TIME_SLOT_REF1="ts{len(times) - 1}" TIME_SLOT_REF2="ts{len(times)}"'
            yield (
                f'    <ANNOTATION>\n      <{element} ANNOTATION_ID="a{number}" {place}>\n'
                f"        <ANNOTATION_VALUE>{value_of(label)}</ANNOTATION_VALUE>\n"
                f"      </{element}>\n    </ANNOTATION>"
            )
        yield "  </TIER>"
