"""Forms that edit a row which someone else may have changed since their page was opened."""

import json
from typing import Any

from django import forms
from django.http import QueryDict

OPENED_WITH = "opened_with"


class EditForm(forms.BaseForm):
    """Mix this in first, and give the row's present values as `initial` or `instance`.

    The page carries the values that it was opened with. A field that the person left alone takes the present value,
    so `changed_data` names only what they changed. If someone else changed the same field, `merge_FIELD(opened, mine,
    present)` may combine the two; otherwise the field shows the other value, and is saved at the second try.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        edited = [name for name, field in self.fields.items() if not isinstance(field, forms.FileField)]
        present = {name: _entered(self[name].initial) for name in edited}
        self.fields[OPENED_WITH] = forms.CharField(
            required=False, widget=forms.HiddenInput, initial=json.dumps(present)
        )
        self._conflicts: dict[str, Any] = {}
        if self.is_bound:
            opened = opened_values(self.data)
            self.data = _editable(self.data)
            for name in edited:
                self._rebase(name, opened.get(name, present[name]), present[name])
            self.data[OPENED_WITH] = json.dumps(present)

    def _rebase(self, name: str, opened: Any, present: Any) -> None:
        field, mine = self.fields[name], _entered(self[name].data)
        if type(opened) is not type(present):
            opened = present
        if not _differs(field, opened, mine):
            mine = present
        elif opened != present and _differs(field, present, mine):
            merge = getattr(self, f"merge_{name}", None)
            if merge and (merged := merge(opened, mine, present)) is not None:
                mine = merged
            else:
                self._conflicts[name] = present
        self.data.setlist(name, mine if isinstance(mine, list) else [mine])  # type: ignore[attr-defined]

    def full_clean(self) -> None:
        super().full_clean()
        for name, present in self._conflicts.items():
            self.add_error(name, conflict_message(present))
        if self.is_bound:
            self.cleaned_data.pop(OPENED_WITH, None)

    @property
    def changes(self) -> dict[str, Any]:
        """What to save."""
        return {name: self.cleaned_data[name] for name in self.changed_data if name in self.cleaned_data}


def opened_values(data: Any) -> dict[str, Any]:
    """Empty if the page did not say."""
    try:
        return dict(json.loads(data.get(OPENED_WITH, "")))
    except (ValueError, TypeError):
        return {}


def conflict_message(present: Any) -> str:
    shown = ", ".join(present) if isinstance(present, list) else present
    change = f"changed this to “{shown}”" if shown else "cleared this"
    return f"Someone {change} after you opened the page. Save again to put yours in its place."


def merged_items(opened: list[str], mine: list[str], present: list[str]) -> list[str]:
    """The present items, less those that the person removed, and with those that they added."""
    kept = [item for item in present if item in mine or item not in opened]
    return kept + [item for item in mine if item not in opened and item not in present]


def _entered(value: Any) -> str | list[str]:
    """A value as a browser sends it, with plain line ends."""
    if isinstance(value, list | tuple):
        return [str(each) for each in value]
    return "" if value is None or value is False else str(value).replace("\r\n", "\n")


def _differs(field: forms.Field, before: Any, after: Any) -> bool:
    """As the field reads them: 2 is 2.0, and spaces round a name are nothing."""
    try:
        return field.has_changed(field.to_python(before), after)
    except forms.ValidationError:
        return bool(before != after)


def _editable(data: Any) -> QueryDict:
    copy = QueryDict(mutable=True)
    copy.update(data)
    return copy
