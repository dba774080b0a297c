"""Runs, checks and agreements as a terminal shows them."""

from pathlib import Path
from typing import Any

from rich import filesize

from naisho.paillier.keys import SECURE_BITS
from naisho.report.console import say, show_rows
from naisho.runner import Check, Result, Verdict
from naisho.runner.checking import who_learns_what
from naisho.runner.operating import Status
from naisho.runner.walkthrough import Line, describe
from naisho.runtime import Plan
from naisho.runtime.folder import Agreement
from naisho.runtime.plan import Code
from naisho.runtime.protocol import protocol_of

_VERBS = {
    "sent": "sends to",
    "received": "gets from",
    "input": "reads its input",
    "output": "outputs",
    "recorded": "records",
    "gathered": "hears in time from",
    "silent": "hears no more from",
    "published": "publishes",
}


def show_result(result: Result) -> None:
    summary, plan = result.summary, result.plan
    seconds = summary["seconds"]
    rows = [
        *_facts(plan),
        (
            "rounds",
            f"{summary['rounds']:,} in {seconds['rounds']:.1f} s, after {seconds['setup']:.1f} s of set-up",
        ),
        ("messages", f"{summary['messages']:,}"),
        ("bytes", f"{summary['bytes']:,} ({filesize.decimal(summary['bytes'])})"),
    ]
    show_rows(plan.protocol, rows)
    if figures := summary["result"]:
        show_rows("Result", [(name.replace("_", " "), _figure(value)) for name, value in figures.items()])
    _show_learns("Who learned what", who_learns_what(plan, protocol_of(plan)))
    say(f"Saved in {result.path}")
    say(f"See it with: naisho report {result.path}")
    say(f"Verify it with: naisho replay {result.path}")


def show_agreement(agreement: Agreement, check: Check) -> None:
    show_check(check)
    hosts = agreement.plan.hosts
    rows = [
        (card.host, card.address, card.fingerprint[:16], _names(hosts[card.host])) for card in agreement.roster.cards
    ]
    show_rows("Hosts: address, certificate, parties", rows)
    say(f"Agreement {agreement.digest[:32]}. Compare this with the others, by a route that you trust.")


def show_code(code: Code, copy: Path) -> None:
    rows = [("digest", code.digest), ("from", _origin(code)), *([("to read in", str(copy))] if code.sources else [])]
    show_rows("Code that is not part of naisho", rows)
    say("It would run with all your rights, and could read or send any file of yours. None of it has run yet.")


def show_status(status: Status) -> None:
    rows = [("state", status.state), ("round", status.round)]
    rows += [("now", status.waiting)] if status.waiting else []
    rows += [(f"cannot reach {host}", why) for host, why in status.unreachable.items()]
    for last in dict.fromkeys(status.inputs.values()):
        parties = tuple(party for party in status.inputs if status.inputs[party] == last)
        rows.append((f"input of {_names(parties, 3)}", "none yet" if last is None else f"up to round {last}"))
    show_rows(status.host, rows)


def show_check(check: Check) -> None:
    plan, estimate = check.plan, check.estimate
    rows = [*_facts(plan), ("rounds", "until stopped" if plan.rounds is None else f"{plan.rounds:,}")]
    rows += [(role, _names(names)) for role, names in plan.roles.items() if names != (role,)]
    rows += [(name, _figure(value)) for name, value in plan.settings.items() if value not in (None, [])]
    rows += [("patience", f"{plan.patience:g} s")] + ([("follows", f"run {plan.follows.run}")] if plan.follows else [])
    show_rows(f"{plan.protocol}: valid", rows)
    _show_learns("Who learns what", check.learns)
    if estimate:
        estimates = {"a round": estimate} | ({"in all": check.total} if check.total not in (None, estimate) else {})
        costs = [
            (
                label,
                f"{e.messages:,.0f} messages",
                f"{filesize.decimal(int(e.bytes))} of journals",
                f"{e.seconds:,.2f} s",
            )
            for label, e in estimates.items()
            if e
        ]
        show_rows("Expected cost on this machine, roughly", costs)


def show_verdict(verdict: Verdict) -> None:
    rows = [("checked", what) for what in verdict.checked] + [("not checked", what) for what in verdict.unchecked]
    show_rows("Verified", rows)


def show_view(party: str, number: int, lines: list[Line]) -> None:
    rows = [(line.scope, f"{_VERBS[line.effect]} {_names(line.peers, 2)}", line.kind, line.content) for line in lines]
    show_rows(f"Round {number} as {party} saw it", rows or [("nothing",)])


def _facts(plan: Plan) -> list[tuple[str, str]]:
    facts = [
        ("parties", f"{len(plan.parties):,} on {len(plan.hosts)} hosts, the runner's included"),
        ("keys", f"{plan.key_bits} bits" + (", which is NOT SECURE" if plan.key_bits < SECURE_BITS else "")),
    ]
    facts += [("code", f"{plan.code.digest[:32]}, {_origin(plan.code)}")] if plan.code else []
    return facts + ([("seeded", "NOT PRIVATE: every secret follows from --seed")] if plan.seeded else [])


def _origin(code: Code) -> str:
    return _names(tuple(code.sources)) if code.sources else f"the installed module {code.module}"


def _show_learns(title: str, learns: dict[str, list[str]]) -> None:
    show_rows(title, [(who, "; ".join(what)) for who, what in learns.items()])


def _names(names: tuple[str, ...], most: int = 10) -> str:
    return ", ".join(names) if len(names) <= most + 1 else f"{', '.join(names[:most])} and {len(names) - most} more"


def _figure(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else describe(value, {})
