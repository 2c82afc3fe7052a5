from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect


def test_one_turn_goes_on_across_three_page_loads(chat, page, playground):
    chat.open(f"{playground}/shop/")
    loads = []
    page.on("load", lambda: loads.append(urlsplit(page.url).path))
    chat.say("Add 2 mugs to my cart")
    chat.approve()
    page.wait_for_url("**/shop/products/mug")
    chat.approve()
    chat.expect("Your cart comes to $28")
    chat.expect_calls(("search_products", "ok"), ("open_product", "ok"), ("add_to_cart", "ok"))
    assert loads == ["/shop/", "/shop/products/mug", "/shop/cart"]
    expect(page.locator("#total")).to_have_text("$28")


def test_a_search_with_no_match_goes_no_further(chat, page, playground):
    chat.open(f"{playground}/shop/")
    chat.say("Buy a </script> canoe")
    chat.approve()
    chat.expect("The shop has nothing that matches")
    chat.expect_calls(("search_products", "ok"))
    expect(page.locator("h1")).to_have_text("Results for “</script> canoe”")


def test_the_servers_refusal_reaches_the_reply(chat, page, playground):
    page.request.post(f"{playground}/shop/cart", form={"sku": "mug", "quantity": "9"})
    chat.open(f"{playground}/shop/")
    chat.say("Add a mug")
    chat.approve()
    page.wait_for_url("**/shop/products/mug")
    chat.approve()
    chat.expect("Nothing was added: a cart can hold 9 of each product.")
    expect(page.locator("#count")).to_have_text("9")


@pytest.mark.parametrize("body", [b"sku=mug&quantity=0", b"sku=boat&quantity=1", b"\xff"])
def test_a_bad_order_is_refused(page, playground, body):
    response = page.request.post(f"{playground}/shop/cart", data=body)
    assert response.status == 422
    assert "a quantity from 1 to 9" in response.text()
