"""Every exception that Pagehand raises. A tool's failure is not one: it is a result for the model."""


class PagehandError(Exception):
    """The root. The message is one line that says what is wrong and what to do."""


class SetupError(PagehandError):
    """The owner's configuration, files or machine need attention."""


class ModelError(PagehandError):
    """A model request failed. The message is for the owner's log and never reaches the visitor."""


class StoreError(PagehandError):
    """The store could not read or record."""


class Conflict(PagehandError):
    """Someone else appended to the conversation first, or deleted it."""


class Refused(PagehandError):
    """A request was malformed or not allowed. The message may be shown to whoever sent it."""


class OverLimit(Refused):
    """A request was past one of the `Limits`, which the message names."""


class ToolError(PagehandError):
    """Raise it in a server tool to tell the model why the call failed. Other exceptions' text is withheld."""


class PageLost(PagehandError):
    """The connection to the page ended. The turn waits in the store for the next one."""
