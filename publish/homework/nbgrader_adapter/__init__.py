"""All code that imports nbgrader."""
