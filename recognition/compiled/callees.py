"""The type of a kernel within another."""

from typing import Any

from numba import types
from numba.extending import models, register_model


class Callee(types.Dispatcher):
    """numba would compile it again for each constant that it is passed, and for a counter's first value."""

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        named = {name: types.unliteral(each) for name, each in kws.items()}
        return super().get_call_type(context, tuple(map(types.unliteral, args)), named)


register_model(Callee)(models.OpaqueModel)
