"""The page of `sense predict`."""

import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from tiebeam.errors import TiebeamWarning
from tiebeam.report.drawing.axes import Array
from tiebeam.report.drawing.thinning import worst_first
from tiebeam.report.page import Block, Chart, Facts, Page, Section, Tone
from tiebeam.report.sensing import accuracy, decisions, prediction_tables
from tiebeam.report.sensing.conclusion import (
    accuracy_sentence,
    doubts_about,
    half_width_db,
    held_out_db,
    highest_levels,
    verdict_on,
)
from tiebeam.report.sensing.frequency_axis import log_axis_suits
from tiebeam.report.sensing.spectrum_figures import plot_error, plot_levels, plot_spectrum
from tiebeam.report.words import counted, fixed, listed, part_shown
from tiebeam.sensing.durability.envelopes import DerivedLevel
from tiebeam.sensing.durability.response_spectra import ResponseSpectra
from tiebeam.sensing.model import SensorModel
from tiebeam.sensing.results.margins import margins
from tiebeam.sensing.results.prediction import Prediction
from tiebeam.sensing.results.specification import Specification
from tiebeam.spectral.bands import overall_rms

_MOST_SPECTRA, _MOST_RECORDS_DRAWN = 12, 4


@dataclass(frozen=True, eq=False)
class _Focus:
    """The spectra that matter most."""

    record: int  # with the next, the spectrum that the conclusion is about
    channel: int
    records: Array  # worst first
    channels: Array
    order: str  # how they were chosen, in words


def prediction_page(
    prediction: Prediction,
    model: SensorModel,
    specification: Specification | None = None,
    *,
    fatigue: pd.DataFrame | None = None,
    response: ResponseSpectra | None = None,
    level: DerivedLevel | None = None,
    against_time: bool = False,
) -> Page:
    """The page of a prediction. `model` is the `model_` of the sensor that made it.

    It leads with the results that it is given, the bad news first. With `against_time`, even
    stationary records are drawn against time.
    """
    margin_table, doubts = None, doubts_about(prediction, model)
    if specification is not None:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", TiebeamWarning)
            margin_table = margins(prediction, specification)
        doubts += [str(doubt.message) for doubt in caught if doubt.category is TiebeamWarning]
    focus = _focus(prediction, margin_table)
    names, records = [channel.name for channel in prediction.channels], len(prediction.records)
    headline, highest = highest_levels(prediction)
    tone: Tone = "caution" if doubts else "neutral"
    conclusion = [
        f"The spectra at {listed(names, 4)} were predicted from other sensors, in "
        f"{counted(records, 'record')}.",
        highest,
        accuracy_sentence(prediction, model),
    ]
    if answers := _answers(names, margin_table, fatigue, response, level):
        headline, tone = answers[0].headline, answers[0].tone or tone
        # An answer that lost the headline still states its verdict.
        leads = [f"{a.headline}. " * (a is not answers[0] and a.is_verdict) for a in answers]
        said = [lead + a.sentence for lead, a in zip(leads, answers, strict=True)]
        # Several answers leave no room for the levels, which have their section.
        conclusion = [*said[:3], *(conclusion if len(said) == 1 else conclusion[-1:])]
        if note := prediction.assumption_note():
            conclusion[0] += f" {note}"
    elif rough := prediction.non_stationary:
        headline += f"; {counted(len(rough), 'record is', 'records are')} not stationary"
    if prediction.unfamiliar:
        headline += (
            f"; {counted(len(prediction.unfamiliar), 'record is', 'records are')} unfamiliar"
        )
    elif prediction.unknown.any():
        headline += "; at some lines the response is unknown"
    key_figures = [(f"{len(prediction.unfamiliar):,} of {records:,}", "records are unfamiliar")]
    if (scores := prediction.scores()) is not None:
        key_figures = accuracy.score_figures(scores) + key_figures
    else:
        if (error_db := held_out_db(prediction, model)) is None:
            expected = (f"±{fixed(half_width_db(prediction))} dB", "is the 90% band, on average")
        else:
            expected = (f"{fixed(error_db)} dB", "RMS error on held-out records of the history")
        key_figures.insert(0, expected)
        key_figures.append(
            (
                f"{model.record_count:,}",
                "record in the history" if model.record_count == 1 else "records in the history",
            )
        )
    return Page(
        subject="Virtual sensing: prediction",
        headline=headline,
        tone=tone,
        conclusion=conclusion,
        key_figures=[*(f for answer in answers for f in answer.key_figures), *key_figures][:4],
        doubts=doubts,
        limits=accuracy.LIMITS,
        sections=[
            *(answer.section for answer in answers),
            decisions.levels_against_time(
                prediction, focus.records.tolist(), focus.channel, against_time
            ),
            _spectra(prediction, specification, focus),
            _errors(prediction),
            _levels(prediction, focus),
            prediction_tables.findings_section(prediction),
            Section("The model", "", [Facts(model.describe())]),
        ],
        seed=f"{model.seed} for the model; prediction draws no random numbers",
    )


def _answers(
    names: list[str],
    margin_table: pd.DataFrame | None,
    fatigue: pd.DataFrame | None,
    response: ResponseSpectra | None,
    level: DerivedLevel | None,
) -> list[decisions.Answer]:
    answers = [] if fatigue is None else [decisions.life(fatigue)]
    if level is not None:
        answers.append(decisions.level_to_test(level))
    if margin_table is not None:
        section = prediction_tables.margins_section(margin_table)
        answers.append(decisions.Answer(*verdict_on(margin_table, names), section, is_verdict=True))
    if response is not None:
        answers.append(decisions.extreme_response(response))
    return sorted(answers, key=lambda answer: (answer.tone != "alarm", answer.tone is None))


def _focus(prediction: Prediction, margin_table: pd.DataFrame | None) -> _Focus:
    concern = overall_rms(prediction.psd, prediction.frequency_hz)
    if margin_table is not None:
        least = margin_table.pivot(index="record", columns="channel", values="margin_db")
        names = [channel.name for channel in prediction.channels]
        concern = -least.reindex(index=list(prediction.records), columns=names).to_numpy()
        concern = np.nan_to_num(concern, nan=-np.inf)
    record, channel = np.unravel_index(concern.argmax(), concern.shape)
    records = worst_first(concern.max(axis=1), len(concern))
    order = "those nearest to or over the limit first"
    if margin_table is None:
        is_familiar = ~np.isin(prediction.records, prediction.unfamiliar)[records]
        # Half the room goes to unfamiliar records, so that neither kind crowds out the other.
        turn = np.where(is_familiar, is_familiar.cumsum() - 0.5, (~is_familiar).cumsum())
        records = records[turn.argsort()]
        order = "the highest levels first" + ", familiar and not" * bool(prediction.unfamiliar)
    channels = worst_first(concern.max(axis=0), concern.shape[1])
    return _Focus(int(record), int(channel), records, channels, order)


def _spectra(prediction: Prediction, specification: Specification | None, focus: _Focus) -> Section:
    def chart(record: int, channel: int, log: bool, wide: bool = False, remark: str = "") -> Chart:
        name = prediction.records[record]
        title = f"{prediction.channels[channel].name} in {name}"
        title += " (unfamiliar)" * (name in prediction.unfamiliar) + remark
        plot = partial(plot_spectrum, specification=specification, log_frequency=log)
        draw = partial(plot, prediction, record, channel)
        return Chart(title, draw, wide=wide, height_in=3.3 if wide else 2.8)

    log = log_axis_suits(prediction.frequency_hz, prediction.psd)
    charts = [chart(focus.record, focus.channel, log, wide=True)]
    if not log:
        charts.append(chart(focus.record, focus.channel, True, True, ", on log-log axes"))
    channels = sorted(focus.channels[: accuracy.MOST_CHANNELS_DRAWN])
    records = focus.records[: min(_MOST_RECORDS_DRAWN, _MOST_SPECTRA // len(channels))]
    if (shown := len(records) * len(channels)) > 1:
        charts += [chart(record, channel, log) for record in records for channel in channels]
    total = len(prediction.records) * len(prediction.channels)
    text = (
        "The band is where a real sensor would read 9 times in 10. The first spectrum has the "
        f"{'highest level' if specification is None else 'least margin'}. "
    )
    if prediction.unknown.any():
        text += "Where a figure is shaded from top to bottom, the response could be anything. "
    return Section("Spectra", text + part_shown(shown, total, "spectra", focus.order), charts)


def _errors(prediction: Prediction) -> Section:
    charts = []
    if prediction.measured is not None:
        errors_db = accuracy.spectrum_errors_db(prediction.psd, prediction.measured)
        charts = accuracy.error_charts(
            partial(plot_error, prediction), prediction.channels, errors_db
        )
    text = "Above zero the prediction is too high; 3 dB is a factor of two in the PSD. "
    text += part_shown(len(charts), len(prediction.channels), "outputs", "the worst measured first")
    return Section("Error against frequency", text, charts)


def _levels(prediction: Prediction, focus: _Focus) -> Section:
    channels = sorted(focus.channels[: accuracy.MOST_CHANNELS_DRAWN])
    blocks: list[Block] = [
        Chart(
            f"Overall RMS of {prediction.channels[n].name}",
            partial(plot_levels, prediction, n),
            wide=len(channels) == 1,
            height_in=2.5,
        )
        for n in channels
        if len(prediction.records) > 2
    ]
    blocks.append(prediction_tables.overall(prediction, focus.records, focus.channels, focus.order))
    blocks += prediction_tables.bands_and_peaks(prediction, focus.record, focus.channel)
    text = "The options --levels and --peaks write these tables for every record and output."
    return Section("Levels and peaks", text, blocks)
