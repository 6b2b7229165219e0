"""Throwaway databases."""

import os
import secrets
from contextlib import contextmanager

import pytest
from sqlalchemy import make_url

from frontdesk.store import records
from frontdesk.store.connections import connect


@contextmanager
def new_postgres():
    """The URL of an empty database."""
    if not (server := os.environ.get("FRONTDESK_TEST_POSTGRES")):
        pytest.skip("needs PostgreSQL: set FRONTDESK_TEST_POSTGRES to the URL of a throwaway server")
    name = f"frontdesk_test_{secrets.token_hex(6)}"
    engine = connect(server)
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as admin:
        admin.exec_driver_sql(f"CREATE DATABASE {name}")
        yield make_url(server).set(database=name).render_as_string(hide_password=False)
        admin.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()


def store_changes(tx, scope, changes, actor):
    """Write records behind the engine's back."""
    records.write(tx, records.prepare(scope, changes), actor)
