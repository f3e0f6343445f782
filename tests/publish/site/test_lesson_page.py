"""A lesson's page."""

from publish.common.notebooks import Figure
from publish.site.lesson_page import SiteFigure


def test_figure_that_refers_to_shades_is_not_inverted():
    def is_exempt(caption, code):
        return SiteFigure.from_figure(
            Figure(f"**Figure 1.1.** {caption}", "A.", b"", 1, None)
        ).refers_to_shades(code)

    assert is_exempt("The black dot is the origin.", "")
    assert is_exempt("Contours.", 'ax.set_title("Darker is lower")')
    assert not is_exempt("A line.", 'ax.plot(x, y, color="black")')
