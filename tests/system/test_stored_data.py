"""Sealing, erasure, keys, backups, moving the store and changing the model, on both stores."""
import contextlib
import shutil
import threading

import pytest

from api import Code, fails, pb
from harness import OPTIMISED, run
from servers import Redis, psql, wait_for
from site_fixture import SERVICES, eventually

NAME, NOTE, BADGE = "Leaver-Q7x", "consent-form-Z9k", {"format": "FORMAT-J3w", "number": 918273645546}


def enrol_all(site, palms):
    for palm in palms:
        assert site.admin.enrol(palm.name, palm.enrol).decision.accepted


def accepted(api, palms):
    return [api.verify(palm.name, palm.probes[0]).accepted for palm in palms]


@contextlib.contextmanager
def verifying_meanwhile(api, palm):
    """Every verification made while the block runs must accept."""
    done, outcomes = threading.Event(), []

    def verify():
        while not done.wait(0.02) or not outcomes:
            try:
                outcomes.extend(accepted(api, [palm]))
            except Exception as error:
                outcomes.append(error)

    thread = threading.Thread(target=verify)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    assert set(outcomes) == {True}


def everything_stored(site, redis):
    """The SQLite files or the PostgreSQL tables, with Redis and the logs."""
    files = [*site.folder.glob("store.db*"), *site.folder.glob("*.log"), *site.folder.glob("journal/*")]
    parts = [file.read_bytes() for file in files] + list(redis.entries().values())
    for table in (
        psql(site.store, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'").split() if site.store else []
    ):
        parts += [
            bytes.fromhex(cell[2:]) if cell.startswith("\\x") else cell.encode()
            for row in site.sql(f"SELECT * FROM {table}")
            for cell in row
        ]
    return b"".join(parts)


def test_nothing_is_in_the_clear_and_erasure_leaves_nothing(make_site, store, redis, hands):
    site = make_site("--redis", redis.address, store=store).start()
    admin, replica, probe = site.admin, site.add_replica(), hands[0].probes[0]
    admin.CreateSubject(subject={"name": NAME, "consent_note": NOTE, "badges": [BADGE]}, request_key="kept")
    admin.enrol(NAME, hands[0].enrol)
    enrol_all(site, hands[1:2])
    assert wait_for(
        lambda: replica.identify(probe).subject == NAME and accepted(admin, hands[1:2]) and len(redis.entries()) == 2
    )
    number = int(admin.GetSubject(subject=NAME).subject.id, 16)
    rows = [
        *site.sql(f"SELECT name_tag, subject_key, template_key, record FROM subjects WHERE id = {number}"),
        *site.sql(f"SELECT about, crop FROM samples WHERE subject = {number}"),
        *site.sql("SELECT tag FROM badges"),
        *site.sql("SELECT response FROM requests"),
        *(
            row
            for table in ("vectors", "templates")
            for row in site.sql(f"SELECT sealed FROM {table} JOIN palms ON id = palm WHERE subject = {number}")
        ),
    ]
    traces = [
        bytes.fromhex(cell[2:])[at : at + 16]
        for row in rows
        for cell in row
        for at in range(0, len(cell) // 2 - 17, 1000)
    ]
    before = everything_stored(site, redis)
    assert sum(trace in before for trace in traces) > 0.9 * len(traces) > 100
    assert not [text for text in (NAME, NOTE, BADGE["format"], str(BADGE["number"])) if text.encode() in before]

    with site.frozen("matcher-2"):
        admin.Erase(subject=NAME)
    assert replica.identify(probe).reason == pb.REASON_NO_MATCH

    wait_for(lambda: len(redis.entries()) == 1)
    after = everything_stored(site, redis)
    assert not [number for number, trace in enumerate(traces) if trace in after]
    assert replica.verify(NAME, probe).reason == pb.REASON_UNKNOWN_SUBJECT
    assert accepted(replica, hands[1:2]) == [True] and admin.VerifyLog().events


@pytest.mark.parametrize(
    "table, key, column",
    [
        ("templates", "palm", "sealed"),
        ("vectors", "palm", "sealed"),
        ("subjects", "id", "record"),
        ("subjects", "id", "name_tag"),
    ],
)
def test_a_row_swapped_with_another_subjects_is_refused(shared_site, hands, table, key, column):
    site = shared_site
    enrol_all(site, hands[:3])

    def swap():
        (a, first), (b, second) = site.sql(f"SELECT {key}, {column} FROM {table} ORDER BY {key} LIMIT 2")
        for owner, value in (a, "\\x00"), (b, first), (a, second):
            site.sql(f"UPDATE {table} SET {column} = {site.blob(value)} WHERE {key} = {owner}")

    swap()
    try:
        site.stop("matcher")
        site.start("matcher")
        assert eventually(lambda: accepted(site.admin, hands[2:3])) == [True]
        for palm in hands[:2]:
            with fails(Code.DATA_LOSS, "moved from another row"):
                site.admin.verify(hands[0].name, palm.probes[0])
    finally:
        swap()


def test_redis_takes_an_acl_user_and_logs_in_again_after_a_restart(make_site, hands):
    rules = [
        "--user",
        "default",
        "off",
        "--user",
        "boss",
        "on",
        ">boss",
        "~*",
        "+@all",
        "--user",
        "cache",
        "on",
        ">p%s;w",
        "~veingate:*",
        "+hget",
        "+hset",
        "+expire",
        "+del",
    ]
    redis = Redis(*rules, login=["--user", "boss", "--pass", "boss"])
    try:
        site = make_site(config={"redis": {"address": redis.address, "user": "cache", "password": "p%s;w"}}).start()
        enrol_all(site, hands[:1])
        for _ in range(2):
            wait_for(lambda: accepted(site.admin, hands[:1]) == [True] and redis.entries())
            redis.stop()
            redis.start()
        assert "p%s;w" not in site.log("matcher")
    finally:
        redis.stop()


def test_master_keys_rotate_while_serving(site, hands):
    enrol_all(site, hands[:2])
    site.admin.ImportSubjects(csv=("name\n" + "\n".join(map(str, range(250)))).encode())
    with verifying_meanwhile(site.admin, hands[0]):
        rotated = site.json("key", "rotate")
    assert rotated["subjects"] == 252
    site.stop()
    for file in (site.folder / "keys").iterdir():
        lines = file.read_text().splitlines(keepends=True)
        file.write_text(
            "".join(line for line in lines if rotated["key_id"] in line or line.startswith(("veingate", "audit")))
        )
    assert "master" not in (site.folder / "keys/matcher.keys").read_text()
    site.start()
    assert (
        accepted(site.admin, hands[:2]) == [True, True] and len(site.admin.ListSubjects(page_size=1000).subjects) == 252
    )


def test_a_restore_replays_erasures_and_revocations(site, make_site, postgresql, hands, tmp_path):
    enrol_all(site, hands[:3])
    auditor, backup, keys = site.client(pb.ROLE_AUDITOR, "leaver"), tmp_path / "backup", tmp_path / "keys"
    door = site.door("lobby")
    with verifying_meanwhile(door, hands[0]):
        site.run("backup", backup)
    site.run("key", "export", keys)
    kept = site.admin.events()[3].id
    site.admin.Erase(subject=hands[1].name)
    site.admin.enrol(hands[2].name, hands[2].probes[1:])
    site.admin.DeletePalm(subject=hands[2].name, hand=pb.HAND_RIGHT)
    site.admin.RevokeCertificate(serial=auditor.serial)
    enrol_all(site, hands[3:4])
    undone = site.admin.events()[-1].id

    whole = backup.read_bytes()
    for broken in (
        whole[:-1],
        whole[: len(whole) // 2],
        whole[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:],
        whole + b"x",
    ):
        (tmp_path / "broken").write_bytes(broken)
        assert "backup is" in site.run("restore", tmp_path / "broken", "--replace", expect=2).stderr
    assert "--replace" in site.run("restore", backup, expect=2).stderr
    assert accepted(site.admin, hands[3:4]) == [True]

    assert site.json("restore", backup, "--replace")["replayed"] == 3
    assert accepted(door, hands[:4]) == [True, False, False, False]
    with fails(Code.UNAUTHENTICATED):
        auditor.GetStatus()
    assert site.admin.ListEvents(after=kept).events and site.admin.VerifyLog().events
    with fails(Code.FAILED_PRECONDITION, "restore"):
        site.admin.ListEvents(after=undone)

    assert "--journal" in run("--site", tmp_path / "new", "restore", backup, "--keys", keys, expect=2).stderr
    assert not (tmp_path / "new").exists()
    other_kind = None if site.store else postgresql.new_database()
    new = make_site(
        "--keys", keys, "--journal", site.folder / "journal", make=("restore", backup), store=other_kind
    ).start()
    assert accepted(new.connect(door.identity), hands[:4]) == [True, False, False, False]


def test_a_database_put_back_behind_our_back_does_not_undo_an_erasure(site, hands):
    enrol_all(site, hands[:2])
    tables = ["site", "subjects", "palms", "samples", "vectors", "templates", "changes", "events"]
    for table in tables:
        site.sql(f"CREATE TABLE old_{table} AS SELECT * FROM {table}")
    site.admin.Erase(subject=hands[0].name)
    enrol_all(site, hands[2:3])
    site.sql(
        *(f"DELETE FROM {table}" for table in tables),
        *(f"INSERT INTO {table} SELECT * FROM old_{table}" for table in tables),
    )
    assert [site.admin.identify(palm.probes[0]).accepted for palm in hands[:3]] == [False, True, False]
    assert any("earlier state" in event.detail for event in site.admin.events()) and site.admin.VerifyLog().events


def test_a_site_moves_to_postgresql_and_back(make_site, postgresql, hands):
    site = make_site().start()
    enrol_all(site, hands[:2])
    history, url = site.admin.events(), postgresql.new_database()
    for target in url, site.folder / "back.db":
        assert site.json("store", "move", target)["palms"] == 2
        with fails(Code.UNAVAILABLE, "restart"):
            site.admin.CreateSubject(subject={"name": "lost"})
        site.stop("coordinator", "matcher")
        site.start("coordinator", "matcher")
        assert eventually(lambda: accepted(site.admin, hands[:2])) == [True, True]
        assert site.admin.events()[: len(history)] == history
    assert site.sql("SELECT COUNT(*) FROM subjects") == [["0"]] and psql(url, "SELECT COUNT(*) FROM subjects") == "0\n"


def test_a_matcher_needs_only_to_read(make_site, postgresql, hands):
    site = make_site(store=postgresql.new_database())
    site.sql("CREATE ROLE reader LOGIN", "GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader")
    site.configure({"matcher": {"store": site.store.replace("veingate@", "reader@")}})
    enrol_all(site.start(), hands[:1])
    assert accepted(site.admin, hands[:1]) == [True]


@pytest.fixture(scope="module")
def other_model(simulate, tmp_path_factory):
    folder = (
        simulate("--first", 200, "--people", 36, "--enrol", 2, "--probe", 1, "--size", "480x360")[0].enrol[0].parents[2]
    )
    run("train", "projection", folder, "--out", folder / "model", binary=OPTIMISED)
    return shutil.move(folder / "model", tmp_path_factory.mktemp("model"))


def test_a_model_change_survives_a_crash_and_rolls_back_with_later_enrolments(site, hands, other_model):
    admin = site.admin
    enrol_all(site, hands[:3])
    first = admin.GetStatus().model
    assert "30" in site.run("model", "upgrade", expect=2).stderr and admin.GetStatus().model == first

    site.stop("preprocess")
    site.run("model", "upgrade", other_model, "--no-wait")
    status = admin.GetStatus()
    assert (status.stage, status.model, status.palms_projected) == (pb.MODEL_STAGE_PROJECTING, first, 0)
    for service in set(SERVICES) - {"preprocess"}:
        site.kill(service)
    site.start()
    eventually(lambda: accepted(admin, hands[:1]))
    with verifying_meanwhile(admin, hands[0]):
        enrol_all(site, hands[3:4])
        wait_for(lambda: admin.GetStatus().model == status.next_model)
        enrol_all(site, hands[4:5])
        assert admin.verify(hands[1].name, hands[1].probes[0]).evidence.model == status.next_model
        assert [admin.identify(palm.probes[0]).subject for palm in hands[:5]] == [palm.name for palm in hands[:5]]
        assert site.json("model", "rollback")["model"] == first
    assert accepted(admin, hands[:6]) == [True] * 5 + [False]
