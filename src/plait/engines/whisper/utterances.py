"""Cut speech into utterances of one matrix language, encode each, and rank its languages."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from plait.audio.levelling import levelled
from plait.engines import Hints, Speech
from plait.engines.whisper.backend.encoder import Encoding
from plait.engines.whisper.language_id import (
    EncodedSpeech,
    certainty,
    languages_present,
    posteriors_of,
)
from plait.engines.whisper.model import WhisperModel
from plait.engines.whisper.posteriors import Posteriors
from plait.engines.whisper.prompts import prompt_text
from plait.engines.whisper.spans import joined_within_phrases, language_spans
from plait.engines.whisper.vocabulary import Vocabulary
from plait.text.languages import LINGUA_FRANCA, find_language
from plait.text.tagger import Tagger

# What a language that was not expected has to gain, in nat-seconds. A cut alone does little harm.
_NEW_LANGUAGE_COST, _NEW_SPAN_COST = 5.0, 2.0

# Nats. A sentence that is half English sounds English, and under that token it is translated.
_MATRIX_PRIOR = 2.0
_CLOSE = 1.3
# Nats. A large model never names some languages that a small one hears well, such as Malayalam.
_MAX_VETO = 2.3

# The share of English that makes a span mixed. English sentences colour the spans beside them.
_MIXED, _MIXED_BESIDE_ENGLISH = 0.22, 0.5


@dataclass(frozen=True)
class EncodedSpan:
    """Times count from its start, which is `offset` seconds into the whole speech."""

    model: WhisperModel  # which encoded it, and is to decode it
    offset: float
    speech: Speech
    hints: Hints
    encoding: Encoding
    posteriors: Posteriors  # over the languages that may be written
    all_posteriors: Posteriors  # over all of the model's languages
    candidates: dict[str, float]  # the one or two languages to decode it in, with their log odds
    no_speech: float  # the probability that nobody speaks, by the language-ID model
    certainty: float  # the mean probability of each phrase's likeliest language
    is_beside_english: bool  # the same chunk has a span of English
    tagger: Tagger | None = None  # one that was trained with the model
    # The span as an adapted model has it, for each candidate language that this model decodes.
    adapted: Mapping[str, "EncodedSpan"] = field(default_factory=dict)

    def for_language(self, language: str) -> "EncodedSpan":
        return self.adapted.get(language, self)

    @property
    def language(self) -> str:
        """The likeliest of the languages that may be written."""
        first, *others = self.candidates
        return others[0] if first == self.undeclared else first

    @property
    def undeclared(self) -> str | None:
        """The language that it sounds like, if that may not be written."""
        writable = (*self.posteriors.languages, *self.adapted)
        return next((code for code in self.candidates if code not in writable), None)

    def prompt_text(self, vocabulary: Vocabulary, language: str) -> str:
        return prompt_text(
            vocabulary, language, self.posteriors.shares(), self.hints, self.is_mixed(language)
        )

    def is_mixed(self, language: str) -> bool:
        """Whether the model needs help to keep English words in their own script."""
        shares, scripts = self.posteriors.shares(), find_language(language).scripts
        if LINGUA_FRANCA not in shares or "Latn" in scripts or self.model.is_adapted:
            return False
        # An example that is not needed makes Whisper spell worse. In Han it only helps.
        least = _MIXED_BESIDE_ENGLISH if self.is_beside_english else _MIXED
        return "Hani" in scripts or shares[LINGUA_FRANCA] >= least


def utterances_of(
    model: WhisperModel,
    language_id: WhisperModel,
    speech: Speech,
    hints: Hints,
    mixed: Collection[str] = (),
) -> list[EncodedSpan]:
    """`mixed` has languages that a model was trained to mix, and that are cut only at pauses."""
    speech = replace(speech, samples=levelled(speech.samples))
    whole = EncodedSpeech(language_id, speech.samples, hints)
    posteriors = posteriors_of(whole, speech, hints).over(model.languages)
    cost = _NEW_LANGUAGE_COST if hints.languages else _NEW_SPAN_COST
    spans = language_spans(posteriors.among(languages_present(posteriors, hints, cost)), speech)
    spans = joined_within_phrases(spans, speech, mixed)

    # Each span is encoded alone, because in a shared pass one language colours the other. The
    # model then has half the vote on which language it is.
    phrases, encodings, confirmed = posteriors.phrases.copy(), [], []
    for span in spans:
        samples = speech.between(span.start, span.end).samples
        is_whole = model is language_id and len(spans) == 1
        encoded = whole if is_whole else EncodedSpeech(model, samples, hints)
        encodings.append(encoded.encoding)
        rows, votes = posteriors.inside(span.start, span.end), encoded.languages[None]
        if model is not language_id:
            votes = _with_english_of(phrases[rows], votes[0], model.languages.index(LINGUA_FRANCA))
        if model.languages[votes.mean(axis=0).argmax()] == span.language:
            confirmed.append(span.language)
        phrases[rows] = (phrases[rows] + np.maximum(votes, phrases[rows] - _MAX_VETO)) / 2
    posteriors = replace(posteriors, phrases=phrases)
    present = languages_present(posteriors, hints, _NEW_LANGUAGE_COST)
    if not hints.languages:
        present = _with_matrix_languages(posteriors, tuple(dict.fromkeys([*present, *confirmed])))
        if not hints.heard:
            present = _with_likeliest_two(posteriors, present)

    return [
        EncodedSpan(
            model,
            span.start,
            speech.between(span.start, span.end),
            hints,
            encoding,
            (inside := posteriors.between(span.start, span.end)).among(hints.languages or present),
            inside,
            _candidates(inside, present, hints),
            whole.no_speech,
            float(certainty(inside.phrases, inside.languages).mean()),
            any(other.language == LINGUA_FRANCA for other in spans if other is not span),
        )
        for span, encoding in zip(spans, encodings, strict=True)
    ]


def whole_utterance(
    model: WhisperModel,
    language_id: WhisperModel,
    speech: Speech,
    hints: Hints,
    languages: tuple[str, ...],
) -> EncodedSpan:
    """Leave speech uncut, as language ID was not pretrained on the first of its languages."""
    speech = replace(speech, samples=levelled(speech.samples))
    encoded = EncodedSpeech(language_id, speech.samples, hints)
    is_encoded = model.encode is language_id.encode
    encoding = encoded.encoding if is_encoded else model.encode(speech.samples)
    even = np.full((len(speech.regions), len(languages)), -np.log(len(languages)))
    posteriors = Posteriors(languages, np.array(speech.regions), even, even, even[0])
    evidence = posteriors, posteriors, {languages[0]: 0.0}, encoded.no_speech
    return EncodedSpan(model, 0.0, speech, hints, encoding, *evidence, 1.0, is_beside_english=False)


def _with_english_of(
    phrases: NDArray[np.float64], vote: NDArray[np.float64], english: int
) -> NDArray[np.float64]:
    """A large model is the better at naming a language, but often takes any for English."""
    others = np.where(np.arange(len(vote)) == english, -np.inf, vote)
    rest = np.log(1e-6 - np.expm1(phrases[:, [english]]))
    votes: NDArray[np.float64] = others - np.logaddexp.reduce(others) + rest
    votes[:, english] = phrases[:, english]
    return votes


def _with_matrix_languages(posteriors: Posteriors, present: tuple[str, ...]) -> tuple[str, ...]:
    """What sounds most like Russian, say, may be Kazakh with Russian words in it."""
    for embedded in [code for code in present if code != LINGUA_FRANCA]:
        matrices = [code for code in posteriors.languages if find_language(code).embeds(embedded)]
        odds = posteriors.among((embedded, *matrices)).mean_odds()
        likely = [code for code in odds if code != embedded and odds[code] > -_MATRIX_PRIOR]
        present = tuple(dict.fromkeys([*present, *likely[:1]]))
    return present


def _with_likeliest_two(posteriors: Posteriors, present: tuple[str, ...]) -> tuple[str, ...]:
    """Where language ID is unsure of a recording's first language, the text can decide."""
    odds = posteriors.among(posteriors.distinct_languages()).mean_odds()
    close = [c for c in odds if c != LINGUA_FRANCA and odds[c] > max(odds.values()) - _CLOSE]
    return tuple(dict.fromkeys([*present, *close[:2]]))


def _candidates(posteriors: Posteriors, present: tuple[str, ...], hints: Hints) -> dict[str, float]:
    """The likeliest language, and another where sound alone cannot decide."""
    odds = posteriors.among(hints.languages or present).mean_odds()
    likeliest = next(iter(odds))
    favoured = {c: odds[c] + _MATRIX_PRIOR * find_language(c).embeds(likeliest) for c in odds}
    first, *others = sorted(favoured, key=lambda code: -favoured[code])
    if (detected := next(iter(posteriors.among(present).mean_odds()))) not in odds:
        return {detected: 0.0, first: favoured[first]}
    close = [
        code
        for code in others
        if favoured[code] > favoured[first] - _CLOSE or odds[code] > odds[first] - _CLOSE
    ]
    return {code: favoured[code] for code in [first, *close][: 1 if hints.is_partial else 2]}
