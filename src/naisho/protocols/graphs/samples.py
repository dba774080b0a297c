"""Graphs that need no file. Each node has a "label"."""

from typing import Any

from naisho.randomness import Random, derive

STUDENTS, RING = 288, 37


def karate() -> Any:
    """Zachary's karate club (1977), as networkx ships it. The label is the club that a member joined."""
    import networkx as nx

    graph = nx.relabel_nodes(nx.karate_club_graph(), str)
    nx.set_node_attributes(graph, dict(graph.nodes(data="club")), "label")
    return graph


def school() -> Any:
    """A synthetic network of contacts: one long ring with chains that branch off it, and an infection on that."""
    import networkx as nx

    random, graph = Random(derive(b"", "school")), nx.cycle_graph(RING)
    for new in range(RING, STUDENTS):
        # Half of the students lengthen the newest chain, and the rest start a branch.
        graph.add_edge(new, new - 1 if random.bits(1) else random.below(new))
    infected = {random.below(STUDENTS) for _ in range(4)}
    while len(infected) < 0.4 * STUDENTS:
        exposed = sorted(nx.node_boundary(graph, infected))
        infected.add(exposed[random.below(len(exposed))])
    nx.set_node_attributes(graph, {node: "infected" if node in infected else "healthy" for node in graph}, "label")
    nx.set_edge_attributes(graph, 1.0, "weight")
    # Numbers are public, and in the order of growth they would give the links away.
    return nx.relabel_nodes(graph, {node: str(at + 1) for node, at in enumerate(random.permutation(STUDENTS))})


SAMPLES = {"sample:karate": karate, "sample:school": school}
