"""Installs wheels."""

raise SystemExit("not written yet")
