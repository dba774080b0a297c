"""What `naisho deploy` writes."""

import os
import subprocess
from base64 import b64decode

import kubernetes_validate
import pytest
import yaml
from staging import command

from naisho.runtime.inputs import Inputs


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    out = tmp_path_factory.mktemp("deploy") / "out"
    assert command("deploy", "classroom", "--out", out).returncode == 0
    return out


def manifests(deployed, host):
    return {m["kind"]: m for m in yaml.safe_load_all((deployed / "kubernetes" / f"{host}.yaml").read_text())}


def test_each_container_gets_its_own_folder_alone(deployed):
    services = yaml.safe_load((deployed / "compose.yaml").read_text())["services"]
    assert len(services) == 5
    for name, service in services.items():
        assert service["volumes"] == [f"./parties/{name.removeprefix('naisho-')}:/party"]
        assert not service["user"].startswith("0:")
    inputs = Inputs(deployed / "parties" / "almanac" / "inputs.db")
    assert [inputs.last_round(party) for party in ("almanac", "optimist", "market")] == [10, None, None]
    assert "exists already" in command("deploy", "axy", "--out", deployed).stderr


@pytest.mark.parametrize("host", ["runner", "almanac"])
def test_manifests_fit_the_kubernetes_api_schema(deployed, host):
    found = manifests(deployed, host)
    assert set(found) == {"Secret", "PersistentVolumeClaim", "Service", "Job"}
    for manifest in found.values():
        kubernetes_validate.validate(manifest, "1.34", strict=True)
    found["Job"]["spec"]["template"]["spec"]["restartPolcy"] = "Never"
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(found["Job"], "1.34", strict=True)


def test_a_pod_fills_its_volume_from_its_secret_once(deployed, tmp_path):
    found = manifests(deployed, "almanac")
    for folder in ("secret", "party"):
        (tmp_path / folder).mkdir()
    for name, data in found["Secret"]["data"].items():
        (tmp_path / "secret" / name).write_bytes(b64decode(data))
    *shell, script = found["Job"]["spec"]["template"]["spec"]["initContainers"][0]["command"]
    install = [*shell, script.replace(" /party", " ./party").replace(" /secret", " ./secret")]
    subprocess.run(install, cwd=tmp_path, check=True)
    assert "up to round 10" in command("status", tmp_path / "party" / "host").stdout
    os.truncate(tmp_path / "secret" / "inputs.db", 0)
    subprocess.run(install, cwd=tmp_path, check=True)
    assert "up to round 10" in command("status", tmp_path / "party" / "host").stdout
