"""What a line of an ESP32 log holds: where its list of values is, and what each of its other cells means."""

import re
from dataclasses import dataclass
from functools import lru_cache

from driftloc.captures.text import cells_of

MARKER = b"CSI_DATA"
LIST = "[]"  # Stands in a row for its values.
SHORTEST_LIST = 100  # Characters. No field has fewer than 52 values.
NUMBERS = re.compile(rb"[-\d.,;\s]{%d,}+" % SHORTEST_LIST)
BRACKETED = re.compile(rb"[\[({](%b)([\])}]?)" % NUMBERS.pattern)
ADDRESS_SHAPE = re.compile(r"[a-f]*(?:[:-][a-f]*){5}", re.IGNORECASE)
FRACTION_SHAPE = re.compile(r"-?[.,]?(?:e[-+]?)?", re.IGNORECASE)
RADIO = (
    *("rssi", "rate", "sig_mode", "mcs", "bandwidth", "smoothing", "not_sounding", "aggregation", "stbc"),
    *("fec_coding", "sgi", "noise_floor", "ampdu_cnt", "channel", "secondary_channel", "local_timestamp"),
    *("ant", "sig_len", "rx_state"),
)
C5_RADIO = ("rssi", "rate", "noise_floor", "fft_gain", "agc_gain", "channel", "local_timestamp", "sig_len", "rx_state")
CSI_TOOL, OWN_LOGGER = "esp32-csi-tool", "esp32"
TOOLS = {
    CSI_TOOL: (*RADIO, "real_time_set", "real_timestamp", "len"),
    "esp-csi radar": (*RADIO, "agc_gain", "fft_gain", "len", "first_word"),
    "esp-csi": (*RADIO, "len", "first_word"),
    "esp-csi c5/c6": (*C5_RADIO, "len", "first_word"),
}
"""The columns that each prints between the address and the values."""
SYNONYMS = {
    "mac": "macaddress macaddr srcmac sourcemac txmac transmitter address addr bssid",
    "rssi": "rssidbm rss",
    "sequence": "id seq",
    "len": "length datalength datalen csilen csilength",
    "first_word": "firstwordinvalid",
    "bandwidth": "cwb",
    "secondary_channel": "second",
    "rx_state": "rxformat",
    "local_timestamp": "esptimestamp timestampus timeus micros",
    "milliseconds": "timestampms timems millis",
    "seconds": "time times datetime",
    "timestamp": "",
}
HEADINGS = {name.replace("_", ""): name for name in (*SYNONYMS, *sum(TOOLS.values(), ()))}
HEADINGS |= {word: name for name, words in SYNONYMS.items() for word in words.split()}
CLOCKS = ("local_timestamp", "milliseconds", "seconds", "timestamp")  # The best first.
TEXTS = ("mac", *CLOCKS[1:])
VALUES_HEADING = re.compile(r"(?:raw)?(?:csi(?:raw)?(?:data|values?|array|buf|iq)?|data|values|buf|iq)\d*")

Header = tuple[str, ...]
"""Each column's meaning: LIST, a value of HEADINGS, or ""."""


@dataclass(frozen=True)
class Form:
    """How to read a row. columns: (meaning, place, NumPy type) of each cell that is used.

    is_guess: neither a header nor a known tool explains it. is_quoted_whole: as a spreadsheet saves one column.
    """

    tool: str
    separator: str
    columns: tuple[tuple[str, int, str], ...]
    is_guess: bool = False
    is_quoted_whole: bool = False


def header_of(line: bytes) -> Header:
    """Empty if it is none. Values that have a column each count as one."""
    words = [re.sub(r"[^a-z\d]", "", cell.casefold()) for cell in _cells(line.decode("latin-1"))[0]]
    names = [LIST if VALUES_HEADING.fullmatch(word) else HEADINGS.get(word, "") for word in words]
    # The first column may be that of the marker.
    first = int(LIST in names[1:] or line.startswith(MARKER))
    if LIST not in names[first:] or {"rssi", "mac", "len"}.isdisjoint(names):
        return ()
    at = names.index(LIST, first)
    rest = (
        name for name, word in zip(names[at:], words[at:], strict=True) if name != LIST and word.strip("0123456789")
    )
    return (*(name * (name != LIST) for name in names[:at]), LIST, *rest)


def parted(line: bytes, header: Header) -> tuple[bytes, bytes] | None:
    """The row with LIST in place of its values, and those values. None if it has no whole list."""
    if found := BRACKETED.search(line):
        # Some loggers add the amplitudes and phases.
        row = line[: found.start()] + LIST.encode() + BRACKETED.sub(b"", line[found.end() :])
        return (row, found[1]) if found[2] else None
    if not NUMBERS.search(line.replace(b'"', b"")):
        return None
    cells, separator, _ = _cells(line.decode("latin-1"))
    listed = [slice(at, at + 1) for at, cell in enumerate(cells) if NUMBERS.fullmatch(cell.encode("latin-1"))]
    if not (span := listed[0] if listed else _spread(cells, header)):
        return None
    values, cells[span] = " ".join(cells[span]), [LIST]
    return separator.join(cell.replace(separator, ".") for cell in cells).encode("latin-1"), values.encode("latin-1")


def _spread(cells: list[str], header: Header) -> slice | None:
    """The cells of values that have one each."""
    if header:
        return slice(header.index(LIST), header.index(LIST) + 1 - len(header) or None)
    for at in _addresses([re.sub(r"\d", "", cell) for cell in cells]):
        for columns in TOOLS.values():
            first = at + 1 + len(columns)
            if first < len(cells) and cells[at + 1 + columns.index("len")] == str(sum(map(bool, cells[first:]))):
                return slice(first, None)
    return None


@lru_cache(maxsize=1 << 12)
def form_of(shape: bytes, header: Header) -> Form | None:
    """From a row without its digits, of which a log has few."""
    cells, separator, is_quoted_whole = _cells(shape.decode("latin-1"), padded=True)
    marked = [at for at, cell in enumerate(cells) if MARKER.decode() in cell.upper()]
    at = next((at for at, cell in enumerate(cells) if LIST in cell), None)
    if at is None or shape.count(MARKER) > 1:
        return None
    is_guess = False
    if header and header.index(LIST) == at and len(cells) >= len(header):
        places = {name: place for place, name in reversed(list(enumerate(header))) if name not in ("", LIST)}
    elif not (places := _stock(cells[:at], marked)):
        # No other field of a packet comes before its RSSI and is negative.
        signed = [place for place, cell in enumerate(cells[:at]) if cell in ("-", "-.")]
        places = dict(zip(["mac"], _addresses(cells), strict=False)) | dict(zip(["rssi"], signed, strict=False))
        is_guess = True
        if header or not marked or not places:
            return None
    tool = next((name for name, columns in TOOLS.items() if places.keys() >= set(columns)), OWN_LOGGER)
    spare = [name for name in CLOCKS if name in places][1:]
    columns = [(name, place, _type(name, cells[place])) for name, place in places.items() if name not in spare]
    used = tuple(own for own in columns if own[0] != "sequence" or not cells[own[1]])
    return Form(tool, separator, used, is_guess, is_quoted_whole)


def _stock(cells: list[str], marked: list[int]) -> dict[str, int]:
    """The place of each meaning among the cells before the values, if a known tool printed them."""
    for at in _addresses(cells):
        for tool, columns in TOOLS.items():
            if len(columns) == len(cells) - at - 1:
                counter = {"sequence": marked[0] + 1} if marked and marked[0] + 1 < at and tool != CSI_TOOL else {}
                return {"mac": at} | counter | {name: at + 1 + place for place, name in enumerate(columns)}
    return {}


def _addresses(shapes: list[str]) -> list[int]:
    return [at for at, shape in enumerate(shapes) if ADDRESS_SHAPE.fullmatch(shape)]


def _type(name: str, shape: str) -> str:
    if name in TEXTS:
        return "S40"
    return "f8" if name == "real_timestamp" or (shape.strip("-") and FRACTION_SHAPE.fullmatch(shape)) else "i8"


def _cells(line: str, padded: bool = False) -> tuple[list[str], str, bool]:
    """Its cells, their separator, and whether it was quoted whole. Those of a shape may be empty between spaces."""
    unquoted = (
        re.sub(r'"[^"]*"', "", line) if line.strip()[:1] + line.strip()[-1:] != '""' or '""' not in line else line
    )
    separator = max("\t;|,", key=lambda own: max(unquoted.count(own), line.count(own) * (not unquoted.strip())))
    if separator not in line:
        return line.split(" ") if padded else line.split(), " ", False
    cells = cells_of(line, separator)
    if is_quoted_whole := sum(map(bool, cells)) == 1 and separator in cells[0]:
        cells = cells_of(cells[0], separator)
    return [cell.strip() for cell in cells], separator, is_quoted_whole
