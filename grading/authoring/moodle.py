"""Export the questions of lessons as Moodle XML."""

import base64
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from grading.authoring.imported import Remark
from grading.lessons import Lesson
from grading.questions.moodle import MoodleWriter, Unexportable, add_text
from grading.text import IMAGE_NAME, IMAGE_SCHEME, Text, pick, plain_text
from grading.text.translation import _, as_text

PAUSE = as_text(_("Pause"))
NO_RECAP = _("The recap and its figures.")
NO_EXERCISE = _("Moodle has no coding exercises.")


@dataclass
class Exported:
    """A Moodle XML file, with what it lacks and what differs in it."""

    xml: bytes = b""
    left_out: list[Remark] = field(default_factory=list)
    changed: list[Remark] = field(default_factory=list)


def export_to_moodle(lessons: Iterable[Lesson], language: str | None = None, *, mtf: bool = False) -> Exported:
    """Write a category of questions for each lesson, in `language` if the lesson has it and else in its first."""
    exported = Exported()
    quiz = Element("quiz")
    for lesson in lessons:
        tag = lesson.shown_language(language)
        category = _title(lesson.title, tag).replace("/", "//")  # one slash would start a subcategory
        add_text(SubElement(quiz, "question", type="category"), "category", f"$course$/top/{category}")
        first = len(quiz)
        for pause in lesson.pauses:
            pause_name = f"{PAUSE[tag]} {pause.id}: {_title(pause.title, tag)}"
            if pause.recap or pause.figures:
                exported.left_out.append(Remark(pause_name, NO_RECAP))
            for question in (*pause.questions, *pause.practice):
                kind = f"{question.name[tag]} {question.id}".strip()
                idnumber = f"{lesson.id}-{pause.id}-{question.anchor}"[:100]
                writer = MoodleWriter(quiz, tag, f"{pause_name} ({kind})", idnumber, mtf)
                try:
                    question.to_moodle(writer)
                except Unexportable as error:
                    exported.left_out.append(Remark(writer.name, error.args[0]))
                exported.changed += [Remark(writer.name, change) for change in dict.fromkeys(writer.changes)]
        exported.left_out += [Remark(_title(exercise.title, tag), NO_EXERCISE) for exercise in lesson.exercises]
        for element in quiz[first:]:
            _embed_images(element, lesson)
    indent(quiz)
    exported.xml = tostring(quiz, encoding="UTF-8", xml_declaration=True) + b"\n"
    return exported


def _title(title: Text, language: str) -> str:
    return plain_text(pick(title, language), inline=True)


def _embed_images(question: Element, lesson: Lesson) -> None:
    for holder in list(question.iter()):
        text = holder.find("text")
        if text is None or not text.text:
            continue
        for name in dict.fromkeys(re.findall(f'src="{IMAGE_SCHEME}({IMAGE_NAME})', text.text)):
            if name in lesson.images:
                text.text = text.text.replace(IMAGE_SCHEME + name, f"@@PLUGINFILE@@/{name}")
                content = base64.b64encode((lesson.folder / lesson.images[name]).read_bytes()).decode()
                SubElement(holder, "file", name=name, path="/", encoding="base64").text = content
