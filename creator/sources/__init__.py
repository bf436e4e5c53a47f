"""The sources, which find topics for the editors. None of them touches the ledger or the sheet."""

from core.settings import Kinds
from creator.sources.base import SourceSettings

SOURCES = Kinds[SourceSettings](
    {
        "folder": "creator.sources.folder:FolderSourceSettings",
        "feed": "creator.sources.feed:FeedSettings",
        "ideas": "creator.sources.ideas:IdeasSettings",
    }
)
