"""A made-up PERM caseload of any size."""
# ruff: noqa: SIM905

import csv
import random
from datetime import date, timedelta

HEADINGS = (
    "File no.,Employer,Job title,Beneficiary,Professional,PWD filed,PWD issued,PWD expires,Job order start,"
    "Job order end,Sunday ad 1,Sunday ad 2,NOF start,NOF end,Company website start,Company website end,"
    "Job board start,Job board end,Radio ad,PERM filed,Audit letter date,Audit response,PERM certified,"
    "I-140 filed,I-140 approved,Notes"
).split(",")
WORDS = (
    "Alder Birch Cedar Delta Ember Fjord Garnet Harbor Iris Juniper Kestrel Larch Maple Nimbus Onyx".split()
)
TRADES = "Foods Labs Robotics Freight Health Software Builders Farms".split()
TITLES = "Software Engineer,Data Analyst,Chemist,Accountant,Welder,Cook,Machinist".split(",")


def rows(count, today):
    """Cases begun over three years, each with the dates that it has reached by `today`."""
    dice = random.Random(7)
    for number in range(count):
        start = today - timedelta(dice.randrange(-150, 950))
        sunday = 6 - start.weekday()
        title = dice.randrange(len(TITLES))
        professional, audited = title < 4, dice.random() < 0.25
        filed = dice.randrange(62, 175)
        certified = filed + dice.randrange(300, 450)
        petitioned = certified + dice.randrange(10, 170)
        days = [-160, -20, 200, 0, 30, sunday, sunday + 7, 1, 18]
        days += [2, 16, 5, 19, 21] if professional else [None] * 5
        days += [
            filed,
            *([filed + 200, filed + 225] if audited else [None] * 2),
            certified,
            petitioned,
            petitioned + 90,
        ]
        dates = [day is not None and start + timedelta(day) for day in days]
        # The PWD's expiry is known from the day that it is issued.
        known = [day and (dates[1] if place == 2 else day) <= today for place, day in enumerate(dates)]
        yield [
            f"F-{number:06}",
            f"{dice.choice(WORDS)} {dice.choice(WORDS)} {dice.choice(TRADES)}",
            TITLES[title],
            f"{dice.choice(WORDS)[0]}. {dice.choice(WORDS)}son",
            "Yes" if professional else "No",
            *(day if shown else "" for day, shown in zip(dates, known, strict=True)),
            "Waiting for the signed report." if dice.random() < 0.2 else "",
        ]


def write_csv(path, count, today):
    with path.open("w", newline="", encoding="utf-8") as file:
        written = (
            [f"{cell:%m/%d/%Y}" if isinstance(cell, date) else cell for cell in row]
            for row in rows(count, today)
        )
        csv.writer(file).writerows([HEADINGS, *written])


def write_xlsx(path, count, today):
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in (HEADINGS, *rows(count, today)):
        sheet.append([cell or None for cell in row])
    book.save(path)
