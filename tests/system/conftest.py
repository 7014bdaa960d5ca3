"""Fixtures for tests that run a site."""
import itertools
import types

import pytest

from harness import OPTIMISED, run


def palms_of(folder):
    """Each palm of a set, with its name and its enrolment and probe files."""
    return [
        types.SimpleNamespace(
            name=palm.name, enrol=sorted(palm.iterdir()), probes=sorted((folder / "probe" / palm.name).glob("*"))
        )
        for palm in sorted((folder / "enrol").iterdir())
    ]


@pytest.fixture(scope="session")
def simulate(tmp_path_factory):
    def draw(*options):
        folder = tmp_path_factory.mktemp("hands")
        run("simulate", folder, *options, binary=OPTIMISED)
        return palms_of(folder)

    return draw


@pytest.fixture(scope="session")
def hands(simulate):
    """Simulated right hands of people 1 to 8."""
    return simulate("--people", 8, "--enrol", 2, "--probe", 2)


@pytest.fixture(scope="session")
def postgresql():
    from servers import PostgreSQL

    server = PostgreSQL()
    yield server
    server.close()


@pytest.fixture
def redis():
    from servers import Redis

    server = Redis()
    yield server
    server.stop()


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request):
    """What to give a site as its store: the test runs once on each kind."""
    return request.getfixturevalue("postgresql").new_database() if request.param == "postgresql" else None


@pytest.fixture
def make_site(tmp_path):
    """Makes sites that have not been started, and stops them after the test."""
    from site_fixture import Site

    sites, numbers = [], itertools.count()

    def make(*options, **settings):
        sites.append(Site(tmp_path / f"site{next(numbers)}", *options, **settings))
        return sites[-1]

    yield make
    for made in sites:
        made.stop()


@pytest.fixture
def site(store, make_site):
    """A running site with liveness off, on each kind of store."""
    return make_site(store=store).start()


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def module_site(request, tmp_path_factory):
    from site_fixture import Site

    url = request.getfixturevalue("postgresql").new_database() if request.param == "postgresql" else None
    camera = {"device reader": {"driver": "simulator", "people": "1"}}
    made = Site(tmp_path_factory.mktemp("site"), store=url, config={"lockout": {"seconds": 1}, **camera}).start()
    made.replica = made.add_replica()
    yield made
    made.stop()


@pytest.fixture
def shared_site(module_site):
    """A site with two coordinators and no subjects, which the tests of one file take turns on."""
    yield module_site
    for subject in module_site.admin.ListSubjects(page_size=1000).subjects:
        module_site.admin.Erase(subject=subject.name)


@pytest.fixture(scope="session")
def liveness_model(simulate, tmp_path_factory):
    """Trained on simulated people other than `hands`, and on simulated attacks."""
    folder = tmp_path_factory.mktemp("liveness")
    people = simulate("--first", 100, "--people", 20, "--enrol", 2, "--probe", 0)
    (folder / "live").symlink_to(people[0].enrol[0].parents[1])
    run("train", "liveness", folder, "--preset", "quick", "--out", folder / "model", binary=OPTIMISED)
    return folder / "model"
