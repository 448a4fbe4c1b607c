class InputError(ValueError):
    """A fault in what the user supplied. The message gives the cause and the remedy, and is fit to show."""
