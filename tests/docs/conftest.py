from tests.sheetcast.served import serve

__all__ = ["serve"]
