"""What became of every colour image."""

import logging
from collections import Counter

from rgbd_seg_ros.replay.wording import in_option_terms
from rgbd_seg_ros.system.repeats import kind_of

_logger = logging.getLogger(__name__)

WITH_DEPTH, COLOR_ONLY, UNUSABLE = "with depth", "colour only", "unusable"
_MOST_CAUSES = 12


class Tally:
    def __init__(self) -> None:
        self.outcomes: Counter[str] = Counter()
        self._causes: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], str] = {}

    def add(self, name: str, outcome: str, cause: str) -> None:
        """A new cause is logged at once, so that a long run can be stopped and put right."""
        self.outcomes[outcome] += 1
        if not cause:
            return
        key = outcome, kind_of(cause)
        if key not in self._examples and len(self._examples) >= _MOST_CAUSES:
            key, cause = (outcome, ""), f"Other causes, such as: {cause}"
        if key not in self._examples:
            self._examples[key] = f"first in frame {name}: {in_option_terms(cause)}"
            _logger.warning("%s, %s", outcome.capitalize(), self._examples[key])
        self._causes[key] += 1

    @property
    def labelled(self) -> int:
        return self.outcomes[WITH_DEPTH] + self.outcomes[COLOR_ONLY]

    def lines(self) -> list[str]:
        outcomes = (WITH_DEPTH, COLOR_ONLY, UNUSABLE)
        shares = ", ".join(f"{self.outcomes[outcome]} {outcome}" for outcome in outcomes)
        return [
            f"Colour frames: {self.outcomes.total()} ({shares})",
            *(f"  {n} {key[0]}, {self._examples[key]}" for key, n in self._causes.most_common()),
        ]
