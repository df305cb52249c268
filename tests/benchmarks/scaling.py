"""Times each feature in the window, on the command line and in Python: at a usual size, and at ten times the rows and
the columns. In the window, the time is from the edit until its result is painted."""

import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from pcadesk.api import analyse
from pcadesk.cli.arguments import build_parser, list_changes
from pcadesk.core.edits import Edit
from pcadesk.model.workspace import WorkspaceState
from tests.benchmarks.inputs import DATA_DIRECTORY, ensure_file
from tests.benchmarks.timing import PCADESK_EXECUTABLE

OUTPUT_DIRECTORY = DATA_DIRECTORY / "scaling"
FACTORS = (1, 1), (10, 1), (1, 10)  # of the rows and the columns


def generate_measurements(rng, row_count, column_count):
    """Log-normal variables of subjects with four visits each, in five groups and three batches."""
    rows = np.arange(row_count)
    groups, batches = rows // 4 % 5, rng.integers(3, size=row_count)
    latent = np.column_stack([rng.standard_t(6, (row_count, 6)), groups / 2, batches, rows % 4 / 2])
    logarithms = latent @ rng.normal(0, 0.12, (9, column_count)) + rng.normal(0, 0.3, (row_count, column_count))
    values = np.exp(logarithms + rng.uniform(2, 6, column_count)).round(3)
    annotations = {
        "sample": [f"P{row // 4}_T{row % 4}" for row in rows],
        "group": np.array(["control", "low", "medium", "high", "recovery"])[groups],
        "batch": np.array(["spring", "summer", "autumn"])[batches],
        "subject": [f"P{row // 4}" for row in rows],
        "visit": [f"Day {7 * (row % 4)}" for row in rows],
    }
    return pd.DataFrame(annotations).join(pd.DataFrame(values).add_prefix("m"))


def generate_incomplete(rng, row_count, column_count):
    table = generate_measurements(rng, row_count, column_count)
    table.iloc[:, 5:] = table.iloc[:, 5:].mask(rng.random((row_count, column_count)) < 0.04)
    return table


def generate_peaks(rng, row_count, column_count):
    """Intensities with a detection limit, among which are blanks and QC samples."""
    table = generate_measurements(rng, row_count, column_count).drop(columns=["subject", "visit"])
    values = table.iloc[:, 3:].to_numpy() * 1000
    values[::12] *= rng.uniform(0, 0.4, column_count)
    values[1::12] = np.median(values, axis=0) * rng.lognormal(
        0, rng.uniform(0, 0.35, column_count), values[1::12].shape
    )
    table.loc[::12, "group"], table.loc[1::12, "group"] = "Blank", "QC"
    table.iloc[:, 3:] = np.where(values < 9000, np.nan, values.round())
    return table


def generate_answers(rng, row_count, column_count):
    table = generate_measurements(rng, row_count, column_count)
    return table.iloc[:, :2].join(np.ceil(5 * table.iloc[:, 5:].rank(pct=True) ** 0.7).astype(int))


def generate_spectra(rng, row_count, column_count):
    axis = np.linspace(400, 2400, column_count)
    bands = np.exp(-(((axis - rng.uniform(400, 2400, (12, 1))) / rng.uniform(15, 90, (12, 1))) ** 2))
    values = rng.gamma(9, 0.05, (row_count, 12)) @ bands + rng.random((row_count, 1)) * axis / 3000
    spectra = pd.DataFrame((values + rng.normal(0.2, 0.003, values.shape)).round(5), columns=axis.round(2))
    return generate_measurements(rng, row_count, 1).iloc[:, :2].join(spectra)


def generate_long_table(rng, row_count, column_count):
    table = generate_measurements(rng, row_count, column_count).drop(columns=["batch", "subject", "visit"])
    return table.melt(["sample", "group"], var_name="analyte", value_name="result")


USUAL_SHAPES = {
    generate_measurements: (2000, 40),
    generate_incomplete: (2000, 40),
    generate_peaks: (96, 2000),
    generate_answers: (1000, 20),
    generate_spectra: (120, 800),
    generate_long_table: (400, 30),
}


def pin_labels(driver):
    driver.session.selection.select_rows(np.arange(driver.analysis.table.row_count) < 12, "replace")
    driver.controller.editing.pin_selection()


def add_panels(driver):
    for content_key in ("scores", "biplot", "scores", "biplot"):
        driver.get_card().select_content(content_key)
        driver.wait_until_idle()
        driver.controller.exporting.add_panel()
        driver.wait_until_idle()
    driver.controller.exporting.show_dialog()


def compare_scalings(driver):
    driver.controller.analyses.duplicate_analysis()
    driver.wait_until_idle()
    driver.session.apply_edit(build_edit({"scale": "pareto"}))


def export_report(driver):
    from pcadesk.export.request import ExportRequest
    from pcadesk.view.dialogs.export import ExportDialog

    driver.controller.exporting.show_dialog()
    driver.find_dialog(ExportDialog).save_requested.emit(ExportRequest("whole", "report"))


@dataclass
class Feature:
    name: str
    options: dict = field(default_factory=dict)  # of `analyse`. Without any work to do, the window's opening is timed.
    generate_table: Callable = generate_measurements
    editor: str = ""  # the kind of the step whose dialog is timed until it has its preview
    view: tuple[str, ...] = ()  # the tab, and optionally a card and its content, that shows the result
    figure: str = ""  # that the command line and Python write
    output: str = ""  # a value of --write
    result: str = "scores"  # the attribute of `Results` that Python reads; empty if Python lacks the feature
    run_commands: Callable | None = None  # in the window. The other interfaces then open the saved project.


FEATURES = (  # sorted by table, since the window opens a table again only if it differs from the last
    Feature("Plain run"),
    Feature("Filter samples", {"where": ["group = control|low|high", "m1 > 8"]}, editor="filter"),
    Feature("Average", {"aggregate": "subject", "aggregate_function": "median"}, editor="aggregate"),
    Feature("Split, correct, rename", {"label_part": "2", "correct": "3@m2=40", "rename": "m1=Zinc"}, editor="renames"),
    Feature("Categorical variables", {"use": ["group", "batch"]}),
    Feature("PERMANOVA", {"test_groups": "group"}, view=("Groups",), result="permanova"),
    Feature(
        "Supplementary variables",
        {"supplementary": "all", "ignore": ["m0", "m1", "m2"]},
        view=("Groups", "group scores", "biplot"),
        result="supplementary",
    ),
    Feature("Clusters", {"clusters": "auto"}, view=("Groups",), result="clusters"),
    Feature("Heat map", {"clusters": "4"}, view=("Scores", "scores", "heat-map"), figure="heat-map"),
    Feature("Overlays and paths", {"overlay": ["hulls", "spiders", "paths"]}, figure="scores"),
    Feature("Named arrows", {"arrow": ["m3", "m8", "m21"]}, view=("Scores", "scores", "biplot"), figure="biplot"),
    Feature("Pins", run_commands=pin_labels, figure="scores"),
    Feature("Four panels", run_commands=add_panels, figure="panels"),
    Feature("Compare", run_commands=compare_scalings),
    Feature("Report", run_commands=export_report, output="report", result=""),
    Feature("Pivot", generate_table=generate_long_table, editor="pivot"),
    Feature("Iterative imputation", generate_table=generate_incomplete),
    Feature("Baseline, derivative", {"transform": ["baseline", "savgol:11,2,1"]}, generate_spectra, "transform"),
    Feature("Polychoric", {"correlation": "polychoric"}, generate_answers),
    Feature(
        "Loadings table",
        {"rotate": "varimax"},
        generate_answers,
        view=("Variables",),
        output="loadings-table",
        result="loadings_html",
    ),
    Feature("Plain run of peaks", generate_table=generate_peaks),
    Feature("Low imputation", {"missing": "low-log"}, generate_peaks, "substitution"),
    Feature("PQN and logarithm", {"missing": "low", "transform": ["pqn", "log2"]}, generate_peaks, "transform"),
    Feature(
        "Variable filters",
        {"missing": "low", "min_presence": "80%", "min_blank_ratio": "3", "max_qc_rsd": "25%"},
        generate_peaks,
        "qc-filter",
    ),
    Feature("Batch removal", {"missing": "low", "remove_batch": "batch", "preserve": "group"}, generate_peaks, "batch"),
)


def list_flags(options):
    pairs = ((name, value) for name, values in options.items() for value in np.atleast_1d(values))
    return [f"--{name.replace('_', '-')}={value}" for name, value in pairs]


def build_edit(options):
    return Edit("Edit", *list_changes(build_parser().parse_args(["run", "-", "--out=-", *list_flags(options)])))


def ensure_table_file(generate_table, shape):
    def write_csv(path):
        table = pa.Table.from_pandas(generate_table(np.random.default_rng(shape), *shape).rename(columns=str))
        pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))

    return ensure_file(f"{generate_table.__name__}-{shape[0]}x{shape[1]}.csv", write_csv)


def get_save_path(window_index, parent, title, suggested_path, *_):
    return DATA_DIRECTORY / f"scaling-{window_index}{suggested_path.suffix}"


def apply_feature(driver, feature):
    if feature.options:
        driver.session.apply_edit(build_edit(feature.options))
    if feature.run_commands:
        feature.run_commands(driver)
    if feature.view:
        tab, *content = feature.view
        driver.workspace.show_tab(tab)
        if content:
            assert content[1] in driver.get_card(content[0]).content_labels
            driver.get_card(content[0]).select_content(content[1])
    driver.wait_until_idle()


def show_preview(driver, kind):
    driver.controller.steps.show_editor(kind)
    driver.wait_for_preview()


def run_python(feature, path):
    results = analyse(path, **feature.options)
    getattr(results, feature.result)
    if feature.figure:
        results.save_figure(OUTPUT_DIRECTORY / "python.png", feature.figure)


def run_command_line(feature, path):
    outputs = {"write": feature.output} if feature.output else {}
    outputs |= {"figure": feature.figure, "figure_format": "png"} if feature.figure else {}
    command = [PCADESK_EXECUTABLE, "run", path, "--out", OUTPUT_DIRECTORY, *list_flags(feature.options | outputs)]
    subprocess.run(command, check=True, capture_output=True)


def reset_window(driver, path):
    if not driver.session.document or driver.session.document.source.path != str(path):
        driver.open_file(path)
    driver.session.undo_stack.setIndex(0)
    driver.session.selection.select_rows(None, "replace")
    driver.workspace.restore_state(WorkspaceState())
    driver.wait_until_idle()


def measure_window(driver, feature, path, time_call):
    """Return the seconds of `feature` and of its preview. Save the project if the other interfaces need it."""
    from PySide6.QtWidgets import QDialog

    if feature.options or feature.run_commands:
        reset_window(driver, path)
        seconds = time_call(apply_feature, driver, feature)
    else:
        seconds = time_call(driver.open_file, path)
    assert not (error := driver.session.failure or driver.session.state.error), error
    preview_seconds = time_call(show_preview, driver, feature.editor) if feature.editor else None
    while dialog := driver.find_dialog(QDialog):
        dialog.reject()
    if feature.run_commands:
        driver.controller.saving.save_project()
        driver.wait_until_idle()
    return seconds, preview_seconds


def measure_feature(driver, feature, shape, clock):
    """Return the seconds for each column of the printed table, with None where it does not apply."""

    def time_call(function, *arguments):
        start = clock()
        function(*arguments)
        return clock() - start

    path = ensure_table_file(feature.generate_table, shape)
    window_times = measure_window(driver, feature, path, time_call)
    path = driver.session.project_path if feature.run_commands else path
    command_seconds = time_call(run_command_line, feature, path)
    return *window_times, command_seconds, time_call(run_python, feature, path) if feature.result else None


def benchmark_scaling(features=FEATURES, clock=time.perf_counter):
    from PySide6.QtWidgets import QApplication

    from pcadesk.app import configure_process
    from pcadesk.view.dialogs import prompts
    from tests.window.driver import WindowDriver

    configure_process(app := QApplication.instance() or QApplication([]))
    drivers = [WindowDriver(app) for _ in FACTORS]
    print("\n | Seconds: usual size, 10× rows, 10× columns | Usual size | Window | Preview | Command line | Python |")
    print(" |---|---|---|---|---|---|")
    for feature in features:
        usual_shape, measurements = USUAL_SHAPES[feature.generate_table], []
        for index, (driver, factors) in enumerate(zip(drivers, FACTORS, strict=True)):
            prompts.ask_save_path = partial(get_save_path, index)
            measurements.append(measure_feature(driver, feature, np.multiply(usual_shape, factors).tolist(), clock))
        columns = zip(*measurements, strict=True)
        cells = ("" if None in times else ", ".join(f"{seconds:.1f}" for seconds in times) for times in columns)
        print("", feature.name, "{:,} × {:,}".format(*usual_shape), *cells, "", sep=" | ", flush=True)
    for driver in drivers:
        driver.close()
