"""What counting an order costs for 10 photos and for 100, and what its pages cost once it is counted.

python -m tests.benchmarks.order_counts
"""

import gc
import os
import statistics
import tempfile
import time

import django
import numpy as np

from tests.tables_of_parts import PLATES, WASHERS, photograph, spread

TABLES = {"8 mixed plates": (PLATES, 8), "30 mixed plates": (PLATES, 30), "60 identical washers": (WASHERS, 60)}
PAGES = {"Order": "/orders/{order}/", "Badge": "/orders/{order}/badge/", "Photo": "/order-photos/{photo}/"}
PAGES |= {"Report": "/orders/{order}/report/", "API": "/api/v1/orders/{order}/count/"}


def cpu_seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def order_of(team, parts, per_photo, count):
    """Its photos come in threes, which overlap."""
    from recognition.orders import reading
    from tests.webrec.orders.tables import enter_parts, enter_photo
    from webrec.catalogue import training
    from webrec.jobs.models import Job, State
    from webrec.orders import lines, photos

    catalogue, rng = team.catalogues.create(name="Parts"), np.random.default_rng(0)
    enter_parts(catalogue, parts)
    index = training.start_training(catalogue, None)
    Job.objects.update(state=State.DONE)
    tables = [spread(parts, per_photo, rng) for _ in range(count // 3 + 1)]
    shots = [photograph(tables[n // 3], 900 * (n % 3), rng, name=f"{n}.jpg")[0] for n in range(count)]
    order = lines.create_order(
        catalogue, "Order", reading.Order({part.key: 20 for part in catalogue.parts.all()}), None
    )
    photos.attach(order, [enter_photo(index, shot) for shot in shots])
    return order


def count(order, afresh):
    from webrec.jobs.models import Queue
    from webrec.jobs.running import run_waiting
    from webrec.orders import counts
    from webrec.orders.models import Count

    Count.objects.filter(order=order).update(basis="", **{"memo": {}} if afresh else {})
    counts.current(order)
    seconds = cpu_seconds(run_waiting, [Queue.SINGLE], "benchmark")
    assert counts.current(order).fresh
    return seconds


def main():
    django.setup()
    from django.core.management import call_command
    from django.test import Client
    from django.utils.module_loading import autodiscover_modules

    from webrec.teams.models import Membership, Role, Team, User

    call_command("migrate", verbosity=0)
    autodiscover_modules("tasks")
    team, user, client = (
        Team.objects.create(name="Shop"),
        User.objects.create_user("owner"),
        Client(SERVER_NAME="localhost"),
    )
    Membership.objects.create(team=team, user=user, role=Role.OWNER)
    client.force_login(user)

    gc.freeze()  # as a worker does

    def fetch(path):
        assert client.get(path).status_code == 200

    print(f"| In a photo | 10 photos | 100 photos | Ratio | Again | {' | '.join(PAGES)} |\n|---|" + "--:|" * 9)
    for name, (parts, per_photo) in TABLES.items():
        small, large = (order_of(team, parts, per_photo, photos) for photos in (10, 100))
        count(small, True)  # the first run imports modules
        # Each covers 100 photos: the best of short runs would leave out their share of garbage collection.
        few = statistics.mean(count(small, True) for _ in range(10))
        many = count(large, True)
        cells = [f"{few:.2f} s", f"{many:.1f} s", f"{many / few:.1f}", f"{count(large, False):.1f} s"]
        for path in PAGES.values():
            path = path.format(order=large.pk, photo=large.photos.last().pk)
            cells.append(f"{1000 * statistics.median(cpu_seconds(fetch, path) for _ in range(5)):.0f} ms")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ |= {"WEBREC_DATA_DIR": folder, "DJANGO_SETTINGS_MODULE": "webrec.settings"}
        main()
