"""Scripts for the project's developers."""
