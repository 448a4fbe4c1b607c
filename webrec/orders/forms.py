from itertools import zip_longest
from typing import Any

from django import forms
from django.http import QueryDict

from recognition import InputError
from recognition.orders import MAX_QUANTITY, SHEET_SUFFIXES
from recognition.reading import TABLE_SUFFIXES
from webrec.catalogue.models import NAME_LENGTH, Catalogue
from webrec.orders import lines
from webrec.orders.models import Order
from webrec.teams.models import User
from webrec.web.responses import refuse_invalid
from webrec.web.stale_forms import EditForm


class OrderForm(EditForm, forms.Form):
    name = forms.CharField(max_length=NAME_LENGTH, required=False)
    text = forms.CharField(
        label="Parts",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 8, "placeholder": "4 x Bracket\n12 x 00417"}),
        help_text="A quantity and a part's name or number on each line. Cells pasted from a spreadsheet work too.",
    )
    file = forms.FileField(
        label="Or a file",
        required=False,
        widget=forms.FileInput({"accept": ",".join(sorted({*TABLE_SUFFIXES, *SHEET_SUFFIXES, ".txt"}))}),
        help_text="A CSV or XLSX table with a quantity column, or a nested sheet as DXF, SVG or PDF.",
    )
    hands_apart = forms.BooleanField(label="On a nest, keep left and right hands apart", required=False)
    add_parts = forms.BooleanField(
        label="Add a nest's shapes as new parts even if they are nearly like known ones", required=False
    )

    def __init__(self, catalogue: Catalogue, order: Order | None, user: User, data: Any, files: Any) -> None:
        super().__init__(data, files, initial={"name": order.name, "text": lines.as_text(order)} if order else None)
        self.catalogue, self.order, self.user = catalogue, order, user
        if catalogue.team_id not in user.edits_in:
            del self.fields["add_parts"], self.fields["hands_apart"]

    def clean(self) -> None:
        text, file = self.cleaned_data.get("text", ""), self.cleaned_data.get("file")
        if self.errors:
            return
        if file and text.split() and text.split() != self.initial.get("text", "").split():
            raise forms.ValidationError("Either type the parts or choose a file.")
        try:
            adding = lines.may_add_parts(self.catalogue, self.user, self.cleaned_data.get("add_parts") or None)
            hands_apart = self.cleaned_data.get("hands_apart", False)
            self.wanted = lines.read_lines(self.catalogue, text, file, self.order, adding, hands_apart)
        except InputError as error:
            message = str(error) if file else str(error)[:1].upper() + str(error)[1:]
            self.add_error("file" if file else "text", f"{message}.")


class StackForm(forms.Form):
    piece = forms.CharField()
    quantity = forms.IntegerField(min_value=1, max_value=MAX_QUANTITY)


def changed_quantities(data: QueryDict) -> dict[str, int]:
    """By piece. One that is as the page showed it is left out, since someone else may have changed it."""
    changed = {}
    for piece, quantity, shown in zip_longest(*map(data.getlist, ("piece", "quantity", "shown"))):
        if quantity != shown:
            refuse_invalid(form := StackForm({"piece": piece, "quantity": quantity}))
            changed[form.cleaned_data["piece"]] = form.cleaned_data["quantity"]
    return changed
