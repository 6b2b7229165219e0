import io
import re
import shutil
from datetime import timedelta

import aiohttp
from PIL import Image

from tests.damage.steps import file, fill_in, link_in
from tests.fixtures import photo


async def get(url):
    async with aiohttp.request("GET", url) as response:
        return response.status, response.headers, await response.read()


async def test_the_page_shows_the_report_and_its_photo_with_no_location(rig, denise):
    await denise.send(denise.provider.photo("denise", photo()))
    status, headers, body = await get(await file(denise, name="<b>Denise</b>"))

    assert (status, headers["Cache-Control"], headers["X-Robots-Tag"]) == (
        200,
        "no-store",
        "noindex, nofollow",
    )
    assert "&lt;b&gt;Denise&lt;/b&gt;" in body.decode()
    _, _, picture = await get(rig.url + re.search(r'<img src="(.+?)"', body.decode())[1])
    assert dict(Image.open(io.BytesIO(picture)).getexif()) == {}


async def test_a_photo_whose_file_is_gone_is_not_found(rig, denise):
    await denise.show(photo())
    _, _, body = await get(await file(denise))
    shutil.rmtree(rig.desk.store.data_dir / "media")
    assert (await get(rig.url + re.search(r'<img src="(.+?)"', body.decode())[1]))[0] == 404


async def test_a_link_opens_no_other_reports_photo(rig, denise):
    ben = rig.customer("ben")
    await ben.send(ben.provider.photo("ben", photo()))
    [photo_id] = re.findall(r'<img src=".+?/photos/(\w+)"', (await get(await file(ben)))[2].decode())

    assert (await get(f"{await file(denise)}/photos/{photo_id}"))[0] == 404


async def test_a_link_lasts_a_day_and_a_new_one_can_be_had(rig, denise):
    link = await file(denise)
    await rig.wait(timedelta(hours=23, minutes=59))
    assert (await get(link))[0] == 200
    await rig.wait(timedelta(minutes=2))
    status, _, body = await get(link)
    assert (status, "Este enlace ya no funciona" in body.decode()) == (404, True)

    assert (await get(link_in(await denise.say("the link you sent doesnt work anymore"))))[0] == 200


async def test_a_link_dies_with_its_report(denise):
    await fill_in(denise)
    link = link_in(await denise.say("send me the link"))
    await denise.tap("Delete my draft")
    assert (await get(link))[0] == 200
    await denise.tap("Yes")
    assert (await get(link))[0] == 404


async def test_no_token_is_stored_even_if_it_comes_back(rig, denise, tmp_path):
    link = await file(denise)
    await denise.say(f"is {link} safe?")
    await rig.stop()

    token = link.rpartition("/")[2].encode()
    assert not any(token in path.read_bytes() for path in (tmp_path / "data").rglob("*") if path.is_file())
