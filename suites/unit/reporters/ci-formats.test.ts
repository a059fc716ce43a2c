import { marked } from 'marked'
import { describe, expect, test } from 'vitest'
import { githubReporter } from '../../../harness/reporters/github.js'
import { junitErrors, render, xpath } from './support/render.js'
import {
  aborted,
  BAD_RUNS,
  CAUSE,
  checkOf,
  crashed,
  fault,
  idsOf,
  mixedRun,
  passed,
  runOf,
  skipped,
} from './support/results.js'

const GOOD_RUN = runOf([passed('a/serial/w'), aborted('a/fork/w'), skipped('a/spawn/w')])

test.each(Object.keys(BAD_RUNS))('no format is green for a run %s', async (name) => {
  const xml = await render('junit', BAD_RUNS[name])
  expect(junitErrors(xml)).toBe('')
  expect(xpath(xml, 'count(//failure | //error) > 0 and /testsuites/@failures + /testsuites/@errors > 0')).toBe('true')
  expect(await render('github', BAD_RUNS[name])).toMatch(/^::error /)
  expect(await render('markdown', BAD_RUNS[name])).toMatch(/^## .*\n\n\*\*isomatrix: (FAILED|INCOMPLETE)/)
  expect(await render('html', BAD_RUNS[name])).toMatch(/<title>(FAILED|INCOMPLETE)/)
})

test('every format is green for passes, expected faults and skips', async () => {
  expect(xpath(await render('junit', GOOD_RUN), 'count(//failure | //error)')).toBe('0')
  expect(await render('github', GOOD_RUN)).toMatch(/^(::notice .*\n)+$/)
  expect(await render('markdown', GOOD_RUN)).toMatch(/^## No unexpected faults.*\n\n\*\*isomatrix: OK/)
  expect(await render('html', GOOD_RUN)).toMatch(/<title>OK/)
})

describe('junit', () => {
  test('has a case for each cell, and totals that add up', async () => {
    const xml = await render('junit', mixedRun())
    expect(junitErrors(xml)).toBe('')
    expect(xml).toContain('<testsuites name="isomatrix" tests="6" failures="1" errors="2" time="3.200">')
    const text = (id, path) => xpath(xml, `string(//testcase[@name="${id}"]/${path})`)
    expect(text('native/threads/loop', 'failure')).toMatch(/3 of 10 trials.*isomatrix replay runs\/one.*drop_cache/s)
    expect(text('native/serial/loop', 'system-out')).toContain('below 26%')
    expect(text('native/fork-after-parallel/loop', 'system-out')).toContain('crashed as expected')
    expect(text('tbb/serial/loop', 'skipped/@message')).toBe('TBB is not installed')
    expect(text('tbb/threads/loop', 'error/@type')).toBe('unfinished')
  })

  test('calls a harness error an error, not a failure of the workload', async () => {
    const xml = await render('junit', runOf([crashed('a/fork/w', { outcome: 'harness-error' })]))
    expect(xpath(xml, 'concat(count(//error), count(//failure))')).toBe('10')
  })

  test.each([
    ['<testsuites ', '<testsuites skipped="0" '],
    [/(<testsuite .*?) errors="0"/, '$1'],
    ['last words', '\x1b'],
  ])('the schema refuses a report with %s changed', async (from, to) => {
    expect(junitErrors((await render('junit', mixedRun())).replace(from, to))).toMatch(/error/)
  })
})

describe('github', () => {
  test('gives one error for a finding, however many cells it struck', async () => {
    const cells = idsOf(['a', 'b'], 10, ['w']).map((id) => crashed(id, { cause: CAUSE }))
    const titles = (await render('github', runOf(cells))).match(/^::error title=[^:]*/gm)
    expect(titles).toEqual(['::error title=isomatrix%3A FAILED', '::error title=a/serial/w and 19 more%3A crashed'])
  })

  test.each([
    ['tests/a,b.mjs', '::error file=tests/a%2Cb.mjs,title=a/'],
    ['../outside.mjs', '::error title=a/'],
    ['node_modules/p/load.mjs', '::error title=a/'],
  ])('points at the workload %s only if it is in the repository', (path, start) => {
    const { listen, render } = githubReporter()
    const file = `${process.env.GITHUB_WORKSPACE ?? process.cwd()}/${path}`
    listen({ type: 'run-start', cells: [{ id: 'a/threads/w', workload: { file } }] })
    expect(render(runOf([crashed('a/threads/w')]), null)).toContain(start)
  })

  test('warns if check tested no calls', async () => {
    const run = runOf([passed('a/serial/load')], { check: checkOf({ callsTested: false }) })
    expect(await render('github', run)).toMatch(/^::warning .*Vitest threads: faults seen.*calls were not tested/m)
  })
})

describe('markdown', () => {
  test('renders as failures, a grid and notes', async () => {
    const page = marked.parse(await render('markdown', mixedRun()))
    const checked = marked.parse(await render('markdown', { ...mixedRun(), check: checkOf() }))
    expect(page).toContain('<td><code>threads</code></td>\n<td><strong>✗ crashed 3/10</strong></td>')
    expect(checked).toContain('<td>Vitest threads</td>\n<td>✗ faults seen</td>')
    expect(page).toContain('<code class="language-sh">--backend native --mode threads --workload loop --seed 7\n')
    expect(page).toMatch(/stopped by SIGINT.*drop_cache.*below 26%.*TBB is not installed/s)
  })

  test('stays under the size of a job summary, and says what it left out', async () => {
    const stderr = `${'x'.repeat(300)}\n`.repeat(12)
    const cells = Array.from({ length: 400 }, (_, index) =>
      crashed(`a/threads/w${index}`, { faults: [fault({ signature: `error ${index}` })], stderr }),
    )
    const text = await render('markdown', runOf(cells))
    expect(Buffer.byteLength(text)).toBeLessThan(1024 * 1024)
    expect(text).toMatch(/\d+ sections left out/)
  })
})
