import numpy as np
import pytest

from mpviewer.evaluation.scoring import Score

ROWS = [  # label, likeliest class, uncertainty
    ("PE", "PE", 0.1),
    ("PE", "PE", 0.7),
    ("PE", "PP", 0.2),
    ("PP", "PP", 0.1),
    ("PP", "invalid", 1.0),
    ("amber", "PP", 0.4),
    ("other", "plant", 0.9),
]
SCORE = Score(("PE", "PP", "plant"), *map(np.array, zip(*ROWS, strict=True)), max_uncertainty=0.5)


def test_shares_are_those_worked_out_by_hand():
    assert (SCORE.known, SCORE.unknown) == (5, 2)
    assert (SCORE.best_match_accuracy, SCORE.known_accuracy, SCORE.unknown_accuracy, SCORE.false_plastic) == (
        3 / 5,
        2 / 5,
        1 / 2,
        1 / 2,
    )
    assert SCORE.mean_recall == pytest.approx((2 / 3 + 1 / 2) / 2)
    assert SCORE.unknown_auc == pytest.approx(7 / 10)


def test_an_unknown_material_that_gets_a_name_costs_that_class_precision():
    assert SCORE.by_class() == {
        "PE": pytest.approx((3, 1, 1 / 3, 1 / 2)),
        "PP": pytest.approx((2, 1 / 3, 1 / 2, 2 / 5)),
        "unknown": pytest.approx((2, 1 / 2, 1 / 2, 1 / 2)),
    }
    assert SCORE.macro() == pytest.approx((5, 2 / 3, 5 / 12, 9 / 20))


def test_the_confusion_matrix_counts_every_row_with_labels_down_the_side():
    truth, predicted, counts = SCORE.confusion()
    assert (truth, predicted) == (["PE", "PP", "unknown"], ["PE", "PP", "unknown", "invalid"])
    assert counts.tolist() == [[1, 1, 1, 0], [0, 1, 0, 1], [0, 1, 1, 0]]


def test_a_looser_limit_trades_unknown_for_known_accuracy():
    known, unknown = SCORE.by_limit(np.array([0, 0.3, 0.8, 1]))
    assert (known.tolist(), unknown.tolist()) == ([0, 0.4, 0.6, 0.6], [1, 1, 0.5, 0])


def test_a_kind_of_row_that_is_absent_has_no_figure():
    known, unknown = SCORE[SCORE.is_known], SCORE[~SCORE.is_known]
    assert (known.unknown_accuracy, known.unknown_auc, unknown.known_accuracy) == (None, None, None)
    assert np.isnan([*known.by_limit(np.array([0.5]))[1], unknown.macro().f1]).all()
