"""plait lm perplexity"""

import json
from pathlib import Path
from typing import Annotated

import typer

from plait.cli import options as shared
from plait.cli.lm import common
from plait.cli.terminal import console, table
from plait.lm import store
from plait.lm.mixture import union
from plait.lm.perplexity import Perplexity, Slice, perplexities
from plait.lm.reading import likely_languages, read_text
from plait.text.languages import language_codes, language_name
from plait.text.loading import load_tagger


def perplexity(
    model: common.Model,
    text: Annotated[Path, typer.Argument(help="One utterance a line, or a manifest.")],
    against: Annotated[
        list[Path] | None, typer.Option(help="Another model, scored on the tokens that all know.")
    ] = None,
    languages: shared.Languages = None,
    tagger: shared.TaggerFile = None,
    as_json: shared.Json = False,
) -> None:
    """Measure perplexity: overall, at the switches, and within each language."""
    paths = [model, *(against or ())]
    models = [store.load(path) for path in paths]
    codes, vocabularies = language_codes(languages), [own.vocabulary for own in models]
    if not any(own.scheme.languages for own in vocabularies):  # other tools' models name none
        codes = codes or likely_languages([text])
    like = union(vocabularies, codes)
    first, *others = results = perplexities(models, read_text([text], like, load_tagger(tagger)))
    if as_json:
        rivals = {str(path): own.to_dict() for path, own in zip(paths[1:], others, strict=True)}
        print(json.dumps(first.to_dict() | ({"against": rivals} if rivals else {})))
        return
    columns = [_slices(own) for own in results]
    rows = [
        [name, part.scored, *(_number(own[name].perplexity) for own in columns)]
        for name, part in columns[0].items()
    ]
    headings = [f">{path.name}" for path in paths] if others else [">Perplexity"]
    output = console(stderr=False)
    output.print(table(["Text", ">Scored", *headings], rows))
    output.print(
        f"{first.oov} of {first.tokens} tokens ({first.oov_rate:.1%}) are out of vocabulary"
        f"{' for some model' if others else ''}, and are not scored."
    )


def _slices(found: Perplexity) -> dict[str, Slice]:
    slices = {"All": Slice(found.tokens - found.oov + found.utterances, found.perplexity)}
    if found.directions:
        slices["At switches"] = found.switches
        for name, own in found.directions.items():
            slices[f"  {' to '.join(map(language_name, name.split('>')))}"] = own
        slices["Within a language"] = found.monolingual
        slices |= {f"  {language_name(code)}": own for code, own in found.languages.items()}
    return slices


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f}"
