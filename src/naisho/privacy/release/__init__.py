"""For an owner who is about to publish: anonymise a table, and audit a table, a graph or a recommender."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from naisho.privacy.release.anonymiser.anonymising import anonymize
    from naisho.privacy.release.examples import write_examples
    from naisho.privacy.release.graph.auditing import audit_graph
    from naisho.privacy.release.recommender.auditing import audit_recommender
    from naisho.privacy.release.table_check import audit_table

__all__ = ["anonymize", "audit_graph", "audit_recommender", "audit_table", "write_examples"]

# Each is imported on first use, since a table needs neither scipy nor networkx.
_MODULES = {
    "anonymize": "anonymiser.anonymising",
    "audit_graph": "graph.auditing",
    "audit_recommender": "recommender.auditing",
    "audit_table": "table_check",
    "write_examples": "examples",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
