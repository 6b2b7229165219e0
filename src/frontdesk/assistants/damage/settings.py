from frontdesk import Settings


class DamageSettings(Settings):
    organization: str = "the local relief team"
    """Who receives the reports."""
    event: str = ""
    """The storm that new reports are filed under. Duplicates are looked for within one."""
