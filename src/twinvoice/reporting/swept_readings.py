"""The end of a sweep over readings: each claim's result at each point."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from twinvoice.evaluation.claims import FAILS, HOLDS, INCONCLUSIVE
from twinvoice.evaluation.verdicts import in_each_reading
from twinvoice.reporting.formats import Table
from twinvoice.reporting.ranking import Ended
from twinvoice.reporting.rows import rows_to_csv
from twinvoice.reporting.verdicts import reading_row
from twinvoice.storage import write_text

_OUTCOMES = (HOLDS, FAILS, INCONCLUSIVE)


def summarise_readings(results: Sequence[Ended], folder: Path) -> Table | None:
    """Write readings.csv, if any point tested a paper's claims."""
    rows, counts = [], dict[str, Counter[str]]()
    for result in results:
        if not (result.outcome.figures and (study := result.point.study) and study.open_choices):
            continue
        run = result.point.claim_scores()
        for claim in study.claims:
            for reading, finding in in_each_reading(claim, run, [result.point.reading]):
                row = reading_row(study.paper, claim, reading, finding, study.open_choices.literal)
                rows.append(row | {"corpus": result.corpus})
                counts.setdefault(claim.text, Counter())[finding.outcome] += 1
    if not rows:
        return None
    write_text(folder / "readings.csv", rows_to_csv(rows))
    body = [[text, *(str(count[outcome]) for outcome in _OUTCOMES)] for text, count in counts.items()]
    corpora = ", ".join(dict.fromkeys(str(row["corpus"]) for row in rows))
    caption = f"On {corpora}. Each effect is in {folder / 'readings.csv'}"
    return Table(
        "readings", "The number of readings with each result", caption, ["Claim", *map(str.capitalize, _OUTCOMES)], body
    )
