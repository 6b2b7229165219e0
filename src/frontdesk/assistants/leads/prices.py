"""Finding prices in text. Sarah gives none, or only those that the business has written down."""

import re

_NUMBER = r"\d+(?:[.,]\d+)*"
_SPELLED = (
    r"(?:se|dua|tiga|empat|lima|enam|tujuh|delapan|sembilan|satu|setengah|puluh|belas|ratus|ratusan|puluhan"
    r"|one|two|three|four|five|six|seven|eight|nine|ten|twenty|thirty|forty|fifty|sixty|ninety|hundred)"
)
_CURRENCY = r"(?:\b(?:rp|idr|usd|sgd|myr|rm|eur)\.?|[$€£])"
_MONEY = r"(?:rupiah|perak|idr|usd|dollars?|dolar|bucks|euros?)"
_SCALE = r"(?:rb|ribu|jt|juta|k|thousand|million)(?:-?an)?"
_PERIOD = r"(?:/|per|a|se)\s?(?:bulan|bln|tahun|thn|month|mo|year|yr|user|seat|agen|agent)"
_COST = r"(?:harga|biaya|tarif|ongkos|diskon|potongan|bayar|price|pricing|cost|fee|discount)"
# "Rp 500 ribu" is a price, and so is "500 ribu". "500 ribu pelanggan" is not.
_NOT_A_COUNT = (
    r"(?!\+?\s*(?:pelanggan|pengguna|pesan|chat|kontak|orang|customers|users|messages|chats|contacts))"
)

_PRICE = re.compile(
    rf"""
      {_CURRENCY}[\s*_]*{_NUMBER}(?:\s*{_SCALE}\b)?(?:\s*[-–]\s*{_NUMBER}(?:\s*{_SCALE}\b)?)?
    | (?<![\w.,]){_NUMBER}(?:\s*[-–]\s*{_NUMBER})?\s*(?:{_MONEY}\b|[$€£]|{_SCALE}\b{_NOT_A_COUNT}|{_PERIOD}\b)
    | \b(?:{_SPELLED}[\s-]?){{1,6}}(?:{_MONEY}\b|(?:ribu|juta|thousand|million)(?:an)?\b{_NOT_A_COUNT})
    | (?<![\w.,])\d{{1,3}}(?:[.,]\d{{3}})+\b(?![.,]\d){_NOT_A_COUNT}
    | \b{_COST}(?:nya|s)?\b[^\d.!?\n\[]{{0,25}}{_NUMBER}(?:\s*{_SCALE}\b|\s*%)?
    | \b\d+\s*%\s*off\b
    """,
    re.IGNORECASE | re.VERBOSE,
)


def has_price(text: str) -> bool:
    return _PRICE.search(text) is not None


def amounts(text: str) -> set[str]:
    """Each price's figures, so that "Rp 450.000" and "IDR 450,000" are the same. A spelled one stays as it is."""
    prices = [match[0].lower() for match in _PRICE.finditer(text)]
    figures = (re.findall(rf"{_NUMBER}(?:\s*{_SCALE}\b)?", price) or [price] for price in prices)
    return {re.sub(r"\s|[.,](?=\d{3})", "", each) for found in figures for each in found}


def without_prices(text: str) -> str:
    return _PRICE.sub("(…)", text)
