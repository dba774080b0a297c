"""The driver: runs one party's role a round at a time, against its journal and then against the world."""

import traceback
import typing
from collections import defaultdict, deque
from collections.abc import Callable, Coroutine, Iterable
from hashlib import blake2b
from pathlib import Path
from typing import Any

from naisho.errors import NaishoError, RunError, VerificationError
from naisho.paillier import randomisers, storage
from naisho.randomness import Random, derive
from naisho.runtime.codec import Codec
from naisho.runtime.handle import Party
from naisho.runtime.plan import Plan
from naisho.runtime.protocol import Protocol
from naisho.runtime.waiting import Wait, resume
from naisho.v1 import host_pb2, value_pb2
from naisho.v1 import journal_pb2 as pb


class World(typing.Protocol):
    """What lies beyond the journal, in the round that is under way."""

    now: float

    def write(self, entry: pb.Entry) -> None: ...
    def commit(self) -> None: ...
    def post(self, envelope: host_pb2.Envelope) -> None: ...
    def mail(self, receiver: str, sender: str, scope: str, number: int) -> value_pb2.Typed | None: ...
    def input(self, party: str, until: float | None) -> value_pb2.Value | None: ...
    def output(self, party: str, name: str, value: Any) -> None: ...
    def publish(self, name: str, value: float) -> None: ...
    def note(self, text: str) -> None: ...


class Driver:
    def __init__(self, name: str, plan: Plan, protocol: Protocol, settings: Any, seed: bytes, world: World) -> None:
        self.name, self.plan, self.world = name, plan, world
        self.random = Random(derive(seed, "party", plan.run, name))
        self.codec = Codec(plan.key_bits)
        self.figures = protocol.figures(settings)
        self.round = -1
        # What the role waits for; empty once its round is over.
        self.waits: list[Wait] = []
        # Told of each entry, and of the object that it stands for.
        self.watch: Callable[[pb.Entry, Any], None] | None = None
        # Keyed, because a plain hash of a journal would let anyone test a guess at its content.
        self.digest = b""
        self._digest_key = derive(seed, "digest", plan.run, name)
        self._role, self._settings = protocol.roles[plan.parties[name].role], settings
        self.source = randomisers.Source(self.random.fork("randomisers"))
        self._state: Any = None
        self._coroutine: Coroutine[Any, Any, None] | None = None
        self._recorded: dict[str, deque[tuple[int, pb.Entry]]] = {}
        self._complete = False
        self._hashes: dict[str, blake2b] = {}

    @property
    def busy(self) -> bool:
        return self._coroutine is not None

    def begin(self, begin: pb.Begin, recorded: Iterable[tuple[int, pb.Entry]], complete: bool) -> None:
        """Start a round. `recorded` are its numbered entries so far; `complete` says that no more may come."""
        self.round, self._complete = begin.round, complete
        self._recorded, self._hashes = defaultdict(deque), defaultdict(blake2b)
        for index, entry in recorded:
            self._recorded[entry.branch].append((index, entry))
        self._coroutine = self._play(begin.closing)

    def advance(self) -> None:
        """Run the role until it has to wait, or its round is over."""
        if self._coroutine is None:
            return
        try:
            with randomisers.drawn_from(self.source):
                self.waits = resume(self._coroutine)
        except StopIteration:
            self._coroutine, self.waits = None, []
            self._end_round()
        except VerificationError:
            raise
        except Exception as error:
            raise RunError(f"{self.name} failed in round {self.round}: {shareable(error)}") from error

    def is_live(self, branch: str) -> bool:
        return not self._complete and not self._recorded.get(branch)

    def next_effect(self, branch: str) -> str:
        """Of the branch's next recorded entry; empty past the journal's end."""
        if queue := self._recorded.get(branch):
            return str(queue[0][1].WhichOneof("effect"))
        if self._complete:
            raise self._diverged("a record is missing")
        return ""

    def recall(self, branch: str, effect: str) -> pb.Entry | None:
        """The branch's next recorded entry, which must be of that effect; None past the journal's end."""
        if queue := self._recorded.get(branch):
            index, entry = queue[0]
            if entry.WhichOneof("effect") != effect:
                raise self._diverged(f"record {index} stands where the role has {effect!r}")
            return entry
        if self._complete:
            raise self._diverged(f"a record of {effect!r} is missing")
        return None

    def keep(self, entry: pb.Entry, value: Any) -> None:
        """Journal an entry, or check it against the one that is there."""
        effect, serialised = str(entry.WhichOneof("effect")), entry.SerializeToString()
        if recorded := self.recall(entry.branch, effect):
            index, _ = self._recorded[entry.branch].popleft()
            if recorded.SerializeToString() != serialised:
                raise self._diverged(f"record {index} ({effect}) is not what the role gives when run again")
        else:
            self.world.write(entry)
        self._hashes[entry.branch].update(len(serialised).to_bytes(8) + serialised)
        if self.watch:
            self.watch(entry, value)

    def checkpoint(self) -> pb.Checkpoint:
        with randomisers.drawn_from(self.source):
            state = self.codec.encode_value(self._state)
        # Going on from the stored form makes a live party and a restarted one the same.
        self._state = self.codec.read(state)
        return pb.Checkpoint(
            party=self.name,
            state=state,
            public_keys=[storage.to_message(key) for _, key in sorted(self.codec.public_keys.items())],
            private_keys=[storage.to_message(key) for _, key in sorted(self.codec.private_keys.items())],
            taken=[pb.Taken(stream=name, count=count) for name, count in sorted(self.source.taken.items())],
            digest=self.digest,
        )

    def restore(self, checkpoint: pb.Checkpoint) -> None:
        for key in (*checkpoint.public_keys, *checkpoint.private_keys):
            self.codec.read(key)
        self._state, self.digest = self.codec.read(checkpoint.state), checkpoint.digest
        taken = {taken.stream: taken.count for taken in checkpoint.taken}
        self.source = randomisers.Source(self.random.fork("randomisers"), taken)

    async def _play(self, closing: bool) -> None:
        me, role = Party(self), self._role
        state = (self._state,) if role.setup else ()
        if self.round == 0:
            self._state = await role.setup(me, self._settings) if role.setup else None
        elif not closing:
            after = await role.play(me, self._settings, *state)
            self._state = after if role.setup else None
        elif role.finish:
            await role.finish(me, self._settings, *state)

    def _end_round(self) -> None:
        for queue in self._recorded.values():
            if queue:
                raise self._diverged(f"record {queue[0][0]} is one that the role never makes")
        # Branches may interleave differently from run to run, so each is hashed by itself.
        branches = b"".join(self._hashes[branch].digest() for branch in sorted(self._hashes))
        self.digest = blake2b(self.digest + branches, key=self._digest_key, digest_size=32).digest()

    def _diverged(self, how: str) -> VerificationError:
        return VerificationError(f"the journal of {self.name}, round {self.round}: {how}")


def shareable(error: Exception) -> str:
    """The cause for other parties to read. An arbitrary exception's text may hold a secret."""
    if isinstance(error, NaishoError):
        return str(error)
    if isinstance(error, OSError):
        return error.strerror or type(error).__name__
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
