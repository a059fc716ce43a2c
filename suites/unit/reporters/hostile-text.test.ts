import { execaSync } from 'execa'
import fc from 'fast-check'
import { marked } from 'marked'
import { describe, expect, test } from 'vitest'
import { failureText } from '../../../harness/reporters/failure-text.js'
import { REPORTER_NAMES } from '../../../harness/reporters/index.js'
import { markdownReport } from '../../../harness/reporters/markdown.js'
import { prettyReport } from '../../../harness/reporters/pretty/report.js'
import { terminalOf } from '../../../harness/reporters/pretty/terminal.js'
import { shellWord } from '../../../harness/reporters/text/shell.js'
import { project } from '../../support/cli.js'
import { HOSTILE, junitErrors, logCommands, render, xpath } from './support/render.js'
import { crashed, runOf, runSaying } from './support/results.js'

const RAW = /[^\P{Cc}\n]|[\u2028-\u202e]/u
const PIECES = [
  ...'`|\\*_<>[]()#:!~&-=+.$\'" \n\t',
  '1.',
  'a',
  '```',
  '    ',
  'www.a.b',
  'http://a.b',
  'a@b.c',
  '##[',
  '::',
]
const markup = fc.array(fc.constantFrom(...PIECES), { maxLength: 8 }).map((pieces) => pieces.join(''))

describe.each(REPORTER_NAMES)('%s', (name) => {
  test('has the text, without a control character', async () => {
    const text = await render(name, runSaying(HOSTILE))
    expect(text).toContain('forged')
    expect(text).not.toMatch(RAW)
  })

  test('gives a CI log no command of the workload', async () => {
    const commands = async (text) => logCommands(await render(name, runSaying(text))).map((line) => line.split(' ')[0])
    expect(await commands(HOSTILE)).toEqual(await commands('harmless'))
  })
})

test('a wrapped line cannot start a log command', () => {
  const text = prettyReport(
    runSaying('::error::x '.repeat(30)),
    terminalOf({ isTTY: true, columns: 80 }, { NO_COLOR: '1' }),
  )
  expect(text).toContain('::error::x')
  expect(logCommands(text)).toEqual([])
})

test('failureText spells out escape codes and NUL', () => {
  const { cells, findings } = runSaying(HOSTILE)
  const text = failureText(cells[0], findings)
  expect(text).toContain('\\x1b[2J\\x1b]0;title\\x07\\x9b31m\\x08\\x00')
  expect(text).not.toMatch(RAW)
  expect(logCommands(text)).toEqual([])
})

test('json loses nothing', async () => {
  expect(JSON.parse(await render('json', runSaying(HOSTILE)))).toEqual(runSaying(HOSTILE))
})

test('junit stays valid, and reads back as the text', async () => {
  const xml = await render('junit', runSaying(HOSTILE))
  expect(junitErrors(xml)).toBe('')
  expect(xpath(xml, 'string(//system-err)')).toContain(HOSTILE.split('\n').slice(0, 3).join('\n'))
})

test('github keeps properties and messages apart', async () => {
  const text = await render('github', runOf([crashed('a::b%0A/threads/w', { message: '100%0A' })]))
  expect(text).toContain(
    '::error title=a%3A%3Ab%250A/threads/w%3A crashed::crashed (SIGSEGV): 100%250A (3 of 10 trials)%0A',
  )
})

test('markdown has the same elements whatever the text', () => {
  const elements = (text) => marked.parse(markdownReport(runSaying(text))).match(/<(?!\/|code)\w+/g)
  const harmless = elements('harmless')
  expect(elements(HOSTILE)).toEqual(harmless)
  const hasLetters = (text) => /[^\s/@,]/.test(text)
  fc.assert(
    fc.property(markup.filter(hasLetters), (text) => {
      expect(elements(text)).toEqual(harmless)
    }),
    { seed: 1, numRuns: 200 },
  )
})

describe('commands', () => {
  const argumentsOf = (words) =>
    execaSync('bash', ['-c', `printf '%s\\0' ${words}`], { cwd: project() })
      .stdout.split('\0')
      .slice(0, -1)

  test('a shell reads each word back as it was', () => {
    const words = [
      '',
      'é',
      '~',
      '*',
      'a=b',
      '{a,b}',
      '$(echo x)',
      '\x1b7\u202e',
      "it's\n",
      ...fc.sample(markup, { seed: 1, numRuns: 200 }),
    ]
    expect(argumentsOf(words.map(shellWord).join(' '))).toEqual(words)
  })

  test('a repeat command that was wrapped can still be pasted', () => {
    const id = `-a b/fork-after-parallel/it's $(echo x) "and" so on`
    const run = runOf([crashed(id, { stacks: [] })], { folder: 'my runs/2026-01-01' })
    const [, command] = prettyReport(run, terminalOf({ isTTY: true, columns: 80 }, { NO_COLOR: '1' })).match(
      /Again: (.*?[^\\])\n/s,
    )
    expect(command).toContain('\\\n')
    expect(argumentsOf(command)).toEqual(['npx', 'isomatrix', 'replay', 'my runs/2026-01-01', '--', id])
  })
})
