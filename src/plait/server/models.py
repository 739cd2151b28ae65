"""The models that are served when none is named: an accurate one, and one that keeps up."""

import logging

from plait.engines.whisper.names import stock_model
from plait.engines.whisper.recognizer import WhisperRecognizer
from plait.errors import ModelError
from plait.options import DEFAULT_MODEL, LIVE_MODEL
from plait.pipeline.transcriber import Transcriber

logger = logging.getLogger(__name__)


def default_transcribers(transcriber: Transcriber) -> tuple[Transcriber, Transcriber]:
    """Those for files and for live audio, given one that has not loaded the default model yet.

    The default model holds the live one already, to find the switches. So the pair takes no more
    memory, download or time to load than the default model alone.
    """
    try:
        recognizer = transcriber.recognizer
    except ModelError as error:
        live = Transcriber(LIVE_MODEL, transcriber.options, on_progress=transcriber.on_progress)
        _ = live.recognizer  # if this fails too, there is nothing to go on with
        logger.warning("%s; files get %s in place of %s", error, LIVE_MODEL, DEFAULT_MODEL)
        return live, live
    assert isinstance(recognizer, WhisperRecognizer)
    live, small = transcriber.with_settings(model=stock_model()), recognizer.language_id
    live.recognizer = WhisperRecognizer(small, small, recognizer.translation_model)
    return transcriber, live
