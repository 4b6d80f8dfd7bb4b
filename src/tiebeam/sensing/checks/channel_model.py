"""How the channels vary together: a Gaussian in decibels at each frequency line."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tiebeam.sensing.checks.evidence import Evidence
from tiebeam.spectral.along_lines import blocks, smooth, with_neighbours
from tiebeam.spectral.arrays import Flags, Floats

# A linear structure passes on any change of level, so the level may vary freely.
_LEVEL_FREEDOM_DB = 15.0
_SHRINKAGE = 0.02
_LEAST_VARIANCE_DB2 = 0.01
_MOST_VALUES = 4_000_000


@dataclass(frozen=True, eq=False)
class ChannelModel:
    mean_db: Floats  # (line, channel)
    covariance: Floats  # (band, channel, channel), dB²
    lines_a_band: int

    @classmethod
    def fit(cls, parts_db: Sequence[Floats], usable: Floats, records: Flags) -> "ChannelModel":
        """From the chosen records of arrays (line, record, channel), whose channels are joined."""
        line_count, count = len(usable), sum(part.shape[-1] for part in parts_db)
        # Pool enough lines for the records to determine a covariance.
        width = float(np.clip(1.5 * count / records.sum(), 0.5, 16))
        stride = max(1, int(width), math.ceil(line_count * count**2 / _MOST_VALUES))
        width = max(width, stride / 2)
        middles = np.minimum(np.arange(0, line_count, stride) + stride // 2, line_count - 1)
        means, covariances = [], []
        for lines in blocks(line_count, count * max(count, len(records))):
            read, inner = with_neighbours(lines, width, line_count)
            values = np.concatenate([part[read][:, records] for part in parts_db], axis=-1)
            shares = usable[read][:, records, None]
            shares = shares / shares.sum(axis=1, keepdims=True)
            mean = shares.mT @ values
            centred = (values - mean) * np.sqrt(shares, dtype=np.float64)
            wanted = middles[(middles >= lines.start) & (middles < lines.stop)] - lines.start
            covariances.append(smooth(centred.mT @ centred, width, inner)[wanted])
            means.append(mean[inner, 0])
        covariance = np.concatenate(covariances)
        beside_level = np.trace(covariance, axis1=1, axis2=2) / count - covariance.mean(axis=(1, 2))
        floor = _SHRINKAGE * beside_level + _LEAST_VARIANCE_DB2
        covariance += floor[:, None, None] * np.eye(count)
        return cls(np.concatenate(means), covariance.astype(np.float32), stride)

    def take_lines(self, lines: slice) -> "ChannelModel":
        return ChannelModel(self.mean_db[lines], self.by_line(self.covariance)[lines], 1)

    def between(self, rows: Sequence[int], columns: Sequence[int]) -> Floats:
        """(band, row, column) of the covariance, with the level set free."""
        block = self.covariance[:, list(rows)][:, :, list(columns)].astype(np.float64)
        freed: Floats = block + _LEVEL_FREEDOM_DB**2 * (self.covariance.shape[-1] > 1)
        return freed

    def by_line(self, by_band: Floats) -> Floats:
        return by_band.repeat(self.lines_a_band, axis=0)[: len(self.mean_db)]

    def multiply(self, values: Floats, matrices: Floats) -> Floats:
        """Values (line, record, n) times their band's matrix (band, n, m)."""
        line_count, records, _ = values.shape
        padding = len(matrices) * self.lines_a_band - line_count
        padded = np.pad(values, ((0, padding), (0, 0), (0, 0)))
        product = padded.reshape(len(matrices), -1, values.shape[-1]) @ matrices
        return product.reshape(-1, records, matrices.shape[-1])[:line_count]

    def given(self, known: Sequence[int]) -> "Given":
        return Given(self, list(known), np.linalg.inv(self.between(known, known)))


@dataclass(frozen=True, eq=False)
class Given:
    """The joint distribution, once some of its channels are known."""

    channel_model: ChannelModel
    known: list[int]
    precision: Floats  # (band, known, known)

    def deviations(self, db: Floats) -> tuple[Floats, Floats]:
        """Each record's level above the history's, and what is left (line, record, known)."""
        deviation = db[..., self.known] - self.channel_model.mean_db[:, None, self.known]
        level = np.median(deviation.mean(axis=-1), axis=0)
        return level, deviation - level[:, None]

    def evidence(self, db: Floats) -> Evidence:
        level, deviation = self.deviations(db)
        score = self.channel_model.multiply(deviation, self.precision)[:, 0]
        certainty = self.channel_model.by_line(np.diagonal(self.precision, axis1=1, axis2=2))
        surprise = score / certainty
        offset_db = np.median(surprise, axis=0)
        # Each of two explains the other, so blame the one further from its past level.
        own_db = abs(deviation[:, 0].mean(axis=0) + level)
        by_line = np.sqrt(np.maximum((score * deviation[:, 0]).mean(axis=-1), 1e-6))  # Mahalanobis
        return Evidence(
            misfit=float(by_line.mean()),
            peaks=by_line / by_line.mean(),
            offset_db=offset_db,
            scatter=abs(surprise - offset_db).mean(axis=0),
            certainty=certainty.mean(axis=0),
            blame=own_db if len(self.known) == 2 else (score * surprise).mean(axis=0),
        )

    def expected_db(self, db: Floats, wanted: Sequence[int]) -> Floats:
        """(line, record, wanted)."""
        level, deviation = self.deviations(db)
        slopes = self.precision @ self.channel_model.between(self.known, wanted)
        mean_db = self.channel_model.mean_db[:, None, list(wanted)] + level[:, None]
        return mean_db + self.channel_model.multiply(deviation, slopes)

    def variance_db2(self, wanted: Sequence[int]) -> Floats:
        """(line, wanted)."""
        shared = self.channel_model.between(self.known, wanted)
        alone = np.diagonal(self.channel_model.between(wanted, wanted), axis1=1, axis2=2)
        return self.channel_model.by_line(alone - (shared * (self.precision @ shared)).sum(axis=1))
