"""From the page's files and settings to a course file, and what reading it gives."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sidelong.app.failures import note_on
from sidelong.app.uploads import ANSWERS, EVERY_EXAM, ROLES, UNUSED, Upload
from sidelong.app.workspace import Workspace
from sidelong.data.course import Course
from sidelong.data.notes import Note
from sidelong.decide.plan import FEWEST_PEOPLE
from sidelong.readers import Reading, check_exams, preview
from sidelong.readers.course import COURSE_FILE, read_course, recipe_text
from sidelong.readers.course.recipes import OF_SCREENED_EXAM
from sidelong.readers.layout import Layout, Preview


@dataclass(frozen=True)
class Checked:
    """How one file of answers reads. Its top shows even if it does not, to be pointed at."""

    upload: Upload
    options: dict[str, Any]
    readings: list[Reading]
    layout: Layout | None = None
    preview: Preview | None = None
    failure: Note | None = None


@dataclass(frozen=True)
class Setup:
    """`course` is what would be screened; None while there are `obstacles` or no answers."""

    exams: list[Checked]
    obstacles: list[Note]
    course: Course | None = None
    text: str = ""  # of the course file

    @property
    def columns(self) -> list[str]:
        """Those that describe people."""
        tables = (each.exam.attributes for exam in self.exams for each in exam.readings)
        return [*dict.fromkeys(name for t in tables if t is not None for name in t.columns)]


class Planner:
    """Reads again only what has changed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._kept: dict[str, Any] = {}

    def plan(self) -> Setup:
        earlier, self._kept = self._kept, {}
        contents = {each.file: each.number for each in self._workspace.files}

        def remembered(work: Callable[..., Any], *arguments: Any, files: Any) -> Any:
            key = repr((arguments, [contents.get(f) for f in files if isinstance(f, Path)]))
            self._kept[key] = earlier[key] if key in earlier else work(*arguments)
            return self._kept[key]

        recipe, obstacles = _recipe(self._workspace)
        common = {name: recipe[name] for name in ("key", "version_map") if name in recipe}
        exams = []
        for upload, entry in zip(self._workspace.exams, recipe["exam"], strict=True):
            options = {k: v for k, v in (common | entry).items() if k not in OF_SCREENED_EXAM}
            file = options.pop("file")
            found = remembered(_check, file, options, files=[file, *options.values()])
            exams.append(Checked(upload, options, *found))
        obstacles += [Note("app.unread", place=e.upload.file) for e in exams if e.failure]
        if obstacles or not exams:
            return Setup(exams, obstacles)
        settings = self._workspace.settings
        course = remembered(_read, recipe_text(recipe, Path()), files=contents)
        if isinstance(course, Note):
            return Setup(exams, [course])
        course = replace(course, recipe={**settings, **course.recipe})
        return Setup(exams, [], course, str(recipe_text(settings | recipe, Path())))


def _recipe(workspace: Workspace) -> tuple[dict[str, Any], list[Note]]:
    entries = {str(each.number): {"file": each.file} for each in workspace.exams}
    recipe: dict[str, Any] = {}
    obstacles = []
    for side in workspace.files if entries else ():
        if side.role in (ANSWERS, UNUSED):
            continue
        if (target := workspace.target_of(side)) is None:
            obstacles.append(Note("app.which_exam", place=side.file))
            continue
        number, _, quiz = target.partition(":")
        owner: dict[str, Any] = recipe if number == EVERY_EXAM else entries[number]
        option = side.role
        if quiz:
            owner, option = recipe.setdefault(side.role, {}), quiz
        if side.role == "posted":
            owner.setdefault(option, []).append(side.file)
        elif owner.setdefault(option, side.file) != side.file:
            places = [owner[option], side.file]
            obstacles.append(Note("app.two_alike", places=places, role=ROLES[side.role]))
    recipe["exam"] = [entries[str(each.number)] | each.options for each in workspace.exams]
    return recipe, obstacles


def _check(file: Path, options: dict[str, Any]) -> tuple[Any, ...]:
    """The fields of `Checked` after the options."""
    try:
        readings = check_exams(file, **options)
        return readings, readings[0].layout, readings[0].layout.preview
    except Exception as error:
        failure = note_on(error)
    # A key that does not fit is often mended by pointing at a column of the file alone.
    alone = {k: v for k, v in options.items() if k != "key" and not isinstance(v, Path)}
    with suppress(Exception):
        layout = check_exams(file, **alone)[0].layout
        return [], layout, layout.preview, failure
    with suppress(Exception):
        top = preview(file, sheet=options.get("sheet"), encoding=options.get("encoding"))
        return [], None, top, failure
    return [], None, None, failure


def _read(text: str) -> Course | Note:
    try:
        Path(COURSE_FILE).write_text(text, encoding="utf-8")
        course = read_course(COURSE_FILE)
    except Exception as error:
        return note_on(error)
    if all(exam.n_people < FEWEST_PEOPLE for exam in course.exams):
        return Note("screening.too_few_people", fewest=FEWEST_PEOPLE)
    # The command for one exam spells its options out.
    return course if len(course.exams) > 1 else replace(course, file=None)
