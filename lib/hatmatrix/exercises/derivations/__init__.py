"""Marking a derivation."""
