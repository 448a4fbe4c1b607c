"""The checks behind every page, endpoint and stored file. To an outsider, a team's rows do not exist."""

from typing import TypeVar, cast

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from webrec.storage.deletable import outside_trash
from webrec.teams.models import Role, TeamOwned, User

Row = TypeVar("Row", bound=TeamOwned)


def user_of(request: HttpRequest) -> User:
    """Anonymous requests are turned away before they reach a view."""
    return cast(User, request.user)


def visible_to(user: User, rows: QuerySet[Row], role: Role = Role.VIEWER, many: bool = False) -> QuerySet[Row]:
    return outside_trash(rows, many).filter(**{f"{rows.model.team_path}__in": user.team_ids(role)})


def require_role(user: User, row: TeamOwned, role: Role) -> None:
    if user.roles.get(row.owning_team_id, 0) < role:
        raise PermissionDenied(f"This needs the role of {role.label.lower()} or above; ask an owner of the team.")


def fetch(request: HttpRequest, rows: type[Row] | QuerySet[Row], pk: int, role: Role = Role.VIEWER) -> Row:
    queryset = rows if isinstance(rows, QuerySet) else rows._default_manager.all()
    row = get_object_or_404(visible_to(user_of(request), queryset), pk=pk)
    require_role(user_of(request), row, role)
    return row
