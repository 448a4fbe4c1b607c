from django.test import Client

PAGE = {"Referer": "http://testserver/catalogues/1/scenes/?batch=2"}
BACK_TO_IT = "/sign-in/?next=/catalogues/1/scenes/%3Fbatch%3D2"


def test_a_form_sent_without_any_cookie_leads_to_sign_in_and_back_to_its_page(db):
    assert Client(enforce_csrf_checks=True).post("/batches/2/recognize/", headers=PAGE).url == BACK_TO_IT


def test_a_piece_of_a_page_sends_the_whole_page_to_sign_in(db, client):
    answer = client.get("/catalogues/1/part-names/", headers=PAGE | {"HX-Request": "true"})
    assert (answer.status_code, answer["HX-Redirect"]) == (204, BACK_TO_IT)


def test_the_way_back_never_leaves_the_site(db, client):
    assert client.post("/jobs/retry/", headers={"Referer": "https://elsewhere.example/a"}).url == "/sign-in/?next=/"
