"""Answer the agent's questions."""

from argparse import ArgumentParser, Namespace

from ...client.blocking import block
from ...errors import InvalidError
from ...model import Answer, Question
from .. import options
from ..face import Face
from ..requests import choose_request


def configure(parser: ArgumentParser) -> None:
    options.add_session(parser)
    options.add_words(
        parser,
        "ANSWER",
        "one per question: an option's label or number, several with commas, or your own words",
    )
    options.add_request(parser)


def execute(args: Namespace, face: Face) -> None:
    session = face.find(args.session)
    request = choose_request(face, session, args.request)
    questions = request.questions
    if not questions:
        raise InvalidError(f"The agent asks no question, but leave to use {request.tool}.")
    given = [" ".join(args.words)] if len(questions) == 1 and args.words else args.words
    if len(given) != len(questions):
        raise InvalidError(
            f"Give {len(questions)} answer(s), not {len(given)}, each in quotes if it has spaces."
            f" `{face.program} show {session.id}` prints the questions."
        )
    answers = {q.text: choices(q, text) for q, text in zip(questions, given, strict=True)}
    block(face.client.answer(session.id, request.id, Answer(decision="allow", answers=answers)))
    for question, chosen in answers.items():
        face.say(f"{question} {', '.join(chosen)}")


def choices(question: Question, text: str) -> list[str]:
    """The options that `text` names, or else `text` as the person's own words."""
    labels = [option.label for option in question.options]
    # A label wins over a number, since the options may be numbers themselves.
    known = {str(number): label for number, label in enumerate(labels, 1)}
    known |= {label.casefold(): label for label in labels}
    for parts in [[text], text.split(",")] if question.multiple else [[text]]:
        names = [part.strip().casefold() for part in parts if part.strip()]
        if names and all(name in known for name in names):
            return [known[name] for name in names]
    return [text.strip()]
