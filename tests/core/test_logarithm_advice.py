"""The offer to take logarithms of the skewed variables, and the warning about a logarithm of a logarithm."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pcadesk
from pcadesk.core.diagnostics.skewness import is_logarithmic, list_skewed_variables
from pcadesk.model.pipeline import compute_document
from tests.core.data_kinds import build_table
from tests.tables import compute_reference_pca


@pytest.fixture
def water(rng):
    return pd.DataFrame(
        {
            "pH": rng.normal(7, 0.5, 80),
            "Depth": rng.uniform(2, 60, 80),
            "Cl": rng.lognormal(4, 1.3, 80),
            "NO3": rng.lognormal(0, 1.3, 80).round(1).clip(0.2),
        }
    )


def apply_offered_edit(state, code):
    """Return the diagnostic `code` of `state`, and the state after its edit, which must lack that diagnostic."""
    (diagnostic,) = (item for item in state.diagnostics if item.code == code)
    edited = compute_document(state.document.apply(*diagnostic.edit.changes), state)
    assert code not in [item.code for item in edited.diagnostics]
    return diagnostic, edited.require_analysis()


def test_edit_takes_logarithms_of_the_skewed_variables_alone(water):
    water.loc[3, "NO3"] = 0
    diagnostic, analysis = apply_offered_edit(pcadesk.analyse(water)._state, "skewed")
    assert diagnostic.columns == ("Cl", "NO3")
    expected = water.assign(Cl=np.log10(water["Cl"]), NO3=np.log10(water["NO3"] + 0.1))
    assert_allclose(analysis.eigenvalues, compute_reference_pca(expected.to_numpy())[0])


def test_logarithm_is_offered_before_the_exclusion_of_a_brine(water):
    assert not any(item.is_prominent for item in pcadesk.analyse(water)._state.diagnostics)
    ions = water.assign(
        **{name: water["Cl"] * (1 + water["NO3"] / 50) ** power for power, name in enumerate(("Na", "K", "Mg"), 1)}
    )
    ions.loc[ions["Cl"].idxmax(), ["Cl", "Na", "K", "Mg"]] *= 8
    codes = [item.code for item in pcadesk.analyse(ions)._state.diagnostics if item.is_prominent]
    assert codes == ["skewed", "few-rows"]


def test_edit_exempts_ph_from_a_logarithm_of_all_variables(water):
    diagnostic, analysis = apply_offered_edit(pcadesk.analyse(water, transform="log10")._state, "repeated-logarithm")
    assert diagnostic.columns == ("pH",)
    expected = np.log10(water).assign(pH=water["pH"])
    assert_allclose(analysis.eigenvalues, compute_reference_pca(expected.to_numpy())[0])


@pytest.mark.parametrize("row_count", [15, 40, 300])
def test_symmetric_variables_are_seldom_listed_even_with_an_outlier(rng, row_count):
    values = np.abs(rng.normal(10, 4, (row_count, 200)))
    values[0, ::2] *= 100
    assert len(list_skewed_variables(build_table(values))) <= 2


def test_log_normal_variables_are_listed(rng):
    assert len(list_skewed_variables(build_table(rng.lognormal(0, 1, (100, 100))))) >= 90


def test_other_scales_are_not_listed(rng):
    names = ["Zn", "Water temp", "T (°C)", "log_income", "d15N", "Cover %", "Negative"]
    values = np.tile(rng.lognormal(0, 1, (2000, 1)), len(names))
    values[:, -2] *= 98 / values[:, -2].max()
    values[1234, -1] = -1
    assert list_skewed_variables(build_table(values, names)) == {"Zn": "log10"}


def test_logarithms_are_recognised_by_name():
    logarithms = ["pH", "Soil pH", "pHKCl", "ph_water", "logP", "log10(Zn)", "ln_gdp", "pKa", "Noise (dB)"]
    others = ["Phosphate", "Graph", "topHeight", "pCO2", "logging", "Analog"]
    table = build_table(np.array([[7] * len(logarithms + others) + [120]]), [*logarithms, *others, "PH"])
    assert [column.name for column in table.variables if is_logarithmic(table, column)] == logarithms
