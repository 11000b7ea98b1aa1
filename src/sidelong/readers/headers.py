"""What the usual headers mean. Words are in `plain` form, the most telling first."""

import re

from sidelong.readers.words import plain, words_of


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


STUDENT_NUMBER = _words("""
    studentnumber studentid studentno studentnr studentidnumber sisid sisuserid orgdefinedid
    idnumber registration registrationnumber matrikelnummer matrikelnr matrikel matricule matricula
    studentnummer candidatenumber candidateid candidateno examineeid personid participantid
    respondentid rollnumber rollno roll sid zipgradeid customid externalid id userid uid
""")
LOGIN = _words("username login loginid sisloginid netid account user emailaddress email mail")
PERSON = _words("student person candidate examinee respondent participant testtaker pupil learner")
FULL_NAME = _words("name fullname studentname candidatename nombre nome nom naam")
FIRST_NAME = _words("firstname givenname forename first vorname prenom voornaam")
LAST_NAME = _words("lastname surname familyname last nachname apellidos apellido achternaam")
IDENTITY = STUDENT_NUMBER + LOGIN + PERSON + FULL_NAME + FIRST_NAME + LAST_NAME

VERSION = _words("version keyversion testversion examversion testform examform form variant")
ATTEMPT = _words("attempt attemptnumber attemptno try versuch tentative intento")
_WHEN = _words("startedon started starttime attemptstart timestamp submitted completiontime")
STATUS = _words("status state inclusion attendance")

ITEM = _words("""
    item itemid itemname itemnumber itemno questionid question questionnumber questionno
    questiontext q frage pregunta questao vraag
""")
ANSWER = _words("""
    answer response choice selected selectedoption studentanswer studentresponse option resp
    answers responses answerstring responsestring antwort respuesta resposta reponse
""")
KEY = _words("""
    key answerkey correctanswer rightanswer correctresponse correctoption keys solution correct
    losung clave gabarito
""")
POINTS = _words("points pointsearned earnedpoints score mark marks iscorrect correct")
SECONDS = _words("""
    seconds secs sec responsetime responsetimeseconds rt timespent timeseconds itemtime latency time
    duration times
""")
EXAM = _words("quiz exam test assessment quizname examname testname quizid examid testid")
POSITION = _words("position order sequence slot")

_ABOUT_PEOPLE = frozenset(
    IDENTITY
    + VERSION
    + ATTEMPT
    + _WHEN
    + STATUS
    + KEY
    + POINTS
    + _words("""
    class classroom section group team cohort course teacher instructor tutor school college campus
    institution department programme program major centre center site venue room hall seat row
    column desk city town district county region province country zip postcode gender sex age birth
    dob ethnicity race language year semester term session sitting shift period date day time
    duration seconds minutes elapsed start end completed booklet total sum raw grade percent
    percentage pct pts result passed rank level theta ability weight flag flagged label comment
    comments note notes feedback file path scan page ip index unnamed number no nr initial
    klasse gruppe classe grupo turma sexo escola escuela punkte nota
    """)
)
_COURSEWORK = re.compile(r"(quiz|exam|test|midterm|final|homework|hw|assignment|lab|project)\d*")
_ITEM_WORDS = frozenset(("q", "item", "question", "answer", "response"))
_ASKS_FOR_NUMBER = re.compile(
    r"\b(student|candidate|matriculation|registration|roll|your) (id|number|no)\b"
)
_ASKS_FOR_NAME = re.compile(r"\byour (full )?name\b|^(full )?name (first|last|surname)\b")


def asks_for_number(header: str) -> bool:
    """Whether a form's question asks for the student number."""
    words = words_of(header)
    return len(words) <= 8 and bool(_ASKS_FOR_NUMBER.search(" ".join(words)))


def asks_for_name(header: str) -> bool:
    words = words_of(header)
    return len(words) <= 8 and bool(_ASKS_FOR_NAME.search(" ".join(words)))


def identifies(header: str) -> bool:
    """Whether a form's question asks who somebody is or where they belong."""
    return plain(header) in _ABOUT_PEOPLE or asks_for_number(header) or asks_for_name(header)


def describes_people(header: str) -> bool:
    """Whether a header names something other than an item.

    >>> [describes_people(h) for h in ("Test centre", "Section 1 Q4", "Which city is largest?")]
    [True, False, False]
    """
    name, words = plain(header), words_of(header)
    if identifies(header) or _COURSEWORK.fullmatch(name):
        return True
    if len(words) > 3 or header.endswith("?"):
        return False
    if _ITEM_WORDS.intersection(words):
        return words[-1] in _ABOUT_PEOPLE
    return not _ABOUT_PEOPLE.isdisjoint(words)
