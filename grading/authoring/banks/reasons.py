"""The messages that say why an imported question was left out, or what was changed in it."""

from grading.text import Bilingual, in_language
from grading.text.translation import _

# Left out.

BRACES = _(
    "Its answers need one pair of braces. Write other braces as \\{ and \\}, and leave a blank line "
    "between questions and none inside one."
)
UNMARKED_ANSWER = _("There is text before its first answer. Each answer starts with = or ~.")
NO_ARROW = _("Each of its pairs must be written as =text -> match.")
HIDDEN = _("It was deleted or hidden in Moodle.")
NO_TEXT = _("It has no text.")
EMPTY_ANSWER = _("One of its answers is empty.")
TOO_FEW = _("It needs at least two options or pairs.")
NO_KEY = _("No answer earns full marks.")
ANY_NUMBER = _("It gives marks for any number at all.")
UNCLEAR_TRUTH = _("It does not give each statement one key, true or false.")
SEVERAL_GAPS = _("A cloze question can be converted only if it has exactly one gap.")
MATHML = _("It has a formula in MathML. Rewrite it in LaTeX.")
TOO_COMPLEX = _("Its text is too long, or its markup too intricate.")
COMPUTED_TEXT = _("Its text shows a computed value, {=…}. Only the drawn values can be shown.")


def unsupported_type(kind: str) -> Bilingual:
    return _("Margem has no counterpart of Moodle's type “%(kind)s”.", kind=kind)


def too_many_answers(limit: int) -> Bilingual:
    return _("It has more than %(limit)s answers.", limit=limit)


def too_long_to_type(limit: int) -> Bilingual:
    return _("An answer is longer than the %(limit)s characters that a student may type.", limit=limit)


def not_a_number(text: str) -> Bilingual:
    return _("It has “%(text)s” where a number belongs.", text=text)


def ambiguous_number(advice: str) -> Bilingual:
    """Make a sentence of AmbiguousNumber's message."""
    return Bilingual(f"{advice}.", f"{in_language(advice, 'pt-BR')}.")


def unsupported_formula(formula: str) -> Bilingual:
    return _("Its formula cannot be converted: %(formula)s", formula=formula)


def fails_check(field: str, problem: str) -> Bilingual:
    return _("It would not pass the lesson's check. %(field)s: %(problem)s", field=field, problem=problem)


# Changed.

GRADE = _("Its default grade is not 1. In Margem, weights are set in the course.")
HINTS = _("Its hints were left out.")
TAGS = _("Its tags were left out.")
NEGATIVE = _("A negative mark became zero.")
RESCALED = _("Its right options did not quite add up to 100%, and were scaled so that they do.")
SEVERAL_KEYS = _("More than one option earns full marks. If an = was meant as text in GIFT, write it as \\=.")
UNESCAPED = _("A brace, =, ~ or # that GIFT wants escaped was taken as text. Moodle would have cut the question there.")
LOOSE_TRUTH = _(
    "Its answer was read as true or false. GIFT spells them T and F, and Moodle would have made it a short answer."
)
ASSUMED_ORDER = _("Its answers are not named true and false, so the first was taken as true. Check the key.")
JOINED_FEEDBACK = _("Feedback for particular answers joined the explanation, which everyone sees with the key.")
GENERAL_FEEDBACK_MOVED = _("Its general feedback joined the last statement's explanation.")
ALL_OR_NOTHING = _("It gave marks for each statement, and now scores only if all are right.")
KEY_FIRST = _("An earlier answer overlaps the key. Moodle tries that one first, and Margem the key.")
UNREACHABLE = _("Answers after the * were left out, since Moodle never reaches them.")
OTHER_UNITS = _("Only its main unit was kept. The others and their multipliers were left out.")
UNIT_RULES = _("Its unit was graded, or came before the number. Now it is optional, after the number.")
INSTRUCTIONS = _("Its instructions for units were left out.")
FRESH_VALUES = _("It has no stored values, so they are drawn evenly from their ranges.")
LABELLED_OPTIONS = _("Its text refers to options by their labels, so they keep their labels and their order.")
ORDERED_OPTIONS = _("An option refers to those above it, so they keep their order.")
GEOMETRIC = _("Its geometric tolerance became relative.")
COMPUTED_FEEDBACK = _("A computed value in its feedback, {=…}, is shown as its formula.")
GENERIC_RUBRIC = _("It had no rubric, and was given one generic criterion.")
GRADER_INFO = _("Its information for graders became the one criterion of its rubric, which students may see.")
ESSAY_SETTINGS = _("Its attachments, word limits or answer template were left out. Students type plain text.")
DESCRIPTION = _("It asks nothing, so it became the recap of the questions that follow it.")
LONE_DESCRIPTION = _(
    "It asks nothing and no question of its category follows it, so it went to the lesson's opening or closing."
)
INVENTED_ALT = _("An image had no text alternative, and was given its file's name. Describe it.")
REMOTE_IMAGE = _("An image on another site became a link, since Margem loads none.")
MISSING_IMAGE = _(
    "An image is not in the file, so only its text alternative came. Moodle XML carries images, and GIFT does not."
)
UNUSABLE_IMAGE = _(
    "An image is damaged, too large, or not PNG, JPEG, GIF, WebP or plain SVG, so only its text alternative came."
)
ATTACHMENT = _("A link to an attached file or to a page of Moodle became plain text.")
MEDIA = _("A video, sound, drawing, script or form in its text was left out.")
STYLE = _("Some colour, underlining, strike-through or emphasis was lost.")
TABLE = _("A table's merged cells or inner layout were flattened.")
MULTILINGUAL = _("It has versions in several languages, and now shows them all.")
DOLLARS = _("Text between single $ signs was taken as a formula, since the bank writes LaTeX that way.")
BAD_MATHS = _("LaTeX that is outside a formula, or cannot be typeset, is shown as code.")
PLAIN_MATCH = _("A match lost its formatting, since matches are plain text.")
