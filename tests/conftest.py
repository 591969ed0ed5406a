import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which are not ours to ship."""
    beside_checkout = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("PERCEPTRON_LAB_DATA", beside_checkout))
    if not folder.is_dir():
        pytest.skip("no public data sets: set PERCEPTRON_LAB_DATA to their folder")
    return folder
