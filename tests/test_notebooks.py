"""What a notebook completes and shows."""

import pytest
from figures import fitted

import factormap as fm


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    shells = pytest.importorskip("IPython.core.interactiveshell")
    from traitlets.config import Config

    config = Config({"HistoryManager": {"enabled": False}})
    folder = str(tmp_path_factory.mktemp("ipython"))
    names = {"mca": fitted("mca")[0], "fm": fm}
    return shells.InteractiveShell(config=config, ipython_dir=folder, user_ns=names)


@pytest.mark.parametrize("jedi", [True, False])
@pytest.mark.parametrize(
    ("typed", "expected"),
    [("mca.categories_.", "v_test"), ("mca.eigenvalues_.he", "head"), ("mca.cat", "categories_")],
)
def test_completion(shell, jedi, typed, expected):
    from IPython.core.completer import provisionalcompleter

    shell.Completer.use_jedi = jedi
    with provisionalcompleter():
        found = [own.text.lstrip(".") for own in shell.Completer.completions(typed, len(typed))]
    assert expected in found


def test_an_estimator_lists_the_tables_that_it_has_and_hides_none_from_a_completer():
    model = fitted("mca")[0]
    assert {"categories_", "burt_"} <= set(dir(model))
    assert "lg_" not in dir(model)
    assert "categories_" not in dir(fm.MCA())
    assert not hasattr(fm.MCA, "__getattr__")
    assert not isinstance(fm.MCA.categories_, property)


def test_plot_lists_only_figures():
    assert all(callable(getattr(fm.plot, name)) for name in dir(fm.plot))
    assert {"categories", "interaction"} <= set(dir(fm.plot))


def test_every_result_has_a_rich_display_in_which_text_stays_text():
    table = fm.datasets.penguins().dropna().rename(columns={"body_mass_g": "<i>mass"})
    model = fm.PCA(2).fit(table)
    for result in fm.varimax(model), fm.Codebook(labels={"sex": "<i>mass"}), model.variables_:
        assert "&lt;i&gt;mass" in result._repr_html_()
    clusters = fm.HCPC(model, 3).fit(table)
    for result in fm.bootstrap(model, table, 5), fm.select_axes(model), clusters:
        assert "<table" in result._repr_html_()
