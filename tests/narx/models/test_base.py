import pickle

import pytest

from leanfit import load, save
from tests.narx.systems import HIDDEN, MODELS, drive


@pytest.mark.parametrize("system", [*MODELS.values(), *HIDDEN.values()], ids=[*MODELS, *HIDDEN])
def test_saving_and_pickling_change_nothing(system, tmp_path):
    u, y = drive(system)
    save(system, tmp_path / "m.json")
    for copy in (load(tmp_path / "m.json"), pickle.loads(pickle.dumps(system))):
        assert copy.simulate(u, y[:4]).tolist() == system.simulate(u, y[:4]).tolist()
