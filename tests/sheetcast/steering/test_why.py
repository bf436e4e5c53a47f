"""What `/why` says of a row agrees with its note, and with what sheetcast goes on to do."""

from sheetcast.steering import rows as steering
from tests.fakes.cloud import Drop, Reply
from tests.publisher.test_holds import partly_out
from tests.support.project import topics


def why(project, topic):
    with project.worker() as app:
        reading = app.sheet.peek()
        return steering.why(app, reading, steering.find_row(reading, topic))


def test_it_says_that_a_hold_has_not_taken_the_video_down(tmp_path):
    project = partly_out(tmp_path)
    project.type("Moss", "status", "hold"), project.type("Moss", "privacy", "private")
    assert "Type update" in why(project.cycle(), "Moss")


def test_it_names_what_an_update_has_left_to_do_by_hand(tmp_path):
    project = partly_out(tmp_path)
    project.clock.go_to(18)
    project.cycle().type("Moss", "privacy", "private"), project.type("Moss", "status", "update")
    assert "Change by hand: privacy" in why(project.cycle(3), "Moss")


def test_it_offers_no_other_try_for_a_refused_row_that_is_marked_used(start):
    project = start(topics("Moss"))
    project.cloud.fail("videos.insert", Reply(400, "invalidTags"))
    assert "keep to try" in why(project.cycle(), "Moss")
    project.type("Moss", "status", "used")
    assert why(project.cycle(2), "Moss") == 'It is marked "used", so it counts as gone out.'


def test_it_asks_nothing_of_anyone_about_an_upload_that_goes_on_by_itself(start):
    project = start(topics("Moss"))
    project.cloud.fail("upload.chunk", Drop(), times=None)
    assert "is finding out" in why(project.cycle(), "Moss")
