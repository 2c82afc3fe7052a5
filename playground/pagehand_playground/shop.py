"""A server-rendered shop. Each tool is a form or a link, and each page describes itself in JSON-LD."""

from dataclasses import dataclass
from typing import Annotated
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Cookie, Request, Response
from fastapi.responses import RedirectResponse

from pagehand.core.data import Json
from pagehand_playground.sites import SITES

SITE = SITES["shop"]
MOST = 9
"""Of one product in a cart."""
_QUANTITIES = {str(quantity): quantity for quantity in range(1, MOST + 1)}


@dataclass(frozen=True)
class Product:
    sku: str
    name: str
    dollars: int
    description: str

    def linked_data(self) -> Json:
        offer = {"@type": "Offer", "price": self.dollars, "priceCurrency": "USD"}
        return {"@type": "Product", "sku": self.sku, "name": self.name, "offers": offer}


_ALL = (
    Product("mug", "Enamel mug", 14, "Holds 350 ml of coffee and survives being dropped on a rock."),
    Product("kettle", "Camp kettle", 38, "Boils a litre for coffee or tea, on a stove or over embers."),
    Product("lantern", "Storm lantern", 46, "Forty hours of warm light from one charge."),
    Product("backpack", "Canvas backpack", 92, "Waxed canvas, with room for a long day out."),
    Product("bottle", "Steel bottle", 26, "Keeps water cold from breakfast to the summit."),
    Product("notebook", "Field notebook", 9, "Ninety-six pages that take pencil in the rain."),
)
PRODUCTS = {product.sku: product for product in _ALL}

router = APIRouter(prefix="/shop")
CartCookie = Annotated[str, Cookie(alias="playground-cart")]


def _read(cookie: str) -> dict[str, int]:
    return {sku: _QUANTITIES[n] for sku, n in parse_qsl(cookie) if sku in PRODUCTS and n in _QUANTITIES}


def _page(name: str, cookie: str, data: Json, status: int = 200, **values: object) -> Response:
    data = {"@context": "https://schema.org", **data}
    return SITE.render(f"shop/{name}.html", status, data=data, count=sum(_read(cookie).values()), **values)


def _problem(cookie: str, status: int, text: str) -> Response:
    return _page("problem", cookie, {"@type": "WebPage", "description": text}, status)


def _save(cart: dict[str, int]) -> Response:
    response = RedirectResponse("/shop/cart", 303)
    response.set_cookie("playground-cart", urlencode(cart), path="/shop", httponly=True)
    return response


@router.get("/")
async def products(query: str = "", cookie: CartCookie = "") -> Response:
    words = [word.removesuffix("s") for word in query.lower().split()]
    found = [
        each for each in _ALL if all(word in f"{each.name} {each.description}".lower() for word in words)
    ]
    data = {"@type": "ItemList", "itemListElement": [product.linked_data() for product in found]}
    return _page("products", cookie, data, products=found, query=query)


@router.get("/products/{sku}")
async def product(sku: str, cookie: CartCookie = "") -> Response:
    if sku not in PRODUCTS:
        return _problem(cookie, 404, "We do not sell that product.")
    return _page("product", cookie, PRODUCTS[sku].linked_data(), product=PRODUCTS[sku], most=MOST)


@router.get("/cart")
async def cart(cookie: CartCookie = "") -> Response:
    lines = [(PRODUCTS[sku], quantity) for sku, quantity in _read(cookie).items()]
    total = sum(product.dollars * quantity for product, quantity in lines)
    items = [{"@type": "OrderItem", "orderQuantity": n, "orderedItem": p.linked_data()} for p, n in lines]
    due = {"@type": "PriceSpecification", "price": total, "priceCurrency": "USD"}
    data = {"@type": "Order", "orderedItem": items, "partOfInvoice": {"totalPaymentDue": due}}
    return _page("cart", cookie, data, lines=lines, total=total)


@router.post("/cart")
async def add_to_cart(request: Request, cookie: CartCookie = "") -> Response:
    form = dict(parse_qsl((await request.body()).decode(errors="replace")))
    sku, quantity = form.get("sku", ""), _QUANTITIES.get(form.get("quantity", ""))
    if sku not in PRODUCTS or not quantity:
        return _problem(cookie, 422, f"Choose one of our products, and a quantity from 1 to {MOST}.")
    cart = _read(cookie)
    cart[sku] = cart.get(sku, 0) + quantity
    if cart[sku] > MOST:
        return _problem(cookie, 422, f"Nothing was added: a cart can hold {MOST} of each product.")
    return _save(cart)


@router.post("/cart/empty")
async def empty_cart() -> Response:
    return _save({})
