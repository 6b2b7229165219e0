"""The workload as Frontdesk assistants. Only the server being measured imports this."""

import functools
import inspect
import os

from benchmarks import workload
from frontdesk import Assistant, Turn


def taking_a_turn(function):
    @functools.wraps(function)
    async def tool(turn, **arguments):
        return await function(**arguments)

    turn = inspect.Parameter("turn", inspect.Parameter.POSITIONAL_ONLY, annotation=Turn)
    tool.__signature__ = inspect.Signature([turn, *inspect.signature(function).parameters.values()])
    return tool


def shop(*languages):
    assistant = Assistant(instructions=workload.INSTRUCTIONS, languages=languages, may_hand_off=False)
    for tool in workload.TOOLS:
        assistant.tool(taking_a_turn(tool))
    return assistant


english = shop("en")
bilingual = shop("en", "es")

if os.environ.get("MODEL_IN_PROCESS"):
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
    from pydantic_ai.models import Model
    from pydantic_ai.usage import RequestUsage

    from frontdesk.llm import endpoint

    class Instant(Model):
        """Stands in for the provider's client and the wire. Its tokens are still priced and charged."""

        model_name = workload.MODEL
        system = "openai"

        async def request(self, messages, *_):
            said = [getattr(message.parts[0], "content", None) for message in messages]
            heard = said.count(workload.PLAIN) + said.count(workload.LOOKUP)
            if said[-1] == workload.LOOKUP:
                part = ToolCallPart("get_order", '{"order_id": "A1"}', "call")
            else:
                returned = isinstance(messages[-1].parts[0], ToolReturnPart)
                part = TextPart(workload.reply(heard, said[-1] if returned else ""))
            usage = RequestUsage(input_tokens=1000, output_tokens=20)
            return ModelResponse([part], usage=usage, model_name=self.model_name, provider_name=self.system)

    endpoint.build_model = lambda name, cleanup: (Instant(), lambda parameters: parameters)
