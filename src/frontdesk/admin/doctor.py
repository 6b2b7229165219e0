"""Checks of a set-up, each with what to do about it. None changes anything or writes to anyone."""

import asyncio
import os
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from pydantic import SecretStr

from frontdesk.admin.renaming import hidden_data
from frontdesk.channels import Channel
from frontdesk.config import DEFAULT_FILE, Config
from frontdesk.core.clock import Clock
from frontdesk.core.errors import ConfigError, FrontdeskError
from frontdesk.engine.jobs import geocoding
from frontdesk.engine.services import alerts
from frontdesk.engine.services.failures import error_location
from frontdesk.engine.setup.deployment import Deployment, build_channel
from frontdesk.store import problems
from frontdesk.store.database import Store
from frontdesk.store.migrate import inspect_database, peek, require_writable

_SECRET_VARIABLES = ("KEY", "TOKEN", "SECRET", "PASSWORD")
_SHORTEST_SECRET = 4
_PATIENCE = 120
"""Seconds, which the embedder's first download may need."""


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "problem"]
    topic: str
    text: str


class Doctor:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._deployments: list[Deployment] = []
        self._channels: list[Channel] = []

    async def examine(self) -> AsyncIterator[Finding]:
        async for finding in self._findings():
            yield replace(finding, text=self._without_secrets(finding.text))

    async def _findings(self) -> AsyncIterator[Finding]:
        config = self._config
        if config.file:
            yield Finding("ok", "configuration", str(config.file))
        else:
            yield Finding(
                "problem", "configuration", f"There is no {DEFAULT_FILE} here. Run `frontdesk init`."
            )
        yield (database := await _attempt("database", self._database))
        for name in config.assistants:
            yield await _attempt(f"assistant {name}", partial(self._assistant, name))
        # A model that several assistants use in the same way is asked once.
        models = {
            (name, repr(each.config.model_settings)): each
            for each in self._deployments
            for name in each.model_names
        }
        answering: set[str] = set()
        for (name, _), deployment in models.items():
            yield (finding := await _attempt(f"model {name}", partial(self._model, name, deployment)))
            answering |= {name} if finding.level == "ok" else set()
        if readers := [each for each in self._deployments if each.knowledge and each.knowledge.namespace]:
            for name in self._embedders(readers):
                yield await _attempt("embedder", partial(self._embedder, name))
        if guided := [each for each in readers if not each.model_names]:
            yield await _attempt("guided answers", partial(self._confidence, guided))
        if config.maps.geocoder:
            yield await _attempt("geocoder", self._geocoder)
        for name in config.channels:
            finding = await _attempt(f"channel {name}", partial(self._channel, name))
            yield replace(finding, text="\n".join([finding.text, *self._address(name)]))
        if database.level == "ok":
            for finding in await asyncio.to_thread(lambda: list(self._stored_findings(answering))):
                yield finding
        for warning in self._warnings():
            yield warning

    async def _database(self) -> str:
        data_dir = self._config.data_dir
        require_writable(data_dir / "media")
        return await asyncio.to_thread(inspect_database, Store(data_dir, self._config.database_url).engine)

    def _stored_findings(self, answering: set[str]) -> Iterator[Finding]:
        """The problems that the server has met, and data that a changed name has hidden."""
        config = self._config
        engine = Store(config.data_dir, config.database_url).engine
        found = peek(engine, lambda tx: problems.open_for(tx, list(config.assistants)))
        for each in found:
            if each.kind == "model" and each.subject in answering:
                text = f"{each.subject} was failing, and answers now. Its next reply ends the problem."
                yield Finding("warning", f"assistant {each.assistant}", text)
            elif not each.conversation_id:
                text = f"{each.title}, since {_utc(each.since)}. {each.detail}"
                yield Finding("problem", f"assistant {each.assistant}", text)
        for name, count in Counter(each.assistant for each in found if each.conversation_id).items():
            text = f"Conversations with something undelivered: {count}. See Failed in the console."
            yield Finding("problem", f"assistant {name}", text)
        for notice in peek(engine, partial(hidden_data, config=config)):
            yield Finding("warning", "stored data", notice)

    async def _assistant(self, name: str) -> str:
        deployment = Deployment(name, self._config)
        self._deployments.append(deployment)
        with self._config.named_in_errors():
            alerts.check_urls(deployment)
        with self._config.named_in_errors(f"assistants.{name}"):
            await asyncio.to_thread(deployment.languages.load)
        if deployment.model_names:
            return f"{deployment.title}, with {', then '.join(deployment.model_names)}"
        hint = (
            "" if deployment.config.model else ". For a model, set OPENAI_API_KEY or GEMINI_API_KEY in .env"
        )
        return f"{deployment.title}, in guided mode{hint}"

    async def _model(self, name: str, deployment: Deployment) -> str:
        from frontdesk.llm.chain import probe

        config = deployment.config
        with self._config.named_in_errors(f"assistants.{deployment.name}.model"):
            async with AsyncExitStack() as cleanup:
                tokens = await probe(name, config.model_timeout_seconds, config.model_settings, cleanup)
        return f"answered a request of {tokens} tokens"

    def _embedders(self, readers: Sequence[Deployment]) -> list[str]:
        from frontdesk.knowledge.embed import DEFAULT_MODEL, MULTILINGUAL_MODEL

        defaults = {MULTILINGUAL_MODEL if each.is_multilingual else DEFAULT_MODEL for each in readers}
        return self._config.knowledge.embedders or sorted(defaults)

    async def _embedder(self, name: str) -> str:
        from frontdesk.knowledge.embed import EmbedderUnavailable, LocalEmbedder
        from frontdesk.knowledge.hosted import embedder_named

        embedder = embedder_named(name)
        try:
            await embedder.embed(["Hi"])
        except EmbedderUnavailable as error:
            local = isinstance(embedder, LocalEmbedder)
            needs = "that this machine can reach Hugging Face once" if local else "the provider's key"
            raise ConfigError(
                f"{error}. Check knowledge.embedder, and {needs}. Until then, search goes without it."
            ) from None
        finally:
            await embedder.close()
        return f"{embedder.name} works"

    async def _confidence(self, readers: Sequence[Deployment]) -> str:
        from frontdesk.knowledge.confidence import Confidence
        from frontdesk.knowledge.embed import EmbedderUnavailable

        try:
            names = await Confidence().load(multilingual=any(each.is_multilingual for each in readers))
        except EmbedderUnavailable as error:
            raise ConfigError(
                f"{error}. Check that this machine can reach Hugging Face once. "
                "Until then, guided mode offers topics instead of answering."
            ) from None
        return f"{', '.join(names)} work"

    async def _geocoder(self) -> str:
        assert self._config.maps.geocoder
        with self._config.named_in_errors():
            geocoding.build(self._config.maps.geocoder)
        return f"{self._config.maps.geocoder.service} is set up, and was not asked"

    async def _channel(self, name: str) -> str:
        with self._config.named_in_errors():
            channel = build_channel(name, self._config.channels[name], Clock())
        self._channels.append(channel)
        try:
            with self._config.named_in_errors(f"channels.{name}"):
                return await channel.check()
        finally:
            await channel.http.close()

    def _address(self, name: str) -> Iterator[str]:
        site_url = self._config.base_url
        for channel in (each for each in self._channels if each.name == name):
            if channel.local:
                yield f"Chat page: {site_url}/chat/{name}"
            elif channel.has_webhook:
                yield f"Webhook URL: {site_url}/webhooks/{name}"
            else:
                yield "It needs no webhook."

    def _warnings(self) -> Iterator[Finding]:
        config = self._config
        if config.file and not config.channels:
            yield Finding(
                "warning", "channels", 'There is none to serve. Add [channels.NAME] with type = "web".'
            )
        public = (config.site_url or "").startswith("https://")
        if not public and not all(channel.local for channel in self._channels):
            hooks = any(channel.has_webhook for channel in self._channels)
            why = "Webhooks and links need one" if hooks else "Without one, chat works but links do not"
            yield Finding("warning", "site_url", f"Set it to this server's public https:// address. {why}.")
        if unheard := [each.name for each in self._deployments if not each.alert_urls]:
            yield Finding(
                "warning",
                "alerts",
                f"Nobody is told when a customer of {' or '.join(unheard)} needs a person, or something fails. "
                'Add alerts = ["URL"], in Apprise\'s form, at the top of the file.',
            )

    def _without_secrets(self, text: str) -> str:
        """A provider's refusal, or an error in someone's own code, can quote one."""
        secrets = [value for name, value in os.environ.items() if name.endswith(_SECRET_VARIABLES)]
        for channel in self._channels:
            secrets += [
                each.get_secret_value() for _, each in channel.settings if isinstance(each, SecretStr)
            ]
        for secret in sorted(secrets, key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "[hidden]")
        return text


def _utc(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(at))


async def _attempt(topic: str, check: Callable[[], Awaitable[str]]) -> Finding:
    try:
        async with asyncio.timeout(_PATIENCE):
            return Finding("ok", topic, await check())
    except FrontdeskError as error:
        return Finding("problem", topic, str(error))
    except TimeoutError:
        return Finding("problem", topic, f"No answer in {_PATIENCE} s. Check the network, and try again.")
    except Exception as error:  # Someone else's channel may raise anything, and the other checks still count.
        return Finding(
            "problem", topic, "The check raised {error} at {place}".format(**error_location(error))
        )
