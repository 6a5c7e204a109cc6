"""A simulated site on one day, and what a receiver hears there, at rest or on a walk."""

from dataclasses import dataclass

import numpy as np

from driftloc.arrays import Bools, Complexes, Floats, Ints
from driftloc.surveys.simulator.channel import CEILING_M, Building, channel_states
from driftloc.surveys.simulator.pcap import BEACON, BLOCK_ACK, DATA, pcap_bytes
from driftloc.surveys.simulator.radio import receive

PACKETS_PER_SECOND = 10  # From each AP.
PACKETS_PER_STATE = 100
RECEIVER_HEIGHT_M = 1.0
SENSITIVITY_DBM = -82.0
MAX_HEARD = 4  # Nexmon filters on at most four addresses.
PLACEMENT_M = 0.005  # How well a tripod goes back on a floor mark.
ACK_DB = 5.0  # Over the same AP's beacons.


@dataclass(frozen=True)
class Recording:
    """By address, the codes [packets, 64] and RSSI [packets] of each AP heard; and each round's frame_control."""

    heard: dict[str, tuple[Complexes, Floats]]
    frame_control: Ints

    def pcap(self, start_s: float = 0.0) -> bytes:
        """As a file, with the APs' packets interleaved."""
        codes, rssi = (np.stack(arrays, axis=1) for arrays in zip(*self.heard.values(), strict=True))
        time_s = start_s + np.arange(rssi.size) / (PACKETS_PER_SECOND * len(self.heard))
        kinds = np.repeat(self.frame_control, len(self.heard))
        return pcap_bytes(codes.reshape(-1, 64), list(self.heard) * len(codes), rssi.ravel(), time_s, kinds)


@dataclass(frozen=True)
class Day:
    """positions: [APs, 3] metres. transmit_dbm, tilt_db, present: [APs].

    acks: the share of frames that are block acks, the rest being beacons. With None, all are data.
    """

    building: Building
    positions: Floats
    transmit_dbm: Floats
    tilt_db: Floats
    present: Bools
    acks: float | None = None

    def listen(self, spot: Floats, packets: int, rng: np.random.Generator, floor: int = 0) -> Recording:
        """From a receiver set down at `spot` [2]."""
        return self._record(spot[None] + rng.normal(0, PLACEMENT_M, 2), packets, rng, floor)

    def walk(self, route: Floats, rng: np.random.Generator, floor: int = 0) -> Recording:
        """From one that is at `route` [packets, 2] for each packet in turn, so that each has a channel of its own."""
        return self._record(route, len(route), rng, floor)

    def _record(self, route: Floats, packets: int, rng: np.random.Generator, floor: int) -> Recording:
        """The APs that are strongest halfway. The first of them is heard however weak it is."""
        receivers = np.column_stack([route, np.full(len(route), RECEIVER_HEIGHT_M + floor * CEILING_M)])
        kinds = np.full(packets, DATA)
        if self.acks is not None:
            kinds = np.where(rng.random(packets) < self.acks, BLOCK_ACK, BEACON)
        order = np.argsort(-self.building.spread(self.positions, receivers[len(route) // 2]), kind="stable")
        heard: dict[str, tuple[Complexes, Floats]] = {}
        for ap in order[self.present[order]][:MAX_HEARD]:
            if len(route) == 1:
                state = np.cumsum(rng.random(packets) < 1 / PACKETS_PER_STATE)
                channel = channel_states(self.building, self.positions[ap], receivers[0], state[-1] + 1, rng)[state]
            else:
                channel = np.vstack([channel_states(self.building, self.positions[ap], at, 1, rng) for at in receivers])
            power_dbm = self.transmit_dbm[ap] + ACK_DB * (kinds == BLOCK_ACK)
            codes, rssi = receive(channel, power_dbm, rng, self.tilt_db[ap])
            if not heard or rssi.mean() > SENSITIVITY_DBM:
                heard[f"02:00:00:00:00:{ap + 1:02x}"] = codes, rssi
        return Recording(dict(sorted(heard.items())), kinds)


def route_through(waypoints: Floats, speed: float) -> Floats:
    """Metres [packets, 2]: where a walker is at each packet, going through `waypoints` [n, 2] at `speed` in m/s."""
    walked = np.append(0, np.cumsum(np.linalg.norm(np.diff(waypoints, axis=0), axis=1)))
    along = np.arange(0, walked[-1], speed / PACKETS_PER_SECOND)
    return np.column_stack([np.interp(along, walked, axis) for axis in np.transpose(waypoints)])
