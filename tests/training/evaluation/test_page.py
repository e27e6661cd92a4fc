"""The error page, in a real browser."""

import shutil

import pytest

from ccg.categories import parse_category
from ccg.derivation import branch, leaf
from ccg.formats.auto import format_entry
from training.amr.corpora.named import SAMPLE, read_pairs
from training.evaluation import report
from training.evaluation.amr import Amr, AmrKind

HOSTILE = "</pre></h3><script>window.run = 1</script><img src=x> & co"
GOLD = f"""
# ::id right
# ::snt {HOSTILE}
(n / name :op1 "{HOSTILE}")

# ::id role
# ::snt The boy wants the girl to go, and he wants her to go now.
(w / want-01 :ARG0 (b / boy) :ARG1 (g / go-02 :ARG0 (g2 / girl)))

# ::id worst
# ::snt No rain fell.
(f / fall-01 :polarity - :ARG1 (r / rain))
"""
FOUND = GOLD.replace(":ARG0 (g2", ":ARG1 (g2").replace("fall-01 :polarity -", "fall-05")


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser, tmp_path):
    """Opens the page for the texts of some files, which must load nothing and raise nothing."""
    context = browser.new_context(offline=True, viewport={"width": 1200, "height": 800})
    page, requests, errors, path = context.new_page(), [], [], tmp_path / "errors.html"
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", errors.append)

    def show(*texts):
        gold, *others = paths = [tmp_path / f"<i>{at}" for at in range(len(texts))]
        for file, text in zip(paths, texts, strict=True):
            file.write_text(text)
        path.write_text("".join(report(gold, predictions=others, format="html")), encoding="utf-8")
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 1200
        return page

    yield show
    context.close()
    assert (requests, errors) == ([path.as_uri()], [])


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


def ids(page):
    return texts(page, "article:visible h3 small")


def test_graphs_stand_side_by_side_from_worst_to_best(show):
    page = show(GOLD, FOUND)
    assert ids(page) == ["worst", "role", "right"]
    assert texts(page, "article .gold mark") == ["fall-01", ":polarity -", ":ARG0"]
    assert texts(page, "article .predicted mark") == ["fall-05", ":ARG1"]
    gold, found = (
        page.locator(f"article .{s}").first.bounding_box() for s in ("gold", "predicted")
    )
    assert gold["y"] == found["y"] and gold["x"] + gold["width"] <= found["x"]
    assert texts(page, "#scores tr")[1] == "smatch 83.87"
    assert texts(page, "#lengths tr")[1:] == ["1–10 2 80.00", "11–20 1 87.50"]
    assert texts(page, "[data-confusion]") == [
        "fall-01 fall-05 1",
        ":ARG0 :ARG1 1",
        ":polarity - – 1",
    ]
    assert HOSTILE in texts(page, "article h3")[-1] and HOSTILE in texts(page, "article pre")[-1]
    assert page.evaluate("window.run") is None and not page.locator("img, i").count()


def test_the_sentences_can_be_filtered_and_sorted(show):
    page = show(GOLD, FOUND)
    page.locator("[data-confusion]", has_text=":ARG0").click()
    assert (ids(page), texts(page, "output")) == (["role"], ["1 of 3 sentences"])
    page.get_by_text("Show all").click()
    page.get_by_label("Order").select_option("As in the gold file")
    assert ids(page) == ["right", "role", "worst"]
    page.get_by_label("Search").fill("RAIN")
    assert ids(page) == ["worst"]


def test_two_systems_are_compared(show):
    page = show(GOLD, FOUND, GOLD.replace("(b / boy)", "(w / boy)"))
    assert texts(page, "#scores tr")[1].startswith("smatch 83.87 66.67 -17.20 ")
    assert "the variable w is defined twice" in texts(page, "article")[0]
    page.get_by_label("Order").select_option("Where B gains most")
    assert ids(page) == ["worst", "right", "role"]


def test_a_long_derivation_opens_and_fits_the_window(show):
    def auto(last):
        noun, modifier = parse_category("N"), parse_category("N/N")
        tree = leaf(parse_category(last), "end", 40)
        for at in reversed(range(40)):
            tree = branch(noun, "fa", leaf(modifier, f"lengthy{at}", at), tree, head=1)
        return format_entry("long", tree)

    page = show(auto("N"), auto("N[num]"))
    assert texts(page, "article mark") == ["N", "N[num]"]
    assert texts(page, "[data-confusion]") == ["N N[num] 1"]
    picture = page.locator("svg").last
    assert not picture.is_visible()
    page.get_by_text("Derivation predicted").click()
    assert picture.is_visible() and 600 < picture.bounding_box()["width"] < 1100
    words = picture.locator("text").all_text_contents()
    assert {"end", *(f"lengthy{at}" for at in range(40))} <= set(words)


def test_one_piece_is_marked_for_each_triple_that_smatch_counts_as_wrong():
    kind, graphs = AmrKind(), [Amr(e.graph, e.tree) for e in read_pairs(SAMPLE)]
    for found, gold in zip(graphs, graphs[1:], strict=False):
        matched, predicted, wanted = kind.count(found, gold)["smatch"]
        marks = [sum(marked for _, marked in side) for side in kind.difference(found, gold)[:2]]
        assert marks == [wanted - matched, predicted - matched]
