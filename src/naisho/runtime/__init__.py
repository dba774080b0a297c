"""The interface that a protocol is written against. The modules beside this one run it."""

from naisho.runtime.codec import message
from naisho.runtime.handle import Party
from naisho.runtime.plan import Model, Opening, Plan, Seconds
from naisho.runtime.protocol import Cast, Cost, Disclosure, History, Protocol, Request, Role, Score, View

__all__ = [
    "Cast",
    "Cost",
    "Disclosure",
    "History",
    "Model",
    "Opening",
    "Party",
    "Plan",
    "Protocol",
    "Request",
    "Role",
    "Score",
    "Seconds",
    "View",
    "message",
]
