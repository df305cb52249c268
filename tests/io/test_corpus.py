"""Detection on the first seeds of each generator in the corpus."""

import pytest

from tests.io.corpus.case import list_errors, list_generators

SEEDS = range(2)


@pytest.mark.parametrize("generate_case", list_generators("KINDS") + list_generators("LOOK_ALIKES"))
def test_default_settings_find_the_table(tmp_path, generate_case):
    assert {seed: errors for seed in SEEDS if (errors := list_errors(generate_case, seed, tmp_path))} == {}
