"""The tabs of linked cards, with the sidebar. A tab is built when it is first opened."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QStackedWidget, QTabWidget, QWidget

from pcadesk.core.statistics.cluster_description import CLUSTER_STATISTICS
from pcadesk.model.results.tables import TABLES
from pcadesk.model.workspace import WorkspaceState
from pcadesk.plots.plot import PlotGroup
from pcadesk.plots.registry import list_plot_names
from pcadesk.plots.samples.clustered_heat_map import CLUSTERED_HEAT_MAP
from pcadesk.view.cards.card import Card, ViewState
from pcadesk.view.cards.plot_card import PlotCard
from pcadesk.view.cards.scores_card import ScoresCard
from pcadesk.view.cards.selection_card import SelectionCard
from pcadesk.view.cards.table_card import DATA_TABLE_KEY, TableCard
from pcadesk.view.diagnostics import DecisionBar, DiagnosticsCard, FailureBar, SuggestionBar
from pcadesk.view.intents import Intents
from pcadesk.view.layouts import build_column, build_row, wrap_layout
from pcadesk.view.panels import (
    LAYOUT_GROUP,
    Area,
    CollapsiblePanel,
    PanelPage,
    Splitter,
    read_collapsed,
    resize_ancestor,
    split_horizontally,
    split_vertically,
    write_collapsed,
)
from pcadesk.view.sidebar import Sidebar
from pcadesk.view.sidebar_section import SidebarSection
from pcadesk.view.widgets import create_icon_button, create_link, format_shortcut

if TYPE_CHECKING:
    from pcadesk.view.cards.group_test_card import GroupTestCard

# A card's constructor, its name, and the keys of its contents.
_CardDefinition = tuple[Callable[..., Card], str, *tuple[str, ...]]

TAB_NAMES = ("Overview", "Scores", "Components", "Variables", "Profiles", "Outliers", "Groups", "Table", "Compare")
# `WorkspaceState.tab_index` is an index into this tuple. Projects store it, so a new tab must be appended.
_SAVED_TAB_NAMES = (
    "Overview",
    "Scores",
    "Components",
    "Variables",
    "Profiles",
    "Outliers",
    "Table",
    "Groups",
    "Compare",
)
# A registered table that no tab lists is added to the Components tab.
_COMPONENT_TABLES = ("variance", "reconstruction", "filled", "component-correlations", "intervals")
_VARIABLE_TABLES = (
    "loadings",
    "structure",
    "communalities",
    "eigenvectors",
    "contributions",
    "cos2",
    "covariance",
    "associations",
    "variable-annotations",
)
_CLUSTER_TABLES = tuple(statistic.name for statistic in CLUSTER_STATISTICS)
_ROW_TABLES = ("distances", "t2-contributions", "q-contributions", "row-contributions", "row-cos2")
_PROJECTED_CARD = "projected distances"
_SIDEBAR_WIDTH_PIXELS = 284
_MIN_UNWRAPPED_WIDTH_PIXELS = 1240  # in a narrower window, the controls of a plot have a row of their own
_MAX_SHORT_TABLE_ROW_COUNT = 8  # a longer table of loadings gets the height of the plot above it


def _list_card_definitions(tab_name: str, cards: Mapping[str, Card]) -> list[_CardDefinition]:
    """Return the cards of a tab, in the order of the parameters of its `Workspace._arrange_NAME_tab`."""
    match tab_name:
        case "Overview":
            return [
                (ScoresCard, "overview scores", "scores", "biplot"),
                (PlotCard, "overview scree", "scree"),
                (PlotCard, "overview variables", "variables"),
                (TableCard, "overview data", DATA_TABLE_KEY),
                (SelectionCard, "overview selection"),
            ]
        case "Scores":
            plots = [*list_plot_names("scores"), CLUSTERED_HEAT_MAP.name]
            return [(ScoresCard, "scores", *plots), (SelectionCard, "selection")]
        case "Components":
            from pcadesk.view.cards.rules_card import RulesCard

            listed = ("scores", *_COMPONENT_TABLES, *_VARIABLE_TABLES, *_ROW_TABLES, *_CLUSTER_TABLES)
            tables = (*_COMPONENT_TABLES, *(name for name in TABLES if name not in listed))
            return [*_define_plot_pair("components"), (RulesCard, "verdicts"), (TableCard, "component tables", *tables)]
        case "Variables":
            plots = list_plot_names("variables")
            return [
                (PlotCard, "variables", *plots),
                (PlotCard, "second variables", *(plots[1:] + plots[:1])),
                (TableCard, "variable tables", *_VARIABLE_TABLES),
            ]
        case "Profiles":
            return [(PlotCard, plot, plot) for plot in list_plot_names("profiles")]
        case "Outliers":
            from pcadesk.view.cards.projected_card import ProjectedDistancesCard

            return [
                (PlotCard, "outliers", *list_plot_names("outliers")),
                (TableCard, "row tables", *_ROW_TABLES),
                (ProjectedDistancesCard, _PROJECTED_CARD),
                *_define_plot_pair("contributions"),
            ]
        case "Groups":
            from pcadesk.view.cards.cluster_card import ClusterCard
            from pcadesk.view.cards.group_scores_card import GroupScoresCard
            from pcadesk.view.cards.group_test_card import GroupTestCard

            return [
                (GroupScoresCard, "group scores", "scores", "biplot"),
                (GroupTestCard, "group test"),
                (ClusterCard, "clusters", *list_plot_names("clusters")),
                (TableCard, "cluster tables", *_CLUSTER_TABLES),
            ]
        case "Compare":
            from pcadesk.view.cards.comparison_card import ComparisonCard
            from pcadesk.view.cards.comparison_pane import ComparisonPane

            create_pane = partial(ComparisonPane, comparison=cast(ComparisonCard, cards.get("comparison")))
            return [(ComparisonCard, "comparison"), (create_pane, "compared left"), (create_pane, "compared right")]
    return [(TableCard, "table", DATA_TABLE_KEY)]


def _define_plot_pair(group: PlotGroup) -> list[_CardDefinition]:
    """Return a card for the first plot of `group`, and one for its other plots."""
    first, *others = list_plot_names(group)
    return [(PlotCard, first, first), (PlotCard, others[0], *others)]


class Workspace(QWidget):
    def __init__(self, intents: Intents, sidebar: Sidebar, parent: QWidget) -> None:
        super().__init__(parent)
        self.intents, self._restored_state = intents, WorkspaceState()
        self.cards: dict[str, Card] = {}
        self.sidebar = sidebar
        self.failure_bar = FailureBar()
        self.decision_bar = DecisionBar(intents)
        self.suggestion_bar = SuggestionBar(intents)
        self.diagnostics_card = DiagnosticsCard(intents)
        self.tabs, self.lower_stack = QTabWidget(), QStackedWidget()
        self._tab_builders = [self._iter_build_steps(index) for index in range(len(TAB_NAMES))]
        self._tab_layouts = [build_column() for _ in TAB_NAMES]
        for name, page in zip(TAB_NAMES, self._tab_layouts, strict=True):
            self.tabs.addTab(wrap_layout(page), name)
        # Without an interval, a timer can fire twice in one iteration of the event loop.
        self._build_timer = QTimer(self, singleShot=True, interval=1, timerType=Qt.TimerType.PreciseTimer)
        self._build_timer.timeout.connect(self._continue_tab_build)
        self.tabs.currentChanged.connect(lambda _: self.schedule_tab_build())
        self.sidebar_button = create_icon_button(
            "sidebar", f"Hide or show the sidebar ({format_shortcut('Ctrl+B')})", self.toggle_sidebar
        )
        self.tabs.setCornerWidget(wrap_layout(build_row(self.sidebar_button, margin=3)), Qt.Corner.TopLeftCorner)
        duplication_link = create_link(
            "Duplicate analysis",
            "Make a copy to change, and see the two side by side.",
            intents.analyses.duplicate_analysis,
        )
        self.tabs.setCornerWidget(wrap_layout(build_row(duplication_link, margin=3)), Qt.Corner.TopRightCorner)
        right = build_column(self.failure_bar, self.decision_bar, self.suggestion_bar, self.tabs, spacing=2)
        right.setContentsMargins(0, 0, 8, 2)
        right.setStretchFactor(self.tabs, 1)
        self.splitter = Splitter(Qt.Orientation.Horizontal, self)
        self.splitter.add_part(self.sidebar, _SIDEBAR_WIDTH_PIXELS)
        self.splitter.add_part(right_pane := QWidget(self.splitter), 1000)
        right_pane.setLayout(right)
        self.splitter.setStretchFactor(1, 1)
        self.splitter.bind_settings("sidebar")
        self.setLayout(build_row(self.splitter))
        self._update_sidebar()
        self._has_selection = False
        self._selection_timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._selection_timer.timeout.connect(self._update_selection_card)

    @property
    def is_building(self) -> bool:
        return self._build_timer.isActive()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._wrap_controls()

    def _wrap_controls(self) -> None:
        for card in self.plot_cards:
            card.set_controls_wrapped(self.window().width() < _MIN_UNWRAPPED_WIDTH_PIXELS)

    def schedule_tab_build(self) -> None:
        """Build the current tab with one step in each event, so that the window stays responsive."""
        self._build_timer.start()

    def _continue_tab_build(self) -> None:
        for _ in self._tab_builders[self.tabs.currentIndex()]:
            self._build_timer.start()
            break

    def build_tab(self, tab_index: int) -> None:
        for _ in self._tab_builders[tab_index]:
            pass

    def _iter_build_steps(self, tab_index: int) -> Iterator[None]:
        """Create the tab's cards and add them to its page, and yield after each."""
        tab_name, cards = TAB_NAMES[tab_index], list[Card]()
        while len(cards) < len(definitions := _list_card_definitions(tab_name, self.cards)):
            create_card, name, *content_keys = definitions[len(cards)]
            cards.append(card := create_card(name, self.intents, *content_keys))
            self.cards[name] = card
            self._restore_card_state(card)
            self._wrap_controls()
            yield
        area = getattr(self, f"_arrange_{tab_name.lower()}_tab")(*cards)
        self._tab_layouts[tab_index].addWidget(page := PanelPage(tab_name, self.tabs.widget(tab_index)))
        yield from page.iter_panel_additions(area)

    def _arrange_overview_tab(self, scores: Card, scree: Card, variables: Card, data: Card, selection: Card) -> Area:
        self.lower_stack.addWidget(data)
        self.lower_stack.addWidget(selection)
        left = split_vertically((scores, 74), (self.lower_stack, 26))
        right = split_vertically((scree, 31), (variables, 43), (self.diagnostics_card, 26))
        return split_horizontally((left, 61), (right, 39))

    def _arrange_scores_tab(self, plot: Card, selection: Card) -> Area:
        selection.set_available(self._has_selection)
        return split_vertically((plot, 74), (selection, 26))

    def _arrange_components_tab(self, first_plot: Card, second_plot: Card, rules: Card, table: Card) -> Area:
        left, right = split_vertically((first_plot, 55), (second_plot, 45)), split_vertically((rules, 42), (table, 58))
        return split_horizontally((left, 56), (right, 44))

    def _arrange_variables_tab(self, first_plot: Card, second_plot: Card, table: Card) -> Area:
        second_plot.title_prefix = "Plot: "
        return split_horizontally((first_plot, 50), (split_vertically((second_plot, 50), (table, 50)), 50))

    def _arrange_profiles_tab(self, *plots: Card) -> Area:
        return split_vertically(*((plot, 1) for plot in plots))

    def _arrange_outliers_tab(self, plot: Card, table: Card, projected: Card, *contributions: Card) -> Area:
        projected.set_available(False)
        left = split_vertically((plot, 68), (split_horizontally((table, 1), (projected, 1)), 32))
        return split_horizontally((left, 66), (split_vertically(*((card, 1) for card in contributions)), 34))

    def _arrange_groups_tab(self, scores: Card, test: GroupTestCard, clusters: Card, table: Card) -> Area:
        test.supplementary_picker.value_selected.connect(lambda _: scores.select_content("biplot"))
        left, right = split_vertically((scores, 58), (test, 42)), split_vertically((clusters, 64), (table, 36))
        return split_horizontally((left, 58), (right, 42))

    def _arrange_table_tab(self, table: Card) -> Area:
        return table

    def _arrange_compare_tab(self, comparison: Card, *panes: Card) -> Area:
        self._tab_layouts[TAB_NAMES.index("Compare")].addWidget(comparison)  # above the page, so it never collapses
        return split_horizontally(*((pane, 1) for pane in panes))

    def request_tab(self, name: str) -> None:
        """Switch to the tab `name`, as a click does. Its cards may not exist yet."""
        self.tabs.setCurrentIndex(TAB_NAMES.index(name))

    def show_tab(self, name: str) -> None:
        """Switch to the tab `name`, whose cards exist on return."""
        self.build_tab(TAB_NAMES.index(name))
        self.request_tab(name)

    def update_panels(self, state: ViewState) -> None:
        """Show the panels that have content in `state`."""
        self._show_selection_cards(state.selection is not None)
        if card := self.cards.get(_PROJECTED_CARD):
            card.set_available(state.pipeline.projected_rows is not None)
        card = self.cards.get("second variables")
        if card and self.tabs.currentWidget().isAncestorOf(card) and not state.pipeline.error:
            is_long = len(state.pipeline.require_analysis().preprocessed.variables) > _MAX_SHORT_TABLE_ROW_COUNT
            card.set_collapsed_by_default(is_long and state.scene.curve_positions is None)  # spectra need the curves

    def _show_selection_cards(self, has_selection: bool) -> None:
        self._has_selection = has_selection
        # On the Overview tab, the selection replaces the data table, unless the user is selecting in that table.
        is_table_in_use = has_selection and self.cards["overview data"].isAncestorOf(self.window().focusWidget())
        if not is_table_in_use and self.lower_stack.currentIndex() != has_selection:
            self.lower_stack.setCurrentIndex(has_selection)
            self.cards["overview data"].changed.emit()
        if (card := self.cards.get("selection")) and card.is_available != has_selection:
            if self.cards["scores"].isVisible():  # the plot must not move between the clicks of a double click
                self._selection_timer.start(QApplication.doubleClickInterval())
            else:
                card.set_available(has_selection)

    def _update_selection_card(self) -> None:
        if QApplication.mouseButtons():  # a drag is in progress
            self._selection_timer.start()
        else:
            self.cards["selection"].set_available(self._has_selection)

    def toggle_sidebar(self) -> None:
        write_collapsed("sidebar", not self.sidebar.isHidden())
        self._update_sidebar()

    def _update_sidebar(self) -> None:
        is_collapsed = read_collapsed("sidebar")
        self.sidebar.setHidden(is_collapsed)
        self.splitter.setContentsMargins(8 * is_collapsed, 0, 0, 0)

    def show_step_list(self) -> None:
        write_collapsed("sidebar", False)
        self._update_sidebar()
        self.sidebar.show_step_list()

    def _list_visible_panels(self) -> list[CollapsiblePanel | SidebarSection]:
        page = self.tabs.currentWidget().findChild(PanelPage)
        return [panel for panel in (*(page.panels if page else ()), *self.sidebar.sections) if panel.isVisible()]

    def _find_focused_panel(self) -> CollapsiblePanel | SidebarSection | None:
        """Return the panel or the sidebar's section that has the keyboard focus, or else the largest card."""
        focus_widget = self.window().focusWidget()
        panels = (panel for panel in self._list_visible_panels() if panel.isAncestorOf(focus_widget))
        return next(panels, self.find_largest_card())

    def focus_next_panel(self) -> None:
        panels, current = self._list_visible_panels(), self._find_focused_panel()
        if panels:
            panels[(panels.index(current) + 1) % len(panels) if current in panels else 0].set_content_focus()

    def collapse_focused_panel(self) -> None:
        if panel := self._find_focused_panel():
            panel.collapse_requested.emit()

    def maximise_focused_panel(self) -> None:
        if panel := self._find_focused_panel():
            panel.maximise_toggled.emit()

    def resize_focused_panel(self, orientation: Qt.Orientation, step_count: int) -> None:
        if panel := self._find_focused_panel():
            resize_ancestor(panel, orientation, step_count)

    def reset_layout(self) -> None:
        """Give every panel of every tab, and the sidebar, its default size and visibility."""
        QSettings().remove(LAYOUT_GROUP)
        self._update_sidebar()
        self._restore_maximised_panels()
        for splitter in self.findChildren(Splitter):
            splitter.reset_sizes()

    def _restore_maximised_panels(self) -> None:
        self.sidebar.set_maximised(None)
        for page in self.findChildren(PanelPage):
            page.set_maximised(None)

    @property
    def plot_cards(self) -> list[PlotCard]:
        return [card for card in self.cards.values() if isinstance(card, PlotCard)]

    def find_largest_card(self) -> Card | None:
        visible_cards = (card for card in self.cards.values() if card.isVisible() and self.isAncestorOf(card))
        return max(visible_cards, key=lambda card: card.width() * card.height(), default=None)

    def find_focused_card(self) -> Card | None:
        """Return the visible card that has the keyboard focus, or else the largest."""
        focus_widget = self.window().focusWidget()
        return next(
            (card for card in self.cards.values() if card.isVisible() and card.isAncestorOf(focus_widget)),
            self.find_largest_card(),
        )

    def get_state(self) -> WorkspaceState:
        content_keys = self._restored_state.card_contents | {
            name: card.content_key for name, card in self.cards.items() if len(card.content_labels) > 1
        }
        zooms = {name: zoom for name, zoom in self._restored_state.card_view_ranges.items() if name not in self.cards}
        zooms |= {card.name: zoom for card in self.plot_cards if (zoom := card.saved_zoom or card.canvas.zoom)}
        return WorkspaceState(_SAVED_TAB_NAMES.index(TAB_NAMES[self.tabs.currentIndex()]), content_keys, zooms)

    def restore_state(self, state: WorkspaceState) -> None:
        """Reset the workspace to `state` for a newly opened table or project."""
        self.build_tab(0)
        self._restored_state = state
        self.decision_bar.dismissed_texts.clear()
        self.suggestion_bar.dismissed_codes.clear()
        self._restore_maximised_panels()
        self.sidebar.filter_field.clear()
        for card in self.cards.values():
            self._restore_card_state(card)
        self.show_tab(_SAVED_TAB_NAMES[state.tab_index if 0 <= state.tab_index < len(_SAVED_TAB_NAMES) else 0])

    def _restore_card_state(self, card: Card) -> None:
        card.select_content(self._restored_state.card_contents.get(card.name, next(iter(card.content_labels))))
        if isinstance(card, PlotCard):
            card.canvas.zoom, card.saved_zoom = None, self._restored_state.card_view_ranges.get(card.name)
        if isinstance(card, TableCard):
            card.sort_order = None
