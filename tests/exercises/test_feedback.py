"""The display of feedback."""

import pytest

from hatmatrix import exercises as ex


@pytest.mark.parametrize(
    ("feedback", "plain", "markdown"),
    [
        (ex.Feedback("unanswered"), "unanswered.", "*Not answered yet.*"),
        (ex.Feedback("wrong", "Why."), "wrong. Why.", "✗ **Not yet.** Why."),
        (ex.Feedback("undecided", "Why."), "undecided. Why.", "**Undecided.** Why."),
    ],
)
def test_feedback_starts_with_its_status(feedback, plain, markdown):
    assert feedback.to_mime_bundle() == {"text/plain": plain, "text/markdown": markdown}
