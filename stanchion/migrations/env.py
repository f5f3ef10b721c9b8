"""Alembic runs this file, within the transaction that `upgrade` has opened."""

from alembic import context

from stanchion.storage.records import Record

context.configure(context.config.attributes["connection"], target_metadata=Record.metadata, render_as_batch=True)
context.run_migrations()
