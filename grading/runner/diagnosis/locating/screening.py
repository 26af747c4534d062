"""Screen a patch on the probes, and keep the statistics by which lines are ranked."""

import math
from dataclasses import dataclass

from grading.runner.diagnosis.locating.patches import Patch
from grading.runner.diagnosis.locating.probes import Probe, ProbeResult, ProbeRunner


@dataclass
class LineStats:
    """What the edits of one line have done so far."""

    best: float = 1.0  # the least loss, as a share of the loss with no edit
    answered: int = 0
    changed: int = 0
    harmless: int = 0  # changed a failing check's result, and broke no passing check
    refuted: int = 0  # looked right on the probes, and failed the proof

    def priority(self, *, some_check_passes: bool) -> float:
        selectivity = self.harmless / (self.changed + 2) if some_check_passes else 0
        has_no_effect = self.answered >= 12 and not self.changed
        return 1.5 * (1 - self.best) + 1.5 * selectivity - 1.0 * has_no_effect - 0.5 * min(self.refuted, 4)


def screen(
    runner: ProbeRunner, patch: Patch, probes: list[Probe], baseline: list[ProbeResult], stats: LineStats
) -> float:
    """Return the patch's loss over all the probes, or infinity as soon as it clearly does not help.

    `baseline` has each probe's result without the patch's last edit. The `stats` of that edit's line are updated.
    """
    before = baseline[0]
    after = runner.run(probes[0], patch)
    if after.has_answer:
        stats.answered += 1
        if after.losses != before.losses or not before.has_answer:
            stats.changed += 1
            if all(old or not new for old, new in zip(before.losses, after.losses, strict=True)):
                stats.harmless += 1
    if after.loss > 0.85 * before.loss:
        return math.inf
    base_loss = sum(result.loss for result in baseline)
    loss = after.loss
    for probe in probes[1:]:
        loss += runner.run(probe, patch).loss
        if loss >= base_loss > 0:
            return math.inf
    if base_loss:
        stats.best = min(stats.best, loss / base_loss)
    return loss
