"""Differential privacy, anonymisation and release audits."""
