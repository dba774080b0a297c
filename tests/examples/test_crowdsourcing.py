"""The crowd's answer is the likeliest one, and a coalition sees nothing that depends on the other workers' votes."""

import numpy as np
import pytest
from consortium import Consortium
from manual import PROJECT
from scipy import stats
from staging import rows, scenario, simulate, view

import naisho
from naisho.errors import InputError
from naisho.paillier import Shares

EXAMPLE = PROJECT / "examples" / "crowdsourcing"
LABELS = ["a", "b", "c"]


def staged(parent, reliabilities, answers, change=("", "")):
    tasks = [f"t{at}" for at in range(len(answers[0]))]
    path = scenario(
        parent, "crowd.py", key_bits=512, data={"table": "t.csv"}, params={"tasks": tasks, "labels": LABELS}
    )
    (path.parent / "crowd.py").write_text((EXAMPLE / "crowd.py").read_text().replace(*change))
    table = [["worker", "reliability", *tasks], *([f"w{at}", p, *answers[at]] for at, p in enumerate(reliabilities))]
    (path.parent / "t.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in table))
    return path


def test_the_answer_is_that_of_bayes_rule_and_beats_the_majority(tmp_path):
    random, p = np.random.default_rng(1), np.array([0.9, 0.47, 0.41, 0.55, 0.62])[:, None]
    truth = random.integers(3, size=300)
    given = np.where(random.random((5, 300)) < p, truth, (truth + random.integers(1, 3, (5, 300))) % 3)
    likeliest = np.argmax([np.where(given == label, p, (1 - p) / 2).prod(axis=0) for label in range(3)], axis=0)
    path = staged(tmp_path, p.ravel(), np.array(LABELS)[given])
    result = simulate(path)
    assert list(result.outputs["requester"][1].values()) == [LABELS[at] for at in likeliest]
    assert np.mean(likeliest == truth) > np.mean(stats.mode(given).mode == truth) + 0.05
    [real, twin] = naisho.sweep(path, tmp_path / "both", seeds=1, mode="both", jobs=1).rows
    assert real["answers"] == twin["answers"]


def test_ties_go_to_the_first_label_and_a_task_without_weight_has_no_answer(tmp_path):
    path = staged(tmp_path, [1, 1, 0.2], [["C", "", "b"], ["b", "", "b"], ["c", "a", "a"]])
    assert simulate(path).outputs["requester"][1] == {"t0": "b", "t1": None, "t2": "b"}


def seen(result, coalition):
    """The share of ones, and the count of bits, in each message to the coalition and in each secure sum."""
    samples, sums = [], {}
    for step in (s for name in coalition for s in view(result, name)[0] if s.effect == "received" and s.round):
        if isinstance(step.value, Shares):
            sums[step.scope] = sums[step.scope] + step.value if step.scope in sums else step.value
        else:
            [content] = vars(step.value).values()
            samples.append(np.unpackbits(np.frombuffer(content, np.uint8)))
    samples += [np.array(whole.integers) / whole.modulus for whole in sums.values()]
    return np.array([(sample.mean(), len(sample)) for sample in samples]).T


@pytest.mark.parametrize("leaky", [False, True])
def test_the_requester_with_a_worker_cannot_tell_a_close_vote_from_a_clear_one(tmp_path, leaky):
    # The leak: the workers also sum their weights for the requester.
    contribute, collect = "    await summing.contribute(", "    theirs = await"
    weights = '[(await me.input())["weight"]] * 400'
    source = leaking = (EXAMPLE / "crowd.py").read_text()
    for line, added in {
        contribute: f'await summing.contribute(me.scope("x"), pairs, "requester", {weights}, 2048)',
        collect: 'await summing.collect(me.scope("x"), me.parties("worker"), 400, 2048)',
    }.items():
        leaking = leaking.replace(line, f"    {added}\n{line}")
    views = []
    for seed, (p, answers) in enumerate([([0.6, 0.999, 0.999], "abb"), ([0.6, 0.7, 0.4], "abc")]):
        path = staged(tmp_path, p, [[answer] * 400 for answer in answers], (source, leaking if leaky else source))
        result = simulate(path, seed)
        assert set(result.outputs["requester"][1].values()) == {"b"} and list(result.outputs) == ["requester"]
        views.append(seen(result, ["requester", "w0"]))
    (first, sizes), (second, other_sizes) = views
    assert (sizes == other_sizes).all()
    assert (np.abs(first - second) > 5 * np.sqrt(0.5 / sizes)).any() == leaky


def test_workers_submit_their_own_answers(tmp_path):
    with Consortium(tmp_path, EXAMPLE / "scenario.toml", {"data": {"workers": ["ann", "bo"]}}) as group:
        with pytest.raises(InputError, match='answers "dodo" to "photo-1"'):
            naisho.submit(group / "ann", 1, {"reliability": 0.9, "answers": {"photo-1": "dodo"}})
        naisho.submit(group / "ann", 1, {"reliability": 0.9, "answers": {"photo-1": "rook"}})
        naisho.submit(group / "bo", 1, {"reliability": 0.6, "answers": {"photo-1": "crow", "photo-2": "Crow"}})
        group.in_memory()
    assert rows(group / "requester" / "output.csv")[0]["value"].startswith('{"photo-1": "rook", "photo-2": "crow"')
