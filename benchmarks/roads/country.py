"""Writes a street grid the size of a country as PBF. Only its number of rows varies."""

import zlib
from pathlib import Path

# Nodes in a row, 55 m apart. Every fifth row and column is a street.
COLUMNS = 8000
STEP_E7 = 5000
WAY_STEPS = 10
CITY = "0.0,0.0,0.05,0.05"
STRINGS = [b"", b"highway", b"residential", b"type", b"restriction", b"no_u_turn", b"from", b"via", b"to"]


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def signed(*numbers: int) -> bytes:
    return b"".join(varint(number * 2 if number >= 0 else -number * 2 - 1) for number in numbers)


def field(number: int, content: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(content)) + content


def blob(kind: bytes, content: bytes) -> bytes:
    packed = b"\x10" + varint(len(content)) + field(3, zlib.compress(content, 1))
    header = field(1, kind) + b"\x18" + varint(len(packed))
    return len(header).to_bytes(4, "big") + header + packed


def block(group: bytes) -> bytes:
    return blob(b"OSMData", field(1, b"".join(field(1, text) for text in STRINGS)) + field(2, group))


def node(row: int, column: int) -> int:
    return row * COLUMNS + column + 1


def write(file: Path, rows: int) -> tuple[int, int, int]:
    """Returns how many nodes, ways and restrictions it holds. A way's id is from its first node's."""
    road = field(2, b"\x01") + field(3, b"\x02")
    no_u_turn = field(2, b"\x03\x04") + field(3, b"\x04\x05") + field(8, b"\x06\x07\x08") + field(10, b"\x01\x00\x01")
    east, north = signed(1) * WAY_STEPS, signed(COLUMNS) * WAY_STEPS
    ways = restrictions = 0
    with file.open("wb") as output:
        output.write(blob(b"OSMHeader", field(4, b"OsmSchema-V0.6") + field(4, b"DenseNodes")))
        for row in range(rows):
            series = [(1, node(row, 0), 1), (8, row * STEP_E7, 0), (9, 0, STEP_E7)]
            dense = b"".join(field(number, signed(first) + signed(step) * (COLUMNS - 1)) for number, first, step in series)
            output.write(block(field(2, dense)))
        for row in range(0, rows - WAY_STEPS, 5):
            starts = [(2 * node(row, column), east) for column in range(0, COLUMNS - WAY_STEPS, WAY_STEPS)]
            if row % WAY_STEPS == 0:
                starts += [(2 * node(row, column) + 1, north) for column in range(0, COLUMNS, 5)]
            group = (field(3, b"\x08" + varint(way) + road + field(8, signed(way // 2) + steps)) for way, steps in starts)
            output.write(block(b"".join(group)))
            ways += len(starts)
        for row in range(0, rows - WAY_STEPS, 10):
            vias = [node(row, column) for column in range(0, COLUMNS - WAY_STEPS, 3 * WAY_STEPS)]
            group = (field(4, b"\x08" + varint(via) + no_u_turn + field(9, signed(2 * via, -via, via))) for via in vias)
            output.write(block(b"".join(group)))
            restrictions += len(vias)
    return rows * COLUMNS, ways, restrictions
