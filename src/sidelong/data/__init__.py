"""Exams, courses, notes and errors: plain values that every other layer uses."""
