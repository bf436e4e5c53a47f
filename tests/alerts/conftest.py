from tests.command.served import serve

__all__ = ["serve"]
