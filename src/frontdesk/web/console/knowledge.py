"""What the assistants answer from: the sources, a trial search, and the questions that they did not answer."""

from collections import Counter
from pathlib import PureWindowsPath

from fastapi import APIRouter, Response
from starlette.datastructures import UploadFile

from frontdesk.core.errors import FrontdeskError
from frontdesk.core.sources import Knowledge
from frontdesk.engine.setup.deployment import Deployment
from frontdesk.knowledge.document import SUFFIXES, Unreadable
from frontdesk.store import audit, unanswered, websites
from frontdesk.store import knowledge as stored
from frontdesk.web.console.visit import Admin, Entry, Staff, Visit, found

PATH = "/console/knowledge"
_QUESTIONS = 30

router = APIRouter(prefix=PATH)


def entries(visit: Visit) -> list[Entry]:
    return [Entry("Knowledge", PATH, "book")] if visit.account.is_staff and _with_knowledge(visit) else []


@router.get("")
async def first_knowledge(visit: Staff) -> Response:
    return await show_knowledge(visit, next(iter(_with_knowledge(visit)), ""))


@router.get("/{assistant}")
async def show_knowledge(visit: Staff, assistant: str) -> Response:
    deployment, knowledge = _chosen(visit, assistant)
    if deployment.config.knowledge_folder:
        await visit.desk.libraries.library_for(deployment)
    hits = await visit.desk.libraries.search(deployment, visit.query("q")) if visit.query("q") else None
    store, paging = visit.desk.store, visit.paging()
    sources = await store.read(stored.list_sources, visit.workspace, knowledge.namespace)
    sites = await store.read(websites.in_namespace, stored.Namespace(visit.workspace, knowledge.namespace))
    pages = {name for site in sites for name in site.sources}
    sources = [each for each in sources if each.name not in pages]
    return await visit.render(
        "knowledge.html",
        assistants=_with_knowledge(visit),
        deployment=deployment,
        path=f"{PATH}/{assistant}",
        listing=paging.of(sources[paging.offset :]),
        built_in={each.name for each in sources if _is_built_in(knowledge, each.name)},
        websites=sites,
        hits=hits,
        questions=await store.read(unanswered.latest, visit.workspace, _QUESTIONS, assistant),
        suffixes=SUFFIXES,
    )


@router.post("/{assistant}")
async def add_sources(visit: Admin, assistant: str) -> Response:
    _, knowledge = _chosen(visit, assistant)
    files = [each for each in visit.form.getlist("files") if isinstance(each, UploadFile) and each.filename]
    if not files:
        raise FrontdeskError("Choose a file.")
    library, results = await visit.desk.libraries.library(), []
    for file in files:
        name = PureWindowsPath((file.filename or "").replace("\0", "")).name[-200:]
        content = await file.read()
        results.append(
            await library.add_document(knowledge.namespace, name, content, workspace=visit.workspace)
        )
        if results[-1].status in ("added", "updated"):
            await _audit(visit, f"{results[-1].status} the source", name, assistant)
    counts = ", ".join(
        f"{count} {status}" for status, count in Counter(each.status for each in results).items()
    )
    report = "\n".join(
        [f"Files: {counts}.", *(f"{each.source}: {each.note}" for each in results if each.note)]
    )
    if any(each.status in ("failed", "skipped") for each in results):
        raise FrontdeskError(report)
    return visit.done(report)


@router.post("/{assistant}/remove")
async def remove_source(visit: Admin, assistant: str) -> Response:
    (_, knowledge), name = _chosen(visit, assistant), visit.field("source")
    sources = await visit.desk.store.read(stored.list_sources, visit.workspace, knowledge.namespace)
    found(next((each for each in sources if each.name == name), None))
    if _is_built_in(knowledge, name):
        raise FrontdeskError("This source is in the assistant's own folder, and would be added again.")
    await (await visit.desk.libraries.library()).remove(knowledge.namespace, name, workspace=visit.workspace)
    await _audit(visit, "removed the source", name, assistant)
    return visit.done(f"Removed {name}.")


@router.post("/{assistant}/websites")
async def add_website(visit: Admin, assistant: str) -> Response:
    _, knowledge = _chosen(visit, assistant)
    address = visit.field("url").strip()
    address = address if "://" in address else f"https://{address}"
    site = websites.website(stored.Namespace(visit.workspace, knowledge.namespace), address)
    try:
        await (await visit.desk.libraries.library()).websites.add_later(site)
    except Unreadable as error:
        raise FrontdeskError(f"{site.url} cannot be added: {error}.") from None
    await _audit(visit, "added the website", site.url, assistant)
    return visit.done(f"Reading {site.url}. A large site takes a few minutes.")


@router.post("/{assistant}/websites/remove")
async def remove_website(visit: Admin, assistant: str) -> Response:
    (deployment, knowledge), url = _chosen(visit, assistant), visit.field("url")
    if any(site.url == url for site in deployment.websites):
        raise FrontdeskError("This website is in the configuration, and would be added again.")
    library = await visit.desk.libraries.library()
    found(await library.websites.remove(stored.Namespace(visit.workspace, knowledge.namespace), url) or None)
    await _audit(visit, "removed the website", url, assistant)
    return visit.done(f"Removed {url}.")


async def _audit(visit: Visit, action: str, name: str, assistant: str) -> None:
    by = visit.account.email
    await visit.desk.store.write(audit.add, visit.workspace, by, action, name, f"{PATH}/{assistant}")


def _with_knowledge(visit: Visit) -> dict[str, Deployment]:
    return {
        name: each for name, each in visit.deployments.items() if each.knowledge and each.knowledge.namespace
    }


def _chosen(visit: Visit, assistant: str) -> tuple[Deployment, Knowledge]:
    deployment = found(_with_knowledge(visit).get(assistant))
    return deployment, found(deployment.knowledge)


def _is_built_in(knowledge: Knowledge, source: str) -> bool:
    return knowledge.guide is not None and source.startswith(f"{knowledge.guide.name}/")
