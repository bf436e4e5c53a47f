"""The words that people put in headers and cells, in English, Spanish, Portuguese, French, German and Italian.

Lists have commas between their items. Case, accents, punctuation and, in a header, a plural's `s` don't count.
"""

from dataclasses import dataclass
from enum import Enum, auto

from core.model.columns import Column, Word


class Holds(Enum):
    """What a cell can be seen to hold."""

    ANYTHING = auto()
    """Words, of which nothing can be told."""
    APPROVAL = auto()
    CATEGORY = auto()
    CLOCK = auto()
    DATE = auto()
    DATE_TO_COME = auto()
    DRIVE_LINK = auto()
    FILE = auto()
    """A media file's name, or any link that could be to one."""
    LANE = auto()
    LANGUAGE = auto()
    PICTURE = auto()
    PLATFORM = auto()
    PLAYLIST_LINK = auto()
    PRIVACY = auto()
    STATUS = auto()
    SUBTITLES = auto()
    TICK = auto()
    VIDEO_ID = auto()
    VIDEO_LINK = auto()
    VIDEO_NAME = auto()


@dataclass(frozen=True)
class Meaning:
    """How a column of the editors' shows that it is one of ours."""

    column: Column
    names: str = ""
    """Enough by themselves. Beside words that we don't know, they need cells that fit."""
    hints: str = ""
    """Need cells that fit. Where cells can't tell, they count only if the sheet lacks our column."""
    padding: str = ""
    """Words that may stand beside a name or hint, as `PADDING` may."""
    fits: tuple[Holds, ...] = (Holds.ANYTHING,)
    telling: Holds | None = None
    """Enough under any header, if every cell holds it."""
    proposed: bool = True
    """False where the column can't serve as ours, though it must be heeded."""


PADDING = (
    "youtube, yt, video, vid, short, final, the, a, of, for, to, is, our, my, "
    "de, del, do, da, du, d, l, el, la, le, les, o, para, pour, der, die, das, des, für, di"
)
PLATFORMS = "youtube, yt, shorts, tiktok, instagram, ig, reels, facebook, fb, linkedin, twitter, threads, pinterest"
ABOUT_SOMETHING_ELSE = (
    "tiktok, instagram, ig, reel, facebook, fb, linkedin, twitter, thread, pinterest, blog, podcast, "
    "render, production, edit, editing, "
    "note, comment, remark, idea, prompt, suggestion, option, reason, count, length, size, "
    "duration, added, created, updated, modified, due, deadline, source, src, reference, ref, inspiration, inspo, "
    "example, original, competitor, research, related, next, previous, old, alt, backup, raw, input, intro, outro, "
    "background, music, roll, broll, stock, footage, clip, scene, audio, voice, voiceover, script, image, logo, "
    "nota, comentario, commentaire, kommentar, notiz, notizen, fuente, fonte, quelle, referencia, "
    "referenz, ejemplo, exemplo, exemple, beispiel, inspiración, inspiração, vorlage, creación, criação, création, "
    "erstellt, guion, roteiro, skript, música, musique, musik, fondo, fundo, hintergrund"
)
"""A header with one of these is about something else, unless the meaning itself has the word."""

_LINK = "url, link, enlace, lien, liga, href, path, ruta, caminho, chemin, pfad"
_DATE = "date, day, fecha, día, data, jour, datum"
_TIME = "time, hour, hora, horario, heure, uhrzeit, zeit, ora"
_WHEN = f"{_DATE}, {_TIME}, datetime, timestamp, at, on, and, y, e, et, und, am, em, iso, local, yyyy, mm, dd, hh"
_PUBLISH = (
    "publish, publishing, publication, post, posting, schedule, scheduled, go live, publicar, publicación, "
    "programado, programada, programación, publicação, postagem, agendado, agendada, agendamento, publier, "
    "programmé, programmée, planifié, veröffentlichung, veröffentlichen, geplant, pubblicazione"
)
_STATUS = "status, state, estado, estatus, situação, statut, état, stato"
_CHOICE = f"{_STATUS}, setting, level, mode, type, flag"

MEANINGS = (
    Meaning(
        Column.URL,
        names="youtube url, youtube link, yt url, yt link, published url, published link, post url, "
        "post link, upload url, uploaded url, watch url, enlace youtube, lien youtube",
        hints=f"{_LINK}, video, youtube, result, resultado, résultat, ergebnis, published, posted, uploaded, upload",
        padding=f"{_LINK}, publicado, publié, veröffentlicht",
        fits=(Holds.VIDEO_LINK,),
        telling=Holds.VIDEO_LINK,
    ),
    Meaning(
        Column.URL,
        names="youtube id, yt id",
        hints="video id, upload id, post id, youtube, yt, identifiant video, código video",
        fits=(Holds.VIDEO_ID, Holds.VIDEO_LINK),
    ),
    Meaning(
        Column.PRIVACY,
        names="privacy, visibility, privacidad, visibilidad, privacidade, visibilidade, confidentialité, visibilité, "
        "sichtbarkeit, privatsphäre, visibilità",
        hints="access, acceso, acesso, accès, datenschutz",
        padding=_CHOICE,
        fits=(Holds.PRIVACY,),
        telling=Holds.PRIVACY,
    ),
    Meaning(
        Column.PRIVACY,
        hints="private, unlisted, public, privado, público, privé, privat, öffentlich",
        padding="keep, make",
        fits=(Holds.TICK,),
    ),
    Meaning(
        Column.APPROVED,
        names="approved, approval, approve, sign off, signoff, signed off, aprobado, aprobada, aprobación, aprovado, "
        "aprovada, aprovação, approuvé, approuvée, approbation, freigabe, freigegeben, genehmigt, genehmigung, "
        "approvato",
        hints="review, reviewed, ok, qa, checked, ready, ready publish, ready post, ready upload, ok publish, ok post, "
        "publish, go, revisado, revisión, revisão, validé, validation, validado, geprüft, publicar, publier",
        padding=f"{_CHOICE}, client, cliente, kunde, editor, manager, legal",
        fits=(Holds.APPROVAL, Holds.TICK),
        telling=Holds.APPROVAL,
    ),
    Meaning(
        Column.MADE_FOR_KIDS,
        names="made for kids, for kids, for children, coppa, para niños, para crianças, pour enfants, für kinder",
        hints="kids, children, niños, crianças, infantil, enfants, kinder, audience, audiencia, zielgruppe",
        padding="self, declared, made, content, hecho, creado, contenido, feito, conteúdo, conçue, conçu, speziell",
        fits=(Holds.TICK,),
    ),
    Meaning(
        Column.SYNTHETIC_MEDIA,
        names="synthetic media, altered content, synthetic content, contenido alterado, contenido sintético, "
        "conteúdo alterado, conteúdo sintético, contenu modifié, contenu synthétique, veränderte inhalte",
        hints="synthetic, ai, ia, ki, aigc",
        padding="contains, altered, or, generated, made, with, content, label, disclosure, generado, gerado, généré, "
        "generiert, por, par, con, com",
        fits=(Holds.TICK,),
    ),
    Meaning(
        Column.STATUS,
        names="status, estado, estatus, situação, statut, stato",
        hints=f"state, état, stage, progress, stand, {_PUBLISH}, upload",
        padding=f"{_STATUS}, {_PUBLISH}, upload",
        fits=(Holds.STATUS,),
        telling=Holds.STATUS,
    ),
    Meaning(
        Column.STATUS,
        hints="published, posted, uploaded, publicado, postado, subido, publié, veröffentlicht, hochgeladen, gepostet",
        padding=f"{_WHEN}, already, ya, já, déjà",
        fits=(Holds.TICK, Holds.DATE, Holds.STATUS),
        proposed=False,
    ),
    Meaning(
        Column.TIMEZONE,
        names="timezone, time zone, tz, zona horaria, huso horario, fuso horário, fuseau horaire, zeitzone",
        padding=_PUBLISH,
    ),
    Meaning(
        Column.PUBLISH_TIME,
        hints=f"{_TIME}, veröffentlichungszeit",
        padding=f"{_PUBLISH}, release, upload, slot, local, hh, mm",
        fits=(Holds.CLOCK,),
    ),
    Meaning(
        Column.PUBLISH_AT,
        names="publish at, publish on, publish date, publish time, publishing date, publication date, post at, "
        "post date, posting date, schedule date, schedule time, scheduled at, scheduled for, scheduled date, "
        "scheduled time, go live date, fecha publicación, fecha programada, data publicação, data postagem, "
        "data agendamento, veröffentlichungsdatum, veröffentlichungstermin, data pubblicazione",
        hints=_PUBLISH,
        padding=f"{_WHEN}, planned, prevista, prévue",
        fits=(Holds.DATE,),
    ),
    Meaning(
        Column.PUBLISH_AT,
        hints=f"{_DATE}, {_TIME}, datetime, when, release, upload, air, launch, cuándo, quando, quand, wann, termin",
        padding=f"{_WHEN}, planned, target, estreno, lançamento, sortie",
        fits=(Holds.DATE_TO_COME,),
    ),
    Meaning(
        Column.LANES,
        names="lane, channel, canal, canales, canais, chaîne, kanal, kanäle, canale",
        hints="platform, destination, account, network, post to, publish to, upload to, publish on, post on, where, "
        "plataforma, destino, cuenta, conta, red, rede, plateforme, compte, réseau, réseaux, plattform, plattformen, "
        "konto, ziel",
        padding="name, target, social, sociales, sociais, sociaux, nombre, nome, nom, publish, post, upload",
        fits=(Holds.LANE, Holds.PLATFORM),
        telling=Holds.LANE,
    ),
    Meaning(
        Column.PLAYLIST,
        names="playlist, playlisten, lista reproducción, lista reprodução, liste lecture, wiedergabeliste",
        padding=f"{_LINK}, id, name, title, add, nombre, nome, nom",
        telling=Holds.PLAYLIST_LINK,
    ),
    Meaning(
        Column.THUMBNAIL,
        names="thumbnail, thumb, miniatura, miniature, vignette, vorschaubild",
        hints="cover, poster, portada, capa, couverture, titelbild",
        padding=f"{_LINK}, file, name, image, custom, drive, imagen, imagem, archivo, arquivo, fichier, datei",
        fits=(Holds.PICTURE, Holds.DRIVE_LINK),
    ),
    Meaning(
        Column.SUBTITLES,
        hints="subtitle, sub, srt, vtt, cc, caption file, subtítulo, legenda, sous titre, untertitel, sottotitoli",
        padding=f"{_LINK}, file, name, drive, archivo, arquivo, fichier, datei",
        fits=(Holds.SUBTITLES, Holds.DRIVE_LINK),
        telling=Holds.SUBTITLES,
    ),
    Meaning(
        Column.FILE,
        names="video file, file name, filename, file path, file url, file link, archivo video, nombre archivo, "
        "arquivo video, nome arquivo, fichier video, nom fichier, video datei, dateiname",
        hints="video, file, output, render, rendered, export, media, mp4, download, drive, dropbox, archivo, arquivo, "
        "fichier, datei",
        padding=f"{_LINK}, name, file, google, drive, finished, edited, rendered, output",
        fits=(Holds.FILE,),
        telling=Holds.VIDEO_NAME,
    ),
    Meaning(Column.FILE, hints=_LINK, fits=(Holds.DRIVE_LINK, Holds.VIDEO_NAME)),
    Meaning(
        Column.CATEGORY,
        names="category id, youtube category, yt category",
        hints="category, categoría, catégorie, kategorie",
        padding="id, name",
        fits=(Holds.CATEGORY,),
    ),
    Meaning(
        Column.LANGUAGE,
        hints="language, lang, locale, idioma, lengua, língua, langue, sprache, lingua",
        padding="default, audio, spoken, code",
        fits=(Holds.LANGUAGE,),
    ),
    Meaning(Column.SERIES, names="series, reihe", padding="name, nombre, nome, nom"),
    Meaning(
        Column.TOPIC,
        hints="topic, idea, prompt, subject, theme, tema, ideia, asunto, assunto, sujet, idée, thema, themen, ideen, "
        "argomento",
        padding="content, main",
    ),
    Meaning(
        Column.TITLE,
        names="title, título, titre, titel, titolo",
        hints="headline, titular, überschrift, video name",
        padding="seo, post, optimized",
    ),
    Meaning(
        Column.DESCRIPTION,
        names="description, desc, descripción, descrição, beschreibung, descrizione",
        padding="seo, post, text, full",
    ),
    Meaning(
        Column.CAPTION,
        hints="caption, legenda, légende, pie foto, bildunterschrift, post text, post copy",
        padding="social, post, text",
    ),
    Meaning(
        Column.TAGS,
        names="tags, etiquetas, schlagwörter, schlagworte",
        hints="keywords, hashtags, palabras clave, palavras chave, mots clés, stichwörter, stichworte, parole chiave",
        padding="seo, list",
    ),
)
"""Where a header fits two, the earlier wins."""

ROW_ID = "id"
"""Proposed only as it stands: `Video ID` and the like are other things."""

YES = (
    "true, yes, y, x, 1, ok, okay, ja, j, oui, sí, sim, wahr, vrai, verdadero, verdadeiro, vero, "
    "✓, ✔, ☑, ✅, 👍, made for kids, for kids"
)
NO = "false, no, n, 0, nein, non, não, falsch, faux, falso, ✗, ✘, ☐, ❌, 👎, not made for kids, not for kids"
APPROVED = (
    "approved, signed off, aprobado, aprobada, aprovado, aprovada, approuvé, approuvée, validé, validée, "
    "freigegeben, genehmigt, approvato"
)
NOT_APPROVED = (
    "not approved, unapproved, rejected, declined, needs changes, changes requested, needs review, needs revision, "
    "in review, pending review, pending approval, awaiting approval, rechazado, en revisión, rejeitado, reprovado, "
    "em revisão, refusé, rejeté, à revoir, abgelehnt, in prüfung"
)
NOTHING = "n/a, none, null, not yet"

PRIVACIES = {
    "public": "public, publicly, publique, público, pública, öffentlich, pubblico",
    "unlisted": "unlisted, not listed, oculto, no listado, não listado, non répertorié, non répertoriée, "
    "nicht gelistet, ungelistet, non in elenco",
    "private": "private, privado, privada, privé, privée, privat, privato",
}

STATUSES = {
    Word.UNUSED: "pending, to do, new, queued, waiting, not started, for production, not used, unpublished, "
    "not posted, not published, pendiente, por hacer, nuevo, pendente, a fazer, novo, en attente, à faire, nouveau, "
    "offen, ausstehend, neu, da fare",
    Word.USED: "posted, published, uploaded, live, publicado, publicada, subido, postado, publié, publiée, en ligne, "
    "veröffentlicht, hochgeladen, gepostet, pubblicato",
    Word.HOLD: "draft, on hold, cancelled, canceled, skip, do not publish, do not post, borrador, cancelado, rascunho, "
    "brouillon, annulé, entwurf",
}
PUBLISHED_OR_RENDERED = (
    "done, ready, complete, completed, finished, hecho, listo, terminado, feito, pronto, concluído, fait, prêt, "
    "terminé, fertig, erledigt, bereit"
)

CATEGORIES = (
    "film & animation, autos & vehicles, music, pets & animals, sports, travel & events, gaming, people & blogs, "
    "comedy, entertainment, news & politics, howto & style, education, science & technology, nonprofits & activism"
)

LANGUAGES = {
    "ar": "arabic, العربية, árabe, arabisch",
    "de": "german, deutsch, alemán, alemão, allemand, tedesco",
    "en": "english, inglés, anglais, englisch, inglese",
    "es": "spanish, español, castellano, espanhol, espagnol, spanisch, spagnolo",
    "fr": "french, français, francés, französisch, francese",
    "hi": "hindi, हिन्दी, हिंदी",
    "id": "indonesian, bahasa indonesia",
    "it": "italian, italiano, italien, italienisch",
    "ja": "japanese, 日本語, japonés, japonais, japanisch",
    "ko": "korean, 한국어, coreano, coréen, koreanisch",
    "nl": "dutch, nederlands, neerlandés, holandês, néerlandais, niederländisch",
    "pl": "polish, polski, polaco, polonês, polonais, polnisch",
    "pt": "portuguese, português, portugais, portugiesisch, portoghese",
    "ru": "russian, русский, ruso, russo, russe, russisch",
    "tr": "turkish, türkçe, turco, turc, türkisch",
    "uk": "ukrainian, українська, ucraniano, ukrainien, ukrainisch",
    "vi": "vietnamese, tiếng việt",
    "zh": "chinese, mandarin, 中文, chino, chinês, chinois, chinesisch",
}

MONTHS = (
    "january, enero, janeiro, janvier, januar, jänner, gennaio",
    "february, febrero, fevereiro, février, februar, febbraio",
    "march, marzo, março, mars, märz, mrz",
    "april, abril, avril, aprile",
    "may, mayo, maio, mai, maggio",
    "june, junio, junho, juin, juni, giugno",
    "july, julio, julho, juillet, juli, luglio",
    "august, agosto, août",
    "september, septiembre, setembro, septembre, settembre",
    "october, octubre, outubro, octobre, oktober, ottobre",
    "november, noviembre, novembro, novembre",
    "december, diciembre, dezembro, décembre, dezember, dicembre",
)
WEEKDAYS = (
    "monday, lunes, segunda, lundi, montag, lunedì",
    "tuesday, martes, terça, mardi, dienstag, martedì",
    "wednesday, miércoles, quarta, mercredi, mittwoch, mercoledì",
    "thursday, jueves, quinta, jeudi, donnerstag, giovedì",
    "friday, viernes, sexta, vendredi, freitag, venerdì",
    "saturday, sábado, samedi, samstag, sabato",
    "sunday, domingo, dimanche, sonntag, domenica",
)
BETWEEN_DATE_PARTS = "at, on, of, the, de, del, a, las, la, as, le, um, den, alle"
ZONES = (
    "ET, EST, EDT, CT, CST, CDT, MT, MST, MDT, PT, PST, PDT, AKST, AKDT, HST, AST, BRT, ART, COT, BST, WET, WEST, CET, "
    "CEST, MEZ, MESZ, EET, EEST, MSK, WAT, CAT, EAT, SAST, GST, PKT, IST, ICT, WIB, SGT, HKT, PHT, JST, KST, AWST, "
    "AEST, AEDT, AET, NZST, NZDT"
)
"""Many stand for several places, so each is accepted only where it is the sheet's own zone."""
