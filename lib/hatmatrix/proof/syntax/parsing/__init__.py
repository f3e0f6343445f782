"""From source text to a parse tree: LaTeX translation, tokens and the grammar."""
