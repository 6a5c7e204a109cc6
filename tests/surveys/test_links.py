from dataclasses import replace

import numpy as np
from signals import clean_codes, stream_of

from driftloc.surveys.links import DecodeParams, find_links, select_frames, select_streams

PARAMS = DecodeParams()


def test_an_access_point_is_heard_at_several_points():
    heard = [(point, "ap", "narrow", 50) for point in range(4)] + [(0, "ap", "wide", 9000)]
    heard += [(point, "phone", "narrow", 500) for point in (0, 0, 0, 1)] + [
        (point, "faint", "narrow", 2) for point in range(4)
    ]
    assert find_links(heard, PARAMS) == {"ap": "narrow"}


def test_one_rssi_describes_only_a_lone_access_point():
    first = stream_of(clean_codes(0, 30))
    second = replace(first, transmitter="second")
    layouts = dict.fromkeys([first.transmitter, "second"], first.layout)
    streams = [first, second[:2], replace(first, transmitter="phone")]
    selected = select_streams(streams, layouts, PARAMS, -60)
    _, rejected = select_frames({(own.transmitter, own.layout): len(own) for own in streams}, layouts, PARAMS)
    assert [stream.rssi.mean() for stream in selected.values()] == [-60]
    assert rejected == {"barely_heard": 2, "not_an_access_point": 30}
    selected = select_streams([first, second[:5]], layouts, PARAMS, -60)
    assert [np.isnan(stream.rssi).all() for stream in selected.values()] == [False, True]
    selected = select_streams([first, second], layouts, PARAMS, -60)
    assert [np.isnan(stream.rssi).all() for stream in selected.values()] == [True, True]


def test_a_take_keeps_its_times_and_loses_the_clock():
    first = stream_of(clean_codes(0, 30))
    early, late = (
        replace(first, transmitter=name, time_ns=first.time_ns + at) for name, at in (("a", 10**18), ("b", 10**18 + 5))
    )
    take = select_streams([late, early], dict.fromkeys("ab", first.layout), PARAMS)
    assert [own.time_ns[:2].tolist() for own in take.values()] == [[0, 10**8], [5, 10**8 + 5]]
