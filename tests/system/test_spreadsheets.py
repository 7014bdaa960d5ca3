"""Importing and exporting subjects."""
import csv
import io

import pytest

from api import Code, fails, pb

CLEAN = (
    "name,display_name,groups,badges,valid_until,suspended\n"
    'e1,"Müller, Z.",staff|lab,H10301:12:3456,2030-01-31,no\n'
    "e2,Second,staff,77,,yes\n"
)


def exported(api):
    return b"".join(piece.csv for piece in api.ExportSubjects())


def counts(answer):
    assert not answer.problems, answer.problems
    return answer.created, answer.updated, answer.unchanged


def test_files_as_spreadsheets_save_them_read_alike(shared_site):
    admin = shared_site.admin
    assert (
        counts(admin.ImportSubjects(csv=CLEAN.encode(), dry_run=True)) == (2, 0, 0) and not admin.GetStatus().subjects
    )
    assert counts(admin.ImportSubjects(csv=CLEAN.encode())) == (2, 0, 0)
    first = admin.GetSubject(subject="e1").subject
    assert (first.display_name, first.groups, first.valid_until.ToJsonString()) == (
        "Müller, Z.",
        ["staff", "lab"],
        "2030-02-01T00:00:00Z",
    )
    german = (
        "\ufeffsep=;\r\nStaff list;;\r\n\r\n Subject ;Display Name;GROUPS;Badge;Valid-Until;Suspended;\r\n;;;;\r\n"
        'e1;Müller, Z.;"staff; lab";H10301:12:3456;31.01.2030;FALSE;\r\ne2 ; Second;staff;0077;;TRUE'
    )
    tabs = "name\tdisplay_name\tvalid_until\tsuspended\re1\tMüller, Z.\t1/31/2030\t\re2\tSecond\t\tx\r"
    for file, options in [
        (german.encode(), {}),
        (tabs.encode("utf-16"), {}),
        (exported(admin), {}),
        (b"name,valid_until\ne1,31-Jan-2030\ne2,", {}),
        (CLEAN.encode("cp1252"), {"encoding": "windows-1252"}),
        (b"Department,name\nSales,e1\nLegal,e2", {"ignore_unknown_columns": True}),
    ]:
        assert counts(admin.ImportSubjects(csv=file, **options)) == (0, 0, 2), file


@pytest.mark.parametrize(
    "rows, problem",
    [
        ("name,valid_untill\nok,2030-01-01", 'row 1: the column "valid_untill"'),
        ("name,valid_until\r\nok,\r\n\r\nx,01/02/2030", 'row 4: valid_until: "01/02/2030" could be day first'),
        ("name,valid_until\nok,\nx,31/12/30", "four digits"),
        ("name,valid_until\nok,\nx,2030-02-30", "not a date"),
        ("name,badges\nok,\nx,1.23E+15", "format the column as text"),
        ("name,badges\nok,5\nx,5", 'row 3: the badge "5" is in row 2 too'),
        ("name,badges\nok,\nx,9", 'the badge 9 belongs to "holder"'),
        ("name\nok\nok", "in row 2 too"),
        ("name,groups\nok,\n,staff", "row 3: the subject's name is missing"),
        ("name,display_name\nok,\nx,Doe, J.", "cell 3 has no heading"),
        ("name,suspended\nok,\nx,perhaps", "neither yes nor no"),
        ("name,groups,suspended\nok,,\nholder,sta", "is the file cut off"),
        ('name,badges\nok,\nx,"1,234,568"', "one number or several"),
        ("name,erase_after\nok,\nholder,2017-01-31", "would erase the subject at once"),
        ("name\nok\nholder\u00a0", "invisible character"),
        ("name\nok\n1.23E+15", "rounded the name"),
        ("name,groups\nok,\nName,Groups", "repeats the header"),
    ],
)
def test_a_problem_is_named_by_row_and_changes_nothing(shared_site, rows, problem):
    shared_site.admin.CreateSubject(subject={"name": "holder", "badges": [{"number": 9}]})
    problems = shared_site.admin.ImportSubjects(csv=rows.encode()).problems
    assert len(problems) == 1 and problem in problems[0], problems
    assert shared_site.admin.GetStatus().subjects == 1


def test_what_is_not_a_sheet_of_subjects_is_refused(shared_site):
    for file, cause in [
        (b"", "no header"),
        (b"id,label\n1,x", "no header"),
        (b"PK\3\4....", "workbook"),
        ("name\nMüller".encode("cp1252"), "name its encoding"),
        (b'name\n"never closed\nb', "row 2"),
        (b"name\n" + b"x\n" * 200_001, "more than 200000 rows"),
    ]:
        with fails(Code.INVALID_ARGUMENT, cause):
            shared_site.admin.ImportSubjects(csv=file)


def test_an_upsert_keeps_absent_columns_and_can_swap_badges(shared_site):
    admin = shared_site.admin
    admin.ImportSubjects(csv=CLEAN.encode())
    rows = (
        "name,badges,valid_from\ne1,77,01/02/2029 9:30 PM\n"
        + "".join(f"n{i},,\n" for i in range(101))
        + "e2,H10301:12:3456,"
    )
    answer = admin.ImportSubjects(csv=rows.encode(), date_order=pb.DATE_ORDER_DAY_FIRST, time_zone="Europe/Berlin")
    assert counts(answer) == (101, 2, 0)
    first = admin.GetSubject(badge={"number": 77}).subject
    assert (first.name, first.groups, first.valid_from.ToJsonString()) == (
        "e1",
        ["staff", "lab"],
        "2029-02-01T20:30:00Z",
    )
    assert admin.GetSubject(subject="e2").subject.badges[0].number == 3456


def test_an_export_runs_no_formula_and_imports_unchanged(shared_site, tmp_path):
    texts = [
        "=cmd|' /C calc'!A0",
        "+1",
        "-",
        "@x",
        "'quoted",
        "''",
        '"',
        " padded ",
        "a,b;c|d\\",
        "two\r\nlines",
        "\tx",
    ]
    for number, text in enumerate(texts):
        shared_site.admin.CreateSubject(
            subject={
                "name": text,
                "display_name": text,
                "groups": [text, "all"],
                "consent_time": {"nanos": 5000},
                "badges": [{"format": text, "number": number}],
            }
        )
    shared_site.run("subject", "export", tmp_path / "out.csv")
    cells = [
        cell
        for row in csv.reader(io.StringIO((tmp_path / "out.csv").read_bytes().decode("utf-8-sig"), newline=""))
        for cell in row
    ]
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@", "\t", "\r"))]
    assert shared_site.json("subject", "import", tmp_path / "out.csv")["unchanged"] == len(texts)
