"""Organisations on one machine: each has its own folder, identity and `naisho party` process."""

import subprocess
from contextlib import ExitStack, closing

from staging import COMMAND, rows

import naisho
from naisho.runner import agreeing, planning
from naisho.runner.local import reserve_port
from naisho.runtime.folder import Folder
from naisho.runtime.host import Host
from naisho.runtime.transports.memory import run_in_memory

QUICK = {"key_bits": 512, "insecure": True}


class Consortium(ExitStack):
    def __init__(self, root, scenario, overrides=None, follows=None, addresses=None):
        super().__init__()
        self.root, self.processes = root, {}
        overrides = QUICK | (overrides or {})
        draft = planning.draft(scenario, overrides)
        self.hosts = list(draft.plan.hosts)
        for host in self.hosts:
            address = addresses[host] if addresses else f"127.0.0.1:{reserve_port(self, 0)}"
            agreeing.make_identity(self / host, host, address, 30)
        cards = [self / host / "card.json" for host in self.hosts]
        self.agreement = agreeing.propose(scenario, cards, overrides, follows and follows / "runner")
        plan = self.agreement.plan
        for host, parties in plan.hosts.items():
            heir = follows and set(parties) & set(plan.follows.heirs)
            agreeing.review(Folder(self / host), self.agreement, insecure=True)
            agreeing.approve(Folder(self / host), self.agreement, follows / host if heir else None)
            for party in parties:
                for number, value in draft.cast.inputs.get(party, {}).items():
                    naisho.submit(self / host, number, value, party)

    def __truediv__(self, host):
        return self.root / "parties" / host

    def start(self, *hosts, prefix=(), options=(), **more):
        for host in hosts or self.hosts:
            with (self.root / f"{host}.log").open("a") as log:
                command = [*prefix, *COMMAND, "party", self / host, *options]
                self.processes[host] = process = subprocess.Popen(command, stdout=log, stderr=log, **more)
            self.callback(process.wait)
            self.callback(process.kill)

    def in_memory(self, stop_at=None, parties=None):
        """Play to the end in this process. `parties` may be a copy of the hosts' folders."""
        with ExitStack() as opened:
            folders = {host: Folder((parties or self.root / "parties") / host) for host in self.hosts}
            hosts = {host: opened.enter_context(closing(Host(f, durable=False))) for host, f in folders.items()}

            def watch():
                if stop_at and hosts["runner"].stage.round > stop_at:
                    naisho.stop(folders["runner"].path)

            run_in_memory(hosts, watch)

    def kill(self, *hosts):
        for host in hosts:
            self.processes[host].kill()
            self.processes[host].wait()

    def wait(self, seconds=120):
        return {host: process.wait(seconds) for host, process in self.processes.items()}

    def finish(self, seconds=120):
        statuses = self.wait(seconds)
        assert not any(statuses.values()), {host: self.log(host)[-600:] for host in statuses}

    def log(self, host):
        return (self.root / f"{host}.log").read_text()

    def outputs(self, host, name="prediction"):
        path = self / host / "output.csv"
        return {int(row["round"]): row["value"] for row in rows(path) if row["name"] == name} if path.exists() else {}

    def journals(self):
        return {host: (self / host / "journal").read_bytes() for host in self.hosts}
