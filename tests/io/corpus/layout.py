"""Files with several tables, metadata under the header, survey and omics headers, matrices, and no table at all."""

import csv
import io

import numpy as np
import xlsxwriter

from tests.io.corpus.case import Case

LAYOUT_NOTES = ("tables", "doubtful-table", "metadata-rows", "doubtful-metadata", "hidden-cells")
NAMES = ["depth", "nitrate", "silt", "clay", "mass", "length", "height", "sugar", "acid", "lignin", "iron", "zinc"]
ANSWERS = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def choose(rng, *options):
    return options[rng.integers(len(options))]


def format_rows(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


def write_workbook(path, rows):
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)


def encode_rows(rng, rows):
    """Return `rows` as text, as a spreadsheet's CSV with padded lines, or as a function that writes a workbook."""
    width = max(map(len, rows))
    return choose(
        rng,
        format_rows(rows, choose(rng, ",", "\t", ";")),
        format_rows([[*row, *[""] * (width - len(row))] for row in rows]),
        lambda path: write_workbook(path, rows),
    )


def generate_table(rng, row_count=None, names=None, first_label=1):
    """Return a header and labelled rows of measurements, with a few missing cells."""
    names = names or rng.choice(NAMES, rng.integers(3, 9), replace=False).tolist()
    row_count = row_count or choose(rng, 4, 9, 30, 80)
    values = (rng.normal(1, 0.2, (row_count, len(names))) * rng.uniform(20, 90, len(names))).round(2)
    cells = np.where(rng.random(values.shape) < 0.02, "", values.astype(object)).tolist()
    return [["sample", *names], *([f"s{index}", *row] for index, row in enumerate(cells, first_label))]


def generate_spectra(rng, start, point_count=None):
    point_count = point_count or choose(rng, 20, 150)
    positions = np.linspace(0, 1, point_count)
    spectra = rng.uniform(0.3, 1, (rng.integers(5, 30), 1)) * np.sin(choose(rng, 5, 40) * positions) ** 2
    spectra = (spectra + rng.normal(0.1, 0.005, spectra.shape)).round(4).tolist()
    axis = (start + choose(rng, 2, 10, 0.5) * np.arange(point_count)).tolist()
    return [["sample", *axis], *([f"s{index}", *row] for index, row in enumerate(spectra))]


def choose_separator(rng):
    return choose(rng, [[]], [["Second season"]], [[], ["Table 2. Roots"], []], [[], [], ["2021"]])


def expect_first_table(rng, rows, following_rows):
    title = choose(rng, [], [["First season"]], [["Table 1. Leaves"], []])
    return Case(encode_rows(rng, title + rows + following_rows), row_count=len(rows) - 1, notes=("tables",))


def generate_tables_with_one_header(rng):
    rows = generate_table(rng, choose(rng, 4, 30, 700))
    return expect_first_table(rng, rows, choose_separator(rng) + generate_table(rng, names=rows[0][1:]))


def generate_tables_with_other_headers(rng):
    rows = generate_table(rng, choose(rng, 4, 30, 700))
    following_rows = generate_table(rng, names=[f"{name} 2" for name in NAMES[: rng.integers(2, 12)]])
    return expect_first_table(rng, rows, choose(rng, [], choose_separator(rng)) + following_rows)


def generate_tables_with_numeric_headers(rng):
    rows = generate_spectra(rng, 400)
    following_rows = generate_spectra(rng, 900, choose(rng, len(rows[0]) - 1, 33))
    return expect_first_table(rng, rows, choose(rng, [], choose_separator(rng)) + following_rows)


def generate_table_with_legend(rng):
    rows = generate_table(rng)
    return expect_first_table(rng, rows, [[], ["Column", "Meaning"], *([name, f"{name} at harvest"] for name in NAMES)])


def generate_pages(rng):
    header, *rows = generate_table(rng, 60)
    kind, lines = rng.integers(3), []
    for page, start in enumerate(range(0, 60, 20), 1):
        title = [[], [[f"Soil report, page {page} of 3"], []], [[f"# exported 2024-03-0{page}"]]][kind]
        lines += [*title, header, *rows[start : start + 20]]
    return Case(encode_rows(rng, lines), header[1:], 60, absent_notes=LAYOUT_NOTES)


def generate_concatenated_spectra(rng):
    rows = generate_spectra(rng, 400)
    return Case(encode_rows(rng, rows + rows), row_count=2 * len(rows) - 2, absent_notes=LAYOUT_NOTES)


def generate_groups_between_blank_lines(rng):
    header, *rows = choose(rng, generate_table(rng, 24), generate_spectra(rng, 400))
    lines = [header, *(line for start in range(0, len(rows), 4) for line in (*rows[start : start + 4], []))]
    return Case(encode_rows(rng, lines), row_count=len(rows), absent_notes=LAYOUT_NOTES)


def generate_ratings_between_blank_lines(rng):
    rows = rng.integers(1, 8, (60, rng.integers(3, 7))).tolist()
    lines = [line for index, row in enumerate(rows) for line in [[]] * (index % 3 == 2) + [[f"s{index}", *row]]]
    return Case(encode_rows(rng, [["sample", *NAMES[: len(rows[0])]], *lines]), row_count=60, absent_notes=LAYOUT_NOTES)


def generate_failed_sample_after_blank_line(rng):
    header, *rows = generate_table(rng, 12, NAMES[:3])
    lines = [header, *rows[:6], [], ["s13", "lost", "broken", "spilt"], *rows[6:]]
    return Case(encode_rows(rng, lines), row_count=13, absent_notes=("tables",))


def generate_settings_above_table(rng):
    settings = [["Instrument", "Reader 2"], ["Temperature", 25], ["Gain", 80], ["Flashes", 10], ["Window", 400, 700]]
    rows = generate_table(rng, 30)
    return Case(encode_rows(rng, [*settings, [], *rows]), rows[0][1:], 30, absent_notes=LAYOUT_NOTES)


def generate_annotation_among_analytes(rng):
    rows = generate_table(rng, 20, [f"S{number}" for number in range(6)])
    rows[0][0] = "Analyte"
    rows.insert(rng.integers(4, 18), choose(rng, ["Donor", *"ABCDEF"], ["Diet", *["fat", "lean"] * 3]))
    return Case(encode_rows(rng, rows), absent_notes=("tables",))


def generate_series(rng):
    header, *rows = generate_table(rng, choose(rng, 12, 90))
    pattern = choose(rng, "{1}/1/{0}", "{0}-{1:02}", "{0}-{1:02}-01", "{0}M{1:02}")
    dates = [pattern.format(1990 + index // 12, index % 12 + 1) for index in range(len(rows))]
    return [["date", *header[1:]], *([date, *row[1:]] for date, row in zip(dates, rows, strict=True))]


def generate_series_with_metadata(rng):
    header, *rows = generate_series(rng)
    count = len(header) - 1
    codes, flags = rng.integers(1, 8, count).tolist(), rng.integers(0, 2, count).tolist()
    identifiers = [f"H15.B{index}" for index in range(count)]
    metadata = choose(
        rng,
        [["Transform:", *codes]],
        [["", *["-"] * count], ["Transform:", *codes]],
        [["factors", *flags], ["transform", *codes]],
        [["Unit:", *["Percent"] * count], ["Multiplier:", *[1] * count], ["Time Period", *identifiers]],
    )
    lines = [header, *metadata, *rows]
    lines = choose(rng, lines, lines, [[*line[1:], line[0]] for line in lines])
    return Case(encode_rows(rng, lines), header[1:], len(rows), notes=("metadata-rows",))


def generate_second_axis(rng):
    header, *rows = generate_spectra(rng, 400)
    axis = np.array(header[1:])
    second_axis = choose(rng, 1e7 / axis, 1239.84 / axis, np.arange(len(axis))).round(4).tolist()
    lines = [header, [choose(rng, "cm-1", "", "energy"), *second_axis], *rows]
    return Case(encode_rows(rng, lines), row_count=len(rows), notes=("metadata-rows",))


def generate_logger_file(rng):
    header, *rows = generate_series(rng)
    count = len(header) - 1
    station = ["TOA5", "Tower", "CR1000", "4821", "CR1000.Std.32", "CPU:met.CR1", "1234", "Hourly"]
    lines = [station, header, ["TS", *["Deg C"] * count], ["", *rng.choice(["Avg", "Smp"], count)], *rows]
    return Case(format_rows(lines), header[1:], len(rows), notes=("metadata-rows",), absent_notes=("class-row",))


def generate_qiime_metadata(rng):
    header, *rows = generate_table(rng)
    lines = [[choose(rng, "#SampleID", "sample-id"), *header[1:]], ["#q2:types", *["numeric"] * len(header[1:])], *rows]
    return Case(format_rows(lines, "\t"), header[1:], len(rows))


def generate_unusual_first_sample(rng):
    header, *rows = generate_table(rng)
    count = len(header) - 1
    first_row = choose(
        rng, ["Blank", *[0] * count], ["Standard", *[100] * count], ["Control", *rng.integers(1, 9, count).tolist()]
    )
    return Case(encode_rows(rng, [header, first_row, *rows]), row_count=len(rows) + 1, absent_notes=LAYOUT_NOTES)


def generate_cumulative_curves(rng):
    values = rng.uniform(0.5, 9, (20, 12)).cumsum(axis=1).round(2).tolist()
    lines = [["sample", *range(10, 130, 10)], *([f"s{index}", *row] for index, row in enumerate(values))]
    return Case(encode_rows(rng, lines), row_count=20, absent_notes=LAYOUT_NOTES)


def generate_answers(rng):
    """Return the names, the question texts and the answers, as numbers or words."""
    count = rng.integers(5, 12)
    scale = choose(rng, [1, 2, 3, 4, 5], ANSWERS, ["Never", 2, 3, 4, "Always"])
    answers = [[scale[code] for code in row] for row in rng.integers(0, 5, (choose(rng, 8, 40), count))]
    questions = [f"How far do you agree?\nStatement about {name}" for name in NAMES[:count]]
    return [f"Q{number}" for number in range(1, count + 1)], questions, answers


def generate_qualtrics_export(rng):
    names, questions, answers = generate_answers(rng)
    fields = ["StartDate", "EndDate", "Finished", "ResponseId"]
    header = choose(rng, fields, ["V1", "V2", "V3", "V4"]) + names
    import_ids = [f'{{"ImportId":"QID{index}"}}' for index in range(len(header))]
    lines = [header, ["Start Date", "End Date", "Finished", "Response ID", *questions], *choose(rng, [], [import_ids])]
    lines += (["2024-03-01 10:00", "2024-03-01 10:09", 1, f"R_{index}", *row] for index, row in enumerate(answers))
    return Case(encode_rows(rng, lines), row_count=len(answers), notes=("metadata-rows",), absent_notes=("class-row",))


def generate_surveymonkey_export(rng):
    names, questions, answers = generate_answers(rng)
    lines = [
        ["Respondent ID", "Collector ID", questions[0], "Please rate these", *[""] * (len(names) - 2)],
        ["", "", "Response", *NAMES[1 : len(names)]],
        *([114000 + 7 * index, 4021, *row] for index, row in enumerate(answers)),
    ]
    return Case(encode_rows(rng, lines), row_count=len(answers), notes=("metadata-rows",), absent_notes=("class-row",))


def generate_form_without_question_row(rng):
    _, questions, answers = generate_answers(rng)
    ages = ["prefer not to say", *rng.integers(18, 70, len(answers) - 1).tolist()]
    lines = [
        ["Timestamp", *questions, "Age"],
        *([f"3/1/2024 10:{index:02}", *row, ages[index]] for index, row in enumerate(answers)),
    ]
    lines = choose(rng, lines, [line[:-1] for line in lines])
    lines = choose(rng, [], [["Staff survey"], []]) + lines
    return Case(encode_rows(rng, lines), row_count=len(answers), absent_notes=(*LAYOUT_NOTES, "class-row", "no-header"))


def generate_matrix(rng):
    size = choose(rng, 4, 7, 12)
    values = rng.normal(size=(40, size)) + rng.normal(size=(40, 1))
    kind = choose(rng, "correlation", "correlation", "covariance", "distance")
    matrix = {
        "correlation": np.corrcoef(values.T),
        "covariance": np.cov(3 * values.T),
        "distance": np.linalg.norm(values[:, None] - values[:, :, None], axis=0),
    }[kind].round(3)
    rows = matrix.tolist()
    if kind == "correlation" and rng.random() < 0.5:
        diagonal = choose(rng, "1", "—")
        rows = [[diagonal if value == 1 else f"{value}{'**' * (value > 0.5)}" for value in row] for row in rows]
    rows = choose(
        rng,
        rows,
        [row[: index + 1] for index, row in enumerate(rows)],
        [[""] * index + row[index:] for index, row in enumerate(rows)],
    )
    lines = [["", *NAMES[:size]], *([name, *row] for name, row in zip(NAMES, rows, strict=False))]
    return Case(encode_rows(rng, lines), refusal=f"{kind} matrix")


def generate_square_table(rng):
    size = choose(rng, 4, 7, 12)
    values = choose(
        rng, rng.random((size, size)).round(3), rng.poisson(3, (size, size)) + 40 * np.eye(size), np.eye(size)
    )
    lines = [["", *NAMES[:size]], *([name, *row] for name, row in zip(NAMES, values.tolist(), strict=False))]
    return Case(encode_rows(rng, lines))


def generate_non_table(rng):
    numbers = rng.random((20, 2)).round(3).tolist()
    points = "".join(f"{x} {y}\n" for x, y in numbers)
    sentences = ["The plots were sown in May, and thinned a month later.", "No rain fell until the end of the summer."]
    return choose(
        rng,
        Case(f"LM=20\n{points}IMAGE=wing.jpg\nID=1\n" * 3, refusal="TPS"),
        Case(">gene 1\nACGTACGTTAGC\nGGCATA\n" * 4, refusal="FASTA"),
        Case("[\n" + ",\n".join(f'  {{"x": {x}, "y": {y}}}' for x, y in numbers) + "\n]", refusal="JSON"),
        Case("<runs>\n" + "".join(f"<run><x>{x}</x></run>\n" for x, _ in numbers) + "</runs>", refusal="XML"),
        Case(f"##TITLE=Ethanol\n##JCAMP-DX=4.24\n##XYDATA=(X++(Y..Y))\n{points}##END=", refusal="JCAMP"),
        Case("".join(f"2024-03-01 10:00:01,123 INFO pump at {x} bar\n" for x, _ in numbers), refusal="a log"),
        Case("\n".join(sentences * 4), refusal="running text"),
    )


def generate_table_like_other_format(rng):
    header, *rows = generate_table(rng, 20)
    first_name, format_label = choose(
        rng,
        ("<TICKER>", str),
        ("[time]", str),
        (">sample", str),
        ("time", "2024-03-01 10:00:01 INFO {}".format),
        ("remark", "this is the plot that we call {} in the field".format),
    )
    lines = [[first_name, *header[1:]], *([format_label(row[0]), *row[1:]] for row in rows)]
    return Case(format_rows(lines, choose(rng, ",", "\t")), header[1:], 20)


KINDS = [
    generate_tables_with_one_header,
    generate_tables_with_other_headers,
    generate_tables_with_numeric_headers,
    generate_table_with_legend,
    generate_series_with_metadata,
    generate_second_axis,
    generate_logger_file,
    generate_qiime_metadata,
    generate_qualtrics_export,
    generate_surveymonkey_export,
    generate_matrix,
    generate_non_table,
]
LOOK_ALIKES = [
    generate_pages,
    generate_concatenated_spectra,
    generate_groups_between_blank_lines,
    generate_ratings_between_blank_lines,
    generate_failed_sample_after_blank_line,
    generate_settings_above_table,
    generate_annotation_among_analytes,
    generate_unusual_first_sample,
    generate_cumulative_curves,
    generate_form_without_question_row,
    generate_square_table,
    generate_table_like_other_format,
]
