"""Throwaway databases on a PostgreSQL server."""

import secrets
from contextlib import contextmanager

from sqlalchemy import make_url

from frontdesk.store.connections import connect


@contextmanager
def database(server, template=None):
    """The URL of a new database, empty or a copy of `template`. With no server it is None, for SQLite."""
    if server is None:
        yield None
        return
    name, engine = f"frontdesk_bench_{secrets.token_hex(6)}", connect(server)
    copying = f"TEMPLATE {make_url(template).database}" if template else ""
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as admin:
        admin.exec_driver_sql(f"CREATE DATABASE {name} {copying}")
        try:
            yield make_url(server).set(database=name).render_as_string(hide_password=False)
        finally:
            admin.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()
