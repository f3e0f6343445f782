"""Trimming the libraries that ship to the browser."""

from publish.browser import precompile


def test_find_reachable_files_keeps_every_importable_module():
    sources = {
        "p/__init__.py": b"from . import a\nfrom .q.b import name",
        "p/a.py": b"def late():\n    from p import (\n        c,\n        d)\n    import p.e as e",
        "p/q/__init__.py": b"",
        "p/q/b.py": b'"""\n>>> from p import unused\n"""\nfrom ..f import \\\n    name',
    } | {f"p/{name}.py": b"" for name in ("c", "d", "e", "f", "unused")}
    assert set(sources) - set(precompile.find_reachable_files(sources, ("p",))) == {"p/unused.py"}
