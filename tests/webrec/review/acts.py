"""What the tests of reviewing do through the API."""

from webrec.review.standing import findings_in


def post(client, path, status=201, **body):
    response = client.post(f"/api/v1/{path}/", body, format="json")
    assert response.status_code == status, response.text
    return response.json()


def say(client, action, detection=None, status=201, **body):
    return post(client, "verdicts", status, action=action, **body, **({"detection": detection.pk} if detection else {}))


def statuses(scene):
    scene.refresh_from_db()
    return [finding.status + "!" * finding.disputed for finding in findings_in(scene)]
