"""Untidy answers to Sarah's five questions, in guided mode. Model-written and model-labelled.

This is a development set: her examples and rules were changed after looking at its mistakes.
"""

from evals import answers


def main(quick):
    return answers.run("leads_answers.jsonl", held_out=False, every=5 if quick else 1)
