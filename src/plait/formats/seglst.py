"""SegLST, the segment-wise long-form transcript of the CHiME challenges and of MeetEval."""

import json
from pathlib import Path

from plait.formats.nist import UNKNOWN_SPEAKER, recording_name
from plait.types.transcript import Transcript


def render(transcript: Transcript, folder: Path) -> str:
    recording = recording_name(transcript)
    segments = [
        {
            "session_id": recording,
            "speaker": segment.voice or UNKNOWN_SPEAKER,
            "start_time": float(segment.start),
            "end_time": float(segment.end),
            "words": segment.text,
        }
        for segment in transcript.segments
    ]
    return json.dumps(segments, ensure_ascii=False, indent=2) + "\n"
