"""The models as they were after certain migrations, which need not be the latest."""

from collections.abc import Collection

from django.apps.registry import Apps
from django.db import connection, models
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from recognition import InputError

Migration = tuple[str, str]  # an app and a name
_PASSING = {"jobs.message", "jobs.worker"}  # they mean nothing once their processes are gone


def applied_migrations() -> list[Migration]:
    return sorted(MigrationLoader(connection).applied_migrations)


def registry_at(migrations: Collection[Migration]) -> Apps:
    loader = MigrationLoader(None)
    if not set(migrations) <= set(loader.graph.nodes):
        raise InputError("the data comes from a newer webrec; upgrade this one")
    return loader.graph.make_state(list(migrations)).apps


def tables(registry: Apps) -> dict[str, type[models.Model]]:
    by_label = {each._meta.label_lower: each for each in registry.get_models(include_auto_created=True)}
    return {label: each for label, each in by_label.items() if label not in _PASSING and not each._meta.proxy}


def migrate_to(migrations: Collection[Migration]) -> None:
    executor = MigrationExecutor(connection)
    nodes = executor.loader.graph.node_map
    executor.migrate(
        [each for each in migrations if not any(child.key in migrations for child in nodes[each].children)]
    )
