"""Feature tables as programs export them, and tables of samples in rows that resemble them."""

from string import ascii_uppercase

import numpy as np
import pandas as pd

from tests.io.corpus.case import Case

METABOLITES = [
    *("Alanine", "Glucose", "Lactate", "Citric acid", "Valine", "Choline", "Creatinine"),
    *("Fumarate", "Glycerol", "Taurine", "Urea", "Succinate", "Uridine", "Sucrose"),
]
GENERA, EPITHETS = (
    ["Carex", "Poa", "Festuca", "Juncus", "Salix", "Viola"],
    ["nigra", "annua", "rubra", "effusus", "repens"],
)


def generate_sample_names(rng):
    groups = [("ctl", "trt"), ("WT", "KO", "het"), ("Day0", "Day7"), ("liver", "heart")][rng.integers(4)]
    mark, count = rng.choice(["_", "-", " ", "_rep"]), rng.integers(2, 6)
    return [f"{group}{mark}{number + 1}" for group in groups for number in range(count)]


def generate_amounts(rng, sample_count, feature_count=None, level=8):
    """Return amounts of shape (features, samples) whose rows span decades."""
    shape = feature_count or int(rng.choice([25, 60, 400])), sample_count
    return (
        np.exp(rng.normal(level, 2, (shape[0], 1)) + rng.normal(0, 0.2, shape[1]) + rng.normal(0, 0.4, shape)).round(2)
        + 1
    )


def remove_cells(rng, values, fraction=0.05):
    return np.where(rng.random(values.shape) < fraction, np.nan, values)


def generate_symbols(rng, count):
    return [f"{''.join(rng.choice(list(ascii_uppercase), 3))}{index + 1}" for index in range(count)]


def format_table(*parts, sep="\t", **options):
    """Join `parts` side by side. Each is a dict of columns, or a pair of headings and a matrix."""
    frames = [
        pd.DataFrame(part) if isinstance(part, dict) else pd.DataFrame(part[1], columns=part[0]) for part in parts
    ]
    return pd.concat(frames, axis=1).to_csv(sep=sep, index=False, lineterminator="\n", **options)


def build_case(content, features, samples, values):
    return Case(content, list(map(str, features)), len(samples), values.T, samples, ("transposed",))


def generate_gene_counts(rng):
    samples = generate_sample_names(rng)
    counts = generate_amounts(rng, len(samples), level=4).astype(int)
    genes = [
        [f"ENSMUSG{index * 13:011}.2" for index in range(len(counts))],
        [f"AT1G{index * 10 + 1010:05}" for index in range(len(counts))],
        generate_symbols(rng, len(counts)),
    ][rng.integers(3)]
    extra = [[], ["__no_feature", "__ambiguous", "__not_aligned"], ["N_unmapped", "N_noFeature"]][
        kind := rng.integers(3)
    ]
    rows = [*zip(genes, counts, strict=True), *((name, rng.integers(1e5, 1e7, len(samples))) for name in extra)]
    rows = rows[-2:] + rows[:-2] if kind == 2 else rows
    content = format_table(
        {rng.choice(["", "gene_id", "ID"]): [name for name, _ in rows]},
        (samples, [cells for _, cells in rows]),
        sep=rng.choice([",", "\t"]),
    )
    return build_case(content, genes, samples, counts)


def generate_logged_expression(rng):
    samples = [f"GSM{rng.integers(1e5) * 100 + index}" for index in range(rng.integers(3, 40))]
    values = remove_cells(rng, np.log2(generate_amounts(rng, len(samples))).round(3))
    probes = [f"{200_000 + index}_{rng.choice(['at', 's_at'])}" for index in range(len(values))]
    return build_case(
        format_table({rng.choice(["ID_REF", "probe", ""]): probes}, (samples, values)), probes, samples, values
    )


def generate_feature_counts(rng):
    samples = generate_sample_names(rng)
    counts = generate_amounts(rng, len(samples), level=4).astype(int)
    genes, starts = [f"g{index}" for index in range(len(counts))], rng.integers(1e3, 1e7, len(counts))
    lengths, has_exons = rng.integers(200, 9000, len(counts)), rng.random() < 0.5
    positions = {"Start": starts, "End": starts + lengths}
    positions = {
        name: [f"{item};{item + 99}" for item in items] if has_exons else items for name, items in positions.items()
    }
    path = rng.choice(["/data/bam/{}.sorted.bam", "star/{}/Aligned.sortedByCoord.out.bam"])
    content = format_table(
        {"Geneid": genes, "Chr": "chr1", **positions, "Strand": "+", "Length": lengths},
        ([path.format(name) for name in samples], counts),
    )
    return build_case(f"# Program:featureCounts v2\n{content}", genes, samples, counts)


def generate_counts_with_statistics(rng):
    samples = generate_sample_names(rng)
    counts = generate_amounts(rng, len(samples), level=5).astype(int)
    genes, count = generate_symbols(rng, len(counts)), len(counts)
    statistics = {
        "baseMean": counts.mean(axis=1),
        "log2FoldChange": rng.normal(size=count),
        "pvalue": rng.random(count),
        "padj": rng.random(count),
    }
    return build_case(
        format_table({"Gene": genes}, statistics, (samples, counts), {"empty": [np.nan] * count}),
        genes,
        samples,
        counts,
    )


def generate_maxquant(rng):
    samples, has_lfq = generate_sample_names(rng), rng.random() < 0.6
    intensities, lfq = (remove_cells(rng, generate_amounts(rng, len(samples), 50, 17)) for _ in range(2))
    proteins = [f"Q{index + 10_000};P{index + 20_000}" for index in range(48)] + ["REV__Q1", "CON__P2"]
    content = format_table(
        {
            "Protein IDs": proteins,
            "Gene names": generate_symbols(rng, 50),
            "Mol. weight [kDa]": rng.uniform(9, 200, 50),
        },
        ([f"Unique peptides {name}" for name in samples], rng.integers(0, 30, lfq.shape)),
        {"Intensity": np.nansum(intensities, axis=1)},
        ([f"Intensity {name}" for name in samples], np.nan_to_num(intensities)),
        ([f"LFQ intensity {name}" for name in samples], np.nan_to_num(lfq) * has_lfq),
        {"Only identified by site": ["+"] + [""] * 49, "Reverse": [""] * 48 + ["+", ""], "id": range(50)},
    )
    return build_case(content, proteins[1:48], samples, (lfq if has_lfq else intensities)[1:48])


def generate_fragpipe(rng):
    samples = generate_sample_names(rng)
    lfq = remove_cells(rng, generate_amounts(rng, len(samples), level=15))
    accessions = [f"P{index + 10_000}" for index in range(len(lfq))]
    proteins, spectra = [f"sp|{name}|X_HUMAN" for name in accessions], rng.integers(0, 40, lfq.shape)
    content = format_table(
        {
            "Protein": proteins,
            "Protein ID": accessions,
            "Entry Name": "X_HUMAN",
            "Combined Spectral Count": spectra.sum(axis=1),
        },
        ([f"{name} Spectral Count" for name in samples], spectra),
        ([f"{name} Intensity" for name in samples], np.nan_to_num(lfq) * 1.5),
        ([f"{name} MaxLFQ Intensity" for name in samples], np.nan_to_num(lfq)),
    )
    return build_case(content, proteins, samples, lfq)


def generate_dia_matrix(rng):
    samples = generate_sample_names(rng)
    values = remove_cells(rng, generate_amounts(rng, len(samples)), 0.15)
    proteins, genes = [f"O{index + 10_000}" for index in range(len(values))], generate_symbols(rng, len(values))
    if rng.random() < 0.5:
        leading = {"Protein.Group": proteins, "Genes": genes, "N.Sequences": rng.integers(1, 30, len(values))}
        content = format_table(leading, ([rf"D:\runs\2024\{name}.raw" for name in samples], values))
    else:
        headings = [f"[{number}] {name}.raw.PG.Quantity" for number, name in enumerate(samples, 1)]
        content = format_table(
            {"PG.ProteinGroups": proteins, "PG.Genes": genes},
            (headings, values),
            na_rep=rng.choice(["Filtered", "NaN"]),
        )
    return build_case(content, proteins, samples, values)


def generate_peak_table(rng):
    samples = generate_sample_names(rng)
    areas = generate_amounts(rng, len(samples), level=11)
    masses, times, count = (
        rng.uniform(80, 900, len(areas)).round(4),
        rng.uniform(1, 900, len(areas)).round(1),
        len(areas),
    )
    if rng.random() < 0.5:
        features = np.cumsum(rng.integers(1, 9, count))
        leading = {
            "row ID": features,
            "row m/z": masses,
            "row retention time": times,
            "correlation group ID": rng.integers(1, 50, count),
        }
        headings = [f"{name}.mzML Peak area" for name in samples]
    else:
        features, headings = [f"FT{index + 1:04}" for index in range(count)], samples
        leading = {
            "": features,
            "mzmed": masses,
            "mzmin": masses - 0.01,
            "mzmax": masses + 0.01,
            "rtmed": times,
            "rtmin": times - 1,
            "rtmax": times + 1,
        }
        leading |= {name: rng.integers(0, len(samples) // 2 + 1, count) for name in ("npeaks", "treated", "control")}
    return build_case(format_table(leading, (headings, areas), sep=","), features, samples, areas)


def generate_named_metabolites(rng):
    samples = generate_sample_names(rng)
    values = remove_cells(rng, generate_amounts(rng, len(samples), len(METABOLITES), 3))
    content = format_table(
        {rng.choice(["Metabolite", "Compound", "", "name"]): METABOLITES}, (samples, values), sep=","
    )
    return build_case(content, METABOLITES, samples, values)


def generate_taxon_table(rng):
    samples = generate_sample_names(rng)
    counts = generate_amounts(rng, len(samples), 30, 2).astype(int) * (rng.random((30, len(samples))) < 0.5)
    lineages = [f"k__Bacteria;p__P{index % 4};g__G{index}" for index in range(30)]
    taxa, heading, trailing = [
        ([rng.bytes(16).hex() for _ in range(30)], "#OTU ID", {"taxonomy": lineages}),
        ([f"ASV{index + 1}" for index in range(30)], "", {}),
        (lineages, "Taxon", {}),
        ([f"{genus} {epithet}" for genus in GENERA for epithet in EPITHETS], rng.choice(["Species", ""]), {}),
    ][rng.integers(4)]
    return build_case(format_table({heading: taxa}, (samples, counts), trailing), taxa, samples, counts)


def generate_mothur(rng):
    taxa, counts = [f"Otu{index + 1:04}" for index in range(80)], rng.negative_binomial(0.3, 0.02, (12, 80))
    content = format_table(
        {"label": 0.03, "Group": [f"F3D{index}" for index in range(12)], "numOtus": 80}, (taxa, counts)
    )
    return Case(content, taxa, 12, counts, absent_notes=("transpose",))


def build_look_alike(labels, headings, values):
    content = format_table(labels, (headings, values), sep=",")
    return Case(content, headings, len(values), absent_notes=("transpose",))


def generate_sensors(rng):
    count, headings = int(rng.choice([40, 600])), [f"{room}_{number}" for room in ("in", "out") for number in (1, 2, 3)]
    times = pd.date_range("2024-01-01", periods=count, freq="h")
    return build_look_alike({"": times}, headings, generate_amounts(rng, 6, count, 3))


def generate_yearly_totals(rng):
    values = generate_amounts(rng, 8, int(rng.choice([30, 250])))
    headings = [f"{prefix}{year}" for prefix in rng.choice(["", "gdp_"], 1) for year in range(2010, 2018)]
    return build_look_alike({"name": [f"Region {index}" for index in range(len(values))]}, headings, values)


def generate_specimens(rng):
    count = int(rng.choice([20, 30]))
    sizes = (
        np.exp(rng.normal(3, rng.choice([0.3, 1.5]), (count, 1)) + rng.normal(0, 0.05, (count, 5)))
        * rng.uniform(0.7, 1.5, 5)
    ).round(2)
    species = [f"{genus} {epithet}" for genus in GENERA for epithet in EPITHETS][:count]
    labels = [
        {"Species": species},
        {"Taxon": species},
        {"id": [f"MVZ{index}" for index in range(count)], "Lineage": "north"},
    ]
    return build_look_alike(labels[rng.integers(3)], ["length", "width", "depth", "girth", "span"], sizes)


def generate_patients_with_accession_like_ids(rng):
    values = rng.normal(100, 15, (40, 6)).round(1)
    headings = [f"visit_{number}" for number in range(1, 7)]
    return build_look_alike({"Patient ID": [f"P{index:05}" for index in range(40)]}, headings, values)


def generate_compound_properties(rng):
    values = (rng.lognormal(0, 0.3, (len(METABOLITES), 4)) * [180, 2, 0.01, 40]).round(4)
    return build_look_alike({"Compound": METABOLITES}, ["molar volume", "logP", "solubility", "polar surface"], values)


def generate_samples_by_genes(rng):
    counts = generate_amounts(rng, int(rng.choice([8, 150])), 30, 4).astype(int).T
    headings = generate_symbols(rng, 30) if rng.random() < 0.5 else [f"ENSG{index:011}" for index in range(30)]
    return build_look_alike(
        {"": [f"{rng.choice(['WT', 'KO'])}{index}" for index in range(len(counts))]}, headings, counts
    )


def generate_repeated_measures(rng):
    values = (rng.normal(50, 12, (60, 1)) + rng.normal(0, 2, (60, 6))).round(1)
    headings = [f"{phase}_{number}" for phase in ("pre", "post") for number in (1, 2, 3)]
    return build_look_alike({"code": [f"A{index}" for index in range(60)]}, headings, values)


KINDS = [
    generate_gene_counts,
    generate_logged_expression,
    generate_feature_counts,
    generate_counts_with_statistics,
    generate_maxquant,
    generate_fragpipe,
    generate_dia_matrix,
    generate_peak_table,
    generate_named_metabolites,
    generate_taxon_table,
    generate_mothur,
]
LOOK_ALIKES = [
    generate_sensors,
    generate_yearly_totals,
    generate_specimens,
    generate_patients_with_accession_like_ids,
    generate_compound_properties,
    generate_samples_by_genes,
    generate_repeated_measures,
]
