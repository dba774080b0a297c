"""The handle: the only way in which a role touches the world.

A role has no clock, files or randomness of its own. It is a function of its seed and of what this handle
returned, and the handle journals all that it returns. Each effect first looks for its own record, and
goes live only past the end of the journal.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Any, TypeVar

from naisho import paillier
from naisho.errors import PeerError, ProtocolError
from naisho.paillier import randomisers
from naisho.randomness import Random
from naisho.runtime.codec import type_name
from naisho.runtime.waiting import Wait, interleave, pause
from naisho.v1 import host_pb2
from naisho.v1 import journal_pb2 as pb

if TYPE_CHECKING:
    from naisho.runtime.driver import Driver

T = TypeVar("T")

MAX_MESSAGE_BYTES = 256 << 20
# Long enough for a transport to start writing.
REST_SECONDS = 0.005


class Party:
    """One party's handle, for one round and one scope."""

    def __init__(self, driver: Driver, path: str = "", parent: Party | None = None) -> None:
        self._driver, self._path, self._parent = driver, path, parent
        # While `together` runs, its caller is forked, and each of its scopes leads a branch.
        self._forked = self._leads = False
        self._nonces = 0
        self._scopes: dict[str, Party] = {}
        self._sent: Counter[str] = Counter()
        self._received: Counter[str] = Counter()
        self.name = driver.name
        self.round = driver.round
        self.key_bits = driver.plan.key_bits

    def parties(self, role: str) -> tuple[str, ...]:
        """The names in a role, in the order that every party agrees on."""
        return self._driver.plan.roles.get(role, ())

    @property
    def members(self) -> tuple[str, ...]:
        """The parties that this coroutine plays for: more than one only in a pooled role."""
        return self._driver.plan.members[self.name]

    def pools(self, role: str) -> dict[str, tuple[str, ...]]:
        """The members of each coroutine in a role, by the name that it sends and receives under."""
        return {
            name: members
            for name, members in self._driver.plan.members.items()
            if self._driver.plan.parties[name].role == role
        }

    @property
    def random(self) -> Random:
        """This round's and scope's stream from the party's secret seed."""
        self._check_turn()
        return self._random

    def nonce(self) -> bytes:
        """Public bytes that never repeat in a run. Parties that ask in the same scope and order agree."""
        self._check_turn()
        self._nonces += 1
        return f"{self.round} {self._nonces} {self._path}".encode()

    def generate_key(self, s: int = 1) -> paillier.PrivateKey:
        """A key of the plan's size. Replay shows what the party can decrypt with it."""
        key: paillier.PrivateKey = self._driver.codec.remember(
            paillier.generate_key(self.key_bits, self.random, s=s, insecure=True)
        )
        return key

    def scope(self, label: str) -> Party:
        """A handle with its own channels and random stream. Both ends of a message use the same labels."""
        if not label or "/" in label:
            raise ProtocolError('the label of a scope is not empty, and has no "/"')
        if label not in self._scopes:
            self._scopes[label] = Party(self._driver, f"{self._path}/{label}", self)
        return self._scopes[label]

    async def together(self, branches: Mapping[str, Callable[[Party], Awaitable[T]]]) -> dict[str, T]:
        """Run each function side by side in the scope of its label, and return their results by label."""
        self._check_turn()

        async def run(label: str) -> T:
            handle = self.scope(label)
            handle._leads = True
            randomisers.draw_from(handle._source)
            result = await branches[label](handle)
            handle._leads = False
            return result

        self._branch._forked = True
        results = await interleave({label: run(label) for label in branches})
        self._branch._forked = False
        randomisers.draw_from(self._branch._source)
        return results

    async def send(self, to: str | Iterable[str], message: Any) -> None:
        """Send to one party, or the same bytes to several. Ciphertexts are sealed on the way."""
        self._check_turn()
        typed = self._driver.codec.encode(message, leaving=True)
        size, digest = len(typed.payload), sha256(typed.payload).digest()
        if size > MAX_MESSAGE_BYTES:
            raise ProtocolError(f"a message of {size:,} bytes exceeds the limit of {MAX_MESSAGE_BYTES:,}")
        for receiver in [to] if isinstance(to, str) else to:
            number = self._count(self._sent, receiver)
            self._keep(message, sent=pb.Sent(receiver=receiver, type=typed.type, size=size, digest=digest))
            self._driver.world.post(
                host_pb2.Envelope(
                    sender=self.name,
                    receiver=receiver,
                    round=self.round,
                    scope=self._path,
                    number=number,
                    message=typed,
                )
            )

    async def receive(self, sender: str, kind: type[T]) -> T:
        """The next message from that party in this scope, which must be of that class."""
        number = self._count(self._received, sender)
        if entry := self._recall("received"):
            typed = entry.received.message
        else:
            while (arrived := self._driver.world.mail(self.name, sender, self._path, number)) is None:
                await self._pause(Wait((sender,)))
            typed = arrived
        expected = type_name(kind)
        self.require(typed.type == expected, sender, f"a {typed.type[:80]} in place of a {expected}")
        try:
            message: T = self._driver.codec.decode(typed)
        except (ValueError, OverflowError) as error:
            raise PeerError(f"{sender} sent a malformed {expected}: {error}") from error
        self._keep(message, received=pb.Received(sender=sender, message=typed))
        return message

    async def gather(
        self, senders: Iterable[str], kind: type[T], at_least: int = 0, deadline: float | None = None
    ) -> dict[str, T]:
        """A message from each sender; after `deadline` seconds, from any `at_least` or more of them.

        Who answered is journalled. A message that comes too late is dropped.
        """
        names = list(senders)
        if deadline is None:
            return {name: await self.receive(name, kind) for name in names}
        entry = self._recall("gathered")
        answered = list(entry.gathered.senders) if entry else await self._who_answers(names, at_least, deadline)
        self._keep(answered, gathered=pb.Gathered(senders=answered))
        for name in set(names).difference(answered):
            self._count(self._received, name)
        return {name: await self.receive(name, kind) for name in answered}

    async def receive_unless(self, sender: str, kind: type[T], scope: Party, other: str) -> T | None:
        """As `receive`; or None if the next message from `other` in that scope comes first, which stays unread."""
        rival, recorded = (other, scope._path, scope._received[other]), self._driver.next_effect(self._branch._path)
        while not recorded and not self._has_come(sender) and self._driver.world.mail(self.name, *rival) is None:
            await self._pause(Wait((sender, other)))
        if recorded == "received" or (not recorded and self._has_come(sender)):
            return await self.receive(sender, kind)
        self._keep(None, silent=sender)
        return None

    async def input(self, deadline: float | None = None, member: str = "") -> Any:
        """This round's private input, or None if it has not come within `deadline` seconds."""
        world, entry = self._driver.world, self._recall("input")
        until = None if deadline is None else world.now + deadline
        while (value := entry.input if entry else world.input(self._own(member), until)) is None:
            await self._pause(Wait(input=True, until=until))
        result = self._driver.codec.read(value)
        self._keep(result, input=value, member=member)
        return result

    async def output(self, value: Any, name: str = "result", member: str = "") -> None:
        """Give a private result to the party's owner. A round's first output is its main one."""
        self._keep(value, output=self._driver.codec.encode_value(value), name=name, member=member)
        self._driver.world.output(self._own(member), name, value)

    async def publish(self, name: str, value: float) -> None:
        """Put a figure that the protocol declares into the public transcript."""
        if name not in self._driver.figures:
            raise ProtocolError(f'"{name}" is not among the figures that the protocol declares')
        self._keep(value, published=pb.Published(name=name, value=value))
        self._driver.world.publish(name, value)

    async def record(self, effect: Callable[[], T]) -> T:
        """Call `effect` once, and journal its result before use. A replay gets the result without a call."""
        world, codec = self._driver.world, self._driver.codec
        if entry := self._recall("recorded"):
            value = entry.recorded
        else:
            world.commit()
            # Whatever the effect encrypts must not use up randomisers that a replay will count on.
            with randomisers.drawn_from(randomisers.Source(Random())):
                value = codec.encode_value(effect())
        result: T = codec.read(value)
        self._keep(result, recorded=value)
        if not entry:
            world.commit()
        return result

    def note(self, text: str) -> None:
        """Tell the party's owner how long work is getting on. This is not journalled, and may be dropped."""
        self._driver.world.note(text)

    async def rest(self) -> None:
        """Let what was sent leave now. It otherwise waits, with the journal, until the role next has to."""
        world = self._driver.world
        until = world.now + REST_SECONDS
        while self._driver.is_live(self._branch._path) and world.now < until:
            await self._pause(Wait(until=until))

    def require(self, condition: bool, sender: str, problem: str) -> None:
        """End the run with "SENDER sent PROBLEM" unless the condition holds."""
        if not condition:
            raise PeerError(f"{sender} sent {problem}")

    @cached_property
    def _random(self) -> Random:
        return self._driver.random.fork("draws", self.round, self._path)

    @property
    def _branch(self) -> Party:
        return self if self._leads or not self._parent else self._parent._branch

    @cached_property
    def _source(self) -> randomisers.Source:
        # Branches run in any order, so each has randomisers of its own.
        if self._parent:
            return randomisers.Source(self._driver.random.fork("randomisers", self.round, self._path))
        return self._driver.source

    async def _who_answers(self, names: list[str], at_least: int, deadline: float) -> list[str]:
        world = self._driver.world
        until = world.now + deadline
        while True:
            late = [name for name in names if not self._has_come(name)]
            if not late or (world.now >= until and len(names) - len(late) >= at_least):
                return [name for name in names if name not in late]
            await self._pause(Wait(tuple(late), until=until if world.now < until else None))

    def _has_come(self, sender: str) -> bool:
        return self._driver.world.mail(self.name, sender, self._path, self._received[sender]) is not None

    async def _pause(self, wait: Wait) -> None:
        await pause(wait)
        randomisers.draw_from(self._branch._source)

    def _count(self, counts: Counter[str], peer: str) -> int:
        if peer not in self._driver.plan.members:
            raise ProtocolError(f'there is no party "{peer}" that plays under its own name')
        counts[peer] += 1
        return counts[peer] - 1

    def _own(self, member: str) -> str:
        if member and self._driver.plan.speakers.get(member) != self.name:
            raise ProtocolError(f'"{member}" is not among the members that {self.name} plays for')
        return member or self.name

    def _check_turn(self) -> None:
        if self._branch._forked or self.round != self._driver.round:
            raise ProtocolError("a handle was used from a branch of together(), or after its round")

    def _recall(self, effect: str) -> pb.Entry | None:
        self._check_turn()
        return self._driver.recall(self._branch._path, effect)

    def _keep(self, value: Any, **effect: Any) -> None:
        self._check_turn()
        self._driver.keep(pb.Entry(party=self.name, scope=self._path, branch=self._branch._path, **effect), value)
