"""Comparing each person's results on a suspect part of an exam with those on a secure part."""
