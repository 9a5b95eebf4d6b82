"""The one error class."""


class TwinvoiceError(ValueError):
    """Bad input. The message is one line and names the file or key at fault."""
