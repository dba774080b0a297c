"""Prediction with expert advice, under full, partial and private information."""
