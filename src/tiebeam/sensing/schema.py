"""What the file of a sensing model holds. The keys and tags here are the format."""

from tiebeam.data.spectra import WelchSettings
from tiebeam.io.model_file.codec import (
    COUNT,
    FLAG,
    NUMBER,
    TEXT,
    TEXT_BY_NAME,
    Array,
    Many,
    Maybe,
    OneOf,
    Pair,
    Part,
    Record,
)
from tiebeam.io.model_file.schema import CHANNEL, Schema
from tiebeam.sensing.checks.channel_model import ChannelModel
from tiebeam.sensing.checks.evidence import Limits
from tiebeam.sensing.checks.relations import Relations
from tiebeam.sensing.loads.pattern_mix import PatternMix
from tiebeam.sensing.loads.pooled_cross import PooledCross
from tiebeam.sensing.methods.base import Effort
from tiebeam.sensing.methods.blend import Blend
from tiebeam.sensing.methods.frf import FrfPredictor
from tiebeam.sensing.methods.line_features import LineFeatures, Regimes
from tiebeam.sensing.methods.linear import LinearPredictor
from tiebeam.sensing.methods.networks.method import NetworkPredictor
from tiebeam.sensing.methods.power_sum import PowerSumPredictor
from tiebeam.sensing.methods.ridge import RidgePredictor
from tiebeam.sensing.methods.transmissibility import TransmissibilityPredictor
from tiebeam.sensing.model import SensorModel, Validated
from tiebeam.sensing.results.bands import Bands

_RANGE = Pair(NUMBER, NUMBER)
_LINE_FEATURES = Record(
    LineFeatures,
    mean=Array("line", None),
    scale=Array(None),
    level_range_db=Array("line", None, None),
    regimes=Maybe(
        Record(Regimes, landmarks=Array(None, None), typical_gap=NUMBER, axes=Array(None, None))
    ),
    neighbours=FLAG,
    removes_level=FLAG,
)
_PREDICTOR = OneOf(lambda: _PREDICTOR_BY_TAG)
_PREDICTOR_BY_TAG: dict[str, Record] = {
    "blend": Record(Blend, members=Many(_PREDICTOR), weights=Array("line", "output", None)),
    "frf": Record(
        FrfPredictor,
        to_inputs=Array("line", "input", "load"),
        to_outputs=Array("line", "output", "load"),
    ),
    "linear": Record(
        LinearPredictor,
        slopes=Array("line", "input", "output"),
        intercept=Array("line", None, "output"),
    ),
    "networks": Record(
        NetworkPredictor,
        features=_LINE_FEATURES,
        output_scale_db=Array("output"),
        hidden=Array("line", None, None, None),
        readout=Array("line", None, "output", None),
        linear=Array("line", None, "output", None),
        bias=Array("line", None, "output"),
    ),
    "power-sum": Record(
        PowerSumPredictor,
        typical_input_db=Array("line", None, "input"),
        typical_output_db=Array("line", None, "output"),
        weights=Array("line", "input", "output"),
    ),
    "ridge": Record(
        RidgePredictor, features=_LINE_FEATURES, coefficients=Array("line", None, "output")
    ),
    "transmissibility": Record(
        TransmissibilityPredictor,
        filters=Array("line", "input", "output", kinds="c"),
        typical_input_db=Array("line", None, "input"),
        incoherent=Array("line", None, "output"),
        offset_db=Array("line", None, "output"),
    ),
}
_VALIDATED = Record(
    Validated,
    predictor=_PREDICTOR,
    bands=Record(
        Bands,
        spread_db=Array("line", "output"),
        exponent=NUMBER,
        quantiles=Array(None, "output"),
        scenarios=Array("line", None, "output"),
        scenario_factor=NUMBER,
    ),
    error_db=Array("output"),
)
_LIMITS = Record(
    Limits,
    typical_misfit=NUMBER,
    misfit_limit=NUMBER,
    offset_limit_db=Array("input"),
    typical_scatter=Array("input"),
    certainty=Array("input"),
    peak_limit=Part(Maybe(NUMBER), if_absent=None),
)
_POOLED_CROSS = Record(
    PooledCross,
    size=Array("line", "channel"),
    coherency=Array("line", "input", "channel", kinds="c"),
    has_noise=FLAG,
    patterns=Maybe(Array("line", None, "input", "input", kinds="c")),
)
_RELATIONS = Record(
    Relations,
    channel_model=Record(
        ChannelModel,
        mean_db=Array("line", "channel"),
        covariance=Array(None, "channel", "channel"),
        lines_a_band=COUNT,
    ),
    level_range_db=Maybe(_RANGE),
    roughest_db=NUMBER,
    level_limits=Maybe(_LIMITS),
    cross=Maybe(_POOLED_CROSS),
    cross_limits=Maybe(_LIMITS),
    patterns=Maybe(Record(PatternMix, db=Array("line", None, "channel"), usual_gap_db=NUMBER)),
)
_EFFORT = Record(
    Effort, steps=Array("line", kinds="i"), start_db=Array("line"), end_db=Array("line")
)
_MODEL = Record(
    SensorModel,
    method=TEXT,
    seed=COUNT,
    inputs=Many(CHANNEL, "input"),
    outputs=Many(CHANNEL, "output"),
    loads=Many(TEXT),
    frequency_hz=Array("line"),
    welch=Maybe(Record(WelchSettings, resolution_hz=NUMBER, band_hz=_RANGE)),
    record_count=COUNT,
    group_count=COUNT,
    pattern_count=Maybe(COUNT),
    choices=TEXT_BY_NAME,
    steps=COUNT,
    effort=Maybe(_EFFORT),
    from_psds=Maybe(_VALIDATED),
    from_cross=Maybe(_VALIDATED),
    relations=_RELATIONS,
    blends_by_record=FLAG,
    new_pattern_error_db=Maybe(Array("output")),
    silent_outputs=Array("line", "output", kinds="b"),
    silent_inputs=Array("line", "input", kinds="b"),
    fingerprints=Array(None, None),
)

SENSOR_FILE = Schema[SensorModel]("sense", _MODEL, SensorModel.describe)
