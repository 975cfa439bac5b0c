"""The page, in a real browser."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield (launched := playwright.chromium.launch(executable_path=chromium))
        launched.close()


@pytest.fixture(scope="module")
def served(serve):
    return serve()


@pytest.fixture
def page(browser, served):
    page, problems, asked = browser.new_page(base_url=served[0]), [], []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: asked.append(request.url))
    yield page
    page.close()
    assert not problems
    assert all(url.startswith("http://127.0.0.1:") for url in asked)


def titles(page):
    return page.locator("#hits h2")


@pytest.mark.parametrize(
    ("typed", "title", "marked"),
    [("hedgeh", "Hedgehogs", "Hedgehogs"), ("ежам", "Ежи", "Ежи"), ("绿茶", "绿茶", "绿茶")],
)
def test_it_searches_as_you_type(page, typed, title, marked):
    page.goto("/")
    page.keyboard.type(typed)
    expect(titles(page).first).to_have_text(title)
    expect(page.locator("#hits > li").first.locator("mark")).to_have_text([marked])
    expect(page.locator("#map .hit").first).to_be_attached()


def test_markup_stays_text(page, markup):
    page.goto("/?q=markup&mode=keyword")
    expect(titles(page)).to_have_text([markup])
    expect(page.locator(".snippet")).to_contain_text(markup)
    page.locator("#facets").get_by_label(markup).first.check()
    expect(page.locator("#chosen")).to_contain_text(markup)
    page.get_by_role("button", name="Why?").click()
    expect(page.locator(".reasons")).to_contain_text("1 time here")
    titles(page).get_by_role("link").click()
    expect(page.locator("#reader .text")).to_contain_text(markup)
    page.locator("#reader").get_by_text("More like this").click()
    expect(page.locator("#status")).to_have_text(f"Most like {markup}")
    page.locator("#query").fill(markup)
    expect(page).to_have_title(f"{markup} – docs")
    expect(page.locator("body img:not([src='icon.svg']), body script")).to_have_count(0)


def test_the_url_holds_the_state(page):
    page.goto("/?q=winter")
    page.get_by_text("Words", exact=True).click()
    expect(page.locator("#status")).to_have_text("3 documents")
    page.get_by_label("bird").check()
    expect(titles(page)).to_have_text(["owl"])
    page.get_by_label("beast").check()
    expect(titles(page)).to_have_count(2)
    page.reload()
    expect(page.get_by_label("beast")).to_be_checked()
    expect(page.get_by_label("Words")).to_be_checked()
    expect(page.locator("#query")).to_have_value("winter")
    page.go_back()
    expect(titles(page)).to_have_text(["owl"])


def test_the_keyboard_reaches_the_matching_passage(page):
    page.goto("/?q=badger&mode=keyword")
    expect(page.locator(".place")).to_have_text("bookSettspage 7")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#reader .best mark")).to_be_in_viewport()
    expect(page).to_have_url(re.compile("open=book"))
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("open="))
    expect(titles(page).get_by_role("link")).to_be_focused()
    page.keyboard.press("/")
    expect(page.locator("#query")).to_be_focused()


def test_suggestions_more_hits_and_new_commits(page, served):
    page.goto("/?q=fxo&mode=keyword")
    page.locator("#suggestion a").click()
    expect(titles(page)).to_have_count(10)
    page.get_by_text("Show more").click()
    expect(titles(page)).to_have_count(25)
    served[1].add({"id": "new", "text": "a zebra"})
    page.locator("#query").fill("zebra")
    expect(titles(page)).to_have_text(["new"])


def test_a_phone_in_the_dark(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.goto("/?q=winter")
    expect(page.locator("#map")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 21, 27)")


def test_it_asks_for_the_token(page, serve):
    page.goto(serve(token="a-token-of-some-length")[0] + "?q=ежи&mode=keyword")
    for token, said in (("wrong", "needs its token"), ("a-token-of-some-length", "not the token")):
        expect(page.locator("#lock")).to_contain_text(said)
        page.get_by_label("Token", exact=True).fill(token)
        page.keyboard.press("Enter")
    expect(titles(page)).to_have_text(["Ежи"])
