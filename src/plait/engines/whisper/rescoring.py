"""Choose among the decodes that one beam search ends with."""

from collections.abc import Sequence

from plait.engines.whisper.model import Decode, Prompt
from plait.engines.whisper.vocabulary import Vocabulary, is_spelled_by_bytes
from plait.text.spelling import has_full_word_list, spelling
from plait.text.tokens import scoring_tokens

_WEIGHT = 0.4
_WORD_BONUS = 5.0  # nats; without it, a decode would gain by leaving words out


def choose(decodes: Sequence[Decode], prompt: Prompt, vocabulary: Vocabulary) -> Decode:
    """Where Whisper has no words in its vocabulary it spells by ear, and a word list helps it."""
    if not (is_spelled_by_bytes(prompt.language) and has_full_word_list(prompt.language)):
        return decodes[0]

    models = [spelling(code) for code in prompt.scripts_of if has_full_word_list(code)]

    def score(decode: Decode) -> float:
        tokens = scoring_tokens(vocabulary.decode(decode.tokens)[0])
        fits = (max(model.log_probability(token) for model in models) for token in tokens)
        return decode.log_probability + _WEIGHT * sum(fit + _WORD_BONUS for fit in fits)

    return max(decodes, key=score)
