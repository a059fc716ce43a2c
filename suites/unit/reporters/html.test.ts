import type { Browser } from 'playwright-core'
import { afterAll, beforeEach, expect, test } from 'vitest'
import { benchHtml } from '../../../harness/reporters/html/bench.js'
import { runHtml } from '../../../harness/reporters/html/run.js'
import { launchBrowser, openPage } from './support/browser.js'
import { HOSTILE } from './support/render.js'
import { checkOf, crashed, findingOf, mixedRun, runOf, runSaying, stack, worker } from './support/results.js'

let browser: Browser
beforeEach(async () => {
  browser ??= await launchBrowser()
})
afterAll(() => browser?.close())

const open = (run, options) => openPage(browser, runHtml(run), options)
const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent)

test('works offline, and a click on the grid shows the rate, cause, stacks and output', async () => {
  const { page, trouble } = await open({ ...mixedRun(), check: checkOf() })
  expect(await page.locator('main').innerText()).toMatch(
    /Incomplete run.*stopped by SIGINT.*INCOMPLETE.*Vitest threads\s+✗ faults seen/s,
  )
  expect(await page.getByText('last words').isVisible()).toBe(false)
  await page.locator('.grids a.failed').click()
  expect(await page.locator('details[open]').innerText()).toMatch(
    /3 of 10 trials.*unloaded-code.*replay runs\/one.*0x7f00beef.*drop_cache.*parse\.mjs.*last words/s,
  )
  await page.reload()
  expect(await page.getByText('last words').isVisible()).toBe(true)
  expect(trouble).toEqual([])
})

test('filters narrow the grid and the cells together', async () => {
  const { page } = await open(mixedRun())
  const shown = async () => [
    await page.locator('.grids a:visible').count(),
    ...(await page.locator('summary .id:visible').allInnerTexts()),
  ]
  await page.locator('[name=lane]').selectOption({ label: 'tbb' })
  expect(await shown()).toEqual([2, '- tbb/serial/loop', '? tbb/threads/loop'])
  await page.locator('[name=status]').selectOption('skipped')
  expect(await shown()).toEqual([1, '- tbb/serial/loop'])
  await page.locator('article a').click()
  expect(await page.locator('output').innerText()).toBe('5 of 5 shown')
  await page.getByRole('searchbox').fill('DROP_CACHE')
  expect(await shown()).toEqual([1, '✗ native/threads/loop'])
})

test("shows what became of a sweep's sites", async () => {
  const sites = { found: 10, stopped: 8, fatal: 2, cut: 2, notReached: 0 }
  const { page } = await open(runOf([crashed('a/stop-sweep/w', { sweep: { sites, usingV8: [], faults: [] } })]))
  expect(await page.locator('.figures').innerText()).toMatch(/a\/stop-sweep\/w\s+10\s+2\s+6\s+2/)
  const width = async (selector) => (await page.locator(selector).boundingBox()).width
  expect((await width('.bar .failed')) / (await width('.bar'))).toBeCloseTo(0.2)
})

test('can be used by keyboard alone', async () => {
  const { page } = await open(mixedRun())
  for (let tabs = 0; tabs < 8; tabs++) await page.keyboard.press('Tab')
  expect(await focused(page)).toMatch(/^native\/serial\/loop: passed/)
  await page.keyboard.press('ArrowDown')
  await page.keyboard.press('Enter')
  expect(await focused(page)).toMatch(/^✗ native\/threads\/loop crashed/)
  expect(await page.getByText('last words').isVisible()).toBe(true)
  await page.keyboard.press('Escape')
  expect(await focused(page)).toBe('native/threads/loop: unexpected, crashed 3/10')
})

test('shows everything without its script, and fits a phone', async () => {
  const { page } = await open(mixedRun(), { javaScriptEnabled: false, viewport: { width: 375, height: 700 } })
  await page.locator('details.failed summary').click()
  expect(await page.getByText('last words').isVisible()).toBe(true)
  expect(await page.locator('form').isVisible()).toBe(false)
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375)
})

test('the timeline shows the overlap and the moment of death', async () => {
  const workers = [
    worker(0, { callsStartedMs: 20, callsEndedMs: 50 }),
    worker(1, { callsStartedMs: 40, callsEndedMs: null, endedMs: 60 }),
    worker(2, { callsStartedMs: 70, callsEndedMs: 80 }),
  ]
  const { page } = await open(runOf([crashed('a/threads/w', { workers })]))
  await page.locator('summary').click()
  const track = await page.locator('.track').first().boundingBox()
  const percent = (x) => Math.round((100 * (x - track.x)) / track.width)
  const boxes = async (selector) =>
    Promise.all((await page.locator(selector).all()).map((element) => element.boundingBox()))
  expect((await boxes('.calling')).map(({ x, width }) => [percent(x), percent(x + width)])).toEqual([
    [20, 50],
    [40, 60],
    [70, 80],
  ])
  expect((await boxes('.death')).map(({ x, width }) => percent(x + width / 2))).toEqual([60])
  expect(await page.locator('details').innerText()).toMatch(/calling at once: 2.*worker 1.*SIGSEGV at 60 ms.*worker 2/s)
})

test.each(['light', 'dark'])('has a %s scheme in which all text has a contrast of 4.5', async (colorScheme) => {
  const { page } = await open(mixedRun(), { colorScheme })
  const pairs = await page.evaluate(() => {
    const behind = (element) => {
      const colour = getComputedStyle(element).backgroundColor
      return colour === 'rgba(0, 0, 0, 0)' ? behind(element.parentElement) : colour
    }
    return [...document.querySelectorAll('body, .grids a, .toned, .faint, pre')].map((element) => [
      getComputedStyle(element).color,
      behind(element),
    ])
  })
  const luminance = (colour) => {
    const channels = colour.match(/[\d.]+/g).map((value) => value / (colour.startsWith('rgb') ? 255 : 1))
    const [red, green, blue] = channels.map((value) =>
      value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4,
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05
  }
  const ratios = pairs.map(([text, background]) => luminance(text) / luminance(background))
  expect(ratios[0] > 1).toBe(colorScheme === 'dark')
  expect(Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)))).toBeGreaterThanOrEqual(4.5)
})

test('hostile text adds no element or attribute, and reads as written', async () => {
  const shape = (page) =>
    page.evaluate(() =>
      [...document.querySelectorAll('*')].map((element) => [element.tagName, ...element.getAttributeNames()]),
    )
  const { page, trouble } = await open(runSaying(HOSTILE))
  expect(await shape(page)).toEqual(await shape((await open(runSaying('harmless'))).page))
  await page.locator('article a').click()
  expect(await page.locator('details[open]').innerText()).toContain(HOSTILE.split('\n').slice(0, 3).join('\n'))
  expect(trouble).toEqual([])
})

test('the scaling plot draws each series against the ideal', async () => {
  const point = (mode, workers, speedup) => ({
    ...{ backend: 'js', mode, workers, speedup, efficiency: speedup / workers },
    ...{ rounds: 5, roundMs: 80 / speedup, slowestWorkerMs: 70 / speedup },
  })
  const html = benchHtml({
    ...{ startedAt: '2026-01-01T00:00:00.000Z', seed: 1, runtime: 'node 20.20.2', host: { cpu: HOSTILE, cores: 4 } },
    problem: { rows: 1000, dimensions: 4, components: 3 },
    points: [point('threads', 1, 1), point('threads', 4, 4), point('processes', 1, 1), point('processes', 4, 2.5)],
    skipped: [{ backend: 'native', mode: 'threads', reason: 'no binary' }],
  })
  const { page, trouble } = await openPage(browser, html)
  const rises = await page.locator('polyline').evaluateAll((lines) => lines.map((line) => line.getBBox().height))
  expect(rises[1] / rises[0]).toBeCloseTo(0.5, 1)
  expect(rises[0]).toBeCloseTo(await page.locator('.ideal').evaluate((line) => line.getBBox().height))
  expect(await page.locator('main').innerText()).toMatch(
    /js, processes\s+4\s+32\.00\s+28\.00\s+2\.50×\s+63%.*no binary/s,
  )
  expect(trouble).toEqual([])
})

test("a memory fault's three stacks stand side by side, and tried fixes in a table", async () => {
  const states = ['using the memory', 'freeing it', 'allocating it']
  const cell = crashed('a/threads/w', { stacks: states.map((state) => stack({ state, report: { number: 0 } })) })
  const attempt = (title, verdict, failed) => ({
    kind: 'upgrade',
    title,
    verdict,
    tried: { failed, of: 6 },
    detail: null,
  })
  const attempts = [attempt('parser 1.2.4', 'same-fault', 6), attempt('parser 1.3.0', 'works', 0)]
  const fixSearch = { rate: { failed: 5, of: 5 }, needed: 6, attempts, stopped: null, testFiles: null, bugReport: null }
  const { page } = await open(runOf([cell], { findings: [findingOf([cell], { fixSearch })] }))
  const captions = await page
    .locator('article .stacks figcaption')
    .evaluateAll((all) => all.map((one) => [one.textContent, one.getBoundingClientRect().top]))
  expect(captions).toEqual(states.map((state) => [`${state} (worker 1)`, captions[0][1]]))
  expect(await page.locator('article table').innerText()).toMatch(
    /parser 1\.3\.0\s+✓ works\s+0 of 6\s+parser 1\.2\.4\s+✗ the same fault\s+6 of 6/,
  )
})
