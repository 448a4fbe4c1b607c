"""Paging for list pages and the API; templates/pieces/pager.html shows it."""

from typing import Any

from django.core import paginator
from django.db.models import QuerySet
from django.http import HttpRequest


class Paginator(paginator.Paginator[Any]):
    """Finds a page's ids first, counting from the nearer end. That reads only indexes, and sorts no whole rows."""

    def page(self, number: int | str) -> paginator.Page[Any]:
        page, rows = super().page(number), self.object_list
        # Only an order without ties is the same from both ends.
        if (
            isinstance(rows, QuerySet)
            and self.count
            and {"id", "-id"} & {*(rows.query.order_by or rows.model._meta.ordering)}
        ):
            start, end, ids = page.start_index() - 1, page.end_index(), rows.values_list("pk", flat=True)
            late = start > self.count - end
            chosen = ids.reverse()[self.count - end : self.count - start] if late else ids[start:end]
            page.object_list = rows.filter(pk__in=list(chosen))
        return page


def page_of(request: HttpRequest, rows: QuerySet[Any] | list[Any], size: int) -> paginator.Page[Any]:
    return Paginator(rows, size).get_page(request.GET.get("page"))
