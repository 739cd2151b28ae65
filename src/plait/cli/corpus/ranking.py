"""Show the clips that `plait corpus review` has chosen."""

from plait.cli.terminal import emit, messages
from plait.corpus import ReviewResult
from plait.types.transcript import clock, counted


def print_review(result: ReviewResult) -> None:
    for clip in result.clips:
        row = clip.utterance
        times = "-".join(f"{clock(t)}.{int(t * 10) % 10}" for t in (row.start, row.end or 0))
        channel = f"  channel {row.channel}" if row.channel else ""
        emit(f"{row.path}  {times}{channel}  about {clip.expected_errors:.1f} errors")
        emit(f"    {row.text or '(no words)'}")
    chosen, candidates = result.to_dict()["chosen"], result.to_dict()["candidates"]
    messages.print(
        f"{chosen['clips']} of {counted(candidates['clips'], 'uncorrected clip')}: "
        f"{clock(chosen['seconds'])} of {clock(candidates['seconds'])}, with about "
        f"{chosen['expected_errors']:.0f} of {candidates['expected_errors']:.0f} errors"
    )
