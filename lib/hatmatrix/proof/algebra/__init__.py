"""The prover: normal forms, rewriting, moments, derivatives and side conditions."""
