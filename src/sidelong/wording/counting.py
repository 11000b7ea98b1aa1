"""Counts with their nouns, for pages and the terminal."""


def counted(count: int, one: str, many: str = "") -> str:
    """
    >>> counted(1, "pair"), counted(1200, "person", "people")
    ('1 pair', '1,200 people')
    """
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def people(count: int) -> str:
    return counted(count, "person", "people")
