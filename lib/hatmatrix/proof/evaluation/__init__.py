"""Evaluation of terms on concrete instances: exact, floating-point and symbolic."""
