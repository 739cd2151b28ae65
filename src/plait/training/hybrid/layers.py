"""The networks' architectures, as nnet3 config files."""

from dataclasses import dataclass

from plait.engines.hybrid.features import FINE_SIZE, SUBSAMPLING
from plait.training.hybrid.settings import Architecture

XENT_WEIGHT = 0.1  # of the second output, which is trained by cross-entropy to steady the first
_STEP = SUBSAMPLING
_DECAY, _OUTPUT_DECAY = 0.02, 0.01


@dataclass(frozen=True)
class Shape:
    architecture: Architecture
    width: int
    layers: int
    ivector_size: int

    @property
    def context(self) -> int:
        """The frames that recurrent layers get to settle in."""
        return 21 if self.architecture == Architecture.TDNN_BLSTM else 0


class _Nnet3Config:
    """Each method adds some nodes, and returns the name of the last."""

    def __init__(self, **inputs: int) -> None:
        self.lines = [f"input-node name={name} dim={size}" for name, size in inputs.items()]

    def node(self, name: str, kind: str, source: str, options: str) -> str:
        self.lines.append(f"component name={name} type={kind}Component {options}")
        self.lines.append(f"component-node name={name} component={name} input={source}")
        return name

    def affine(self, name: str, source: str, sizes: tuple[int, int], options: str = "") -> str:
        shape = f"input-dim={sizes[0]} output-dim={sizes[1]} max-change=0.75"
        return self.node(
            name, "NaturalGradientAffine", source, f"{shape} l2-regularize={_DECAY} {options}"
        )

    def bottleneck(self, name: str, source: str, sizes: tuple[int, int], offsets: str) -> str:
        shape = f"input-dim={sizes[0]} output-dim={sizes[1]} time-offsets={offsets}"
        options = f"use-bias=false orthonormal-constraint=-1 max-change=0.75 l2-regularize={_DECAY}"
        return self.node(name, "Tdnn", source, f"{shape} {options}")

    def relu_batchnorm(self, source: str, size: int) -> str:
        relu = self.node(
            f"{source}.relu", "RectifiedLinear", source, f"dim={size} self-repair-scale=1e-5"
        )
        norm = self.node(f"{source}.norm", "BatchNorm", relu, f"dim={size}")
        options = f"dim={size} dropout-proportion=0 continuous=true"
        return self.node(f"{source}.dropout", "GeneralDropout", norm, options)

    def first(self, source: str, size: int, width: int) -> str:
        scaled = self.node("scaled", "BatchNorm", source, f"dim={size}")
        return self.relu_batchnorm(self.affine("first", scaled, (size, width)), width)

    def tdnn(self, name: str, source: str, width: int, step: int = _STEP) -> str:
        spliced = f"Append(Offset({source}, {-step}), {source}, Offset({source}, {step}))"
        return self.relu_batchnorm(self.affine(name, spliced, (3 * width, width)), width)

    def factorised(self, name: str, source: str, width: int) -> str:
        """Add a TDNN-F layer: a semi-orthogonal bottleneck, with a skip connection."""
        narrow = max(16, width // 5 // 8 * 8)
        middle = self.bottleneck(f"{name}.narrow", source, (width, narrow), f"{-_STEP},0")
        shape = f"input-dim={narrow} output-dim={width} time-offsets=0,{_STEP}"
        wide = self.node(name, "Tdnn", middle, f"{shape} max-change=0.75 l2-regularize={_DECAY}")
        both = f"Sum(Scale(0.66, {source}), {self.relu_batchnorm(wide, width)})"
        return self.node(f"{name}.sum", "NoOp", both, f"dim={width}")

    def lstm(self, name: str, source: str, size: int, cells: int, delay: int) -> str:
        """Add an LSTMP layer, projected to half its cells, of which half again are fed back."""
        kept = cells // 4
        cell, fed = (f"IfDefined(Offset({name}.{part}, {delay}))" for part in ("cell", "fed"))
        gates = self.affine(f"{name}.gates", f"Append({source}, {fed})", (size + kept, 4 * cells))
        options = f"cell-dim={cells} max-change=0.75"
        both = self.node(f"{name}.both", "LstmNonlinearity", f"Append({gates}, {cell})", options)
        state, out = (
            self.part(f"{name}.c", both, 0, cells),
            self.part(f"{name}.m", both, cells, cells),
        )
        projected = self.affine(name, out, (cells, 2 * kept))
        carried = self.node(
            f"{name}.carried",
            "BackpropTruncation",
            f"Append({state}, {self.part(f'{name}.r', projected, 0, kept)})",
            f"dim={cells + kept} recurrence-interval={abs(delay)} scale=0.85",
        )
        self.part(f"{name}.cell", carried, 0, cells)
        self.part(f"{name}.fed", carried, cells, kept)
        return projected

    def part(self, name: str, source: str, start: int, size: int) -> str:
        self.lines.append(
            f"dim-range-node name={name} input-node={source} dim-offset={start} dim={size}"
        )
        return name

    def output(self, name: str, source: str, sizes: tuple[int, int], *, softmax: bool) -> None:
        options = f"param-stddev=0 bias-stddev=0 max-change=1.5 l2-regularize={_OUTPUT_DECAY}"
        if name == "output-xent":
            options += f" learning-rate-factor={0.5 / XENT_WEIGHT}"
        shape = f"input-dim={sizes[0]} output-dim={sizes[1]}"
        last = self.node(f"{name}.affine", "NaturalGradientAffine", source, f"{shape} {options}")
        if softmax:
            last = self.node(f"{name}.softmax", "LogSoftmax", last, f"dim={sizes[1]}")
        self.lines.append(f"output-node name={name} input={last}")

    def __str__(self) -> str:
        return "\n".join(self.lines) + "\n"


def acoustic_network(shape: Shape, pdfs: int) -> str:
    config, width = _Nnet3Config(input=FINE_SIZE, ivector=shape.ivector_size), shape.width
    # Five frames at once. All later layers look only at every third.
    frames = ", ".join(f"Offset(input, {offset})" for offset in range(-2, 3))
    size = 5 * FINE_SIZE + shape.ivector_size
    last = config.first(f"Append({frames}, ReplaceIndex(ivector, t, 0))", size, width)
    if shape.architecture == Architecture.TDNN:
        for number in range(shape.layers):
            last = config.factorised(f"tdnn{number}", last, width)
    else:
        for number in range(2):
            last = config.tdnn(f"tdnn{number}", last, width)
        for number in range(shape.layers):
            ways = {"forward": -_STEP, "backward": _STEP}
            names = [config.lstm(f"{way}{number}", last, width, width, ways[way]) for way in ways]
            last = f"Append({', '.join(names)})"
    narrow = max(32, 3 * width // 8)
    last = config.bottleneck("last", last, (width, narrow), "0")
    last = config.node("last.norm", "BatchNorm", last, f"dim={narrow}")
    config.output("output", last, (narrow, pdfs), softmax=False)
    config.output("output-xent", last, (narrow, pdfs), softmax=True)
    return str(config)


def language_network(width: int, labels: int) -> str:
    """Return a TDNN with half a second of context on each side, which spans several phones."""
    config = _Nnet3Config(input=SUBSAMPLING * FINE_SIZE)
    last = config.first("input", SUBSAMPLING * FINE_SIZE, width)
    for number, step in enumerate((1, 2, 4, 8)):
        last = config.tdnn(f"tdnn{number}", last, width, step)
    config.output("output", last, (width, labels), softmax=True)
    return str(config)
