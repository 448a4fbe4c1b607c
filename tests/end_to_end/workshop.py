"""One running installation with two people and a catalogue of long names, for the tests of the scene's page."""

from dataclasses import replace
from functools import cache

import numpy as np

from recognition.synthetic.scenes import compose
from recognition.synthetic.settings import BACKLIT
from tests import samples

PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}
NAMES = {
    "Motor mounting bracket, left hand, stainless 2 mm, rev C": "4711-0815-2024-LH-C",
    "Motor mounting bracket, right hand, stainless 2 mm, rev C": "4711-0815-2024-RH-C",
    "Getriebegehaeusedeckeldichtung_Baugruppe_17_Ersatzteil": "GGD-000417-0023",
    "Lever": "",
}


@cache
def photo(count):
    setting = replace(BACKLIT, size=(1280, 960), count=(count, count), diameter=(170, 210), heaped=0, min_visible=1)
    return samples.png(compose(samples.PARTS, setting, np.random.default_rng(2)).pixels)


class Workshop:
    def __init__(self, site):
        self.site, (self.owner, self.teammate) = site, site.add_users(2)
        self.catalogue = self.owner.trained_catalogue()
        for part, (name, number) in zip(self.owner.api("parts/")["results"], NAMES.items(), strict=True):
            self.owner.ask("PATCH", f"/api/v1/parts/{part['id']}/", json={"name": name, "number": number})

    def add_scene(self, count=3):
        image = ("image", "IMG_20270104_151233.png", photo(count))
        return self.owner.api("scenes/", [image], catalogue=self.catalogue, wait=60)["id"]

    def statuses(self, scene):
        review = self.owner.api(f"reviews/{scene}/")
        return review["status"], sorted(each["standing"] + "!" * each["disputed"] for each in review["findings"])

    def open(self, chromium, path, **device):
        """As the owner."""
        page = chromium.new_page(base_url=self.site.address, **device)
        cookie = {"name": "webrec_session", "value": self.owner.cookies["webrec_session"], "url": self.site.address}
        page.context.add_cookies([cookie])
        page.goto(path)
        return page
