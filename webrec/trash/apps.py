from typing import Any

from django.apps import AppConfig, apps
from django.db.models.signals import post_migrate, pre_migrate

from webrec import rows
from webrec.storing import delete_files_with_rows


class TrashConfig(AppConfig):
    name = "webrec.trash"

    def ready(self) -> None:
        delete_files_with_rows(*apps.get_models())
        # To alter a table SQLite copies it, and forgets the ids of rows that are in the trash.
        pre_migrate.connect(self._note_ids, self)
        post_migrate.connect(self._reserve_ids, self)
        self._last_ids: dict[str, int] = {}

    def _note_ids(self, **_: Any) -> None:
        self._last_ids = rows.last_ids()

    def _reserve_ids(self, **_: Any) -> None:
        rows.reserve_ids(self._last_ids)
