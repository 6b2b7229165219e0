"""A brief's tools and output as one model wants them described."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_ai.messages import InstructionPart
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from frontdesk.llm.prompts import Brief

OUTPUT_TOOL = "final_answer"
_OUTPUT_DESCRIPTION = "Give your answer. Call this once, last, after any other tool that you need."


class _Lean(GenerateJsonSchema):
    """No titles, which cost tokens, and no string rules, which Gemini refuses. We validate those ourselves."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "string"}


class _LeanArguments(_Lean):
    """Describes an argument that defaults to null as merely optional, which takes half the tokens.

    An output cannot be described so, because a strict schema requires every field.
    """

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        if schema.get("default", ...) is None and schema["schema"]["type"] == "nullable":
            return self.generate_inner(schema["schema"]["schema"])
        return super().default_schema(schema)


def _schema(model: type[BaseModel], generator: type[_Lean] = _Lean) -> dict[str, Any]:
    schema = model.model_json_schema(schema_generator=generator)
    schema.pop("title", None)
    return schema


def request_parameters(model: Model, brief: Brief) -> ModelRequestParameters:
    tools = [
        ToolDefinition(
            name=tool.name,
            description=tool.description,
            parameters_json_schema=_schema(tool.parameters, _LeanArguments),
        )
        for tool in brief.tools
    ]
    parameters = ModelRequestParameters(
        function_tools=tools, instruction_parts=[InstructionPart(brief.instructions)]
    )
    if brief.output is None:
        return parameters
    schema = _schema(brief.output)
    # Older Gemini models, and most local servers, cannot keep to a schema and call tools in one request.
    with_tools = model.profile.get("google_supports_tool_combination") or model.profile.get(
        "openai_supports_encrypted_reasoning_content"
    )
    if model.profile.get("supports_json_schema_output") and (with_tools or not tools):
        parameters.output_mode = "native"
        parameters.output_object = OutputObjectDefinition(schema, name=brief.output.__name__, strict=True)
    else:
        parameters.output_mode = "tool"
        parameters.output_tools = [
            ToolDefinition(
                name=OUTPUT_TOOL,
                description=_OUTPUT_DESCRIPTION,
                parameters_json_schema=schema,
                kind="output",
            )
        ]
        parameters.allow_text_output = False
    return parameters
