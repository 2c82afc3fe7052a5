from urllib.parse import urlsplit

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
    chat.say("What is in my cart?")
    expect(chat.log.get_by_text("Your cart comes to $28")).to_have_count(2)


def test_a_search_is_answered_from_the_result_pages_json_ld(chat, page, playground):
    chat.open(f"{playground}/shop/")
    chat.say("Search for coffee")
    chat.approve()
    chat.expect("Camp kettle, $38")
    chat.say("Buy a </script> canoe")
    chat.approve()
    chat.expect("The shop has nothing that matches")
    chat.expect_calls(("search_products", "ok"), ("search_products", "ok"))
    expect(page.locator("h1")).to_have_text("Results for “</script> canoe”")


def test_a_bad_order_is_refused_and_leaves_the_cart(page, playground):
    cart = f"{playground}/shop/cart"
    page.request.post(cart, form={"sku": "mug", "quantity": "9"})
    for body, fault in [
        (b"sku=mug&quantity=1", "a cart can hold 9 of each product"),
        (b"sku=kettle&quantity=0", "a quantity from 1 to 9"),
        (b"sku=boat&quantity=1", "one of our products"),
        (b"\xff", "one of our products"),
    ]:
        response = page.request.post(cart, data=body)
        assert response.status == 422
        assert fault in response.text()
    page.goto(cart)
    expect(page.locator("#count")).to_have_text("9")
