"""A graph in any format that networkx or SNAP writes is the same graph, or the message names the cause."""

import gzip
import sys

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from manual import blocks, run

import naisho
from naisho.errors import InputError
from naisho.tables import read_graph, read_table

LINKS = {("10", "7"): 2.0, ("7", "300"): 0.5, ("300", "300"): 1.0}
SAVED = {
    "plain.csv": "10,7,2\n7,300,0.5\n300,300,1\n",
    "titled.csv": "```csv\nOur links\n10,7,2\n7,300,0.5\n300,300,1\n```\n",
    "gephi.csv": "Type,Target,Source,Weight\r\nx,7,10,2\r\nx,300,7,0.5\r\nx,300,300,\r\n",
    "german.csv": "Our links\n\nvon;nach;weight\n10;7;2\n7;300;0,5\n300;300;1\n",
    "snap.txt": "# Nodes: 3, Edges: 3\n% more\n10\t7\t2\n7\t300\t.5\n300\t300\t1\n",
    "spaces.edges": "  10   7 9 # replaced below\n7 300 0.5\n300 300\n10 7 2\n",
    "market.mtx": "%%MatrixMarket matrix coordinate real general\n300 300 3\n10 7 2\n7 300 0.5\n300 300 1\n",
    "pajek.net": '*Vertices 3\n1 "10"\n2 "7" 0.1 0.2\n3 300\n% note\n*Arcs\n1 2 2\n2 3 0.5 c Blue\n*Arcslist\n3 3\n',
    "matrix.net": "*Vertices 3\n1 10\n2 7\n3 300\n*Matrix\n0 2 0\n0 0 0.5\n0 0 1\n",
}


def written(folder, name, text):
    (folder / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return folder / name


@pytest.mark.parametrize("ending", ["", ".gz"])
@pytest.mark.parametrize("name", SAVED)
def test_every_spelling_gives_the_same_graph(tmp_path, name, ending):
    graph = read_graph(written(tmp_path, name + ending, SAVED[name]), directed=True)
    assert list(graph) == ["10", "7", "300"]
    assert nx.get_edge_attributes(graph, "weight") == LINKS


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("ending", ["gml", "graphml", "pajek", "edgelist", "weighted_edgelist"])
def test_what_networkx_writes_comes_back(tmp_path, kind, ending):
    graph = kind(nx.les_miserables_graph())
    listed = ending.endswith("edgelist")
    graph.add_nodes_from([] if listed else ["Nobody"])
    getattr(nx, f"write_{ending}")(graph, tmp_path / f"g.{ending}")
    read = read_graph(tmp_path / f"g.{ending}", graph.is_directed() if listed else None)
    assert type(read) is kind
    assert nx.to_dict_of_dicts(read) == nx.to_dict_of_dicts(graph)


def test_direction_attributes_and_isolated_nodes(tmp_path):
    both = written(tmp_path, "g.txt", "a b\nb a\nc\n")
    assert (list(read_graph(both)), read_graph(both).size(), read_graph(both, True).size()) == (["a", "b", "c"], 1, 2)
    assert read_graph(written(tmp_path, "d.txt", "# Directed graph\n1 2\n")).is_directed()
    gml = written(tmp_path, "g.gml", 'graph [ node [ id 4 club "x" ] node [ id 2 ] edge [ source 4 target 2 ] ]')
    assert set(read_graph(gml, directed=True).edges) == {("4", "2"), ("2", "4")}
    assert read_graph(gml).nodes["4"] == {"club": "x"}
    named = written(tmp_path, "n.csv", "when,who,whom,calls\n1,a,b,3\n")
    assert list(read_graph(named, columns=["who", "whom", "calls"]).edges(data="weight")) == [("a", "b", 3)]


@pytest.mark.parametrize("ending", ["gml", "graphml", "pajek", "edgelist"])
def test_a_negative_weight_is_refused_by_its_line_unless_weights_are_ignored(tmp_path, ending):
    path = tmp_path / f"g.{ending}"
    getattr(nx, f"write_{ending}")(nx.Graph([(1, 2, {"weight": 1.5}), (2, 3, {"weight": -2.5})]), path)
    line = next(at for at, text in enumerate(path.read_text().splitlines(), start=1) if "-2.5" in text)
    with pytest.raises(InputError, match=rf"(row|line) {line}\b.*-2.5.* is a negative weight"):
        read_graph(path)
    assert read_graph(path, weighted=False).size("weight") == 2


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.csv", "person,friend\nann,bo\nbo,cy\n", "row 1 may be a header or a link"),
        ("g.csv", "0,1,0,0,1\n1,0,1,0,0\n", "is not a list of links"),
        ("g.csv", "source,target\n1,2\n,3\n", 'row 3, column "source": an empty cell is not a node'),
        ("g.csv", "1,2,3\n2,3,much\n", 'row 2, column "3": "much" is not a number'),
        ("g.csv", "from,to,weight\na,b,3\nTotal,,4\n", 'row 3, column "to": an empty cell is not a node'),
        ("g.txt", "# nothing\n", "is empty"),
        ("g.net", "*Vertices 2\n*Arcs\n1 3\n", 'line 3: "3" is not one of the 2 vertices'),
        ("g.net", "*Vertices 99999999999\n", "at most 5,000,000"),
        ("g.gml", "graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "cannot be read as GML"),
        ("g.graphml", "<graphml", "cannot be read as GRAPHML"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read_graph(written(tmp_path, name, text))


WORDS = ["graph [", "node [", "edge [", "]", "id", "source", "target", "*Vertices", "*Arcs", "1", "2", "-1", ",", "\n"]


@given(st.sampled_from(["g.txt", "g.gml", "g.net"]), st.lists(st.sampled_from(WORDS), max_size=14))
def test_no_text_crashes_the_reader(tmp_path_factory, name, words):
    try:
        graph = read_graph(written(tmp_path_factory.getbasetemp(), name, " ".join(words)))
    except InputError as error:
        assert name in str(error)
    else:
        assert len(graph)


@pytest.mark.parametrize("text", ["1 a\n2 b\n", "# labels\nnode\tclub\n1\ta\n2\tb\n", "Label,Name,ID\na,x,1\nb,y,2\n"])
def test_a_list_of_labels_may_have_a_header_or_none(tmp_path, text):
    table = read_table(written(tmp_path, "labels.txt", text), ["id", "label"], header=None)
    assert (table.texts(table.find("id")), table.texts(table.find("label"))) == (["1", "2"], ["a", "b"])


@pytest.mark.parametrize(
    ("name", "directed", "nodes", "links"),
    [
        ("polblogs.gml", None, 1490, 19025),
        ("lesmis.gml", None, 77, 254),
        ("football.gml", None, 115, 613),
        ("highschool_friendship.net", None, 134, 668),
        ("cora_edges.csv", True, 2708, 5429),
        ("email-Eu-core.txt", True, 1005, 25571),
        ("primary_school_contacts.tsv.gz", None, 242, 8317),
        ("soc-sign-bitcoinalpha.csv", True, 3783, 24186),
        ("ca-HepTh.txt", None, 9877, 25998),
    ],
)
def test_public_graphs_have_their_published_sizes(public_data, name, directed, nodes, links):
    graph = read_graph(public_data / "graphs" / name, directed, weighted="bitcoin" not in name)
    assert (len(graph), graph.size()) == (nodes, links)


def test_the_example_in_the_docs(tmp_path):
    run(tmp_path, sys.executable, "-c", *blocks("docs/graph-files.md", "python"))


def test_two_letter_cases_of_a_name_are_refused_unless_they_are_meant(tmp_path):
    (path := tmp_path / "links.csv").write_text("source,target\nAnn,bo\nbo,ann\ncy,di\ndi,bo\n")
    with pytest.raises(InputError, match=r'links\.csv has both "Ann" and "ann"'):
        read_graph(path)
    assert list(read_graph(path, exact_names=True)) == ["Ann", "bo", "ann", "cy", "di"]
    data = {"edges": str(path)}
    with pytest.raises(InputError, match="set exact_names"):
        naisho.check("karate-pagerank", {"data": data})
    assert len(naisho.check("karate-pagerank", {"data": data | {"exact_names": True}}).plan.roles["node"]) == 5
