"""Scoring every method on every case, and keeping the worst pictures."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from wbedge.correction.network import Network
from wbedge.evaluation.cases import Case
from wbedge.evaluation.methods import BEST_BLEND, GREY_WORLD, run_methods
from wbedge.evaluation.scores import Score, Truth, summarise
from wbedge.imaging.workers import Workers

_OUTSIDE_HULL_CODES = 1.0
"""Rounding the truth to 8 bits alone can move it 0.87."""
_WORST_KEPT = 6
_SHEET_SIZE = (320, 240)


class Row(NamedTuple):
    group: str
    name: str
    true_chroma: float
    share_outside_hull: float
    scores: dict[str, Score]


class Shown(NamedTuple):
    delta_e: float
    order: int
    name: str
    pictures: dict[str, Image.Image]


class Evaluation:
    """The first network's errors pick the worst pictures."""

    def __init__(self, networks: Sequence[Network], workers: Workers, match_exposure: bool) -> None:
        self._networks = networks
        self._workers = workers
        self._match_exposure = match_exposure
        self.rows: list[Row] = []
        self._worst: dict[str, list[Shown]] = defaultdict(list)

    def add(self, case: Case) -> None:
        pictures = run_methods(case, self._networks, self._workers)
        gap = np.linalg.norm(pictures[BEST_BLEND] - case.truth, axis=2)[case.is_known]
        is_outside = gap > _OUTSIDE_HULL_CODES
        truth = Truth(case.truth[case.is_known] / 255, is_outside)

        def score(method: str) -> Score:
            # The blend is already the nearest to the truth, brightness included.
            matches = self._match_exposure and method != BEST_BLEND
            return truth.score(pictures[method][case.is_known] / 255, matches)

        scores = dict(zip(pictures, self._workers.map(score, list(pictures)), strict=True))
        self.rows.append(Row(case.group, case.name, truth.chroma, float(is_outside.mean()), scores))
        worst, delta_e = self._worst[case.group], scores[self._networks[0].mode].delta_e
        if len(worst) < _WORST_KEPT or delta_e > worst[0].delta_e:
            shown = ("preset D", GREY_WORLD, *(network.mode for network in self._networks))
            panels = {f"{name} {scores[name].delta_e:.1f}": pictures[name] for name in shown}
            small = {name: _small(p) for name, p in (panels | {"truth": case.truth}).items()}
            keep = heapq.heappush if len(worst) < _WORST_KEPT else heapq.heapreplace
            keep(worst, Shown(delta_e, len(self.rows), case.name, small))

    def worst(self) -> list[Shown]:
        return [shown for group in self._worst.values() for shown in sorted(group, reverse=True)]

    def summary(self) -> dict[str, Any]:
        groups = defaultdict(list)
        for row in self.rows:
            groups[row.group].append(row)
        return {group: _summarise_group(rows) for group, rows in groups.items()}


def _small(picture: np.ndarray) -> Image.Image:
    image = Image.fromarray(picture)
    image.thumbnail(_SHEET_SIZE)
    return image


def _summarise_group(rows: Sequence[Row]) -> dict[str, Any]:
    true_chroma = max(float(np.mean([row.true_chroma for row in rows])), 1e-9)
    methods = {}
    for method in rows[0].scores:
        delta_e, mse, mae, chroma, outside = zip(*(row.scores[method] for row in rows), strict=True)
        outside = tuple(error for error in outside if error is not None)
        methods[method] = {
            "delta_e": summarise(delta_e),
            "mse": summarise(mse),
            "mae": summarise(mae),
            "chroma_kept": float(np.mean(chroma)) / true_chroma,
            "delta_e_outside_hull": float(np.mean(outside)) if outside else None,
        }
    share = float(np.mean([row.share_outside_hull for row in rows]))
    return {"images": len(rows), "share_outside_hull": share, "methods": methods}
