"""The widget's MCP panel, used as a visitor would. It is async, like the SDK's client."""

from contextlib import asynccontextmanager

from playwright.async_api import async_playwright, expect

from pagehand.browser.launch import browser_flags, find_browser


@asynccontextmanager
async def chromium():
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(
            executable_path=find_browser(),
            args=browser_flags(),
            ignore_default_args=["--disable-back-forward-cache"],
        )


class Site:
    def __init__(self, page):
        self.page = page
        self.widget = page.locator("pagehand-chat")
        self.panel = self.widget.locator("[part~=mcp]")
        self.card = self.panel.locator("[part=card]")
        self.token = self.panel.get_by_role("textbox", name="Pairing token")

    @classmethod
    async def visit(cls, context, url):
        page = await context.new_page()
        await page.goto(url)
        return cls(page)

    def button(self, name):
        return self.widget.get_by_role("button", name=name, exact=True)

    async def open(self):
        await self.button("Open assistant").click()
        await self.button("Connect an MCP client").click()

    async def paste(self, token):
        await self.token.fill(token)
        await self.button("Connect").click()

    async def pair(self, client):
        """Returns what the tab's tools' names start with."""
        await self.open()
        await self.paste(await client.pairing_token())
        await expect(self.panel).to_have_attribute("data-pairing", "connected")
        self.prefix = await self.panel.locator("p code").inner_text()
        await self.button("Close").click()
        return self
