"""Questionnaires in words, numbers and labelled codes, and tables of small integers or words that are none."""

import numpy as np
import pandas as pd

from tests.io.corpus.case import Case

AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
SCALES = [
    "|".join(AGREEMENT),
    "Strongly Disagree|Disagree|Agree|Strongly Agree",
    "Strongly disagree|Somewhat disagree|Neither agree nor disagree|Somewhat agree|Strongly agree",
    "Strongly disagree|Disagree|Slightly disagree|Slightly agree|Agree|Strongly agree",
    "Completely disagree|Mostly disagree|Slightly disagree|Undecided|Slightly agree|Mostly agree|Completely agree",
    "Disagree strongly|Disagree a little|Neither agree nor disagree|Agree a little|Agree strongly",
    "Never|Rarely|Sometimes|Often|Always",
    "Never|Almost never|Sometimes|Fairly often|Very often",
    "None of the time|A little of the time|Some of the time|Most of the time|All of the time",
    "Not at all|Several days|More than half the days|Nearly every day",
    "Never|Less than monthly|Monthly|Weekly|Daily or almost daily",
    "Very dissatisfied|Dissatisfied|Neither satisfied nor dissatisfied|Satisfied|Very satisfied",
    "Not at all important|Slightly important|Moderately important|Very important|Extremely important",
    "Not important|Somewhat important|Important|Very important",
    "Extremely unlikely|Somewhat unlikely|Neither likely nor unlikely|Somewhat likely|Extremely likely",
    "Very difficult|Difficult|Neutral|Easy|Very easy",
    "Very inaccurate|Moderately inaccurate|Neither inaccurate nor accurate|Moderately accurate|Very accurate",
    "Definitely not|Probably not|Might or might not|Probably yes|Definitely yes",
    "Poor|Fair|Good|Very good|Excellent",
    "Very poor|Poor|Average|Good|Very good",
    "Very slightly or not at all|A little|Moderately|Quite a bit|Extremely",
    "None at all|A little|A moderate amount|A lot|A great deal",
    "Not at all|To a small extent|To some extent|To a great extent|To a very great extent",
    "None|Mild|Moderate|Severe",
    "Very low|Low|Medium|High|Very high",
    "stimme überhaupt nicht zu|stimme eher nicht zu|teils/teils|stimme eher zu|stimme voll und ganz zu",
    "trifft gar nicht zu|trifft eher nicht zu|trifft eher zu|trifft völlig zu",
    "sehr unzufrieden|unzufrieden|weder noch|zufrieden|sehr zufrieden",
    "nie|selten|manchmal|oft|immer",
    "Pas du tout d'accord|Plutôt pas d’accord|Ni d'accord ni pas d'accord|Plutôt d'accord|Tout à fait d'accord",
    "Très insatisfait(e)|Plutôt insatisfait(e)|Plutôt satisfait(e)|Très satisfait(e)",
    "Totalmente en desacuerdo|En desacuerdo|Ni de acuerdo ni en desacuerdo|De acuerdo|Totalmente de acuerdo",
    "Nunca|Casi nunca|A veces|Casi siempre|Siempre",
    "Nada|Poco|Algo|Bastante|Mucho",
    "Per niente d'accordo|Poco d'accordo|Abbastanza d'accordo|Molto d'accordo",
    "Discordo totalmente|Discordo parcialmente|Não concordo nem discordo|Concordo parcialmente|Concordo totalmente",
    "Helemaal mee oneens|Mee oneens|Neutraal|Mee eens|Helemaal mee eens",
]
_NON_ANSWERS = ["Don't know", "Prefer not to say", "Not applicable", "N/A", "", "weiß nicht"]
_BOOKKEEPING = [
    ("StartDate|ResponseId", "Status|Progress|Duration (in seconds)|Finished|Q3_First Click|Q3_Click Count|FL_9_DO_Q2"),
    ("Respondent ID|Start Date", "Collector ID"),
    ("Timestamp|Anything else to tell us?", "Total score"),
    ("Start time|Completion time", "Total points|Points - Capital of Peru"),
    ("submitdate|startlanguage", "lastpage|seed|interviewtime|groupTime12|G01Q03Time"),
    ("record_id", "baseline_complete|redcap_repeat_instance"),
    ("QUESTNNR|STARTED", "TIME001|TIME_SUM|FINISHED|LASTPAGE|MAXPAGE|MISSING|MISSREL|TIME_RSI"),
    ("lfdn", "dispcode|lastpage|quality|duration|rts4711|c_0001"),
    ("_uuid|_submission_time", "_gps_altitude|_gps_precision|__version__"),
]


def generate_codes(rng, point_count=5, row_count=None, item_count=None, prefix="Q"):
    """Return correlated items with codes from 1 to `point_count`, of which some are reverse-keyed."""
    row_count, item_count = row_count or rng.integers(50, 150), item_count or rng.integers(6, 16)
    signs = rng.choice([1, 1, 1, -1], item_count)
    latent = rng.standard_normal((row_count, 1)) * signs + rng.normal(
        rng.uniform(-0.3, 0.3, item_count), 0.8, (row_count, item_count)
    )
    codes = np.digitize(latent, np.linspace(-1.4, 1.4, point_count - 1)) + 1
    return pd.DataFrame(codes, columns=[f"{prefix}{number + 1}" for number in range(item_count)])


def convert_to_answers(codes, answers):
    return codes.map(lambda code: answers[code - 1])


def _generate_demographics(rng, row_count):
    columns = {"age": rng.integers(18, 70, row_count), "gender": rng.integers(1, 3, row_count)}
    return pd.DataFrame(columns | {"Education level": rng.integers(1, 5, row_count)})


def _generate_measurements(rng, row_count, names=("pH", "sugar", "acidity", "viscosity", "ash")):
    return pd.DataFrame(rng.lognormal(3, 0.4, (row_count, len(names))).round(2), columns=names)


def _build_case(items, *frames, **expectations):
    """`items` holds the expected values, and `frames` the file's columns."""
    content = pd.concat(frames, axis=1).to_csv(index=False)
    return Case(content, list(items), len(items), items.to_numpy(float), **expectations)


def generate_word_answers(rng):
    answers = rng.choice(SCALES).split("|")
    codes = generate_codes(rng, len(answers))
    codes["Q2"] = codes["Q2"].replace(2, 1)  # an answer that nobody gave in one column
    spellings = [str, str, str, str.lower, str.upper, "{} ".format]
    words = convert_to_answers(codes, answers).map(lambda word: spellings[rng.integers(6)](word))
    is_missing = rng.random(codes.shape) < 0.03
    words = words.mask(is_missing, rng.choice(_NON_ANSWERS))
    return _build_case(codes.mask(is_missing), _generate_demographics(rng, len(codes)), words, notes=("answers",))


def generate_several_scales(rng):
    seven_points = [*AGREEMENT[:2], "Somewhat disagree", "Neutral", "Somewhat agree", *AGREEMENT[3:]]
    scales = {"A": AGREEMENT, "B": seven_points, "C": SCALES[6].split("|")}
    blocks = {prefix: generate_codes(rng, len(answers), 120, 5, prefix) for prefix, answers in scales.items()}
    numbers = generate_codes(rng, 10, 120, 4, "D")
    words = [convert_to_answers(blocks[prefix], answers) for prefix, answers in scales.items()]
    consent = pd.DataFrame({"consent": rng.choice(["Yes", "No"], 120), "minutes": rng.integers(3, 90, 120)})
    return _build_case(pd.concat([*blocks.values(), numbers], axis=1), consent, *words, numbers)


def generate_numbered_answers(rng):
    template = rng.choice(["{} - {}", "{}. {}", "({}) {}", "{}={}", "{1} ({0})", "{} ({})", "{} {}", "{1} - {0}"])
    labels = rng.choice(["kylmä viileä haalea lämmin kuuma", "bland mild tangy sharp fiery"]).split()
    answers, codes = [template.format(code, label) for code, label in enumerate(labels, 1)], generate_codes(rng)
    is_missing = rng.random(codes.shape) < 0.03
    words = convert_to_answers(codes, answers).mask(is_missing, template.format(9, "Don't know"))
    return _build_case(codes.mask(is_missing), words, notes=("answers",))


def generate_worded_ends(rng):
    ends = [("1 - Not at all", "5 - Very"), ("Not at all", "Very much"), ("Strongly agree", "Strongly disagree")]
    (first, last), codes = ends[rng.integers(3)], generate_codes(rng, row_count=150)
    return _build_case(codes, _generate_demographics(rng, 150), convert_to_answers(codes, [first, 2, 3, 4, last]))


def generate_binary_answers(rng):
    answers, codes = rng.choice(["No|Yes", "FALSE|TRUE", "nein|ja", "N|Y", "Non|Oui"]), generate_codes(rng, 2)
    return _build_case(
        codes - 1, _generate_demographics(rng, len(codes)), convert_to_answers(codes, answers.split("|"))
    )


def generate_binary_items_with_background(rng):
    """A test that is scored 0 and 1, or yes and no under any names, with an age, a duration and a total."""
    codes = generate_codes(rng, 2, item_count=rng.integers(8, 16)) - 1
    cells = codes
    if rng.random() < 0.6:
        if rng.random() < 0.5:
            codes.columns = [f"likes {letter}" for letter in "abcdefghijklmnop"[: codes.shape[1]]]
        cells = convert_to_answers(codes + 1, ["No", "Yes"])
    duration_name = str(rng.choice(["duration", "Time taken (s)", "minutes", "completion_time"]))
    background = {"age": rng.integers(18, 70, len(codes)), duration_name: rng.gamma(9, 30, len(codes)).round(1)}
    return _build_case(codes, pd.DataFrame(background), cells, pd.DataFrame({"total": codes.sum(axis=1)}))


def generate_few_items_in_unknown_wording(rng):
    codes = generate_codes(rng, row_count=150, item_count=rng.integers(3, 6))
    return _build_labelled_case(rng, codes, ["kylmä", "viileä", "haalea", "lämmin", "kuuma"], codes, notes=("answers",))


def _build_labelled_case(rng, codes, labels, variables, *frames, **expectations):
    """Write `frames`, and `codes` with `labels` from 1 as value labels or as numbered options."""
    import pyreadstat

    if rng.random() < 0.5:
        options = [f"{code} - {label}" for code, label in enumerate(labels, 1)]
        return _build_case(variables, *frames, convert_to_answers(codes, options), **expectations)
    frame = pd.concat([*frames, codes], axis=1)
    value_labels = {name: dict(enumerate(labels, 1)) for name in codes}
    return Case(
        lambda path: pyreadstat.write_sav(frame, str(path), variable_value_labels=value_labels),
        list(variables),
        **expectations,
    )


def generate_numeric_items(rng):
    point_count, row_count = rng.choice([4, 5, 6, 7]), rng.integers(60, 200)
    codes = generate_codes(rng, point_count, row_count) - rng.choice([0, 0, 1, (point_count + 1) // 2])
    codes = codes.mask(rng.random(codes.shape) < 0.02)
    scores = {"optimism": codes.sum(axis=1), "OPT": codes.mean(axis=1), "wt": rng.gamma(9, 0.1, row_count)}
    return _build_case(codes, _generate_demographics(rng, row_count), codes, pd.DataFrame(scores))


def generate_labelled_items(rng):
    import pyreadstat

    answers = rng.choice([*SCALES, "bland|mild|tangy|sharp|fiery", "cold||||||warm"]).split("|")
    codes = generate_codes(rng, len(answers))
    is_missing = rng.random(codes.shape) < 0.05
    frame = codes.mask(is_missing, rng.choice([8, -1], codes.shape)).join(_generate_demographics(rng, len(codes)))
    frame["party"], frame["total"] = rng.integers(1, 5, len(codes)), codes.sum(axis=1)
    frame["transport"] = rng.choice([1, 2, 7], len(codes))
    item_labels = {code: label for code, label in enumerate(answers, 1) if label} | {8: "Don't know", -1: "Refused"}
    labels = dict.fromkeys(codes, item_labels) | {
        "gender": {1: "male", 2: "female"},
        "party": dict(enumerate(["Greens", "Liberals", "Labour", "Other"], 1)),
        "transport": {1: "car", 2: "bicycle", 7: "other"},
    }
    write = pyreadstat.write_sav if rng.random() < 0.5 else pyreadstat.write_dta
    frame = frame.rename(columns={"Education level": "educ"})
    return Case(
        lambda path: write(frame, str(path), variable_value_labels=labels),
        list(codes),
        values=codes.mask(is_missing).to_numpy(float),
        notes=("answers", "non-answers"),
    )


def generate_tool_export(rng):
    text_names, number_names = (names.split("|") for names in _BOOKKEEPING[rng.integers(len(_BOOKKEEPING))])
    items = generate_codes(rng, rng.choice([5, 101]), prefix="v_")
    items -= items.max(axis=None) > 5  # a slider starts at 0
    texts = pd.DataFrame({name: [f"r{row}x" for row in range(len(items))] for name in text_names})
    numbers = pd.DataFrame({name: rng.integers(1, rng.choice([5, 100, 900]), len(items)) for name in number_names})
    return _build_case(items, texts, numbers, items, _generate_demographics(rng, len(items)))


def generate_unknown_words(rng):
    measurements = _generate_measurements(rng, 80, ["height", "mass"])
    words = convert_to_answers(generate_codes(rng, 4, 80), ["meh", "nice", "lovely", "smashing"])
    return _build_case(measurements, measurements, words, notes=("answer-order",))


def _build_look_alike(*frames):
    """Every numeric column of `frames` is expected to be a variable."""
    numbers = pd.concat(frames, axis=1).select_dtypes("number")
    return _build_case(numbers, *frames, absent_notes=("answers", "non-answers", "beside-items"))


def _build_species_case(species, environment):
    return _build_case(species, species, environment, absent_notes=("answers", "non-answers", "beside-items"))


def generate_sparse_counts(rng):
    counts = pd.DataFrame(rng.poisson(rng.uniform(0.1, 1.2, 25), (rng.integers(25, 200), 25))).add_prefix("sp")
    return _build_species_case(counts, _generate_measurements(rng, len(counts), ["depth", "salinity"]))


def generate_dense_counts(rng):
    counts = pd.DataFrame(rng.poisson(rng.uniform(2, 9, 12), (rng.integers(25, 120), 12))).add_prefix("taxon_")
    return _build_look_alike(counts, _generate_measurements(rng, len(counts), ["depth"]))


def generate_cover_classes(rng):
    classes = rng.choice(6, (rng.integers(25, 90), 20), p=[0.55, 0.15, 0.1, 0.08, 0.07, 0.05])
    return _build_species_case(
        pd.DataFrame(classes).add_prefix("sp"), _generate_measurements(rng, len(classes), ["slope"])
    )


def generate_sensory_panel(rng):
    ratings = generate_codes(rng, 9, rng.integers(8, 60), 7)
    ratings.columns = ["sweet", "sour", "bitter", "fruity", "body", "colour", "aftertaste"]
    return _build_look_alike(_generate_measurements(rng, len(ratings)), ratings)


def generate_integer_measurements(rng):
    counts = rng.normal(rng.uniform(5, 14, 9), 1, (rng.integers(30, 120), 9)).round().astype(int)
    return _build_look_alike(
        pd.DataFrame(counts).add_prefix("rays"), _generate_measurements(rng, len(counts), ["mass"])
    )


def generate_genotypes(rng):
    genotypes = pd.DataFrame(rng.binomial(2, rng.uniform(0.2, 0.8, 30), (60, 30))).add_prefix("rs")
    return _build_look_alike(genotypes, _generate_measurements(rng, 60, ["yield", "protein"]))


def generate_groups_beside_measurements(rng):
    """Yes and no, levels of treatments, one rating, doses and numbered groups."""
    levels = [
        *[["Yes", "No"]] * rng.integers(1, 4),
        *[["low", "medium", "high"]] * rng.integers(0, 4),
        ["Poor", "Fair", "Good"],
        *[["1 mg", "2 mg", "5 mg"], ["Site 1", "Site 2", "Site 3"], ["1 day", "2 days", "3 days"]] * 3,
    ]
    groups = pd.DataFrame(
        {f"factor {letter}": rng.choice(words, 40) for letter, words in zip("abcdefghijklmnop", levels, strict=False)}
    )
    return _build_look_alike(_generate_measurements(rng, 40, ["mean size", "total N", "weight", "ash"]), groups)


def generate_flags_beside_measurements(rng):
    """A clinical or product table, whose flags outnumber its measurements."""
    row_count, names = rng.integers(15, 150), ["systolic", "pulse", "albumin"][: rng.integers(1, 4)]
    measurements = _generate_measurements(rng, row_count, names).round(rng.choice([0, 2]))
    measurements["age"] = rng.integers(18, 90, row_count)
    flag_names = ["died", "cancer", "renal", "smoker", "cpr", "covid19", "fracture", "coma"]
    codes = pd.DataFrame(rng.integers(1, 3, (row_count, len(flag_names))), columns=flag_names)
    if rng.random() < 0.5:
        return _build_labelled_case(rng, codes, ["No", "Yes"], measurements, measurements, absent_notes=("answers",))
    return _build_look_alike(measurements, convert_to_answers(codes, rng.choice(["No|Yes", "FALSE|TRUE"]).split("|")))


def generate_nominal_questions(rng):
    """Ranked choices of party, the parties of relatives, or unrelated choices."""
    parties = ["Greens", "Liberals", "Labour", "Pirates", "Farmers", "Unionists", "Centre"][: rng.integers(4, 8)]
    row_count, kind = rng.integers(100, 300), rng.choice(["ranked", "related", "unrelated"])
    shape = row_count, rng.integers(3, 5 if kind == "unrelated" else len(parties) + 1)
    codes = rng.integers(len(parties), size=shape)
    if kind == "ranked":
        codes = rng.random((row_count, len(parties))).argsort(axis=1)[:, : shape[1]]
    elif kind == "related":
        codes = np.where(rng.random(shape) < 0.7, codes[:, :1], codes)
    measurements = _generate_measurements(rng, row_count, ["height", "mass"])
    codes = pd.DataFrame(codes + 1).add_prefix("party")
    return _build_labelled_case(rng, codes, parties, measurements, measurements, absent_notes=("answers",))


def generate_checkboxes(rng):
    options = {f"box {option}": rng.choice([option, "Not selected"], 100, p=[0.04, 0.96]) for option in "ABCDEFG"}
    measurements = _generate_measurements(rng, 100)
    return _build_case(measurements, measurements, pd.DataFrame(options), absent_notes=("answers", "answer-order"))


def generate_process_log(rng):
    """Names that a survey tool also uses."""
    names = ["Progress", "Status", "quality", "seed", "Score"]
    return _build_look_alike(
        pd.DataFrame({"Timestamp": [f"t{row}x" for row in range(30)]}), _generate_measurements(rng, 30, names)
    )


KINDS = [
    generate_word_answers,
    generate_several_scales,
    generate_numbered_answers,
    generate_worded_ends,
    generate_binary_answers,
    generate_binary_items_with_background,
    generate_few_items_in_unknown_wording,
    generate_numeric_items,
    generate_labelled_items,
    generate_tool_export,
    generate_unknown_words,
]
LOOK_ALIKES = [
    generate_sparse_counts,
    generate_dense_counts,
    generate_cover_classes,
    generate_sensory_panel,
    generate_integer_measurements,
    generate_genotypes,
    generate_groups_beside_measurements,
    generate_flags_beside_measurements,
    generate_nominal_questions,
    generate_checkboxes,
    generate_process_log,
]
