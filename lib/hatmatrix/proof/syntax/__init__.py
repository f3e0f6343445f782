"""The notation: terms, lexer, parser, printer and declarations."""
