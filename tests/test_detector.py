import py3langid

from frontdesk.core.detector import detector


def test_the_detector_is_the_one_that_its_library_would_load():
    texts = [
        "Nous livrons le mardi.",
        "Wir liefern dienstags.",
        "Kami mengirim hari Selasa.",
        "火曜日に配達します",
        "| 10 | 20 |\n" * 30,
    ]

    found = [detector().classify(text)[0] for text in texts]

    assert found == [py3langid.classify(text)[0] for text in texts]
    assert len(set(found)) == len(texts)
