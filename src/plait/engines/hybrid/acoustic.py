"""The hybrid acoustic model: log likelihoods of HMM states, and language-ID posteriors."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from plait.audio import Samples
from plait.engines.hybrid import features, folder
from plait.engines.hybrid.archives import Matrices, Matrix, key, read_matrices, write_matrices
from plait.engines.hybrid.features import FRAME_RATE, SUBSAMPLING
from plait.engines.hybrid.folder import ADAPTING, MODEL, UNADAPTED, AcousticModelKind, HybridCard
from plait.engines.hybrid.gaussians import Gmms
from plait.engines.hybrid.kaldi import Kaldi
from plait.engines.hybrid.phones import NOT_SPEECH, PhoneTable

LANGUAGE_RATE = FRAME_RATE / SUBSAMPLING
# In a basis, as an utterance is too short for a whole matrix.
FMLLR = "gmm-est-basis-fmllr --size-scale=0.2 --num-iters=5 --step-size-iters=2"
_MLLR_FRAMES = 1000


@dataclass(frozen=True)
class HybridFrames:
    states: Matrix  # [frames, densities]: log likelihoods
    languages: Matrix | None = None  # [frames at `LANGUAGE_RATE`, languages + 1]: then silence


class HybridAcousticModel:
    """Its files are in Kaldi's folder."""

    def __init__(self, kaldi: Kaldi, card: HybridCard) -> None:
        self._kaldi, self._card = kaldi, card
        self.frame_rate = LANGUAGE_RATE if card.kind == AcousticModelKind.NETWORK else FRAME_RATE

    def __call__(self, waveforms: Mapping[int, Samples], graph: str) -> dict[int, HybridFrames]:
        """A speaker-adapted model finds its transforms by a first pass over `graph`."""
        card, kaldi = self._card, self._kaldi
        needs_fine = card.kind == AcousticModelKind.NETWORK or card.hears_languages
        fine = features.fine_features(kaldi, waveforms) if needs_fine else {}
        with kaldi.scratch() as scratch:
            if card.kind == AcousticModelKind.NETWORK:
                states = self._by_network(fine, scratch)
            else:
                states = self._by_gaussians(features.mfccs(kaldi, waveforms), graph, scratch)
        languages = self.languages(fine) if card.hears_languages else {}
        return {number: HybridFrames(states[number], languages.get(number)) for number in waveforms}

    def languages(self, fine: Matrices) -> Matrices:
        inputs = {n: features.stacked(features.centred(rows)) for n, rows in fine.items()}
        return self._compute(folder.LANGUAGE_NETWORK, inputs)

    def fused(self, frames: HybridFrames, weight: float) -> HybridFrames:
        """Each state gains the weighted score of its language, against the likeliest one."""
        if not weight or frames.languages is None:
            return frames
        odds = frames.languages[:, :-1] - frames.languages[:, :-1].max(axis=1, keepdims=True)
        groups, members = self._state_languages
        # A state of merged phones takes the best of its languages. Silence has none.
        scores = [odds[:, group].max(axis=1) if group.any() else 0 * odds[:, 0] for group in groups]
        repeated = np.repeat(np.stack(scores, 1), round(self.frame_rate / LANGUAGE_RATE), axis=0)
        added = weight * features.fitted(repeated, len(frames.states))[:, members]
        return replace(frames, states=frames.states + added)

    @cached_property
    def _state_languages(self) -> tuple[NDArray[np.bool_], NDArray[np.intp]]:
        """The sets of languages that states have, as [sets, languages], and each state's set."""
        text = self._kaldi.run(f"copy-transition-model --binary=false {MODEL} -").decode()
        listed = re.split("</?T(?:riples|uples)>", text)[1].strip().splitlines()[1:]
        rows = [list(map(int, line.split())) for line in listed]  # phone, state, densities
        table, codes = PhoneTable(self._card.phones), self._card.languages
        has = np.zeros((1 + max(max(row[2:]) for row in rows), len(codes)), bool)
        for phone, _, *densities in rows:
            has[densities] |= [table.language(phone) == code for code in codes]
        return np.unique(has, axis=0, return_inverse=True)

    def _by_network(self, fine: Matrices, scratch: str) -> Matrices:
        vectors = features.ivectors(self._kaldi, fine, folder.BACKGROUND, folder.EXTRACTOR)
        options = f"--ivectors=ark:{self._kaldi.write(f'{scratch}/ivectors', vectors)}"
        options += f" --frame-subsampling-factor={SUBSAMPLING}"
        if context := self._card.context:
            options += f" --extra-left-context={context} --extra-right-context={context}"
        inputs = {number: features.centred(rows) for number, rows in fine.items()}
        return self._compute(f"{options} {folder.NETWORK}", inputs)

    def _compute(self, arguments: str, inputs: Matrices) -> Matrices:
        command = f"nnet3-compute --use-gpu=no --frames-per-chunk=150 {arguments} ark:- ark:-"
        return read_matrices(self._kaldi.run(command, stdin=write_matrices(inputs)))

    def _by_gaussians(self, mfccs: Matrices, graph: str, scratch: str) -> Matrices:
        kaldi, kind = self._kaldi, self._card.kind
        projection = [features.SPLICE, f"transform-feats {folder.LDA} ark:- ark:-"]
        steps = [features.DELTAS] if kind == AcousticModelKind.DELTAS else projection
        inputs = read_matrices(kaldi.run(*steps, stdin=write_matrices(mfccs)))
        if kind in (AcousticModelKind.FMLLR, AcousticModelKind.MLLR):
            inputs |= self._transformed(inputs, graph, scratch)
        states: Matrices = {}
        for number, rows in inputs.items():
            is_shifted = kind == AcousticModelKind.MLLR and len(rows) >= _MLLR_FRAMES
            gmms = self._shifted(number, rows, graph, scratch) if is_shifted else self._gmms
            states[number] = gmms.log_likelihoods(rows)
        return states

    @cached_property
    def _gmms(self) -> Gmms:
        return Gmms(self._kaldi, MODEL)

    def _transformed(self, inputs: Matrices, graph: str, scratch: str) -> Matrices:
        """fMLLR: move the features towards the model."""
        aligned = self._first_pass(UNADAPTED, inputs, graph, scratch)
        self._kaldi.run(f"{FMLLR} {ADAPTING} {folder.BASIS} {aligned} ark:{scratch}/transforms")
        command = f"transform-feats ark:{scratch}/transforms ark:{scratch}/features ark:-"
        return read_matrices(self._kaldi.run(command))

    def _shifted(self, number: int, rows: Matrix, graph: str, scratch: str) -> Gmms:
        """MLLR: move the model's means towards the features, all by one matrix."""
        kaldi, model = self._kaldi, f"{scratch}/{key(number)}.mdl"
        aligned = self._first_pass(MODEL, {number: rows}, graph, scratch)
        kaldi.run(f"gmm-make-regtree --max-leaves=1 {MODEL} {scratch}/classes")
        command = (
            f"gmm-est-regtree-mllr --mllr-min-count=500 {MODEL} {aligned} {scratch}/classes ark,t:-"
        )
        if not (matrix := re.search(rb"<XFORM>\s*(\[.*?\])", kaldi.run(command), re.DOTALL)):
            return self._gmms
        kaldi.run(
            f"gmm-transform-means {kaldi.write(f'{scratch}/mllr', matrix[1])} {MODEL} {model}"
        )
        return Gmms(kaldi, model)

    def _first_pass(self, model: str, inputs: Matrices, graph: str, scratch: str) -> str:
        """Returns the arguments for the features, and for their state posteriors."""
        given = self._kaldi.write(f"{scratch}/features", write_matrices(inputs))
        scale = self._card.weights.acoustic_scale
        self._kaldi.run(
            f"gmm-latgen-faster --beam=9 --lattice-beam=4 --max-active=1500 --allow-partial=true "
            f"--acoustic-scale={scale} {model} {graph} ark:{given} ark:-",
            f"lattice-to-post --acoustic-scale={scale} ark:- ark:-",
            f"weight-silence-post 0.01 {NOT_SPEECH} {model} ark:- ark:{scratch}/posteriors",
        )
        return f"ark:{given} ark,s,cs:{scratch}/posteriors"
