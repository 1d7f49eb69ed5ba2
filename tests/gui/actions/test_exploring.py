from dataclasses import replace

import numpy as np
import pytest
from gui_helpers import choose_file, click, colour_at, dialog
from PIL import Image
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox

from mpviewer.analysis.filter.correction import Correction
from mpviewer.analysis.spectra.band_ratio import band_areas
from mpviewer.figures.layers import Layer
from mpviewer.figures.spectrum_lines import Role
from mpviewer.simulation.scenes import WAVENUMBER

PE, PP, PAPER = (7, 10), (21, 38), (2, 30)


@pytest.fixture
def do(opened, settle):
    def do(name):
        assert opened.commands.actions[name].isEnabled()
        opened.commands.actions[name].trigger()
        settle()

    return do


def fill(window, *values):
    for box, value in zip(dialog(window).findChildren(QDoubleSpinBox), values, strict=True):
        box.setValue(value)
    dialog(window).accept()


def test_the_probability_is_of_the_selected_class_and_then_of_the_chosen_one(opened, do, qtbot, settle):
    click(qtbot, opened, *PP)
    settle()
    do("layer_probability")
    assert opened.display.top.values[PP] > 0.5 > opened.display.top.values[PE]
    classes = opened.views.legend.first.scale.material
    classes.setCurrentText("PE")
    classes.activated.emit(classes.currentIndex())
    assert opened.display.top.values[PE] > 0.5 > opened.display.top.values[PP]


def test_pixels_like_this_leave_out_the_filter_and_the_next_map_forgets_them(opened, do, qtbot, settle, small_map):
    click(qtbot, opened, *PP)
    settle()
    do("layer_likeness")
    values = opened.display.top.values
    assert values[PP] == pytest.approx(1, abs=1e-4)
    assert values[20, 37] > 0.8 > max(values[PE], values[PAPER])
    opened.workspace.opener.open(small_map.path)
    settle()
    assert opened.display.layer is Layer.VOTES


def test_the_carbonyl_index_covers_pe_and_pp_and_another_ratio_can_be_typed(opened, do, settle, cube):
    do("layer_carbonyl")
    assert np.isfinite([opened.display.top.values[at] for at in (PE, PP, PAPER)]).tolist() == [True, True, False]
    do("layer_ratio")
    fill(opened, 1400, 1345, 1500, 1420)
    settle()
    above, below = (band_areas(WAVENUMBER, cube[PP], band) for band in ((1345, 1400), (1420, 1500)))
    assert opened.display.top.values[PP] == pytest.approx(above / below, rel=1e-3)


def test_the_contrast_is_set_at_the_scale_and_nothing_buries_a_band_image(opened, do):
    do("layer_band")
    assert not (opened.display.style.outlines or opened.display.style.numbers)
    usual = colour_at(opened, *PAPER)
    scale = opened.views.legend.first.scale
    scale.ends[1].setValue(90)
    scale.ends[0].setValue(80)
    assert colour_at(opened, *PE) == "#000000"
    scale.usual.click()
    assert colour_at(opened, *PAPER) == usual
    do("layer_votes")
    assert opened.display.style.outlines


def test_the_spectrum_has_a_readout_and_is_corrected_only_when_asked(opened, do, qtbot, settle, cube):
    click(qtbot, opened, *PE)
    settle()
    view = opened.views.spectrum_view
    axis = opened.workspace.current.map.wavenumber
    view.scene().sigMouseMoved.emit(view.getViewBox().mapViewToScene(QPointF(axis[200], cube[PE][200])))
    assert view.readout == f"{axis[200]:.0f} cm⁻¹:  {cube[PE][200]:.4g}"
    assert opened.plot.plot.peaks
    do("without_baseline")
    assert abs(np.quantile(view.curve.getData()[1], 0.05)) < 0.03 < cube[PE].min()
    do("normalised")
    do("stacked")
    sample, reference = (line.y for line in opened.plot.lines if line.role in (Role.SAMPLE, Role.REFERENCE))
    assert (np.ptp(sample), sample.min() > np.nanmax(reference)) == (pytest.approx(1), True)


def test_the_filter_and_range_are_chosen_and_the_rest_is_greyed(opened, do, qtbot, settle):
    do("filter_and_range")
    dialog(opened).findChild(QComboBox).setCurrentText("Paper")
    fill(opened, 3600, 1250)
    settle()
    analysis = opened.workspace.current.analysis
    assert (analysis.settings.filter, analysis.settings.range_cm1) == ("paper", (1250, 3600))
    click(qtbot, opened, *PE)
    settle()
    assert opened.plot.plot.left_out == analysis.correction.left_out != ()
    assert all(1250 < peak < 3600 for peak, _ in opened.plot.plot.peaks)


def test_the_range_starts_at_the_bands_with_light_and_stays_learned_unless_it_is_changed(opened, do, settle):
    current = opened.workspace.current
    current.take_analysis(replace(current.analysis, correction=Correction(((WAVENUMBER[0], 1200),))))
    do("filter_and_range")
    assert 1200 <= min(box.value() for box in dialog(opened).findChildren(QDoubleSpinBox)) < 1205
    dialog(opened).accept()
    settle()
    assert current.analysis.settings.range_cm1 is None


def test_every_figure_is_previewed_and_exported_at_the_chosen_width(opened, do, qtbot, settle, tmp_path):
    click(qtbot, opened, *PE)
    do("pin")
    click(qtbot, opened, *PP)
    for place in range(5):
        do("export_image")
        asking = dialog(opened)
        asking.subject.setCurrentIndex(place)
        asking.width_mm.setValue(127)
        asking.dpi.setValue(100)
        assert asking.subject.currentIndex() == place
        qtbot.waitUntil(lambda asking=asking: asking.size_words.text().startswith("127 × "), timeout=60000)
        assert not asking.preview.pixmap().isNull()
        asking.accept()
        choose_file(opened, tmp_path / f"{place}.png")
        settle()
        with Image.open(tmp_path / f"{place}.png") as image:
            assert image.width == 500
