from datetime import timedelta

import pytest

from core.model.failures import Misconfigured, NeedsPerson, Unknown
from core.model.states import IntentState
from publisher.lanes.social.api import SocialApi
from publisher.lanes.social.blotato import BlotatoSettings
from tests.core.media.web import SlowLineClock, serve
from tests.fakes.cloud import Drop, Reply
from tests.publisher.scenes import lose_ledger, once_after, rebuild, resolve
from tests.support.social import KINDS

RELAYS = KINDS[:3]


def is_uncertain(project):
    return project.intent("t1").state is IntentState.UNCERTAIN and bool(project.told("Moss"))


def later(project, **amount):
    project.clock.advance(**amount)
    project.publish()
    project.publish()


@pytest.mark.parametrize("kind", KINDS)
def test_the_text_label_options_and_link_arrive_whole(social, kind):
    text = "Moss <3 & “ferns” 🌿\n\n<b>not bold</b>"
    project, service = social(kind, caption=[text], synthetic_media=["yes"], lane={"options": {"cover": 15}})
    project.publish()
    (post,) = service.posts
    label = project.settings().lanes["main"].ai_labels[service.platform]
    assert (post.text, str(post.fields[label]).lower(), str(post.fields["cover"])) == (text, "true", "15")
    assert (project.status("Moss"), project.row("Moss")["url"]) == ("used", post.url)


@pytest.mark.parametrize("kind", KINDS)
def test_accepted_is_not_out(social, kind):
    project, service = social(kind)
    service.slow = True
    project.publish()
    project.publish()
    assert (project.status("Moss"), project.told("Moss")) == ("claimed", [])
    service.finish()
    project.publish()
    assert (project.status("Moss"), len(service.jobs)) == ("used", 1)


@pytest.mark.parametrize("kind", RELAYS)
def test_a_post_that_stays_queued_is_told_is_never_sent_again_and_settles_itself(social, kind):
    project, service = social(kind)
    service.slow = True
    project.publish()
    later(project, hours=2)
    assert is_uncertain(project)
    with pytest.raises(NeedsPerson, match="would go out twice"):
        resolve(project, "t1", retry=True)
    with pytest.raises(NeedsPerson, match="still queued"):
        resolve(project, "t1", drop=True)
    service.finish()
    project.publish()
    assert (project.status("Moss"), len(service.jobs)) == ("used", 1)


def test_postizs_queue_is_believed_until_a_person_deletes_the_post_there(social):
    project, service = social("postiz")
    service.slow = True
    project.publish()
    later(project, days=5)
    with pytest.raises(NeedsPerson, match="delete it in Postiz"):
        resolve(project, "t1", retry=True)
    service.delete_queued()
    service.finish()
    resolve(project, "t1", retry=True)
    project.publish()
    assert (project.status("Moss"), len(service.posts)) == ("used", 1)


def test_a_post_that_blotato_calls_in_progress_for_days_can_be_given_up(social):
    project, service = social("blotato")
    service.slow = True
    project.publish()
    later(project, days=4)
    resolve(project, "t1", drop=True)
    assert project.intent("t1").state is IntentState.DROPPED


def test_a_failure_that_upload_post_will_retry_fails_no_row_and_is_not_sent_again(social):
    project, service = social("upload-post")
    service.ending = "retryable"
    project.publish()
    later(project, hours=2)
    with pytest.raises(NeedsPerson, match="would go out twice"):
        resolve(project, "t1", retry=True)
    assert project.status("Moss") == "claimed"
    service.jobs[0].state = "live"
    project.publish()
    assert (project.status("Moss"), len(service.jobs)) == ("used", 1)


def test_a_long_text_reaches_facebook_whole_under_a_short_title(social):
    text = "🌿" * 200 + "\nSoft."
    page = {"options": {"facebook_page_id": "7"}}
    project, service = social("upload-post", platform="facebook", caption=[text], lane=page)
    project.publish()
    assert [(post.text, post.fields["title"]) for post in service.posts] == [(text, "🌿" * 63)]


def test_a_postiz_channel_that_became_a_business_one_in_mid_pass_gets_no_private_row(social):
    project, service = social("postiz", "Fern", "Moss", privacy=["", "private"])
    once_after(project, "postiz.save", lambda: setattr(service, "is_business", True))
    project.publish()
    assert [post.title for post in service.posts] == ["Fern"]
    assert "can't post privately" in project.row("Moss")["note"]


def test_a_proxy_that_refuses_the_size_is_explained(social):
    project, service = social("postiz")
    service.error = lambda reply: "<h1>413</h1>"
    project.cloud.fail("postiz.upload", Reply(413))
    project.publish()
    assert "too large for the server in front of Postiz" in project.row("Moss")["note"]


@pytest.mark.parametrize("code", ["-1/2207032", "-2/2207003"])
def test_instagrams_negative_codes_pass(social, code):
    project, service = social("instagram")
    project.cloud.fail("instagram.open", Reply(400, code))
    project.publish()
    assert len(service.posts) == 1


@pytest.mark.parametrize(("subcode", "status"), [(2207053, "used"), (2207026, "failed")])
def test_a_container_that_fails_is_made_again_only_after_a_passing_error(social, subcode, status):
    project, service = social("instagram")
    service.ending, service.error_subcode = "rejected", subcode
    project.publish()
    service.ending = "live"
    project.publish()
    assert project.status("Moss") == status


@pytest.mark.parametrize("kind", RELAYS)
@pytest.mark.parametrize("ending", ["hidden", "inbox"])
def test_an_error_or_the_inbox_waits_for_a_person_with_the_link(social, kind, ending):
    project, service = social(kind)
    service.ending = ending
    project.publish()
    later(project, days=2)
    assert is_uncertain(project)
    assert (project.status("Moss"), len(service.jobs)) == ("claimed", 1)
    with pytest.raises(Misconfigured, match="no link to one post on TikTok"):
        resolve(project, "t1", "https://www.tiktok.com/@garden")
    resolve(project, "t1", service.jobs[0].url)
    project.publish()
    assert (project.status("Moss"), project.row("Moss")["url"], len(service.jobs)) == ("used", service.jobs[0].url, 1)


def test_another_rows_link_settles_nothing(social):
    project, service = social("postiz", "Fern")
    project.cycle(2)
    project.tab.append({"row_id": "t2", "topic": "Moss", "status": "unused"})
    service.ending = "hidden"
    project.cycle(2)
    with pytest.raises(NeedsPerson, match="already recorded for the row t1"):
        resolve(project, "t2", service.jobs[0].url)


def test_instagrams_error_with_a_live_reel_is_out_with_no_link_over_a_wrong_one(social):
    project, service = social("instagram")
    service.ending = "hidden"
    project.publish()
    later(project, hours=1)
    assert (project.status("Moss"), project.row("Moss")["url"], len(service.jobs)) == ("used", "", 1)


def test_blotato_finds_a_lost_post_by_its_upload_on_a_later_page_and_never_by_its_text(social):
    project, service = social("blotato", "Moss", "Fern", "Oak", "Ash", caption=["The same"] * 4)
    service.slow = service.rehosts = True
    project.cloud.fail("blotato.publish", Drop(), "after")
    project.cycle()
    service.finish()
    later(project, hours=1)
    assert is_uncertain(project)
    service.rehosts = False
    project.cycle()
    assert (project.row("Moss")["url"], len(service.jobs)) == (service.jobs[0].url, 4)


@pytest.mark.parametrize(("hours", "posts"), [(1, 1), (25, 0)])
def test_upload_posts_not_found_is_proof_only_for_a_day(social, hours, posts):
    project, service = social("upload-post")
    project.cloud.fail("upload-post.publish", Reply(502))
    project.publish()
    assert not service.jobs
    later(project, hours=hours)
    assert len(service.jobs) == posts


def test_a_proxys_404_is_no_proof(social):
    project, service = social("upload-post")
    project.cloud.fail("upload-post.publish", Reply(502))
    project.cloud.fail("upload-post.status", Reply(404), times=None)
    project.publish()
    later(project, hours=1)
    assert (project.intent("t1").state, service.jobs) == (IntentState.UNCERTAIN, [])


def test_an_upload_that_outlasts_the_timeout_is_broken_off_and_needs_no_person(social, monkeypatch):
    project, service = social("upload-post")
    exchange = project.cloud.exchange

    def slowly(method, path, *rest):
        project.clock.advance(hours=path == "/upload-post/upload")
        return exchange(method, path, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(project.cloud, "exchange", slowly)
        project.publish()
    assert (project.intent("t1").state, service.jobs) == (IntentState.PENDING, [])
    project.publish()
    assert project.status("Moss") == "used"


def test_an_answer_that_trickles_in_past_the_timeout_leaves_the_post_in_doubt(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("SHEETCAST_BLOTATO_KEY", "key")
    with serve() as site:
        site.answer("/posts", {"postSubmissionId": "1", "padding": " " * (1 << 20)})
        table = {"kind": "blotato", "slots": "asap", "privacy": "public", "platform": "x", "account": 1}
        api = SocialApi(BlotatoSettings.model_validate(table | {"url": site.url}), SlowLineClock())
        with pytest.raises(Unknown, match="timed out after 300 s"):
            api.publish("/posts", timedelta(minutes=5), json={})


def test_two_lanes_with_one_upload_post_key_each_get_their_post(social, monkeypatch):
    project, service = social("upload-post", "Fern")
    project.cycle(2)
    project.table["lanes"]["work"] = project.table["lanes"]["main"] | {"platform": "linkedin"}
    project.configure(default_lanes=["main", "work"])
    project.tab.append({"row_id": "t2", "topic": "Moss", "status": "unused"})
    project.create()
    for service.platform, lane in (("tiktok", "main"), ("linkedin", "work")):
        project.publish(lane)
    assert [post.fields["platform[]"] for post in service.posts if post.title == "Moss"] == ["tiktok", "linkedin"]


def test_keep_sends_a_refused_post_again_with_no_new_render(social):
    project, service = social("upload-post")
    service.ending = "rejected"
    project.cycle(2)
    assert (project.status("Moss"), bool(project.told("Too many posts today"))) == ("failed", True)
    service.ending = "live"
    project.type("Moss", "status", "keep")
    project.cycle(3)
    assert (project.status("Moss"), len(service.posts), project.renderer.rendered) == ("used", 1, ["Moss"])


def test_a_late_link_is_waited_for_but_not_for_ever(social):
    project, service = social("upload-post")
    service.link_is_late = True
    project.publish()
    project.publish()
    assert project.status("Moss") == "claimed"
    later(project, hours=2)
    assert (project.status("Moss"), project.row("Moss")["url"]) == ("used", "")


def test_a_link_to_the_profile_is_not_given_as_the_posts(social):
    project, service = social("postiz")
    service.links_to_profile = True
    project.publish()
    assert (project.status("Moss"), project.row("Moss")["url"]) == ("used", "")


def test_a_connection_that_ignores_privacy_gets_no_private_row(social):
    project, service = social("upload-post", "Moss", "Fern", privacy=["private", ""])
    service.capabilities = []
    project.publish()
    assert [post.title for post in service.posts] == ["Fern"]
    assert "can't post privately" in project.row("Moss")["note"]
    service.capabilities = ["video_privacy"]
    project.publish()
    assert service.posts[1].fields["privacy_level"] == "SELF_ONLY"


@pytest.mark.parametrize(
    ("call", "reply"),
    [
        ("upload-post.publish", Reply(429)),
        ("upload-post.publish", Reply(400, "account_reauth_required")),
        ("blotato.publish", Reply(429)),
        ("postiz.save", Reply(429)),
        ("instagram.publish", Reply(400, "9/2207042")),
        ("instagram.open", Reply(400, "4")),
    ],
)
def test_a_spent_limit_or_ended_sign_in_fails_no_row(social, call, reply):
    project, service = social(call.partition(".")[0])
    project.cloud.fail(call, reply, times=None)
    project.publish()
    project.publish()
    assert (project.intent("t1").state, bool(project.told("main"))) == (IntentState.PENDING, True)
    project.cloud.heal()
    project.publish()
    assert (project.status("Moss"), len(service.jobs)) == ("used", 1)


@pytest.mark.parametrize("kind", KINDS)
def test_a_key_that_is_refused_and_repeated_back_is_kept_nowhere(social, kind, caplog):
    project, service = social(kind)
    old, service.key = service.key, "another"
    project.publish()
    assert project.told(service.variable)
    kept = b"".join(path.read_bytes() for path in project.folder.glob("sheetcast.db*"))
    assert old not in f"{project.chat.texts} {project.tab.rows()} {caplog.text} {kept}"


def test_keys_go_to_no_other_host(social):
    project, service = social("blotato")
    project.publish()
    assert service.key not in str(project.calls("blotato.upload")[0].headers)


def test_instagrams_token_goes_to_no_upload_address_but_its_own(social):
    project, service = social("instagram")
    service.upload_host = "https://elsewhere.test"
    project.publish()
    assert not project.calls("instagram.upload")


def test_instagram_gets_the_index_first(social):
    project, service = social("instagram")
    project.publish()
    video = service.posts[0].video
    assert video.index(b"moov") < video.index(b"mdat")


def test_an_edit_while_instagram_processes_makes_a_new_container(social):
    project, service = social("instagram", caption=["Mos"])
    service.slow = True
    project.publish()
    project.publish()
    assert len(service.containers) == 1
    project.type("Moss", "caption", "Moss")
    service.finish()
    project.publish()
    assert [post.text for post in service.posts] == ["Moss"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_rebuild_finds_a_post_only_on_upload_post_and_doubts_the_rest(social, kind):
    project, service = social(kind)
    project.cycle(2)
    project.type("Moss", "status", "claimed")
    project.type("Moss", "url", "")
    lose_ledger(project)
    rebuild(project)
    later(project, hours=1)
    assert project.status("Moss") == "used" if kind == "upload-post" else is_uncertain(project)
    assert len(service.jobs) == 1
