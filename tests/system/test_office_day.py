"""A day in an office, by a client that knows only the docs and the protos. The hands are simulated."""
import concurrent.futures
import datetime
import itertools
import threading
import zoneinfo

import grpc
import pytest

from harness import OPTIMISED
from integrator import Client, example, messages
from servers import wait_for
from site_fixture import eventually

STAFF = [f"e{number:04}" for number in range(1, 1001)]
# All of them enrol in the morning but the latecomer, and then there are enough palms to train on.
ENROLLING = STAFF[:36]
SCIENTIST, CLERK, SUSPENDED, EXPIRED, TARGET, LEAVER, *OTHERS, LATECOMER = ENROLLING
ZONE = "Asia/Tokyo"


@pytest.fixture(scope="module")
def palms(simulate):
    return dict(zip(ENROLLING, simulate("--people", len(ENROLLING), "--enrol", 2, "--probe", 1)))


def test_a_day_in_the_office(store, redis, make_site, palms, tmp_path):
    office = Office(make_site("--redis", redis.address, store=store, binary=OPTIMISED).start(), palms)
    import_the_staff(office)
    enrol_at_the_desk(office)
    set_up_the_doors(office)
    pass_the_doors(office)
    be_refused_by_policy(office)
    get_locked_out_and_cleared(office)
    follow_events_through_a_restart(office)
    upgrade_the_model_while_doors_work(office)
    backup = back_up(office, tmp_path / "afternoon.backup")
    leaver_id = erase_the_leaver(office, redis)
    restore(office, backup)
    find_the_leaver_gone(office, redis, leaver_id)
    find_everyone_else_in_place(office)


class Office:
    """The site's clients, and what people do at its doors."""

    def __init__(self, site, palms):
        self.site, self.palms, self.doors = site, palms, {}
        self.sign_in()

    def sign_in(self):
        tls = self.site.folder / "tls"
        self.admin = Client(self.site.address, (tls / "ca.pem").read_bytes(), (tls / "admin.pem").read_bytes())

    def issue(self, role, name):
        issued = self.admin.IssueCertificate(role=role, name=name).credentials
        identity = issued.certificate_pem + issued.private_key_pem
        return Client(self.site.address, issued.authorities_pem.encode(), identity.encode())

    def reconnect(self):
        """An idle channel may learn that its connection is gone only from a call that fails."""
        for client in self.admin, self.desk, self.auditor:
            eventually(client.ListSensors)
        for door in self.doors.values():
            eventually(door.GetDoor)

    def hand(self, person):
        return example.presentation(self.palms[person].probes[0])

    def enrol(self, person, palm_of=None):
        return decision(example.enrol(self.desk.channel, person, self.palms[palm_of or person].enrol))

    def by_badge(self, door, person, palm_of=None):
        return decision(self.doors[door].Verify(badge=badge(person), presentation=self.hand(palm_of or person)))

    def by_palm(self, door, person):
        return decision(self.doors[door].Identify(presentation=self.hand(person)))

    def events(self, after="", **wanted):
        page = self.auditor.ListEvents(after=after, filter=wanted, page_size=500)
        return [*page.events, *(self.events(page.events[-1].id, **wanted) if page.more else [])]


def badge(person):
    return messages("common").Badge(format="H10301", facility_code=12, number=int(person[1:]))


def decision(answer):
    assert answer.HasField("decision"), answer
    return answer.decision


def outcome(decided):
    """Who was accepted, or why nobody was."""
    return decided.subject if decided.accepted else messages("decision").Reason.Name(decided.reason)


def kind(event):
    return messages("event").EventKind.Name(event.kind).removeprefix("EVENT_KIND_")


def fault(call, **fields):
    with pytest.raises(grpc.RpcError) as raised:
        call(**fields)
    return raised.value.code().name


def staff_sheet():
    """As a German spreadsheet saves it."""
    rows = [f"{person};Büro {number};{'staff|lab' if person == SCIENTIST else 'staff'};H10301:12:{number};"
            f"{'31.12.2020' if person == EXPIRED else ''}" for number, person in enumerate(STAFF, 1)]
    return "\r\n".join(["Name;Display name;Groups;Badges;Valid until", *rows]).encode("utf-8-sig")


def import_the_staff(office):
    admin = office.admin
    assert admin.ImportSubjects(csv=staff_sheet(), dry_run=True).created == 1000
    assert admin.GetStatus().subjects == 0
    imported = admin.ImportSubjects(csv=staff_sheet())
    assert (imported.created, list(imported.problems)) == (1000, [])
    assert admin.ImportSubjects(csv=staff_sheet()).unchanged == 1000

    pages = [admin.ListSubjects(page_size=300)]
    while pages[-1].next_page_token:
        pages.append(admin.ListSubjects(page_size=300, page_token=pages[-1].next_page_token))
    assert [subject.name for page in pages for subject in page.subjects] == STAFF
    assert admin.GetSubject(badge=badge("e0777")).subject.display_name == "Büro 777"


def enrol_at_the_desk(office):
    office.desk = office.issue("ROLE_ENROLLER", "front desk")
    for person in ENROLLING[:-1]:
        assert outcome(office.enrol(person)) == person
    assert outcome(office.enrol(STAFF[-1], palm_of=CLERK)) == "REASON_DUPLICATE"
    assert fault(office.desk.Erase, subject=CLERK) == "PERMISSION_DENIED"
    assert office.admin.GetStatus().palms == 35


def window(first_hour, last_hour):
    """A daily window, in hours from now by the office's clock."""
    now = datetime.datetime.now(zoneinfo.ZoneInfo(ZONE))
    start, end = (now + datetime.timedelta(hours=hours) for hours in (first_hour, last_hour))
    return {"schedule": [f"mon-sun {start:%H:%M}-{end:%H:%M}"], "time_zone": ZONE}


def set_up_the_doors(office):
    office.auditor = office.issue("ROLE_AUDITOR", "compliance")
    for door in [{"name": "lobby", "groups": ["staff"], **window(-1, 1)},
                 {"name": "lab", "groups": ["lab"], "mode": "DOOR_MODE_BADGE_AND_PALM"},
                 {"name": "night gate", "everyone": True, **window(2, 4)}]:
        office.admin.PutDoor(door={**door, "allow_images": True})
        office.doors[door["name"]] = office.issue("ROLE_DOOR", door["name"])


def pass_the_doors(office):
    for person in OTHERS:
        passed = office.by_palm("lobby", person)
        assert (outcome(passed), passed.badge, passed.door) == (person, badge(person), "lobby")
    passed = office.by_badge("lab", SCIENTIST)
    assert outcome(passed) == SCIENTIST and not passed.HasField("evidence")

    [event] = office.events(subject=SCIENTIST, door="lab")
    assert (event.id, event.caller, event.accepted) == (passed.id, "door/lab", True)
    assert event.evidence.score >= event.evidence.threshold > 0


def be_refused_by_policy(office):
    office.admin.UpdateSubject(subject=SUSPENDED, changes={"suspended": True}, update_mask={"paths": ["suspended"]})
    assert outcome(office.by_badge("lobby", SUSPENDED)) == "REASON_SUSPENDED"
    assert outcome(office.by_badge("lobby", EXPIRED)) == "REASON_NOT_VALID"
    assert outcome(office.by_badge("lab", CLERK)) == "REASON_NOT_ALLOWED"
    assert outcome(office.by_badge("night gate", CLERK)) == "REASON_OUTSIDE_SCHEDULE"
    assert outcome(office.by_palm("lab", SCIENTIST)) == "REASON_BADGE_REQUIRED"
    assert outcome(office.by_palm("lobby", LATECOMER)) == "REASON_NO_MATCH"
    # Someone with a suspended person's badge does not learn of the suspension.
    assert outcome(office.by_badge("lobby", SUSPENDED, palm_of=CLERK)) == "REASON_NO_MATCH"
    assert fault(office.doors["lobby"].Identify, door="lab", presentation=office.hand(CLERK)) == "PERMISSION_DENIED"


def get_locked_out_and_cleared(office):
    for _ in range(5):
        assert outcome(office.by_badge("lobby", TARGET, palm_of=CLERK)) == "REASON_NO_MATCH"
    locked = office.by_badge("lobby", TARGET)
    assert outcome(locked) == "REASON_LOCKED_OUT"
    assert 0 < locked.locked_until.ToMilliseconds() - locked.time.ToMilliseconds() <= 30_000
    office.admin.ClearLockout(subject=TARGET)
    assert outcome(office.by_badge("lobby", TARGET)) == TARGET
    assert [kind(event) for event in office.events(subject=TARGET) if "LOCKOUT" in kind(event)] == [
        "LOCKOUT", "LOCKOUT_CLEARED"]


def follow_events_through_a_restart(office):
    """The reader is behind when the coordinator crashes, and is still away when doors work again."""
    reader = office.issue("ROLE_AUDITOR", "dashboard")
    # A lost event would otherwise be waited for without end.
    watchdog = threading.Timer(60, reader.channel.close)
    watchdog.daemon = True
    watchdog.start()
    feed = example.follow(reader.channel, "")
    seen = list(itertools.islice(feed, 500))
    before = office.by_badge("lobby", CLERK)
    office.site.kill("coordinator")
    office.site.start("coordinator")
    office.reconnect()
    after = office.by_badge("lobby", CLERK)

    stored = office.events()
    seen += itertools.islice(feed, len(stored) - len(seen))
    assert seen == stored and [event.id for event in seen[-2:]] == [before.id, after.id]
    assert office.by_palm("lobby", CLERK).id == next(feed).id
    watchdog.cancel()
    reader.channel.close()


def upgrade_the_model_while_doors_work(office):
    old, switched = office.admin.GetStatus().model, threading.Event()
    first = office.by_badge("lobby", CLERK)

    def keep_passing():
        for person in itertools.cycle(OTHERS):
            last_round = switched.is_set()
            assert outcome(office.by_badge("lobby", person)) == outcome(office.by_palm("lobby", person)) == person
            if last_round:
                return

    with concurrent.futures.ThreadPoolExecutor() as pool:
        traffic = pool.submit(keep_passing)
        try:
            office.admin.UpgradeModel()
            assert outcome(office.enrol(LATECOMER)) == LATECOMER
            wait_for(lambda: not office.admin.GetStatus().stage, 120)
        finally:
            switched.set()
        traffic.result()

    status = office.admin.GetStatus()
    assert (status.failure, status.previous_model) == ("", old)
    assert outcome(office.by_palm("lobby", LATECOMER)) == LATECOMER
    models = [event.evidence.model for event in office.events(first.id, door="lobby")]
    assert [model for model, _ in itertools.groupby(models)] == [old, status.model]


def back_up(office, file):
    office.last_event_backed_up = office.by_badge("lobby", LEAVER).id
    file.write_bytes(b"".join(piece.data for piece in office.admin.Backup()))
    return file


def cached(redis, subject_id):
    return redis.ask("exists", f"veingate:1:{subject_id}") == b"1"


def erase_the_leaver(office, redis):
    assert outcome(office.by_badge("lobby", LEAVER)) == LEAVER
    leaver_id = office.admin.GetSubject(subject=LEAVER).subject.id
    wait_for(lambda: cached(redis, leaver_id))
    assert office.admin.Erase(subject=LEAVER).subject_id == leaver_id
    find_the_leaver_gone(office, redis, leaver_id)
    return leaver_id


def find_the_leaver_gone(office, redis, leaver_id):
    assert outcome(office.by_badge("lobby", LEAVER)) == outcome(office.by_palm("lobby", LEAVER)) == "REASON_NO_MATCH"
    for key in {"subject": LEAVER}, {"subject_id": leaver_id}, {"badge": badge(LEAVER)}:
        assert fault(office.admin.GetSubject, **key) == "NOT_FOUND"
    history = office.events(subject_id=leaver_id)
    assert kind(history[-1]) == "SUBJECT_ERASED" and {event.subject for event in history} == {""}
    wait_for(lambda: not cached(redis, leaver_id))


def restore(office, backup):
    """What came after the backup is undone, and the log says so to a reader who had got that far."""
    office.admin.CreateSubject(subject={"name": "added too late"})
    [undone] = office.events(subject="added too late")
    office.site.run("restore", backup, "--replace")
    office.sign_in()
    assert fault(office.admin.GetSubject, subject="added too late") == "NOT_FOUND"
    assert fault(office.events, after=undone.id) == "FAILED_PRECONDITION"
    assert "STORE_CHANGED" in map(kind, office.events(office.last_event_backed_up))


def find_everyone_else_in_place(office):
    status = office.admin.GetStatus()
    assert (status.subjects, status.palms) == (999, 35) and status.previous_model
    for person in *OTHERS, LATECOMER:
        assert outcome(office.by_palm("lobby", person)) == person
    assert outcome(office.by_badge("lab", SCIENTIST)) == SCIENTIST
    assert office.auditor.VerifyLog().events == len(office.events())
