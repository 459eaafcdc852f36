// browse.js SCENARIO PAGE: uses a report in headless Chromium as a reader would. page_test.cpp makes the pages.
// No scenario may cause a console message, a dialog or a request for anything but a page beside it.
"use strict";

const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const frame = (page, name) => page.locator(`#frames button[aria-label^="${name},"]`);
const shows = async (page, selector, pattern) => assert.match(await page.innerText(selector), pattern);
const widthOf = async (locator) => (await locator.first().boundingBox()).width;

async function searchesAndZooms(page) {
  await page.fill("#search", "EXTRA_w");
  await shows(page, "#matches", /^\d+\.\d% of the time/);
  assert.equal(await page.locator("#frames .match").count(), 1);
  await page.keyboard.press("Enter");
  await shows(page, "#flame-detail", /^extra_work: /);
  await page.click("#unzoom");
  await page.fill("#search", "(nothing");
  await shows(page, "#matches", /No match/);
  await page.fill("#search", "");

  const whole = await widthOf(frame(page, "all"));
  assert.ok((await widthOf(frame(page, "extra_work"))) < whole / 2);
  await frame(page, "extra_work").click();
  assert.equal(await widthOf(frame(page, "extra_work")), whole);
  assert.equal(await frame(page, "common_work").count(), 0);
  await page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))");
  await shows(page, "#flame-detail", /^extra_work: /);
  await page.keyboard.press("ArrowDown");
  await shows(page, "#flame-detail", /^burn: .*called at habits.c:\d+/);
  await page.keyboard.press("Escape");
  assert.equal(await frame(page, "common_work").count(), 1);
}

async function choosesRanks(page) {
  await page.locator("#heat-map").click({ position: { x: 50, y: 5 } });
  await shows(page, "#chosen", /^Showing rank 0$/);
  assert.equal(await frame(page, "extra_work").count(), 0);
  await page.keyboard.press("ArrowDown");
  await shows(page, "#heat-detail", /^Rank 1 on n2: /);
  await shows(page, "#call-table", /burn/);
  const ratio = (await widthOf(frame(page, "extra_work"))) / (await widthOf(frame(page, "common_work")));
  assert.ok(ratio > 0.7 && ratio < 1.4, `rank 1 does as much extra as common work, not ${ratio}`);
  await page.keyboard.press("Shift+ArrowDown");
  await shows(page, "#chosen", /ranks 1-2$/);
  for (const [typed, selector, answer] of [
    ["[0, 2]", "#chosen", /ranks 0, 2$/],
    ["1,99", "#rank-error", /Rank 99 was not recorded/],
    ["1,98", "#flame-detail", /^all: 100.0% of the time, [^;]*$/],
    ["2-1", "#rank-error", /as in 0-3,7/],
    ["9", "#rank-error", /None of these/],
  ]) {
    await page.fill("#rank-list", typed);
    await page.keyboard.press("Enter");
    await shows(page, selector, answer);
  }
  await page.emulateMedia({ media: "print" });
  assert.ok(await page.isVisible("#chosen"));
  await page.emulateMedia({ media: "screen" });
  await page.click("#all-ranks");
  await shows(page, "#chosen", /^$/);
}

async function scrollsByTouch(page) {
  const device = await page.context().newCDPSession(page);
  await device.send("Emulation.setTouchEmulationEnabled", { enabled: true });
  const touch = async (distance) => {
    await page.locator("#heat-map").scrollIntoViewIfNeeded();
    const { x, y } = await page.locator("#heat-map").boundingBox();
    const send = (type, ...touchPoints) => device.send("Input.dispatchTouchEvent", { type, touchPoints });
    await send("touchStart", { x: x + 50, y: y + 5 });
    for (let moved = 10; moved <= distance; moved += 10) await send("touchMove", { x: x + 50, y: y + 5 + moved });
    await send("touchEnd");
  };
  await touch(0);
  await page.locator("#chosen", { hasText: /^Showing rank 0$/ }).waitFor();
  await page.click("#all-ranks");
  await touch(50);
  await shows(page, "#chosen", /^$/);
  await device.send("Emulation.setTouchEmulationEnabled", { enabled: false });
}

/** As WCAG defines it, between the text and the background of an element. A canvas mixes their colours. */
async function contrastOf(locator) {
  const [text, background] = await locator.evaluate((element) => {
    const page = element.ownerDocument;
    const styleOf = (each) => page.defaultView.getComputedStyle(each);
    const pen = page.createElement("canvas").getContext("2d", { willReadFrequently: true });
    const paint = (colour) => {
      pen.fillStyle = colour;
      pen.fillRect(0, 0, 1, 1);
      return [...pen.getImageData(0, 0, 1, 1).data].slice(0, 3);
    };
    paint(styleOf(page.body).backgroundColor);
    pen.globalAlpha = Number(styleOf(element).opacity);
    return [paint(styleOf(element).backgroundColor), paint(styleOf(element).color)].reverse();
  });
  const linear = (value) => (value <= 10 ? value / 3294.6 : ((value / 255 + 0.055) / 1.055) ** 2.4);
  const luminance = ([red, green, blue]) => 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue) + 0.05;
  return Math.max(luminance(text) / luminance(background), luminance(background) / luminance(text));
}

async function opensTables(page) {
  await page.getByLabel("Callers of burn", { exact: true }).first().press("Enter");
  await shows(page, "#call-table", /burn[^]*common_work[^]*extra_work/);
  await page.click("#top-down");
  // Whether it is open at first depends on the machine's load.
  const toggle = page.getByLabel("Callees of main");
  const isOpen = async () => /common_work/.test(await page.innerText("#call-table"));
  const wasOpen = await isOpen();
  for (const open of [!wasOpen, wasOpen]) {
    await toggle.click();
    assert.equal(await isOpen(), open);
    assert.equal(await toggle.getAttribute("aria-expanded"), String(open));
  }
}

/** Nothing is cut off, and the top bar has one line. */
async function fits(page) {
  await page.evaluate("new Promise(requestAnimationFrame)");
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), page.viewportSize().width);
  assert.deepEqual(await page.evaluate("[...document.querySelectorAll('.panel')].filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.innerText)"), []);
  assert.ok((await page.locator("nav").boundingBox()).height < 50);
}

async function isInSight(page, locator) {
  const { y, height } = await locator.boundingBox();
  assert.ok(y >= (await page.locator("nav").boundingBox()).height && y + height <= page.viewportSize().height, `it is at ${y}`);
}

async function tabTo(page, locator) {
  const target = await locator.elementHandle();
  for (let presses = 0; !(await target.evaluate((each) => each.matches(":focus"))); ++presses) {
    assert.ok(presses < 200, "the Tab key does not lead there");
    await page.keyboard.press("Tab");
  }
}

async function followsAFinding(page) {
  await frame(page, "common_work").click();
  await page.fill("#search", "(nothing");
  await page.getByRole("button", { name: "Show in the flame graph" }).first().click();
  await shows(page, "#flame-detail", /^(extra_work|burn): /);
  assert.equal(await frame(page, "extra_work").count(), 1);
  assert.equal(await frame(page, "common_work").count(), 0);
  await shows(page, "#call-table", /burn/);
  await page.keyboard.press("Escape");
  await page.locator(".finding a").first().click();
  await isInSight(page, page.locator("tr.marked:focus"));
}

async function comesBack(page) {
  const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  const light = await background();
  await page.click("#theme");
  assert.notEqual(await background(), light);
  await page.fill("#search", "burn");
  await page.goto("about:blank");
  await page.goBack();
  assert.notEqual(await background(), light);
  assert.equal((await page.inputValue("#search")) === "", (await page.innerText("#matches")) === "");
}

const scenarios = {
  async imbalance(page) {
    await shows(page, "h1", /^Load imbalance: rank 1 /);
    await shows(page, "#verdict", /Job 1.0 .* completed/);
    await shows(page, "#findings", /Load imbalance: rank 1 [^]*Next: Divide/);
    await shows(page, "#source", /MPI_Barrier\(MPI_COMM_WORLD\)/);
    await shows(page, "#coverage", /3 of 3 ranks recorded/);
    await searchesAndZooms(page);
    await choosesRanks(page);
    await scrollsByTouch(page);
    await opensTables(page);
    await followsAFinding(page);
    await comesBack(page);
    for (const width of [400, 800]) {
      await page.setViewportSize({ width, height: 800 });
      await page.locator("#heat-map").click({ position: { x: 50, y: 5 } });
      await shows(page, "#chosen", /^Showing rank 0$/);
      await fits(page);
    }
  },

  async smallMatch(page) {
    assert.equal(await frame(page, "phase_a").count(), 0);
    await page.fill("#search", "phase_a");
    assert.ok((await widthOf(frame(page, "phase_a"))) >= 3);
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      const contrast = await contrastOf(frame(page, "all"));
      assert.ok(contrast >= 4.5, `dimmed text has a contrast of ${contrast} in the ${colorScheme} theme`);
    }
  },

  async markupInSource(page) {
    assert.ok((await page.title()).includes("</script><img src=x onerror=alert(1)>"));
    await shows(page, "#verdict", /<\/script><img src=x/);
    await shows(page, "#source", /\/\/ <\/script><b id="bold">&amp;/);
    assert.equal(await page.locator("img, #bold").count(), 0);
    await page.click("#top-down");
    await page.locator("#call-table button.name", { hasText: "with_a_long_name<...>" }).click();
    await shows(page, "#call-table", /with_a_long_name<std::map<std::/);
  },

  async markupInName(page) {
    await frame(page, "</script><b>x</b>").hover();
    for (const selector of ["#verdict", "#frames", "#flame-detail", "#call-table"])
      await shows(page, selector, /<\/script><b>x<\/b>/);
  },

  async crash(page) {
    await shows(page, "h1", /crashed .* Rank 2 on n3 died of SIGSEGV/);
    await shows(page, "#merged-tree .branch.culprit", /1 rank: 2[^]*segv mishaps.c:\d+/);
    await shows(page, "#merged-tree", /3 ranks: 0-1,3/);
    await shows(page, "#source .marked", /grid\[5\] = 1/);
  },

  async hang(page) {
    await shows(page, "h1", /^Rank 2 on n3 never arrived/);
    await shows(page, "#source .marked", /\/\* stuck \*\//);
  },

  async batch(page) {
    await shows(page, "#step-table", /batch[^]*script[^]*\n0\s[^]*split 0.6 0\n1\s[^]*split 0 0.3/);
    await shows(page, "#time-legend", /in all/);
    await page.locator("#step-table button", { hasText: "batch" }).click();
    await shows(page, "#chosen", /the script/);
    await page.locator("#step-table button", { hasText: "0" }).click();
    await shows(page, "#time-legend", /comput\D*0\.[5-7]\d s per rank/);
  },

  async extension(page) {
    const shareOf = async (text) => parseFloat(await page.locator("#source tr", { hasText: text }).innerText());
    const [caller, loop] = [await shareOf("library.work("), await shareOf("while (n--)")];
    assert.ok(loop > 5 && caller >= loop, `the line that calls C has ${caller}%, and the loop in C ${loop}%`);
  },

  async withoutSources(page) {
    await shows(page, "#source", /built with -g/);
  },

  async site(page) {
    const index = page.url();
    const click = (locator) => locator.click();
    const byKeyboard = async (locator) => {
      await tabTo(page, locator);
      await page.keyboard.press("Enter");
    };
    for (const [width, follow] of [[400, click], [1400, click], [1400, byKeyboard]]) {
      await page.setViewportSize({ width, height: 800 });
      await page.goto(index);
      await fits(page);
      await follow(page.locator("main a").first());
      await page.waitForURL(/\d\/index.html$/);
      await fits(page);
      await follow(page.locator(".finding", { hasText: "SIGSEGV in segv" }).getByRole("link", { name: "4", exact: true }));
      await page.waitForURL(/job-4-/);
      await shows(page, "h1", /^Job 4 .* SIGSEGV/);
      await fits(page);
      await follow(page.locator("#verdict a"));
      await shows(page, "tr.marked:focus", /grid\[5\] = 1/);
      await isInSight(page, page.locator("tr.marked:focus"));
    }
    await page.click("#night");
    const users = page.locator("section", { hasText: "By user" });
    const column = async (number) => users.locator(`td:nth-child(${number})`).allInnerTexts();
    await users.getByRole("button", { name: "user" }).press("Enter");
    assert.deepEqual(await column(1), ["bin", "daemon", "nobody"]);
    await users.getByRole("button", { name: "user" }).press("Enter");
    assert.deepEqual(await column(1), ["nobody", "daemon", "bin"]);
    await users.getByRole("button", { name: "wasted" }).click();
    const wasted = (await column(5)).map(parseFloat);
    assert.deepEqual(wasted, [...wasted].sort((a, b) => b - a));
  },

  async gpu(page) {
    await shows(page, "#gpu", /400.00 ms\s+70\s+spin \(spin.cu:\d+\)[^]*first_path[^]*host to device/);
  },

  async large(page) {
    await shows(page, "#merged", /10,000 ranks are merged into \d+ rows/);
    await shows(page, "#slowest", /slowest ranks\s+node[^]*\n\d+\s+\w+\d\s.*\+\d+\.\d%/);
    await page.fill("#rank-list", "9999");
    await page.keyboard.press("Enter");
    await shows(page, "#chosen", /ranks \d+-9999$/);
    assert.equal(await frame(page, "phase_a").count(), 1);
  },

  async night(page) {
    await shows(page, "h1", /^Jobs on private, /);
    await shows(page, "#finding-list", /Node n3 is suspect[^]*Owner: admins[^]*Next: Drain/);
    await shows(page, "main", /Failures[^]*SIGSEGV in segv < main[^]*By user[^]*Coverage[^]*11 of the 12/);
    assert.ok((await page.locator("#days .bar").boundingBox()).height > 100);
    const bars = page.locator("section", { hasText: "By user" }).locator(".bar");
    assert.ok((await widthOf(bars.first())) > (await widthOf(bars.last())));
    await page.setViewportSize({ width: 400, height: 800 });
    await fits(page);
  },

  /** For the benchmark. */
  async time(page) {
    console.log(`drawn after ${Math.round(await page.evaluate("new Promise(requestAnimationFrame)"))} ms`);
  },
};

async function main(scenario, file) {
  const browser = await chromium.launch({ executablePath: execSync("command -v chromium").toString().trim() });
  try {
    const page = await browser.newPage({ offline: true });
    const url = pathToFileURL(file).href;
    const isOwnPage = (request) => request.isNavigationRequest() && request.url().startsWith(new URL(".", url).href);
    const faults = [];
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("dialog", (dialog) => (faults.push("a dialog"), dialog.dismiss()));
    page.on("request", (request) => isOwnPage(request) || faults.push(request.url()));
    await page.goto(url);
    assert.deepEqual(faults, []);
    await scenarios[scenario](page);
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}

main(...process.argv.slice(2));
