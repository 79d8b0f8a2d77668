"""Random materials, in linear sRGB."""

import numpy as np
from tracer import CHEQUERS, LAMPS, PHOTOGRAPH, PLAIN, PLANKS, SURFACE


def surface(colour, second=0, pattern=PLAIN, photograph=0, tile=1, gloss=0, roughness=0, glow=0):
    first, second = np.clip(colour, 0.005, 0.88), np.clip(second, 0.005, 0.88)
    return np.array((first, second, pattern, photograph, tile, gloss, roughness, glow), SURFACE)


class Palette:
    """One room's taste: some are all white and grey, some wooden, some full of colour."""

    def __init__(self, photograph_count, rng):
        self._rng, self._photograph_count = rng, photograph_count
        self._taste = np.exp(rng.normal(0, (0.7, 1, 0.7, 1, 0.8, 1)))
        self._wood = self.wood()

    def white(self):
        tint = np.exp(self._rng.normal(0, 0.015, 3))
        return self._rng.uniform(0.5, 0.85) * tint

    def wood(self):
        warmth = self._rng.uniform(0.4, 1.5)
        return self._rng.uniform(0.08, 0.6) * np.array([1, 0.6, 0.3]) ** warmth

    def grey(self):
        return np.exp(self._rng.uniform(-3.7, -0.7) + self._rng.normal(0, 0.04, 3))

    def pastel(self):
        cream = np.array([1, 0.9, 0.7]) ** self._rng.uniform(0.3, 1.3)
        tint = cream if self._rng.random() < 0.5 else np.exp(self._rng.normal(0, 0.25, 3))
        return self._rng.uniform(0.3, 0.8) * tint / tint.max()

    def vivid(self):
        colour = self._rng.uniform(0.15, 1, 3) ** 2.4
        return colour / colour.max() * self._rng.uniform(0.15, 0.8)

    def leaf(self):
        return surface(np.array([0.07, 0.14, 0.03]) * np.exp(self._rng.normal(0, 0.3, 3)))

    def photograph(self, glow=0):
        index = self._rng.integers(self._photograph_count)
        return surface(self._rng.uniform(0.4, 0.88), 0, PHOTOGRAPH, index, glow=glow)

    def glowing(self, lamp, strength, shows_view=False):
        glow = strength * np.eye(LAMPS)[lamp]
        return self.photograph(glow) if shows_view else surface(0.8, glow=glow)

    def pick(self, white=0, wood=0, grey=0, pastel=0, vivid=0, printed=0, patterned=0.15):
        """Each argument but the last is the odds of a material."""
        rng = self._rng
        odds = self._taste * (white, wood, grey, pastel, vivid, printed)
        kinds = self.white, self._matching_wood, self.grey, self.pastel, self.vivid, None
        kind = kinds[rng.choice(len(kinds), p=odds / odds.sum())]
        if kind is None:
            return self.photograph()
        colour = kind()
        shine = {"gloss": rng.random() < 0.4, "roughness": rng.uniform(0.02, 0.4)}
        if rng.random() > patterned:
            return surface(colour, **shine)
        second = colour * rng.uniform(0.4, 0.95) if rng.random() < 0.75 else kind()
        pattern = CHEQUERS if rng.random() < 0.25 else PLANKS
        return surface(colour, second, pattern, tile=np.exp(rng.uniform(-3, 0.3, 3)), **shine)

    def _matching_wood(self):
        return self._wood if self._rng.random() < 0.6 else self.wood()
