"""The course file that a screening writes, so that it can be repeated."""

from pathlib import Path

from sidelong.data.course import Course
from sidelong.data.errors import SidelongError
from sidelong.decide.findings import Settings
from sidelong.output import Content, check_writable
from sidelong.readers.course import COURSE_FILE, recipe_text


def course_files(course: Course, settings: Settings, folder: Path | str) -> dict[str, Content]:
    """Nothing for a single file, nor where the folder has a course file that somebody edited."""
    if len(course.exams) == 1 and len(course.recipe.get("exam", ())) < 2 and not course.file:
        return {}
    try:
        check_writable(folder, [COURSE_FILE])
    except SidelongError:
        return {}
    options = {
        "alpha": float(settings.alpha),
        "group": settings.group,
        "within_groups": settings.within_groups or None,
    }
    text = recipe_text({**course.recipe, **options}, Path(folder))
    return {COURSE_FILE: text} if text else {}
