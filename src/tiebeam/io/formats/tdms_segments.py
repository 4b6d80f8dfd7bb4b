"""What the segments of a TDMS file state, one after another.

npTDMS keeps only each property's last value, and only logs that a file is cut short.
"""

import os
import struct
from collections import defaultdict
from dataclasses import dataclass, field
from typing import IO, Any

_LEAD_IN = 28
_HAS_METADATA, _NEW_LIST, _INTERLEAVED, _BIG_ENDIAN = 2, 4, 32, 64
_NO_DATA, _AS_BEFORE, _LEFT_OPEN = 2**32 - 1, 0, 2**64 - 1
_SCALER_BYTES = {0x1269: 20, 0x126A: 17}  # DAQmx's own layouts: analog, and digital
_STRING, _TIMESTAMP = 0x20, 0x44
_CODES = dict(enumerate("bhiqBHIQfd", 1)) | {0x19: "f", 0x1A: "d", 0x21: "?"}
_CODES |= {_TIMESTAMP: "16s", 0x08000C: "8s", 0x10000D: "16s"}

Properties = dict[str, Any]  # by name in lower case


@dataclass
class History:
    """One object's properties, each set with the number of samples that came before it."""

    stated: list[tuple[int, Properties]] = field(default_factory=list)
    samples: int = 0
    chunk: tuple[int, int, bool] = (0, 0, False)  # values, bytes, whether DAQmx shares the bytes


def read_histories(file: IO[bytes]) -> tuple[dict[str, History], bool]:
    """By path, and whether the last segment was left open in the middle of a chunk."""
    histories: dict[str, History] = defaultdict(History)
    active: dict[str, History] = {}
    last = None
    size, position, is_unfinished = file.seek(0, os.SEEK_END), 0, False
    while position < size:
        file.seek(position)
        if len(lead := file.read(_LEAD_IN)) < _LEAD_IN or lead[:4] != b"TDSm":
            raise ValueError(f"no segment starts at byte {position}")
        order = ">" if (flags := lead[4]) & _BIG_ENDIAN else "<"
        length, metadata = struct.unpack(f"{order}QQ", lead[12:])
        end = size if length == _LEFT_OPEN else position + _LEAD_IN + length
        if not position + _LEAD_IN + metadata <= end <= size:
            raise EOFError("its last segment is unfinished")
        # Most writers state the same again in every segment, which changes nothing.
        if flags & _HAS_METADATA and (stated := (flags, file.read(metadata))) != last:
            active, last = {} if flags & _NEW_LIST else active, stated
            _Metadata(stated[1], order).update(histories, active)
        chunks = [history.chunk for history in active.values()]
        shared = max((n for _, n, is_shared in chunks if is_shared), default=0)
        if chunk_bytes := shared + sum(n for _, n, is_shared in chunks if not is_shared):
            count, rest = divmod(end - position - _LEAD_IN - metadata, chunk_bytes)
            # LabVIEW may end a closed segment with a shorter chunk, of equally many values each.
            by_channel = length == _LEFT_OPEN and len(chunks) > 1 and not flags & _INTERLEAVED
            is_unfinished = bool(rest) and (
                by_channel or any(values * rest % chunk_bytes for values, _, _ in chunks)
            )
            if is_unfinished and length != _LEFT_OPEN:
                raise ValueError(f"the segment at byte {position} ends within its samples")
            for history in active.values():
                values = history.chunk[0]
                history.samples += count * values + values * rest // chunk_bytes * (
                    not is_unfinished
                )
        position = end
    return histories, is_unfinished


@dataclass
class _Metadata:
    data: bytes
    order: str
    position: int = 0

    def update(self, histories: dict[str, History], active: dict[str, History]) -> None:
        for _ in range(self._take("I")):
            history = histories[path := self._text()]
            if (index := self._take("I")) == _NO_DATA:
                active.pop(path, None)
            else:
                active[path] = history
                history.chunk = history.chunk if index == _AS_BEFORE else self._chunk(index)
            stated = {self._text().lower(): self._value() for _ in range(self._take("I"))}
            if stated and not (history.stated and history.stated[-1][1] == stated):
                history.stated.append((history.samples, stated))

    def _chunk(self, index: int) -> tuple[int, int, bool]:
        kind, _, values = self._take("I"), self._take("I"), self._take("Q")
        if index in _SCALER_BYTES:
            self._take(f"{self._take('I') * _SCALER_BYTES[index]}s")
            return values, values * sum(self._take("I") for _ in range(self._take("I"))), True
        size = self._take("Q") if kind == _STRING else values * struct.calcsize("<" + _CODES[kind])
        return values, size, False

    def _take(self, code: str) -> Any:
        (value,) = struct.unpack_from(self.order + code, self.data, self.position)
        self.position += struct.calcsize(self.order + code)
        return value

    def _text(self) -> str:
        return str(self._take(f"{self._take('I')}s").decode(errors="replace"))

    def _value(self) -> Any:
        if (kind := self._take("I")) == _STRING:
            return self._text()
        if kind != _TIMESTAMP:
            return self._take(_CODES[kind])
        whole = int.from_bytes(
            self._take("16s"), "big" if self.order == ">" else "little", signed=True
        )
        return whole / 2**64  # seconds since 1904
