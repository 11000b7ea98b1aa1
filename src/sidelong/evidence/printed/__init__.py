"""Letters copied, line by line, from the sheet of another version."""
