"""All hosts in one process. Parcels are still serialised, and time passes only when all are waiting."""

from collections.abc import Callable, Mapping

from naisho.errors import RunError
from naisho.runtime.host import Host
from naisho.v1.host_pb2 import Parcel


def run_in_memory(hosts: Mapping[str, Host], watch: Callable[[], None] = lambda: None) -> None:
    now, tick = 0.0, True
    pending = dict.fromkeys(hosts)
    while not all(host.dismissed for host in hosts.values()):
        before = sum(host.stage.moves for host in hosts.values()) if tick else 0
        turn, pending = pending, {}
        for name in turn:
            try:
                parcels = hosts[name].advance(now, tick=tick)
            except Exception as error:
                hosts[name].log_failure(error)
                raise
            for peer, parcel in parcels.items():
                hosts[peer].accept(name, Parcel.FromString(parcel.SerializeToString()))
                pending[peer] = None
        watch()
        if pending:
            tick = False
            continue
        if tick and before == sum(host.stage.moves for host in hosts.values()):
            deadlines = [when for host in hosts.values() if (when := host.deadline()) is not None]
            if not deadlines:
                waiting = [host.waiting() for host in hosts.values() if host.stage.playing]
                raise RunError("deadlock: " + ("; ".join(waiting[:6]) or "no round can open"))
            now = min(deadlines)
        tick, pending = True, dict.fromkeys(hosts)
