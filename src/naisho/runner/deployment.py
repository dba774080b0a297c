"""Files that run a scenario in containers: a folder for each host, a Compose file and Kubernetes manifests."""

import os
from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from naisho import files
from naisho.files import refuse_existing
from naisho.runner import planning
from naisho.runner.layout import THROWAWAY_DAYS, lay_out
from naisho.runtime.code import trust
from naisho.runtime.folder import Agreement
from naisho.runtime.identity import Identity
from naisho.runtime.plan import RUNNER

PORT = 7000
# The image's user, and where it expects the host's folder.
USER, HOME = 10001, "/party"
MAX_SECRET_BYTES = 1 << 20
_LISTENING = ["python", "-S", "-c", f"import socket; socket.create_connection(('127.0.0.1', {PORT}), 2)"]


def deploy(
    scenario: str | Path, out: Path, overrides: Mapping[str, Any] | None = None, image: str = "naisho"
) -> tuple[Agreement, list[str]]:
    """Returns the agreement, and the hosts whose files are too large for a Kubernetes secret."""
    draft = planning.draft(scenario, overrides, simulation=False)
    refuse_existing(out)
    folders = {host: out / "parties" / host for host in draft.plan.hosts}
    identities = {path: Identity.generate(h, f"{_name(h)}:{PORT}", THROWAWAY_DAYS) for h, path in folders.items()}
    agreement = lay_out(draft, identities)
    # The containers run as whoever owns the folders, and that is never root.
    owner = (os.getuid(), os.getgid()) if os.getuid() else (USER, USER)
    for path in (out / "parties").glob("**/*"):
        os.chown(path, *owner)
    environment = trust.environment(draft.plan.code)
    services = {_name(host): _service(host, image, owner, environment) for host in folders}
    files.create(out / "compose.yaml", _yaml([{"services": services}]))
    (out / "kubernetes").mkdir()
    oversized = []
    for host, folder in folders.items():
        content = {path.name: path.read_bytes() for path in sorted(folder.iterdir())}
        if sum(map(len, content.values())) > MAX_SECRET_BYTES:
            oversized.append(host)
        else:
            manifests = _manifests(host, image, content, environment)
            files.create(out / "kubernetes" / f"{host}.yaml", _yaml(manifests), private=True)
    files.create(out / ".gitignore", b"# Private keys and inputs.\n/parties/\n/kubernetes/\n")
    return agreement, oversized


def _name(host: str) -> str:
    return f"naisho-{host}"


def _yaml(documents: list[dict[str, Any]]) -> bytes:
    return yaml.safe_dump_all(documents, sort_keys=False).encode()


def _service(host: str, image: str, owner: tuple[int, int], environment: dict[str, str]) -> dict[str, Any]:
    service = {
        "image": image,
        "command": ["naisho", "party", HOME],
        "user": "{}:{}".format(*owner),
        "volumes": [f"./parties/{host}:{HOME}"],
        "environment": dict(environment),
        "read_only": True,
        "cap_drop": ["ALL"],
        "restart": "on-failure:3",
        "healthcheck": {"test": ["CMD", *_LISTENING], "interval": "2s" if host == RUNNER else "30s", "retries": 30},
    }
    return service | ({} if host == RUNNER else {"depends_on": {_name(RUNNER): {"condition": "service_healthy"}}})


def _manifests(host: str, image: str, content: dict[str, bytes], environment: dict[str, str]) -> list[dict[str, Any]]:
    name = _name(host)

    def labels() -> dict[str, str]:
        return {"app.kubernetes.io/name": "naisho", "app.kubernetes.io/instance": host}

    def resource(version: str, kind: str, **body: Any) -> dict[str, Any]:
        return {"apiVersion": version, "kind": kind, "metadata": {"name": name, "labels": labels()}, **body}

    def container(title: str, command: list[str], volumes: dict[str, str], **more: Any) -> dict[str, Any]:
        return {
            "name": title,
            "image": image,
            "imagePullPolicy": "IfNotPresent",
            "command": command,
            "volumeMounts": [{"name": volume, "mountPath": path} for volume, path in volumes.items()],
            "securityContext": {
                "allowPrivilegeEscalation": False,
                "readOnlyRootFilesystem": True,
                "capabilities": {"drop": ["ALL"]},
            },
            **more,
        }

    # The folder is filled once, and whole: after that it holds the journal and later inputs.
    install = (
        f"umask 077; test -d {HOME}/host || {{ mkdir -p {HOME}/new && cp -L /secret/* {HOME}/new"
        f" && chmod 600 {HOME}/new/* && mv {HOME}/new {HOME}/host; }}"
    )
    pod = {
        "restartPolicy": "OnFailure",
        "automountServiceAccountToken": False,
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": USER,
            "fsGroup": USER,
            "fsGroupChangePolicy": "OnRootMismatch",
        },
        "initContainers": [container("install", ["sh", "-c", install], {"folder": HOME, "secret": "/secret"})],
        "containers": [
            container(
                "host",
                ["naisho", "party", f"{HOME}/host"],
                {"folder": HOME},
                env=[{"name": key, "value": value} for key, value in environment.items()],
                ports=[{"containerPort": PORT}],
                readinessProbe={"tcpSocket": {"port": PORT}, "periodSeconds": 2},
            )
        ],
        "volumes": [
            {"name": "folder", "persistentVolumeClaim": {"claimName": name}},
            {"name": "secret", "secret": {"secretName": name, "defaultMode": 0o440}},
        ],
    }
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "2Gi"}}}
    return [
        resource("v1", "Secret", data={file: b64encode(data).decode() for file, data in content.items()}),
        resource("v1", "PersistentVolumeClaim", spec=claim),
        resource("v1", "Service", spec={"selector": labels(), "ports": [{"name": "grpc-tls", "port": PORT}]}),
        resource(
            "batch/v1", "Job", spec={"backoffLimit": 20, "template": {"metadata": {"labels": labels()}, "spec": pod}}
        ),
    ]
