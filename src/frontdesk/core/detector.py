"""The language detector. Loading it takes about a second and 75 MB, so import this only when it is needed."""

import lzma
import shutil
from functools import cache
from tempfile import TemporaryFile

import numpy as np
from py3langid.langid import MODEL_DIR, MODEL_FILE, LanguageIdentifier


@cache
def detector(*languages: str) -> LanguageIdentifier:
    """Among these languages, with probabilities, or among all. Raises `ValueError` for one that it does not know."""
    # Its own loader copies 40 MB in one step, which stops the event loop from any thread.
    with lzma.open(MODEL_DIR / MODEL_FILE) as packed, TemporaryFile() as file:
        shutil.copyfileobj(packed, file)
        file.seek(0)
        tables = dict(np.load(file))
    steps, rows = (tables["nextmove"].data, tables["out_feat"].tolist()), tables["nextmove_row"].data
    whole = LanguageIdentifier(tables["ptc"], tables["pc"], tables["classes"].tolist(), *steps, tk_row=rows)
    whole.set_languages(languages or None)
    # `set_languages` keeps every language's table. A copy made of the chosen ones lets that go.
    return LanguageIdentifier(
        whole.nb_ptc, whole.nb_pc, whole.nb_classes, *steps, norm_probs=bool(languages), tk_row=rows
    )
