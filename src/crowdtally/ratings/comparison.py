"""A table of ratings as readings to compare."""

import numpy as np

from crowdtally.comparison.distances import Ratings
from crowdtally.comparison.readings import TRUTH, Crowd, Question, Readings
from crowdtally.ratings.table import QuestionRatings, RatingTable


def rating_crowd(table: RatingTable) -> Crowd:
    """Gold is the truth."""
    return Crowd(table.workers, [_question(question) for question in table.questions])


def _question(question: QuestionRatings) -> Question:
    known = np.flatnonzero(~np.isnan(question.gold))
    readings = Readings(
        np.append(question.item, known),
        np.append(question.raters[question.rater], np.full(len(known), TRUTH)),
        Ratings(np.append(question.value, question.gold[known])),
    )
    return Question(question.name, question.items, readings)
