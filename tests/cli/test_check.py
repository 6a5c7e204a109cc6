import numpy as np
import pytest
from capture_files import channel, nexmon, pcap
from typer.testing import CliRunner

from driftloc.cli.main import app
from driftloc.errors import DriftlocError
from driftloc.surveys.simulator.pcap import pcap_bytes
from driftloc.surveys.simulator.radio import receive

AP, PHONE = "02:00:00:00:00:01", "02:00:00:00:00:99"


@pytest.fixture
def packets():
    rng = np.random.default_rng(0)
    return lambda count=400: receive(np.full((count, 64), 1e-3, complex), 0.0, rng)[0]


@pytest.fixture
def check(tmp_path, monkeypatch, packets):
    """Checks five good reference captures in rows 2 to 6, and then the capture under test in row 7."""
    monkeypatch.chdir(tmp_path)
    rows = ["file,x,y,role,point"]
    for x in range(5):
        (tmp_path / f"{x}.pcap").write_bytes(pcap_bytes(packets(), AP, -60))
        rows.append(f"{x}.pcap,{x},0,reference,")

    def check(content, role="reference", x=5):
        (tmp_path / "new.pcap").write_bytes(content)
        (tmp_path / "survey.csv").write_text("\n".join([*rows, f"new.pcap,{x},0,{role},[bold]$door"]))
        result = CliRunner().invoke(app, ["check", "survey.csv"], catch_exceptions=False)
        return result.exit_code, result.stdout

    return check


def test_a_good_survey_passes_and_a_passing_phone_is_not_named(check, packets, tmp_path):
    status, output = check(pcap_bytes(packets(), [AP] * 300 + [PHONE] * 100, -60))
    assert status == 0
    assert f"AP {AP}: 6 points" in output
    assert "too few reference points: 1" in output
    assert "held-out reference captures" in output
    assert PHONE not in output
    assert (tmp_path / "survey-coverage.png").read_bytes().startswith(b"\x89PNG")


FAULTS = {
    "too few packets (90, under 100)": lambda csi: pcap_bytes(csi[:90], AP, -60),
    "it stalls for 30 s": lambda csi: pcap_bytes(csi, AP, -60, np.r_[0:200, 500:700] / 10),
    "the radio has stalled": lambda csi: pcap_bytes(csi[np.minimum(np.arange(400), 50)], AP, -60),
    "the file is cut short": lambda csi: pcap_bytes(csi, AP, -60)[:-7],
    "no known AP": lambda csi: pcap_bytes(csi, PHONE, -60),
    "no known AP with the survey's settings": lambda csi: pcap([nexmon(channel(256), mac=AP)] * 100),
    "no CSI packets": lambda csi: pcap_bytes(csi[:0], AP, -60),
    "it is empty": lambda csi: b"",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_names_its_row_and_no_other(check, packets, fault):
    status, output = check(FAULTS[fault](packets()))
    assert status == 1
    assert f"row 7, point [bold]$door, new.pcap: {fault}" in output
    assert output.count("  row ") == 1


def test_a_short_slow_test_capture_is_fine(check, packets):
    assert check(pcap_bytes(packets(50), AP, -60, np.arange(50) * 6.0), "test")[0] == 0


def test_a_copy_in_the_other_role_fails(check, tmp_path):
    status, output = check((tmp_path / "0.pcap").read_bytes(), "test")
    assert status == 1
    assert "both reference and test" in output


def test_a_lost_decimal_point_is_noticed(check, packets):
    with pytest.raises(DriftlocError, match="row 7 is 51 m from any other"):
        check(pcap_bytes(packets(), AP, -60), x=55)
