"""Remake report.png, the README's picture. Needs Playwright, and chromium on PATH."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from sidelong.api.demo import demo

WIDTH, HEIGHT, SCALE = 1088, 1000, 1.5

with TemporaryDirectory() as folder, sync_playwright() as playwright:
    demo(folder)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}, device_scale_factor=SCALE)
    page.goto(Path(folder, "report.html").as_uri())
    bottom = page.evaluate("document.querySelector('nav').getBoundingClientRect().bottom")
    clip = {"x": 0, "y": 0, "width": WIDTH, "height": bottom + 16}
    page.screenshot(path=Path(__file__).with_name("report.png"), full_page=True, clip=clip)
