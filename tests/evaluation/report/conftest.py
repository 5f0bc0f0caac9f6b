import pytest
from made_reports import chromium


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="package")
def tab(browser):
    """One for all tests, since a new one takes longer than most of them."""
    return browser.new_page(offline=True)


@pytest.fixture
def visit(tab):
    """Opens a report offline. Any error of the page, or request for another file, fails the test."""
    faults, opened = [], ["data:"]
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "request": lambda request: request.url.startswith(tuple(opened)) or faults.append(request),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_page(report, query="", width=1280, scheme="light"):
        opened.append(report.as_uri())
        tab.set_viewport_size({"width": width, "height": 720})
        tab.emulate_media(color_scheme=scheme)
        tab.goto(report.as_uri() + query)
        return tab

    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults
