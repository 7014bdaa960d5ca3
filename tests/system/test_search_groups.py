"""A door's search follows its groups while they come and go."""


def test_a_door_finds_its_own_people_as_groups_change(make_site, hands):
    site = make_site("--no-lockout").start()
    people, doors = hands[:3], {group: site.door(group, groups=[group]) for group in "abc"}
    for palm in people:
        assert site.admin.enrol(palm.name, palm.enrol).decision.accepted
    # Each round empties some sets of groups and makes new ones, which take over their numbers in the index.
    for memberships in (("a", "b", "b"), ("c", "b", "ab"), ("b", "", "c")):
        for palm, groups in zip(people, memberships):
            site.admin.update(palm.name, groups=list(groups))
        for palm, groups in zip(people, memberships):
            found = {group for group, door in doors.items() if door.identify(palm.probes[0]).subject == palm.name}
            assert found == set(groups)
