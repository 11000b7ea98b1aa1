"""From several files or exams to one Course."""

from sidelong.readers.course.api import read_course, seated
from sidelong.readers.course.recipes import COURSE_FILE, listed_by_exam, recipe_text, with_given

__all__ = ["COURSE_FILE", "listed_by_exam", "read_course", "recipe_text", "seated", "with_given"]
