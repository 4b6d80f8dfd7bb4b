"""What `sense predict` prints of fatigue, response spectra and test levels."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from tiebeam.cli.console import say, say_table
from tiebeam.cli.sense_decisions import Answers

if TYPE_CHECKING:
    import pandas as pd

    from tiebeam.sensing.durability.envelopes import DerivedLevel
    from tiebeam.sensing.durability.response_spectra import ResponseSpectra

_MOST_ROWS = 24


def say_answers(answers: Answers) -> None:
    if answers.fatigue is not None:
        _say_fatigue(answers.fatigue)
    if answers.response is not None:
        _say_response(answers.response)
    if answers.level is not None:
        _say_level(answers.level)


def _figure(value: float) -> str:
    return "unknown" if math.isnan(value) else f"{value:.3g}"


def _life(row: Mapping[Any, Any]) -> str:
    return f"at most {row['life_high_h']:.3g}" if row["open_because"] else f"{row['life_h']:.3g}"


def _say_fatigue(table: "pd.DataFrame") -> None:
    ranked = table.sort_values(["life_low_h", "life_high_h"]).fillna(
        {"unit": "", "open_because": ""}
    )
    is_total, first = ranked["method"] == "sum", ranked.iloc[0]
    amplitude = f"{first['sn_amplitude']:g} {first['unit']}".strip()
    shown = ranked[~is_total].head(_MOST_ROWS)
    is_open = bool(shown["open_because"].any())
    say()
    say(f"Fatigue, for an S-N curve through an amplitude (half the range) of {amplitude}:")
    say_table(
        [
            "Record",
            "Channel",
            "Method",
            *["Open because"] * is_open,
            "Damage",
            "90% bounds",
            "Life, h",
        ],
        [
            (
                *(
                    row[name]
                    for name in ["record", "channel", "method", *["open_because"] * is_open]
                ),
                _figure(row["damage"]),
                f"{row['damage_low']:.3g} to {row['damage_high']:.3g}",
                _life(row),
            )
            for row in shown.to_dict("records")
        ],
        text_columns=3 + is_open,
    )
    for row in ranked[is_total].head(_MOST_ROWS).to_dict("records"):
        reach = row["open_because"] or f"{row['life_low_h']:.3g} to {row['life_high_h']:.3g}"
        say(
            f"The mission of {row['duration_s'] / 3600:,g} h at {row['channel']}: "
            f"{row['verdict']}. Damage {_figure(row['damage'])} ({row['damage_low']:.3g} to "
            f"{row['damage_high']:.3g}), life {_life(row)} h ({reach})."
        )


def _say_response(response: "ResponseSpectra") -> None:
    table = response.to_frame()
    say()
    say(f"The highest extreme response, for Q = {response.q:g}:")
    say_table(
        ["Record", "Channel", "Unit", "Peak", "90% bounds", "At Hz"],
        [
            (
                row["record"],
                row["channel"],
                row["unit"] if isinstance(row["unit"], str) else "",
                f"{row['ers']:.3g}",
                f"{row['ers_low']:.3g} to {row['ers_high']:.3g}",
                f"{row['frequency_hz']:.4g}",
            )
            for row in table.loc[table.groupby("channel", sort=False)["ers"].idxmax()]
            .head(_MOST_ROWS)
            .to_dict("records")
        ],
        text_columns=3,
    )


def _say_level(level: "DerivedLevel") -> None:
    summary = level.summary().fillna({"unit": ""})
    overtest = ["Overtest, dB"] * ("overtest_db" in summary)
    say()
    say(f"The test level {level.basis}.")
    say_table(
        ["Channel", "Unit", "RMS", "Breakpoints", "Growth in RMS", *overtest],
        [
            (
                row["channel"],
                row["unit"],
                f"{row['rms']:.3g}",
                row["breakpoints"],
                f"{row['rms_growth']:+.0%}",
                *(
                    f"{row['overtest_db']:.1f}, at most {row['most_overtest_db']:.1f}"
                    for _ in overtest
                ),
            )
            for row in summary.head(_MOST_ROWS).to_dict("records")
        ],
        text_columns=2,
    )
