"""The Telegram bot. An update is confirmed only after it is carried out, and carrying it out twice acts once."""

from sheetcast.bot.commands import menu
from sheetcast.bot.polling import poll

__all__ = ["menu", "poll"]
