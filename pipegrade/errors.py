class UserError(Exception):
    """The command can't go on. The message names the cause and the next step."""
