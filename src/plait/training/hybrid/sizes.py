"""How much of the speech each stage takes, and how large its model is."""

import math
from dataclasses import dataclass

from plait.training.hybrid.layers import Shape
from plait.training.hybrid.settings import Architecture, HybridSettings

# Minutes of speech that a stage takes on, for each minute of the budget on each core.
_FOR_ALL, _FOR_MMI = 4.0, 1.5
_FOR_MONOPHONES = 25.0  # minutes; more does not help them


@dataclass(frozen=True)
class ModelSizes:
    settings: HybridSettings
    minutes: float  # of speech, in all stages after the monophones
    work: float  # the budget in minutes, times the cores

    @staticmethod
    def affordable(work: float) -> float:
        return _FOR_ALL * work

    @property
    def monophone_minutes(self) -> float:
        return min(_FOR_MONOPHONES, self.minutes)

    @property
    def mmi_minutes(self) -> float:
        return min(_FOR_MMI * self.work, self.minutes)

    @property
    def gaussians(self) -> int:
        return self.settings.gaussians or self._scaled(7000, 0.65, 600, 100_000)

    @property
    def lda_size(self) -> int:
        return 40 if self.minutes > 30 else 20

    @property
    def leaves(self) -> int:
        return self._scaled(600, 0.4, 150, 5000)

    @property
    def background_gaussians(self) -> int:
        return self._scaled(48, 0.5, 8, 512)

    @property
    def shape(self) -> Shape:
        """A network is as wide as the data allows, or as the time does."""
        settings, is_plain = self.settings, self.settings.network == Architecture.TDNN
        width = min(self._scaled(512, 0.35, 128, 1536), 128 + 36 * math.sqrt(self.work))
        layers = self._scaled(7, 0.2, 3, 15) if is_plain else self._scaled(2, 0.2, 1, 3)
        return Shape(
            settings.network,
            (settings.width or round(width * (1 if is_plain else 0.5))) // 16 * 16,
            settings.layers or layers,
            settings.ivector_size or self._scaled(24, 0.4, 8, 100),
        )

    def _scaled(self, usual: int, power: float, least: int, most: int) -> int:
        """Scale a size by the amount of speech. `usual` suits two hours."""
        return min(most, max(least, round(float(usual * (self.minutes / 120) ** power))))
