"""Table bookings: a form, a cancellation that needs a yes, a reminder, and answers from a FAQ."""

from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Annotated, Literal

from frontdesk import Ask, Assistant, Form, Intake, Knowledge, ToolError, Turn


class Booking(Form):
    name: Annotated[str | None, Ask("Whose name is it under?", required=True)] = None
    day: Annotated[date | None, Ask("Which day?", required=True)] = None
    time: Annotated[Literal["18:00", "19:30", "21:00"] | None, Ask("What time?", required=True)] = None
    guests: Annotated[Literal[1, 2, 3, 4, 5, 6] | None, Ask("For how many?", required=True)] = None

    @property
    def title(self) -> str:
        return f"{self.day:%d %b} {self.time}, {self.name}" if self.day and self.time else super().title


class Bookings(Intake[Booking]):
    async def completed(self, turn: Turn, booking: Booking) -> None:
        await self.changed(turn, booking, None)

    async def changed(self, turn: Turn, booking: Booking, before: Booking | None) -> None:
        starts = datetime.fromisoformat(f"{booking.day} {booking.time}").replace(tzinfo=turn.now.tzinfo)
        if starts < turn.now:
            raise ToolError("That time has passed. Please change the day or the time.")
        turn.cancel_timer(remind, key=booking.id)
        if (early := starts - timedelta(hours=4)) > turn.now:
            turn.set_timer(remind, early, key=booking.id, skip_after=starts, booking=booking)
        self.tell_staff(turn, "Changed" if before else "New", booking, before)
        turn.say("You're booked for {b.day:%A %d %B} at {b.time}. See you then!", b=booking)


assistant = Assistant(
    title="Rosa's",
    instructions="You take table bookings for Rosa's, and answer questions about it. Be brief.",
    form=Bookings(Booking),
    knowledge=Knowledge("bookings", guide=Path(__file__).with_name("faq")),
    texts={
        "en": {"guided.start": "Book a table", "words.start": ["book"], "menu_words.cancel": ["cancel my"]}
    },
)


@assistant.menu_entry("Cancel a booking", when=lambda booking: booking.status == "completed")
@assistant.tool(confirm="Cancel {booking.name}'s table on {booking.day} at {booking.time}?")
async def cancel(turn: Turn, booking: Booking) -> None:
    """Cancel a booking."""
    turn.records.update(booking, status="cancelled")
    turn.cancel_timer(remind, key=booking.id)
    turn.alert("Booking cancelled", f"{booking.name}, {booking.day} at {booking.time}")
    turn.say("It's cancelled. We hope to see you another time.")


@assistant.timer
async def remind(turn: Turn, booking: Booking) -> None:
    turn.say("A reminder: your table for {b.guests} at Rosa's is today at {b.time}.", b=booking)
