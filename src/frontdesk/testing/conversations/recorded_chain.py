"""A chain of models with a recorder between it and whoever asks. Importing this loads the model libraries."""

from collections.abc import Callable, Sequence
from typing import Any

from frontdesk.llm.chain import Chain, Exchange
from frontdesk.llm.prompts import Answer, Brief, NoAnswer, Prompt, ToolCall, Usage
from frontdesk.testing.conversations.recording import RecordedAnswer, Recorder


class RecordedChain(Chain):
    def __init__(self, chain: Chain, recorder: Recorder, role: str) -> None:
        self._chain = chain
        self._recorder = recorder
        self._role = role

    def exchange(self, brief: Brief, prompt: Prompt, on_usage: Callable[[Usage], None]) -> Exchange:
        real = self._chain.exchange(brief, prompt, on_usage)
        return _RecordedExchange(real, self._recorder, self._role, brief, prompt)


class _RecordedExchange(Exchange):
    def __init__(self, real: Exchange, recorder: Recorder, role: str, brief: Brief, prompt: Prompt) -> None:
        self._real = real
        self._recorder = recorder
        self._role = role
        self._output = brief.output
        self._request: dict[str, Any] = {
            "instructions": brief.instructions,
            "tools": [
                (each.name, each.description, each.parameters.model_json_schema()) for each in brief.tools
            ],
            "output schema": brief.output and brief.output.model_json_schema(),
            "history or context": prompt.history,
            "message": (prompt.text, [file.content_type for file in prompt.files]),
            "tool results": [],
            "refusals": [],
        }

    async def ask(self, on_text: Callable[[str], None] | None = None) -> Answer:
        recorder = self._recorder
        asked = recorder.fingerprint(self._request)
        if recorder.replaying:
            if (recorded := recorder.take(self._role, asked)) is None:
                raise NoAnswer
            return self._replayed(recorded)
        try:
            answer = await self._real.ask(on_text)
        except NoAnswer:
            recorder.whole = False
            raise
        recorder.recording.answers.append(self._recorded(asked, answer))
        return answer

    def answer_calls(self, results: Sequence[tuple[ToolCall, object]]) -> None:
        self._request["tool results"] += [(call.name, result) for call, result in results]
        if not self._recorder.replaying:
            self._real.answer_calls(results)

    def refuse(self, reason: str) -> None:
        self._request["refusals"].append(reason)
        if not self._recorder.replaying:
            self._real.refuse(reason)

    def _recorded(self, asked: dict[str, str], answer: Answer) -> RecordedAnswer:
        hide = self._recorder.placeholders.hide
        output = None
        if answer.output is not None:
            output = hide(answer.output.model_dump_json(by_alias=True, exclude_unset=True, round_trip=True))
        calls = [(call.name, hide(call.arguments)) for call in answer.calls]
        return RecordedAnswer(
            role=self._role, asked=asked, text=hide(answer.text), calls=calls, output=output
        )

    def _replayed(self, recorded: RecordedAnswer) -> Answer:
        fill = self._recorder.placeholders.fill
        output = None
        if self._output and recorded.output is not None:
            output = self._output.model_validate_json(fill(recorded.output))
        calls = [
            ToolCall(f"call_{number}", name, fill(arguments))
            for number, (name, arguments) in enumerate(recorded.calls)
        ]
        return Answer(calls, fill(recorded.text), output)
