"""Runs a small BERT or XLM-RoBERTa model with NumPy, from the weights that its authors publish."""

import json
from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Encoding, Tokenizer, Truncation

Floats = NDArray[np.float32]

FILES = ("config.json", "tokenizer.json", "model.safetensors")

_WORDS = "embeddings.word_embeddings.weight"


class Transformer:
    def __init__(self, folder: Path, most_tokens: int) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self._layers: int = config["num_hidden_layers"]
        self._heads: int = config["num_attention_heads"]
        self._epsilon: float = config["layer_norm_eps"]
        self._is_bert = config["model_type"] == "bert"
        # RoBERTa counts positions from just after its padding token.
        self._first_position: int = 0 if self._is_bert else config["pad_token_id"] + 1
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding, tokenizer.truncation = None, Truncation(most_tokens)
        self._tokenizer = tokenizer.compile()
        with safe_open(folder / "model.safetensors", "np") as file:
            names = {name.removeprefix("bert.").removeprefix("roberta."): name for name in file.keys()}  # noqa: SIM118
            words = names.pop(_WORDS)
            self._weights: dict[str, Floats] = {name: file.get_tensor(full) for name, full in names.items()}
        # The vocabulary is most of a multilingual model, so it stays on disk.
        self._words = safe_open(folder / "model.safetensors", "np").get_slice(words)  # type: ignore[no-untyped-call]

    def embed(self, texts: Sequence[str]) -> Floats:
        """For each text, the mean of its tokens' vectors."""
        return np.array([tokens.mean(axis=0) for tokens in self._read([*map(self._tokenizer.encode, texts)])])

    def score(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """A cross-encoder's logit for each question and passage."""
        read = self._read([*map(self._tokenizer.encode, pairs)])
        pool, out = (
            ("pooler.dense", "classifier") if self._is_bert else ("classifier.dense", "classifier.out_proj")
        )
        return self._linear(out, np.tanh(self._linear(pool, np.array([tokens[0] for tokens in read]))))[:, 0]

    def _read(self, texts: Sequence[Encoding]) -> list[Floats]:
        """The texts are laid end to end, so that no time goes on padding."""
        spans = [slice(*ends) for ends in pairwise(accumulate((len(text.ids) for text in texts), initial=0))]
        positions = [self._first_position + place for text in texts for place in range(len(text.ids))]
        state = np.concatenate([self._words[id : id + 1] for text in texts for id in text.ids])
        state += self._weights["embeddings.position_embeddings.weight"][positions]
        sides = [side if self._is_bert else 0 for text in texts for side in text.type_ids]
        state += self._weights["embeddings.token_type_embeddings.weight"][sides]
        state = self._normalized("embeddings", state)
        for number in range(self._layers):
            layer = f"encoder.layer.{number}"
            attended = self._linear(f"{layer}.attention.output.dense", self._attend(layer, state, spans))
            state = self._normalized(f"{layer}.attention.output", state + attended)
            wide = _gelu(self._linear(f"{layer}.intermediate.dense", state))
            state = self._normalized(f"{layer}.output", state + self._linear(f"{layer}.output.dense", wide))
        return [state[span] for span in spans]

    def _attend(self, layer: str, state: Floats, spans: Sequence[slice]) -> Floats:
        queries, keys, values = (
            self._linear(f"{layer}.attention.self.{part}", state)
            .reshape(len(state), self._heads, -1)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        queries *= queries.shape[-1] ** -0.5
        attended = np.empty_like(values)
        for span in spans:
            scores = queries[:, span] @ keys[:, span].swapaxes(1, 2)
            shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
            attended[:, span] = shares @ values[:, span] / shares.sum(axis=-1, keepdims=True)
        return attended.swapaxes(0, 1).reshape(state.shape)

    def _linear(self, name: str, state: Floats) -> Floats:
        result = state @ self._weights[f"{name}.weight"].T
        result += self._weights[f"{name}.bias"]
        return result

    def _normalized(self, name: str, state: Floats) -> Floats:
        state = state - state.mean(axis=-1, keepdims=True)
        state /= np.sqrt(np.square(state).mean(axis=-1, keepdims=True) + self._epsilon)
        state *= self._weights[f"{name}.LayerNorm.weight"]
        state += self._weights[f"{name}.LayerNorm.bias"]
        return np.asarray(state)


def _gelu(x: Floats) -> Floats:
    """The usual approximation, since NumPy has no error function."""
    return np.asarray(0.5 * x * (1 + np.tanh(x * (0.7978845608 + 0.0356774081 * x * x))))
