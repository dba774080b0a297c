"""Making every host's folder in one place, for someone who holds all the inputs."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from naisho.runner import succession
from naisho.runner.planning import Draft
from naisho.runtime.folder import Agreement, Folder, write_model
from naisho.runtime.identity import Identity, Roster
from naisho.runtime.inputs import Inputs

# Long enough for a year's run, and to resume it.
THROWAWAY_DAYS = 730


def lay_out(draft: Draft, identities: Mapping[Path, Identity]) -> Agreement:
    """Give each folder its identity, the agreement, and the inputs of its own parties."""
    plan = draft.plan
    legacies = succession.all_legacies(draft.follows, plan) if draft.follows else {}
    agreement = Agreement(plan=plan, roster=Roster(cards=tuple(identity.card for identity in identities.values())))
    for path, identity in identities.items():
        folder = Folder(path)
        folder.install(identity)
        with closing(Inputs(folder / "inputs.db")) as inputs:
            names = plan.hosts[identity.card.host]
            inputs.add({name: {**legacies.get(name, {}), **draft.cast.inputs.get(name, {})} for name in names})
        write_model(folder / "agreement.json", agreement)
    return agreement
