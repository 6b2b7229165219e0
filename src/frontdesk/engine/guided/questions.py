"""What guided mode does with a question that is not part of the form."""

from frontdesk.engine.run import Run


async def answer_question(run: Run, question: str) -> bool:
    """Say something about it. False if that was only that we cannot answer."""
    run.turn.say("guided.cannot_answer")
    return False
