"""From several files or exams to one Course."""

from sidelong.readers.course.api import read_course, seated
from sidelong.readers.course.recipes import COURSE_FILE, recipe_text

__all__ = ["COURSE_FILE", "read_course", "recipe_text", "seated"]
