"""What the assistants answer from: the sources, a trial search, and the questions that they did not answer."""

from collections import Counter
from pathlib import PureWindowsPath

from fastapi import APIRouter, HTTPException, Response
from starlette.datastructures import UploadFile

from frontdesk.core.errors import FrontdeskError
from frontdesk.core.sources import Knowledge
from frontdesk.core.texts import escape
from frontdesk.engine.setup.deployment import Deployment
from frontdesk.knowledge.document import SUFFIXES, Unreadable
from frontdesk.store import audit, unanswered, websites
from frontdesk.store import knowledge as stored
from frontdesk.store.unanswered import Unanswered
from frontdesk.web.console.visit import Admin, Entry, Listing, Staff, Visit, found

PATH = "/console/knowledge"
_MOST_QUESTIONS = 5000
_GROUPS_PER_PAGE = 20
_LONGEST_QUESTION = 200
_LONGEST_ANSWER = 1500
"""So that it stays one passage, and is quoted whole."""
_TYPED = "Answer to “"
"""How the name of a source that staff typed begins."""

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
    libraries, query = visit.desk.libraries, visit.query("q")
    hits = await libraries.search(deployment, query) if query else None
    language = deployment.languages.choose(query, None) or deployment.texts.languages[0]
    closest = await libraries.closest(deployment, query, hits, language) if hits else None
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
        closest=closest,
        typed={each.name for each in sources if _is_typed(each)},
        groups=await _unanswered(visit, assistant, knowledge),
        longest_question=_LONGEST_QUESTION,
        longest_answer=_LONGEST_ANSWER,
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
            await library.add_document(
                knowledge.namespace, name, content, wait=False, workspace=visit.workspace
            )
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
async def remove_source(visit: Staff, assistant: str) -> Response:
    (_, knowledge), name = _chosen(visit, assistant), visit.field("source")
    sources = await visit.desk.store.read(stored.list_sources, visit.workspace, knowledge.namespace)
    source = found(next((each for each in sources if each.name == name), None))
    if visit.account.role != "admin" and not _is_typed(source):
        raise HTTPException(403, "Only an admin can remove a file.")
    if _is_built_in(knowledge, name):
        raise FrontdeskError("This source is in the assistant's own folder, and would be added again.")
    await (await visit.desk.libraries.library()).remove(knowledge.namespace, name, workspace=visit.workspace)
    await _audit(visit, "removed the source", name, assistant)
    return visit.done(f"Removed {name}.")


@router.post("/{assistant}/answer")
async def add_answer(visit: Staff, assistant: str) -> Response:
    deployment, knowledge = _chosen(visit, assistant)
    question, answer = " ".join(visit.field("question").split()), visit.field("answer").strip()
    if not (question and answer):
        raise FrontdeskError("Write both the question and its answer.")
    if len(question) > _LONGEST_QUESTION or len(answer) > _LONGEST_ANSWER:
        raise FrontdeskError(
            f"Keep the question to {_LONGEST_QUESTION} characters, and the answer to {_LONGEST_ANSWER:,}."
        )
    added = await (await visit.desk.libraries.library()).add_document(
        knowledge.namespace,
        f"{_TYPED}{question}”",
        f"## {question}\n\n{escape(answer)}",
        label=deployment.title,
        wait=False,
        workspace=visit.workspace,
    )
    if added.status == "failed":
        raise FrontdeskError(f"The answer could not be added: {added.note}.")
    await _take_off_the_list(visit, assistant, "added the source", added.source)
    return visit.done(f"{deployment.title} now knows this answer.")


@router.post("/{assistant}/dismiss")
async def dismiss_questions(visit: Staff, assistant: str) -> Response:
    _chosen(visit, assistant)
    await _take_off_the_list(visit, assistant, "dismissed an unanswered question of", assistant)
    return visit.done("Dismissed.")


async def _take_off_the_list(visit: Visit, assistant: str, action: str, subject: str) -> None:
    """The form names the turns that the page showed, so a question that has come since stays."""
    turn_ids = visit.field("turns").split()[:_MOST_QUESTIONS]
    await visit.act(
        lambda tx: unanswered.dismiss(tx, visit.workspace, assistant, turn_ids),
        action,
        subject,
        f"{PATH}/{assistant}",
    )


async def _unanswered(visit: Visit, assistant: str, knowledge: Knowledge) -> Listing[list[Unanswered]]:
    """A page of groups of alike questions, the most asked first."""
    paging, groups = visit.paging(_GROUPS_PER_PAGE, "questions"), []
    if questions := await visit.desk.store.read(
        unanswered.latest, visit.workspace, _MOST_QUESTIONS, assistant
    ):
        library = await visit.desk.libraries.library()
        texts = [each.text for each in questions]
        groups = await library.alike(knowledge.namespace, texts, workspace=visit.workspace)
    return paging.of([[questions[place] for place in group] for group in groups[paging.offset :]])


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


def _is_typed(source: stored.StoredSource) -> bool:
    return source.location is None and source.name.startswith(_TYPED)


def _is_built_in(knowledge: Knowledge, source: str) -> bool:
    return knowledge.guide is not None and source.startswith(f"{knowledge.guide.name}/")
