"""Every command, option and link in the manual exists."""
import re
import shlex

import pytest

from harness import OPTIMISED, ROOT, run
from manual import PAGES, commands_in


@pytest.fixture(scope="module")
def helps():
    """Each command's name, with its --help."""
    names = re.findall(r"^  (\S+(?: \S+)?)  ", run("--help").stdout, re.M)
    return {name: run(*name.split(), "--help", binary=OPTIMISED).stdout for name in names}


def test_every_command_has_help_and_json_and_is_in_the_manual(helps):
    manual = (ROOT / "docs/commands.md").read_text()
    assert len(helps) > 50
    for name, text in helps.items():
        assert "--json" in text and all(re.search(rf"\b{word}\b", manual) for word in name.split()), name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_options_and_links_exist(page, helps):
    for line in commands_in(page):
        words = shlex.split(line, comments=True)[1:]
        words = words[2:] if words[0] == "--site" else words
        text = helps.get(" ".join(words[:2])) or helps[words[0]]
        for word in words[: words.index("|")] if "|" in words else words:
            assert not word.startswith("--") or re.search(rf"{word.split('=')[0]}[= ]", text), (words, word)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], anchor
