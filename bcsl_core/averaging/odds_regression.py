"""The usual check on an outcome's odds ratios: logistic regression on all other variables."""

import numpy as np
from scipy.special import expit

from bcsl_core.arrays import Floats
from bcsl_core.averaging.odds_kernels import Question
from bcsl_core.progress import Progress
from bcsl_core.stats.table import Table

MOST_COEFFICIENTS = 100
_RIDGE = 1e-6  # keeps Newton's steps finite; what rests on it has a huge error and is dropped
_LARGEST_ERROR = 20.0
_MOST_STEPS = 40
_ROWS_AT_ONCE = 16_384


def can_regress(table: Table) -> bool:
    return (table.levels - 1).sum() <= MOST_COEFFICIENTS


def regress(table: Table, question: Question, progress: Progress) -> Floats:
    """The log odds ratio of each level against its reference, and its standard error.

    The result is (2, all levels), with zeros where the rows give no estimate: for a level that
    copies another, never occurs, or predicts the outcome perfectly.
    """
    owners = np.repeat(np.arange(len(table.levels)), table.levels)
    codes = np.arange(len(owners)) - table.first[owners]
    used = (owners != question.target) & (codes != question.references[owners])
    answers = table.codes[question.target]
    is_case = answers == question.outcome
    weights = table.weights * (is_case | (answers == question.references[question.target]))
    design = np.ones((used.sum() + 1, len(weights)), dtype=bool)  # the last row is the intercept
    design[:-1] = table.codes[owners[used]] == codes[used, None].astype(np.uint8)

    coefficients = np.zeros(len(design))
    for _ in range(_MOST_STEPS):
        gradient, hessian = -_RIDGE * coefficients, _RIDGE * np.eye(len(design))
        for start in range(0, len(weights), _ROWS_AT_ONCE):
            progress.check()
            rows = slice(start, start + _ROWS_AT_ONCE)
            x = design[:, rows].astype(float)
            fitted = expit(coefficients @ x)
            gradient += x @ (weights[rows] * (is_case[rows] - fitted))
            x *= np.sqrt(weights[rows] * fitted * (1 - fitted))
            hessian += x @ x.T
        step = np.linalg.solve(hessian, gradient)
        coefficients += step / max(np.abs(step).max() / 2, 1)  # a long step can overshoot
        if step @ gradient < 1e-8:
            break
    errors = np.sqrt(np.linalg.inv(hessian).diagonal())
    found = np.zeros((2, len(owners)))
    found[:, used] = np.where(errors < _LARGEST_ERROR, [coefficients, errors], 0.0)[:, :-1]
    return found
