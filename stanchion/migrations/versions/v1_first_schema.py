"""The first schema."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "datasets",
        sa.Column("name", sa.Text()),
        sa.Column("rows", sa.Integer(), nullable=False),
        sa.Column("columns", sa.JSON(), nullable=False),
        sa.Column("inline", sa.Boolean(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("idempotency_key", sa.Text()),
        sa.Column("fingerprint", sa.Text()),
        sa.Column("project", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_datasets"),
    )
    op.create_index("datasets_by_idempotency_key", "datasets", ["project", "idempotency_key"], unique=True)
    op.create_index("datasets_by_project", "datasets", ["project", "id"])
    installation = op.create_table(
        "installation",
        sa.Column("id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_installation"),
    )
    op.create_table(
        "jobs",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("long", sa.Boolean(), nullable=False),
        sa.Column("cores", sa.Integer(), nullable=False),
        sa.Column("reuse_key", sa.Text()),
        sa.Column("request_id", sa.Text()),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("losses", sa.Integer(), nullable=False),
        sa.Column("lease_until", sa.Double()),
        sa.Column("started_at", sa.Double()),
        sa.Column("ended_at", sa.Double()),
        sa.Column("error", sa.JSON()),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("idempotency_key", sa.Text()),
        sa.Column("fingerprint", sa.Text()),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("request", sa.Text(), nullable=False),
        sa.Column("result", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
    )
    op.create_index("jobs_by_end", "jobs", ["ended_at"])
    op.create_index("jobs_by_idempotency_key", "jobs", ["project", "idempotency_key"], unique=True)
    op.create_index("jobs_by_kind", "jobs", ["project", "kind", "id"])
    op.create_index("jobs_by_project", "jobs", ["project", "id"])
    op.create_index("jobs_by_reuse_key", "jobs", ["reuse_key"])
    op.create_index("jobs_by_status", "jobs", ["status", "project", "kind", "id"])
    op.create_index("jobs_in_line", "jobs", ["status", "long", "id"])
    op.create_table(
        "keys",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("revoked_at", sa.Double()),
        sa.PrimaryKeyConstraint("id", name="pk_keys"),
    )
    op.create_index("keys_by_hash", "keys", ["hash"], unique=True)
    op.create_table(
        "fits",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("dataset_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("alias", sa.Text()),
        sa.Column("alias_outcome", sa.JSON()),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], name="fk_fits_dataset_id"),
        sa.ForeignKeyConstraint(["id"], ["jobs.id"], name="fk_fits_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_fits"),
    )
    op.create_index("fits_by_dataset", "fits", ["dataset_id", "id"])
    op.create_index("fits_by_name", "fits", ["name", "id"])
    op.create_table(
        "webhooks",
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.Double()),
        sa.Column("project", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_webhooks_job_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", name="pk_webhooks"),
    )
    op.create_index("webhooks_by_due", "webhooks", ["due_at"])
    op.create_table(
        "aliases",
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("fit_id", sa.Text(), nullable=False),
        sa.Column("history", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["fit_id"], ["fits.id"], name="fk_aliases_fit_id"),
        sa.PrimaryKeyConstraint("project", "name", name="pk_aliases"),
    )
    op.create_index("aliases_by_fit", "aliases", ["fit_id"])
    op.create_table(
        "needs",
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("fit_id", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["fit_id"], ["fits.id"], name="fk_needs_fit_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_needs_job_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", "fit_id", name="pk_needs"),
    )
    op.create_index("needs_by_fit", "needs", ["fit_id"])
    op.bulk_insert(installation, [{"id": secrets.token_hex(8)}])
