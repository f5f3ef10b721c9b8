"""A data set keeps the options of its upload, and the rows that were skipped. Earlier ones have neither."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("datasets", sa.Column("reading", sa.JSON()))
