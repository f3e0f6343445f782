"""Code shared by all output formats: the notebook and course readers, HTML, TeX and assets."""
