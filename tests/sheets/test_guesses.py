"""Columns under other headers: proposed by `setup`, and until then holding the rows that they would change."""

from datetime import UTC

import pytest

from sheets.cells.columns import Words
from sheets.recognise.proposals import propose
from tests.sheets.grids import content, headers, holds, sheet_of

VIDEO, OTHER_VIDEO = "https://youtu.be/aB3dE5fG7h0", "https://www.youtube.com/watch?v=mOss_0ld-v4"
DRIVE = "https://drive.google.com/file/d/abc/view"


def proposal(cells, **settings):
    return propose(sheet_of(cells).grid, headers(**settings), Words({}), UTC)


def cases(ours, changed, unchanged, names):
    return [(ours, header, changed, unchanged) for header in names.split(", ")]


@pytest.mark.parametrize(
    ("ours", "header", "changed", "unchanged"),
    [
        *cases("privacy", "private", "", "privacy_status, Visibility, privacyStatus, Sichtbarkeit, Who sees it"),
        *cases("privacy", "Não listado", "", "Privacidade, 🔒 Visibilité (YouTube), TikTok privacy, 公開設定"),
        *cases("privacy", "TRUE", "FALSE", "Private?"),
        *cases("url", "mOss_0ld-v4", "", "Video ID, yt_video_id, videoId, ID del vídeo, YouTube ID"),
        *cases("url", VIDEO, "", "Video URL, Link, Result, Enlace de YouTube, Videolink, Out at"),
        *cases(
            "approved", "Needs Changes", "Yes", "FinalApproved, Client approval, Review Status, Legal team sign-off"
        ),
        *cases("approved", "", "TRUE", "¿Aprobado?, Freigabe, Ready to publish, OK (Y/N)"),
        *cases("approved", "No", "Sí", "¿Aprobado por cliente?, Approved by legal, Script approved"),
        *cases("approved", "Rejected", "Approved", "Verdict"),
        *cases("file", DRIVE, "", "VideoURL, Drive link, Final video, Link do vídeo, Link, Videodatei"),
        *cases("file", "moss.mp4", "", "File Name, final_output, Fichier, Asset"),
        *cases("title", "Moss in May", "", "YT Title, Título del vídeo, Titre, Videotitel, Title (max 100 chars)"),
        *cases("description", f"More: {VIDEO}", "", "Descripción, YouTube description, Beschreibung"),
        *cases("caption", "Soft", "", "Legenda, TikTok caption"),
        *cases("tags", "#moss", "", "Hashtags, Palavras-chave, Mots-clés, video_tags"),
        *cases("lanes", "shade", "main", "Channel, Kanal, Chaîne, Post to, Brand"),
        *cases("lanes", "TikTok", "YouTube", "Platforms, Plataforma, Red social"),
        *cases("category", "27", "", "category_id, Kategorie"),
        *cases("language", "Deutsch", "", "Sprache, defaultAudioLanguage"),
        *cases("made_for_kids", "TRUE", "FALSE", "Self Declared Made For Kids, madeforkids, Para niños, Kids?"),
        *cases("synthetic_media", "yes", "no", "containsSyntheticMedia, AI generated, KI-generiert"),
        *cases("publish_at", "2026-04-03 15:00", "", "publish_at_UTC, scheduled_date, Fecha de publicación, Go live"),
        *cases("publish_at", "2027-04-03", "", "Date, Datum, Release date"),
        *cases("publish_at", "2027/04/03 10:00", "", "Date - Intl. format or prompt, Дата публикации, 投稿予定日"),
        *cases("file", DRIVE, "", "Media URL(s) - Separated by comma, 動画, Ссылка на видео"),
        *cases("playlist", "Spring", "", "Playlists, Playlist ID, Lista de reproducción"),
        *cases("thumbnail", "moss.png", "", "Thumbnail URL, Miniatura, Cover image"),
        *cases("subtitles", "moss.srt", "", "Untertitel, Captions, Sous-titres"),
        *cases("series", "Soil", "", "Série"),
        *cases("status", "Posted", "pending", "Estado, publishing, Upload status"),
    ],
)
def test_a_column_that_means_one_of_ours(ours, header, changed, unchanged):
    cells = {header: [changed, unchanged]}
    assert proposal(cells).columns == {ours: header}
    held, free = holds(cells)
    assert f'{ours} = "{header}" to columns, or "{header}" to ignore' in held and not free
    assert holds(cells, ignore=[header]) == holds(cells, columns={ours: header}) == ["", ""]


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        *(("Video_ID", cell) for cell in ("V001", "V0000000001", "Documentary")),
        *(("Video length", "45 s"), ("Time", "0:45"), ("Channel notes", "main"), ("File size", "3 MB")),
        *((header, "2027-01-04") for header in ("Date added", "Date", "Approval date")),
        *(("Due date", "2027-04-03"), ("Approved by", "Kim"), ("Title ideas", "Moss"), ("Privacy notes", "none")),
        *((header, VIDEO) for header in ("Source video", "Inspiration", "Reference URL", "Vídeo de referencia")),
        *(("Link", "https://example.org/shade"), ("Audio URL", DRIVE), ("Script link", DRIVE), ("B-roll", "a.mp4")),
        *(("Thumbnail prompt", "a fern"), ("Image description", "a fern"), ("Instagram caption", "Soft")),
        *(("Platform", "PS5"), ("Destination", "Lisbon"), ("Audience", "beginners"), ("Categoría", "Jardín")),
        *(("Render status", "done"), ("State", "Ohio"), ("Review", "Five stars"), ("Prompt", "a fern")),
        *(("Clips URL", "https://www.tiktok.com/@a/video/1"), ("script", "yes"), ("voice", "de")),
    ],
)
def test_what_only_looks_alike_is_left_alone(header, cell):
    cells = {header: [cell, ""]}
    assert not proposal(cells) and holds(cells) == ["", ""]


def test_a_lanes_own_column_of_video_links_is_offered_as_url_and_holds_no_other_row():
    cells = {"main_url": [VIDEO, ""]}
    assert proposal(cells).columns == {"url": "main_url"} and holds(cells) == ["", ""]


def test_the_same_link_on_every_row_is_no_rows_own_video():
    assert holds({"End screen": [VIDEO, VIDEO]}) == ["", ""]


def test_one_cell_that_fits_holds_its_row_alone():
    held, *free = holds({"Video ID": ["mOss_0ld-v4", "V002", "V003"]})
    assert "Video ID" in held and free == ["", ""]


def test_a_second_column_for_one_of_ours_holds_the_rows_where_they_differ():
    same, differing, blank = holds({"title": ["Moss", "Draft 2", "Ivy"], "YT Title": ["Moss", "Ferns", ""]})
    assert not same and not blank and "move what it says to the title cell" in differing
    assert holds({"tags": ["moss"], "Keywords": ["ivy"]}) == [""]


def test_a_tick_for_published_holds_its_row_and_is_no_status_column():
    cells = {"Posted?": ["TRUE", "FALSE", "TRUE"], "status": ["", "", "used"]}
    assert [bool(reason) for reason in holds(cells)] == [True, False, False]
    assert [guess.header for guess in proposal({"Posted?": ["TRUE"]}).unsure_columns] == ["Posted?"]


@pytest.mark.parametrize("statuses", [["", ""], ["pending", "pending"]])
def test_links_on_every_waiting_row_are_asked_about_and_not_called_published(statuses):
    cells = {"Link": [VIDEO, OTHER_VIDEO], "status": statuses}
    assert "url" not in proposal(cells).columns and proposal(cells).unsure_columns and all(holds(cells))


def test_a_date_column_and_a_time_column_are_proposed_together():
    cells = {"schedule_time": ["15:00:00"], "scheduled_date": ["2027-04-03"], "Time zone": ["UTC"]}
    expected = {"publish_at": "scheduled_date", "publish_time": "schedule_time", "timezone": "Time zone"}
    assert proposal(cells).columns == expected


def test_a_time_whose_header_may_name_a_place_is_asked_about():
    cells = {"publish_at": ["2027-04-03"], "Hora (CDMX)": ["18:00"]}
    assert not proposal(cells) and "names a zone" in holds(cells)[0]
    assert holds({"Time (mm:ss)": ["0:45"]}) == [""]


def test_a_column_of_video_ids_gives_links():
    sheet = sheet_of({"Video ID": ["mOss_0ld-v4"]}, columns={"url": "Video ID"})
    assert sheet.links(sheet.rows[0]) == ["https://youtu.be/mOss_0ld-v4"]


def test_the_teams_own_categories_are_proposed_for_ignore():
    assert proposal({"Category": ["Gardening"], "Language": ["Python"]}).ignore == ["Category", "Language"]
    assert not proposal({"Category": ["Gardening", "Education"]})
    read = content({"Category": "Gardening"}, ignore=["category"])
    assert (read.category, read.fields["Category"]) == ("", "Gardening")


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (["Prompt", "Idea", "id"], {"topic": "Idea", "row_id": "id"}),
        (["Tema", "Título"], {"topic": "Tema", "title": "Título"}),
        (["Video title"], {"topic": "Video title"}),
        (["title"], {"topic": "title"}),
    ],
)
def test_the_topic_is_found_under_a_banner(header, expected):
    assert propose([["Plan"], [], header, ["Moss"] * len(header)], headers(), Words({}), UTC).columns == expected


def test_a_column_added_later_holds_its_rows_until_its_header_is_changed(start):
    project = start([["topic", "status"], ["Moss"], ["Ferns"]])
    project.tab.insert_column("status", ["Visibility", "Unlisted"])
    assert project.cycle().uploaded() == ["Ferns"] and "Visibility" in project.row("Moss")["note"]
    project.tab.set(1, "Visibility", "privacy")
    assert [video.privacy for video in project.cycle().channel.videos] == ["public", "unlisted"]


@pytest.mark.parametrize(
    ("ours", "theirs", "cell"),
    [("publish_at", "Post date", "2027-01-08 12:00"), ("privacy", "Who", "private"), ("lanes", "Where", "shade")],
)
def test_a_column_with_our_header_keeps_a_row_back_though_the_settings_name_another(ours, theirs, cell):
    cells = {theirs: ["", ""], ours: [cell, ""]}
    held, free = holds(cells, columns={ours: theirs})
    assert ours in held and not free
    assert holds(cells, columns={ours: theirs}, ignore=[ours]) == ["", ""]
