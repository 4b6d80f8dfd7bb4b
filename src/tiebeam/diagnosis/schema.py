"""What the file of a diagnosis model holds. The keys here are the format."""

from tiebeam.diagnosis.faults.failed_readings import DeadSensor, SensorCheck
from tiebeam.diagnosis.faults.familiar_rows import FamiliarRows
from tiebeam.diagnosis.faults.new_states import NewStates
from tiebeam.diagnosis.faults.row_classifier import DamageExamples
from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.diagnosis.inputs.conditions import EnvironmentEffect
from tiebeam.diagnosis.inputs.numbering import Numbering
from tiebeam.diagnosis.inputs.resistance import Gauges
from tiebeam.diagnosis.model import DiagnosisModel
from tiebeam.diagnosis.monitoring.schema import MONITOR
from tiebeam.diagnosis.networks.ensemble import Ensemble
from tiebeam.diagnosis.predict import try_out
from tiebeam.diagnosis.results.account import Account, FeatureMap, TrainingRecord
from tiebeam.diagnosis.results.scores import Scores
from tiebeam.diagnosis.rows.model import RowModel
from tiebeam.diagnosis.settings import Settings
from tiebeam.io.model_file.codec import (
    COUNT,
    FLAG,
    NUMBER,
    NUMBER_OR_NAN,
    TEXT,
    Array,
    Many,
    Maybe,
    Pair,
    Part,
    Record,
)
from tiebeam.io.model_file.labels import Labels
from tiebeam.io.model_file.schema import CHANNEL, Schema

_SETTINGS = Record(
    Settings,
    method=TEXT,
    seed=COUNT,
    members=COUNT,
    steps=COUNT,
    adversarial_weight=Maybe(NUMBER),
    environment=Many(TEXT),
    false_alarms_a_year=Part(NUMBER, if_absent=0.005),
    miss_cost=Part(NUMBER, if_absent=1.0),
    gauge_factor=Part(Maybe(NUMBER), if_absent=None),
)
_ACCOUNT = Record(
    Account,
    alignment=TEXT,
    adversarial_weight=NUMBER,
    conditioning=TEXT,
    reasons=Many(TEXT),
    shares=Maybe(Array("class")),
    cautions=Many(TEXT),
    is_adrift=FLAG,
)
_SCORES = Record(
    Scores,
    accuracy=NUMBER,
    macro_f1=NUMBER,
    balanced_accuracy=NUMBER,
    false_alarms=NUMBER_OR_NAN,
    missed_damage=NUMBER_OR_NAN,
    missed_serious_damage=NUMBER_OR_NAN,
    calibration_error=NUMBER,
    confusion=Array("class", "class", kinds="i"),
)
_TRAINING = Record(
    TrainingRecord,
    source_rows=COUNT,
    target_rows=COUNT,
    healthy_rows=COUNT,
    curve_steps=Array("curve point", kinds="i"),
    label_loss=Array("member", "curve point"),
    domain_loss=Array("member", "curve point"),
    held_out=Maybe(_SCORES),
    feature_map=Record(
        FeatureMap,
        source_classes=Array("mapped source row", kinds="i"),
        target_classes=Array("mapped target row", kinds="i"),
        source_before=Array("mapped source row", None),
        target_before=Array("mapped target row", None),
        source_after=Array("mapped source row", None),
        target_after=Array("mapped target row", None),
    ),
)
_SENSOR_CHECK = Record(
    SensorCheck,
    low=Array("sensor"),
    high=Array("sensor"),
    repeating_channels=Array("repeating value", kinds="i"),
    repeating_values=Array("repeating value"),
)
_CONDITION_EFFECT = Record(
    EnvironmentEffect,
    low=Array("condition"),
    high=Array("condition"),
    reference=Array("condition"),
    slopes=Array(None, "sensor"),
    examples=Array(None, "condition"),
)
_FAMILIAR = Record(
    FamiliarRows,
    centres=Array("centre", "sensor"),
    log_weights=Array("centre"),
    spread=Array("sensor"),
    factors=Array("sensor", None),
    limit=NUMBER,
)
_NEW_STATES = Record(NewStates, directions=Array("new state", "sensor"), edges=Array("new state"))
_ENSEMBLE = Record(
    Ensemble,
    projection=Maybe(Array("sensor", "network input")),
    input_centre=Array("network input"),
    input_scale=Array("network input"),
    members=Many(Many(Pair(Array(None, None), Array(None))), "member"),
    temperature=NUMBER,
    healthy_bias=NUMBER,
    doubt=Part(Maybe(Array("class")), if_absent=None),
)
_DAMAGE_EXAMPLES = Record(
    DamageExamples, rows=Array("example", "sensor"), labels=Array("example", kinds="i")
)
_ROWS = Record(
    RowModel,
    classes=Record(Classes, labels=Labels("class"), has_healthy=FLAG, is_ordered=FLAG),
    sensors=Many(CHANNEL, "sensor"),
    environment=Many(CHANNEL, "condition"),
    left_out=Many(Record(DeadSensor, name=TEXT, fault=TEXT, rows=COUNT)),
    account=_ACCOUNT,
    training=_TRAINING,
    sensor_check=Part(_SENSOR_CHECK, attribute="check"),
    centre=Array("sensor"),
    scale=Array("sensor"),
    condition_effect=Part(Maybe(_CONDITION_EFFECT), attribute="effect"),
    familiar=_FAMILIAR,
    new_states=Part(Maybe(_NEW_STATES), if_absent=None),
    reference_row=Array("sensor"),
    ensemble=_ENSEMBLE,
    damage_examples=_DAMAGE_EXAMPLES,
)
_GAUGES = Record(
    Gauges,
    resistances=Many(CHANNEL, "gauge"),
    strains=Many(CHANNEL, "gauge"),
    factor=NUMBER,
    healthy_resistance=Array("gauge"),
    healthy_strain=Array("gauge"),
)
_NUMBERING = Record(
    Numbering,
    name=TEXT,
    frequency_hz=Array(None, has_gaps=True),
    is_followed=FLAG,
    structure=Maybe(TEXT),
)
_MODEL = Record(
    DiagnosisModel,
    columns=Many(CHANNEL),
    settings=_SETTINGS,
    rows=Maybe(_ROWS),
    monitor=Part(Maybe(MONITOR), if_absent=None),
    gauges=Part(Maybe(_GAUGES), if_absent=None),
    no_baseline=Part(TEXT, if_absent=""),
    fitted_by=TEXT,
    numberings=Part(Many(_NUMBERING), if_absent=()),
)

DIAGNOSIS_FILE = Schema[DiagnosisModel]("diagnose", _MODEL, try_out)
