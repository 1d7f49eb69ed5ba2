"""The table, the menus and the charts show what is selected or counted."""

from report_helpers import analysed, squares

from mpviewer.analysis.counts.census import Census
from mpviewer.analysis.counts.filter_maps import FilterMaps
from mpviewer.gui.widgets.chart_view import ChartView
from mpviewer.reports.content import charts


def test_the_shape_menu_ticks_the_shape_of_the_selected_particle(opened):
    actions = [opened.commands.actions[f"shape_{shape}"] for shape in ("fragment", "fibre")]
    opened.reviewer.queue.step(1)
    assert [each.isChecked() for each in actions] == [True, False]
    actions[1].trigger()
    assert [each.isChecked() for each in actions] == [False, True]


def test_both_halves_of_the_table_return_to_the_selected_particle_after_classifying_again(opened, settle, qtbot):
    table = opened.views.table
    table.setFixedHeight(table.height() - table.view.viewport().height() + table.view.rowHeight(0))
    opened.selection.select_particle(opened.workspace.current.analysis.particle(2))
    opened.workspace.current.set_pixel_size((20, 20))
    settle()
    qtbot.waitUntil(lambda: table.view.rowAt(0) == table.frozen.rowAt(0) == 1)


def test_one_long_name_does_not_cost_the_other_bars_their_labels(application, qtbot, tmp_path):
    polymers = dict.fromkeys(["PE", "PP", "PS", "PA", "PU", "PC"], 1)
    chart = charts.by_polymer(Census(FilterMaps((analysed(tmp_path, "river", squares(**polymers)),))))
    qtbot.addWidget(view := ChartView())
    view.resize(60 + 42 * view.fontMetrics().horizontalAdvance("n"), 300)
    view.show()
    view.show_chart(chart)
    qtbot.wait(20)
    assert [label for _, label in view.plot.getAxis("bottom")._tickLevels[0]] == chart.labels
    assert len(chart.labels) == 7
