"""A wide table in a few coordinates that keep its classes and its main variation."""

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers, at_most, principal_axes

MOST_PLAIN_FEATURES = 24
_MOST_AXES = 16
_MOST_ROWS = 1500  # of a table wider than this, for its eigenvalues' sake
_RIDGES = np.logspace(-2, 1.5, 8)  # in mean eigenvalues


def condense(source: Floats, labels: Integers, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The source's coordinates (row, coordinate), and the projection (feature, coordinate).

    The coordinates are ridge regressions of the classes, then the principal axes that stand out
    of the noise. A regression on thousands of features separates its own rows far better than
    new ones, which would look like a shift. So those rows get their leave-one-out values.
    """
    count = len(source) if source.shape[1] <= _MOST_ROWS else _MOST_ROWS
    used = at_most(count, len(source), rng)
    mean = source[used].mean(axis=0)
    values, axes = principal_axes(source[used] - mean)
    left_out, slopes = _ridge(values, (source[used] - mean) @ axes / values, labels[used])
    class_axes = axes @ slopes
    class_part = source @ class_axes
    class_part[used] = left_out + mean @ class_axes

    rank = _axes_above_noise(values, (len(used), source.shape[1]))
    main_part = source @ axes[:, :rank]
    # Keep of the main axes only what the class coordinates don't already say.
    overlap = np.linalg.lstsq(_centred(class_part), _centred(main_part))[0]
    rest_values, turn = principal_axes(_centred(main_part - class_part @ overlap))
    turn = turn[:, rest_values / len(source) ** 0.5 > 0.5 * values[rank - 1] / len(used) ** 0.5]
    coordinates = np.hstack([class_part, (main_part - class_part @ overlap) @ turn])
    projection = np.hstack([class_axes, (axes[:, :rank] - class_axes @ overlap) @ turn])
    deviation = np.maximum(coordinates.std(axis=0), 1e-9)
    return coordinates / deviation, projection / deviation


def _centred(rows: Floats) -> Floats:
    return np.asarray(rows - rows.mean(axis=0))


def _ridge(values: Floats, row_axes: Floats, labels: Integers) -> tuple[Floats, Floats]:
    """Leave-one-out predictions and slopes (axis, contrast), for the ridge that predicts best."""
    indicators = _centred(np.eye(labels.max() + 1)[labels])
    contrasts = indicators @ principal_axes(indicators)[1]
    along_axes = row_axes.T @ contrasts
    fits = []
    for ridge in _RIDGES * np.mean(values**2):
        kept = values**2 / (values**2 + ridge)
        leverage = row_axes**2 @ kept + 1 / len(labels)
        errors = (contrasts - row_axes @ (kept[:, None] * along_axes)) / (1 - leverage)[:, None]
        fits.append((errors, (kept / values)[:, None] * along_axes))
    errors, slopes = min(fits, key=lambda fit: float((fit[0] ** 2).sum()))
    return contrasts - errors, slopes


def _axes_above_noise(values: Floats, shape: tuple[int, int]) -> int:
    """The hard threshold for singular values of Gavish and Donoho (2014)."""
    aspect = min(shape) / max(shape)
    threshold = np.polyval([0.56, -0.95, 1.82, 1.43], aspect) * np.median(values)
    return min(max(int((values > threshold).sum()), 2), _MOST_AXES, len(values))
