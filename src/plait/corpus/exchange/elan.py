"""Read ELAN's annotation files."""

from dataclasses import replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

from plait.corpus.exchange.tiers import Annotated, Interval, Tier

CHECKSUM_PROPERTY = "plaitChecksum"
_MAX_DEPTH = 100  # of a chain of parents, which in a damaged file may be a circle


def parse_elan(text: str, folder: Path) -> Annotated:
    document = _document(text)
    slots = {
        slot.get("TIME_SLOT_ID"): int(value) / 1000
        for slot in document.iter("TIME_SLOT")
        if (value := slot.get("TIME_VALUE"))
    }
    annotations = {a.get("ANNOTATION_ID"): a for a in document.iterfind("TIER/ANNOTATION/*")}
    # Several annotations that divide one parent, such as its words, have no times.
    dividing = {a.get("PREVIOUS_ANNOTATION") for a in annotations.values()} - {None}

    def interval(annotation: ElementTree.Element | None, text: str) -> Interval | None:
        is_timed = True
        for _ in range(_MAX_DEPTH):
            if annotation is None:
                break
            if annotation.get("PREVIOUS_ANNOTATION") or annotation.get("ANNOTATION_ID") in dividing:
                is_timed = False
            if annotation.tag == "ALIGNABLE_ANNOTATION":
                start, end = (slots.get(annotation.get(f"TIME_SLOT_REF{n}")) for n in (1, 2))
                if start is not None and end and start < end:
                    return Interval(start, end, text, is_timed)
                break
            annotation = annotations.get(annotation.get("ANNOTATION_REF"))
        return None

    tiers = []
    for tier in document.iterfind("TIER"):
        placed = [
            interval(annotation, value)
            for annotation in tier.iterfind("ANNOTATION/*")
            if (value := annotation.findtext("ANNOTATION_VALUE", "").strip())
        ]
        intervals = sorted(filter(None, placed), key=lambda interval: interval.start)
        name, participant = tier.get("TIER_ID", ""), tier.get("PARTICIPANT", "").strip()
        parent, language = tier.get("PARENT_REF", ""), tier.get("LANG_REF", "")
        unplaced = len(placed) - len(intervals)
        tiers.append(Tier(name, participant, intervals, unplaced, parent, language))
    checksum = document.findtext(f"HEADER/PROPERTY[@NAME='{CHECKSUM_PROPERTY}']", "").strip()
    return replace(_with_media(tiers, document, folder), checksum=checksum)


def _document(text: str) -> ElementTree.Element:
    if "<!DOCTYPE" in text:  # only there can entities be declared, which may expand without end
        raise ValueError("has a document type declaration, which no ELAN file has")
    try:
        document = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise ValueError(f"not an ELAN file ({error})") from error
    if document.tag != "ANNOTATION_DOCUMENT":
        raise ValueError("is XML, but not an ELAN file")
    return document


def _with_media(tiers: list[Tier], document: ElementTree.Element, folder: Path) -> Annotated:
    """Sound files go before video. Each has an offset of its own, so only one is taken."""
    links = sorted(
        document.iter("MEDIA_DESCRIPTOR"), key=lambda m: "audio" not in m.get("MIME_TYPE", "")
    )
    for link in links:
        urls = [link.get(name, "") for name in ("RELATIVE_MEDIA_URL", "MEDIA_URL")]
        names = [
            name
            for url in urls
            if url
            for name in (urlsplit(url).path, unquote(urlsplit(url).path))
        ]
        media = [folder / name for name in names + [PurePosixPath(name).name for name in names]]
        if any(path.is_file() for path in media):
            return Annotated(tiers, media, int(link.get("TIME_ORIGIN") or 0) / 1000)
    return Annotated(tiers)
