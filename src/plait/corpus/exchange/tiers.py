"""Read the tiers of ELAN's and Praat's files."""

from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

from praatio.textgrid import IntervalTier, openTextgrid
from praatio.utilities.errors import PraatioException


@dataclass(frozen=True)
class Tier:
    name: str
    speaker: str
    intervals: list[tuple[float, float, str]]  # those that have text
    untimed: int = 0  # annotations that have text, but no times of their own


@dataclass(frozen=True)
class Annotated:
    tiers: list[Tier]
    media: list[Path] = field(default_factory=list)  # where the recording may be, likeliest first
    offset: float = 0.0  # of the annotations' time in the recording


def read_praat(path: Path) -> Annotated:
    try:
        grid = openTextgrid(str(path), False, "silence", duplicateNamesMode="rename")
    except (PraatioException, LookupError, AttributeError, ValueError) as error:
        raise ValueError("not a TextGrid in one of Praat's text formats") from error
    tiers = (tier for tier in grid.tiers if isinstance(tier, IntervalTier))
    return Annotated([Tier(tier.name, "", list(tier.entries)) for tier in tiers])


def read_elan(path: Path) -> Annotated:
    try:
        document = ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise ValueError(f"not an ELAN file ({error})") from error
    slots = {
        slot.get("TIME_SLOT_ID"): int(value) / 1000
        for slot in document.iter("TIME_SLOT")
        if (value := slot.get("TIME_VALUE"))
    }
    annotations = {own.get("ANNOTATION_ID"): own for own in document.iterfind("TIER/ANNOTATION/*")}
    # Several annotations that divide one parent, such as its words, have no times.
    dividing = {own.get("PREVIOUS_ANNOTATION") for own in annotations.values()} - {None}

    def times(annotation: ElementTree.Element | None) -> tuple[float, float] | None:
        for _ in document.iterfind("TIER"):  # a chain of parents is no longer than this
            if (
                annotation is None
                or annotation.get("PREVIOUS_ANNOTATION")
                or annotation.get("ANNOTATION_ID") in dividing
            ):
                break
            if annotation.tag == "ALIGNABLE_ANNOTATION":
                start, end = (slots.get(annotation.get(f"TIME_SLOT_REF{n}")) for n in (1, 2))
                return (start, end) if start is not None and end and start < end else None
            annotation = annotations.get(annotation.get("ANNOTATION_REF"))
        return None

    tiers = []
    for tier in document.iterfind("TIER"):
        texts = [
            (own, own.findtext("ANNOTATION_VALUE", "").strip())
            for own in tier.iterfind("ANNOTATION/*")
        ]
        timed = [(times(own), text) for own, text in texts if text]
        intervals = [(*found, text) for found, text in timed if found]
        name, speaker = tier.get("TIER_ID", ""), tier.get("PARTICIPANT", "").strip()
        tiers.append(Tier(name, speaker, intervals, len(timed) - len(intervals)))
    return _with_media(tiers, document, path.parent)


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
