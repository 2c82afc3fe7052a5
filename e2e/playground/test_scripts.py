"""What the built-in scripts make of a visitor's words. No browser is needed for the first step."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagehand import Limits
from pagehand.core.catalog import Toolset
from pagehand.core.events import Context, Located, Message
from pagehand.core.model import Progress, Prompt
from pagehand_playground.model import SiteScripts
from pagehand_playground.sites import SITES

MODEL = SiteScripts()


async def first_step(path, words):
    history = [Message(id="1", text=words), Located(context=Context(path=path))]
    return await MODEL.step(Prompt("", history, Toolset([], Limits())), Progress(lambda _: None))


@pytest.mark.parametrize(
    ("path", "words", "name", "arguments"),
    [
        ("/", "what projects do I have?", "list_projects", {}),
        ("/", "new project: Q3 'plan'", "create_project", {"name": "Q3 'plan'"}),
        ("/", "Create a project called Delete invoices", "create_project", {"name": "Delete invoices"}),
        ("/", 'Rename "Road to v2" to “v2”.', "rename_project", {"project": "Road to v2", "name": "v2"}),
        ("/", 'Add a task "Go to print" to Book', "add_task", {"project": "Book", "title": "Go to print"}),
        ("/", "Add Buy eggs to Mobile app", "add_task", {"project": "Mobile app", "title": "Buy eggs"}),
        ("/", "find my invoices", "show_view", {"view": "billing"}),
        ("/", "back to projects", "show_view", {"view": "projects"}),
        ("/shop/cart", "put two kettles in my basket", "search_products", {"query": "kettles"}),
        ("/booking/", "what is free on 2031-05-06?", "find_slots", {"date": "2031-05-06"}),
        ("/pizza/", "add six more pepperoni", "add_topping", {"topping": "pepperoni", "count": 6}),
        (
            "/restaurant/",
            "table for six at 8pm under Grace Hopper",
            "reserve_table",
            {"name": "Grace Hopper", "guests": 6, "time": "20:00", "seating": "inside"},
        ),
    ],
)
async def test_a_variation_is_understood(path, words, name, arguments):
    step = await first_step(path, words)
    assert [(call.name, call.arguments) for call in step.calls] == [(name, arguments)]


WORDS = sorted({word for site in SITES.values() for each in site.suggestions for word in each.split()})


@pytest.mark.parametrize("site", SITES)
@settings(max_examples=40)
@given(words=st.lists(st.sampled_from([*WORDS, "0", "{{", '"']) | st.text(max_size=3), min_size=1))
async def test_any_message_gets_a_reply_or_a_call(site, words):
    step = await first_step(SITES[site].path, " ".join(words))
    assert step.text or step.calls
