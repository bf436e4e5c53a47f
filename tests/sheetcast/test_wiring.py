import pytest

from tests.support.project import topics


@pytest.mark.parametrize(
    ("url", "variable"),
    [
        ("s3://b", "AWS_SECRET_ACCESS_KEY"),
        ("gs://b", "GOOGLE_APPLICATION_CREDENTIALS"),
        ("gcs://b", "GOOGLE_APPLICATION_CREDENTIALS"),
    ],
)
def test_a_buckets_credentials_are_hidden_from_child_programs(start, url, variable):
    with start(topics(), media={"url": url}).worker() as app:
        assert variable in app.adapters.hidden_env
