"""What the online protocols declare alike. Exp3 has a cast, twin and bound of its own."""

from functools import partial

from naisho.protocols.online import casting, expectation, revealing, scoring
from naisho.protocols.online.game import Game, Params
from naisho.runtime import Protocol
from naisho.v1 import axy_pb2, contest_pb2, online_pb2, veto_pb2

online_protocol = partial(
    Protocol,
    schema=[online_pb2.DESCRIPTOR, contest_pb2.DESCRIPTOR, veto_pb2.DESCRIPTOR, axy_pb2.DESCRIPTOR],
    data=casting.Data,
    params=Params,
    settings=Game,
    cast=casting.cast,
    twin=scoring.exponential_weights_twin,
    score=scoring.scorer(scoring.full_information_bound),
    expected=expectation.scorer(expectation.full_information),
    figures=revealing.figures,
)
