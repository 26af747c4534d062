"""Recognise the headings of columns, in Portuguese and English."""

import re
from collections.abc import Iterator
from functools import lru_cache

from app.domain.courses.members.enrolment import folded
from grading.text import SheetRow

MAX_COLUMNS = 2000

_PERSON = r"(?:alun[oa]a?|estudante|discente|participante|student|participant|learner)s?"
_OF_PERSON = rf"(?:(?:d[oae]a?)?{_PERSON})?"
_NUMBER = r"(?:(?:n|no|nr|num|numero|cod|codigo)(?:d[aeo])?)"
BRIGHTSPACE_ID = r"orgdefinedid|(?:id|codigo)definid[oa]pelaorg(?:anizacao)?"

# Patterns for a heading without case, accents, spaces or punctuation. An earlier one wins over a later one.
HEADINGS = {
    "name": [
        rf"nomecompleto{_OF_PERSON}|(?:student)?fullname",
        rf"nomes?(?:civil|deregistro)?{_OF_PERSON}|(?:student|legal)?names?|nomeesobrenome",
        _PERSON,
    ],
    "first": ["firstname|givenname|primeironome|prenome"],
    "last": ["lastname|surname|familyname|sobrenome|ultimonome|apelido"],
    "social": [r"(?:qual(?:e)?o?)?(?:seu)?nomesocial.*|socialname|chosenname"],
    "email": [
        rf"(?:enderecode|student)?emails?(?:address(?:es)?|institucional|academico)?{_OF_PERSON}",
        r"(?:endereco|correio)eletronico|mail|email(?!(?:d[oa])?(?:prof|docente|orientador|responsavel)).+",
    ],
    "login": ["sisloginid|iddelogindosis|iddologinsis|loginid|login|username|usuario|nomed[eo]usuario"],
    "student_id": [
        rf"sisuserid|sisid|idd[eo]usuario(?:do)?sis|{_NUMBER}?matricula{_OF_PERSON}|{BRIGHTSPACE_ID}",
        rf"{_NUMBER}?(?:ra|registroacademico|dre|grr){_OF_PERSON}|{_NUMBER}usp|idnumber|numerodeidentificacao",
        rf"student(?:id|number|no)|(?:{_NUMBER}|id)(?:d[oae]a?)?{_PERSON}|matr?|cartao|prontuario|registro",
        "id",
    ],
    "section": [
        rf"(?:{_NUMBER}|nomeda)?(?:turmas?|secao|secoes){_OF_PERSON}|(?:course|class)?sections?(?:name|number|code)?",
        r"(?:qual(?:e)?a?)?suaturma|(?:whatis)?yoursection",
    ],
    "status": [rf"(?:situacao|status|sit)(?:[dn]a(?:matricula|turma))?{_OF_PERSON}|enroll?mentstatus"],
    "sent_at": ["timestamp|carimbodedata(?:e)?hora|completiontime|horadeconclusao"],
}
_PATTERNS = {field: [re.compile(pattern) for pattern in patterns] for field, patterns in HEADINGS.items()}

# A form's questions are worded freely. One of these words counts only if the answers under it bear it out.
HINTS = {
    "email": re.compile(r"\be?-?mail\b"),
    "student_id": re.compile(
        r"\b(matr(icula)?|r\.?a|dre|grr|n?usp|id|identifica\w+|cartao|cod(igo)?|registro|inscricao"
        r"|(student|registration|enroll?ment|matriculation) (number|no|code))\b"
    ),
    "name": re.compile(r"\b(nome|name)\b"),
}
# Words that make a column about someone or something else.
UNRELATED_WORDS = re.compile(
    r"\b(mae|pai|responsavel|prof\w*|docente|orientador\w*|curso|disciplina|turma|grupo|equipe|dupla|usuario|social"
    r"|data|ano|cpf|rg|telefone|celular|whatsapp|cep|sis|parent|guardian|teacher|instructor|advisor|course|group|team"
    r"|partner|user|preferred|date|year|phone|zip)\b"
)


def heading_key(cell: str) -> str:
    """Return the heading without case, accents, spaces or punctuation."""
    return re.sub(r"[^a-z0-9]", "", folded(cell[:80]))


@lru_cache(maxsize=4096)
def _field_and_rank(key: str) -> tuple[str, int] | None:
    """Return the field that the heading names, and the index of the pattern that matched."""
    for field, patterns in _PATTERNS.items():
        for rank, pattern in enumerate(patterns):
            if pattern.fullmatch(key):
                return field, rank
    return None


def named_columns(row: SheetRow) -> dict[str, int]:
    """Return the column of each field that has a known heading in this row."""
    keys = [cell and heading_key(cell) for cell in row.cells[:MAX_COLUMNS]]
    if any(key.startswith("sis") or key.endswith("sis") for key in keys):
        keys = ["" if key == "id" else key for key in keys]  # Canvas's own number for the person
    columns: dict[str, int] = {}
    matches = [(match, column) for column, key in enumerate(keys) if (match := _field_and_rank(key))]
    for (field, _rank), column in sorted(matches):
        columns.setdefault(field, column)
    if "last" in columns and "first" not in columns and "name" in columns:
        if re.search("completo|full", keys[columns["name"]]):
            del columns["last"]
        else:  # beside "Sobrenome", "Nome" is the first name
            columns["first"] = columns["name"]
    if "first" in columns and "last" in columns:
        columns.pop("name", None)
    elif "name" in columns:
        columns.pop("first", None)
    if "email" in columns:
        columns.pop("login", None)
    return columns


def is_about_something_else(heading: str) -> bool:
    return bool(UNRELATED_WORDS.search(folded(heading[:200])))


def hinted_columns(row: SheetRow) -> Iterator[tuple[str, int]]:
    """Yield the field and the column of each heading that has a keyword of `HINTS`."""
    for column, cell in enumerate(row.cells[:MAX_COLUMNS]):
        words = folded(cell[:200]).replace("_", " ")
        field = next((field for field, hint in HINTS.items() if hint.search(words)), None)
        if field and not is_about_something_else(words):
            yield field, column


def puts_surname_first(header: SheetRow, name_column: int | None) -> bool:
    """Return whether the header is that of Canvas or Brightspace, which write "Lima, Ana"."""
    return heading_key(header.cell(name_column)) == "student" or any(
        "sis" in folded(cell[:80]).split() or re.fullmatch(BRIGHTSPACE_ID, heading_key(cell))
        for cell in header.cells[:MAX_COLUMNS]
    )
