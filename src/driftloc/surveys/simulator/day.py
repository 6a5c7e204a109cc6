"""A simulated site on one day, and what a receiver hears there, at rest or on a walk."""

from dataclasses import dataclass, field

import numpy as np

from driftloc.arrays import Bools, Complexes, Floats, Ints
from driftloc.surveys.simulator.channel import CEILING_M, Building, channel_states
from driftloc.surveys.simulator.motion import channel_along
from driftloc.surveys.simulator.pcap import BEACON, BLOCK_ACK, DATA, pcap_bytes
from driftloc.surveys.simulator.radio import receive

PACKETS_PER_SECOND = 10  # From each AP.
STATE_S = 10  # For which the people nearby stay where they are.
RECEIVER_HEIGHT_M = 1.0
SENSITIVITY_DBM = -82.0
MAX_HEARD = 4  # Nexmon filters on at most four addresses.
PLACEMENT_M = 0.005  # How well a tripod goes back on a floor mark.
ACK_DB = 5.0  # Over the same AP's beacons.


@dataclass(frozen=True)
class Recording:
    """By address, the codes [packets, 64] and RSSI [packets] of each AP heard; and each round's frame_control.

    rate: rounds a second.
    """

    heard: dict[str, tuple[Complexes, Floats]]
    frame_control: Ints
    rate: float = field(default=PACKETS_PER_SECOND, kw_only=True)

    def pcap(self, start_s: float = 0.0) -> bytes:
        """As a file, with the APs' packets interleaved."""
        codes, rssi = (np.stack(arrays, axis=1) for arrays in zip(*self.heard.values(), strict=True))
        time_s = start_s + np.arange(rssi.size) / (self.rate * len(self.heard))
        kinds = np.repeat(self.frame_control, len(self.heard))
        return pcap_bytes(codes.reshape(-1, 64), list(self.heard) * len(codes), rssi.ravel(), time_s, kinds)

    def pcap_at(self, fixed: str, device: str, start_s: float = 0.0, frames: slice | Bools = slice(None)) -> bytes:
        """The reverse: those `frames` of the moving `device` that the radio `fixed` hears, on a clock of its own."""
        (codes, rssi), number = self.heard[fixed], np.arange(len(self.frame_control))[frames]
        time_s, kinds = start_s + number / self.rate, self.frame_control[frames]
        return pcap_bytes(codes[frames], device, rssi[frames], time_s, kinds, number)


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
        return self._record(spot[None] + rng.normal(0, PLACEMENT_M, 2), packets, rng, floor, PACKETS_PER_SECOND)

    def walk(
        self, route: Floats, rng: np.random.Generator, floor: Ints | int = 0, rate: float = PACKETS_PER_SECOND
    ) -> Recording:
        """From one that is at `route` [packets, 2] on `floor` for each packet in turn, `rate` times a second."""
        return self._record(route, len(route), rng, floor, rate)

    def _record(
        self, route: Floats, packets: int, rng: np.random.Generator, floor: Ints | int, rate: float
    ) -> Recording:
        """The APs that are strongest halfway. The first of them is heard however weak it is."""
        receivers = np.column_stack([route, np.zeros(len(route)) + RECEIVER_HEIGHT_M + floor * CEILING_M])
        kinds = np.full(packets, DATA)
        if self.acks is not None:
            kinds = np.where(rng.random(packets) < self.acks, BLOCK_ACK, BEACON)
        order = np.argsort(-self.building.spread(self.positions, receivers[len(route) // 2]), kind="stable")
        heard: dict[str, tuple[Complexes, Floats]] = {}
        for ap in order[self.present[order]][:MAX_HEARD]:
            state = np.cumsum(rng.random(packets) < 1 / (STATE_S * rate), dtype=np.int64)
            if len(route) == 1:
                channel = channel_states(self.building, self.positions[ap], receivers[0], state[-1] + 1, rng)[state]
            else:
                channel = channel_along(self.building, self.positions[ap], receivers, state, rng)
            power_dbm = self.transmit_dbm[ap] + ACK_DB * (kinds == BLOCK_ACK)
            codes, rssi = receive(channel, power_dbm, rng, self.tilt_db[ap])
            if not heard or rssi.mean() > SENSITIVITY_DBM:
                heard[f"02:00:00:00:00:{ap + 1:02x}"] = codes, rssi
        return Recording(dict(sorted(heard.items())), kinds, rate=rate)


def route_through(waypoints: Floats, speed: float) -> Floats:
    """Metres [packets, 2]: where a walker is at each packet, going through `waypoints` [n, 2] at `speed` in m/s."""
    walked = np.append(0, np.cumsum(np.linalg.norm(np.diff(waypoints, axis=0), axis=1)))
    along = np.arange(0, walked[-1], speed / PACKETS_PER_SECOND)
    return np.column_stack([np.interp(along, walked, axis) for axis in np.transpose(waypoints)])
