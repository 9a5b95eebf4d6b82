"""A finding's figures, with enough digits that rounding never makes its outcome look wrong."""

from twinvoice.evaluation.claims import Claim, Finding
from twinvoice.reporting.cells import Amount

UNITS = {"points": " points", "percent": "%", "ratio": " times", "dB": " dB"}
_LEAST_DIGITS = {"points": 1, "percent": 1, "ratio": 2, "dB": 0}
_MOST_DIGITS = 10  # figures that agree this far are the same
_SMALL = 5.0  # percent; below this, as error rates mostly are, a figure gets two decimals


def _keeps_apart(first: float, second: float, digits: int) -> bool:
    return round(first - second, _MOST_DIGITS) == 0 or round(first, digits) != round(second, digits)


def _percentages(claim: Claim, finding: Finding) -> list[float]:
    """The rates that its sentence gives."""
    if claim.unit == "percent":
        return [100 * finding.effect.estimate.value]
    wording = finding.effect.wording
    return [100 * share for share in wording.figures] if wording and claim.unit == "points" else []


def _least_digits(claim: Claim, finding: Finding) -> int:
    """Two decimals for small rates, and where the difference of two would not add up with one."""
    rates = _percentages(claim, finding)
    if rates and max(map(abs, rates)) < _SMALL:
        return 2
    if len(rates) == 2 and round(round(rates[0], 1) - round(rates[1], 1), 1) != round(rates[0] - rates[1], 1):
        return 2
    return _LEAST_DIGITS[claim.unit]


def digits_for(claim: Claim, finding: Finding) -> int:
    """So that no figure is rounded onto the margin, the paper's effect or the rate that it is compared with."""
    estimate, paper = finding.effect.estimate, finding.effect.paper
    ends, margin = [claim.in_unit(end) for end in estimate.interval], claim.in_unit(claim.margin)
    pairs = [(figure, margin) for figure in (claim.in_unit(estimate.value), *ends)]
    if paper is not None:
        pairs += [(end, claim.in_unit(paper)) for end in ends]
    if len(rates := _percentages(claim, finding)) == 2:
        pairs.append((rates[0], rates[1]))
    for digits in range(_least_digits(claim, finding), _MOST_DIGITS):
        if all(_keeps_apart(first, second, digits) for first, second in pairs):
            return digits
    return _MOST_DIGITS


def effect_amount(claim: Claim, finding: Finding) -> Amount:
    """An exact figure has no interval."""
    estimate = finding.effect.estimate
    low, high = (claim.in_unit(end) for end in estimate.interval)
    interval = None if low == high else (low, high)
    return Amount(claim.in_unit(estimate.value), digits_for(claim, finding), interval, unit=UNITS[claim.unit])


def margin_amount(claim: Claim) -> Amount:
    return Amount(claim.shown(claim.margin), unit=UNITS[claim.unit])
