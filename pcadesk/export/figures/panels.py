"""What the panels of a figure share: legends, limits and the caption."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from string import ascii_uppercase
from typing import NamedTuple

from pcadesk.core.formatting import format_sentence
from pcadesk.plots.drawing.spec import Axis, ColourScale, Legend, LegendPlacement, PlotSpec

_MIN_RANGE_OVERLAP = 0.6  # as a fraction of the union; panels with less are zoomed differently on purpose


class LegendGroup(NamedTuple):
    """The legends and the colour bar that are drawn together."""

    panel_index: int  # of the first panel that they describe
    legends: Sequence[Legend]
    colour_scale: ColourScale | None
    placement: LegendPlacement
    can_be_inside: bool
    is_shared: bool = False  # they are the legends of several panels, so they go outside the whole grid


def get_panel_letter(index: int) -> str:
    return ascii_uppercase[index]


def _build_identity(section: Legend | ColourScale) -> Hashable:
    """Return a value that is equal for legends or colour bars that look the same."""
    if isinstance(section, ColourScale):
        return section.title, tuple(section.palette), section.low, section.high, section.log_threshold
    return section.title, *((e.text, e.colour, e.shape, e.is_hollow, e.size) for e in section.entries)


def _list_sections(spec: PlotSpec) -> list[Legend | ColourScale]:
    if spec.legend_placement.position == "none":
        return []
    legends = [replace(legend, entries=[e for e in legend.entries if not e.is_hidden]) for legend in spec.legends]
    return [*(legend for legend in legends if legend.entries), *filter(None, [spec.colour_scale])]


def _merge_strip_legends(specs: Sequence[PlotSpec]) -> list[PlotSpec]:
    """Replace the legend of a heat map's strip with another plot's legend of the same groups and colours."""

    def list_colours(legend: Legend) -> set[tuple[str, str]]:
        return {(entry.label or entry.text, entry.colour) for entry in legend.entries if not entry.is_hidden}

    others = [item for spec in specs if not spec.has_heat_map for item in _list_sections(spec)]

    def find_equivalent(legend: Legend) -> Legend:
        candidates = (item for item in others if isinstance(item, Legend) and item.title == legend.title)
        return next((item for item in candidates if list_colours(legend) <= list_colours(item)), legend)

    return [
        replace(spec, legends=list(map(find_equivalent, spec.legends))) if spec.has_heat_map else spec for spec in specs
    ]


def group_legends(specs: Sequence[PlotSpec]) -> list[LegendGroup]:
    """Group the distinct legends and colour bars of `specs`, so that each is drawn once.

    If all panels with legends have one in common, there is a single group. Otherwise each legend goes with the first
    panel that has it. A title lists the letters of its panels where its position does not tell them.
    """
    specs = _merge_strip_legends(specs)
    sections = [{_build_identity(section): section for section in _list_sections(spec)} for spec in specs]
    indices = [index for index, panel_sections in enumerate(sections) if panel_sections]
    distinct = {identity: section for index in indices for identity, section in sections[index].items()}
    users = {identity: [index for index in indices if identity in sections[index]] for identity in distinct}
    is_common = [user_indices == indices for user_indices in users.values()]
    main_index = min(indices, key=lambda index: specs[index].legend_placement.position == "auto", default=0)
    is_shared = (
        len(indices) > 1
        and (all if specs[main_index].legend_placement.position == "inside" else any)(is_common)
        and sum(isinstance(section, ColourScale) for section in distinct.values()) <= 1
    )
    panel_sections: dict[int, list[Legend | ColourScale]] = {}
    for identity, section in distinct.items():
        if users[identity] != indices if is_shared else len(users[identity]) > 1:
            letters = ", ".join(map(get_panel_letter, users[identity]))
            section = replace(section, title=f"{section.title} ({letters})".strip())
        panel_sections.setdefault(main_index if is_shared else users[identity][0], []).append(section)
    return [_build_group(specs[index], index, own, is_shared) for index, own in panel_sections.items()]


def _build_group(spec: PlotSpec, index: int, sections: list[Legend | ColourScale], is_shared: bool) -> LegendGroup:
    can_be_inside = not spec.has_heat_map  # a heat map has no empty area
    return LegendGroup(
        index,
        [section for section in sections if isinstance(section, Legend)],
        next((section for section in sections if isinstance(section, ColourScale)), None),
        spec.legend_placement if can_be_inside or spec.legend_placement.position != "inside" else LegendPlacement(),
        can_be_inside,
        is_shared,
    )


def _are_comparable(first: Axis, second: Axis) -> bool:
    overlap = min(first.high, second.high) - max(first.low, second.low)
    union = max(first.high, second.high) - min(first.low, second.low)
    return (
        (first.title, first.is_inverted) == (second.title, second.is_inverted)
        and not any(axis.categories is not None or axis.is_hidden for axis in (first, second))
        and overlap >= _MIN_RANGE_OVERLAP * union
    )


def group_comparable_panels(specs: Sequence[PlotSpec]) -> list[list[int]]:
    """Partition the indices of `specs` into those of the same plot and axes, which get the same limits."""
    groups: list[list[int]] = []
    for index, spec in enumerate(specs):
        for group in groups:
            first = specs[group[0]]
            is_same_plot = (first.title, first.has_equal_aspect) == (spec.title, spec.has_equal_aspect)
            if is_same_plot and _are_comparable(first.x, spec.x) and _are_comparable(first.y, spec.y):
                group.append(index)
                break
        else:
            groups.append([index])
    return groups


def join_panel_texts(texts: Sequence[str]) -> str:
    """Join one text for each panel as "(A) … (B, C) …". A text that all panels have needs no letters."""
    if len(set(texts)) == 1:
        return texts[0]
    letters = {text: [get_panel_letter(index) for index, other in enumerate(texts) if other == text] for text in texts}
    return " ".join(f"({', '.join(letters[text])}) {text}" for text in letters if text)


def list_captions(specs: Sequence[PlotSpec]) -> list[str]:
    """Return the distinct non-empty captions, longest first: with `transform_caption`, and without it."""
    caption = join_panel_texts([format_sentence(spec.caption) for spec in specs])
    full_caption = f"{caption} {join_panel_texts([spec.transform_caption for spec in specs])}".strip()
    return list(dict.fromkeys(filter(None, [full_caption, caption])))
