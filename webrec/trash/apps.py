from django.apps import AppConfig, apps

from webrec.storage.storing import delete_files_with_rows


class TrashConfig(AppConfig):
    name = "webrec.trash"

    def ready(self) -> None:
        delete_files_with_rows(*apps.get_models())
