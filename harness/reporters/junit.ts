import { groupBy } from '../model/collections.js'
import type { CellResult, RunResult } from '../model/result.js'
import { failureText } from './failure-text.js'
import { escapeMarkup, linesOf, visible } from './text/escape.js'
import { blockLines } from './text/plain.js'
import { findingsIn, shownFindings } from './view/cards.js'
import { coverage } from './view/coverage.js'
import { type Entry, gridOf } from './view/grid.js'
import { cardsOf } from './view/scan-actions.js'
import { headline, statusOf } from './view/status.js'
import { summaryOf } from './view/summary.js'
import { versionBlocks } from './view/versions.js'

type Attributes = Record<string, string | number>

interface TestCase {
  name: string
  classname: string
  ms: number
  /** Null if it passed. */
  problem: { tag: 'failure' | 'error' | 'skipped'; type: string; message: string; body: string } | null
  stdout: string
  stderr: string
}

/** A suite for each backend and a case for each cell. What is wrong with the run itself is a case in error too. */
export function junitReport(run: RunResult): string {
  const suites = [...groupBy(gridOf(run).entries, ({ lane }) => lane)].map(([name, entries]) => ({
    name,
    cases: entries.map((entry) => cellCase(entry, run)),
  }))
  const { problem } = summaryOf(run)
  if (problem !== null) suites.push({ name: 'isomatrix', cases: [errorCase('run', 'isomatrix', 'run', problem)] })
  const notes = [
    ...run.notices.map(visible),
    ...(run.check === null ? [] : blockLines([...versionBlocks(run.check), ...coverage(run)], '')),
  ]
  for (const { subject, headline, advice } of run.scan ? cardsOf(run) : [])
    notes.push(visible(`${subject}: ${headline}`), ...blockLines(advice, '  '))
  const children = suites.flatMap(({ name, cases }, index) => {
    const time = seconds(cases.reduce((sum, { ms }) => sum + ms, 0))
    const attributes = {
      name,
      ...totals(cases),
      skipped: count(cases, 'skipped'),
      time,
      timestamp: run.startedAt.slice(0, 19),
    }
    return element('testsuite', attributes, [
      ...element('properties', {}, element('property', { name: 'seed', value: run.seed }, [])),
      ...cases.flatMap(caseLines),
      ...textElement('system-out', index === 0 ? notes.join('\n') : ''),
    ])
  })
  const all = { name: 'isomatrix', ...totals(suites.flatMap(({ cases }) => cases)), time: seconds(run.durationMs) }
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element('testsuites', all, children).join('\n')}\n`
}

function cellCase({ id, lane, mode, result: cell }: Entry, run: RunResult): TestCase {
  const classname = `${lane}.${mode}`
  if (cell === null) return errorCase(id, classname, 'unfinished', 'The run was stopped before this cell had a result.')
  const isTold = findingsIn(cell, shownFindings(run)).length > 0
  const preface =
    cell.ok && cell.outcome !== 'skipped' ? [isTold ? failureText(cell, run.findings, run) : headline(cell)] : []
  return {
    name: id,
    classname,
    ms: cell.totalDurationMs,
    problem: cellProblem(cell, run),
    stdout: [...preface, ...cell.notices, ...linesOf(cell.stdout)].join('\n'),
    stderr: linesOf(cell.stderr).join('\n'),
  }
}

function cellProblem(cell: CellResult, run: RunResult): TestCase['problem'] {
  const status = statusOf(cell)
  if (status === 'skipped') return { tag: 'skipped', type: cell.outcome, message: cell.message ?? '', body: '' }
  if (status !== 'failed') return null
  const tag = cell.outcome === 'harness-error' ? 'error' : 'failure'
  return { tag, type: cell.outcome, message: headline(cell), body: failureText(cell, run.findings, run) }
}

function errorCase(name: string, classname: string, type: string, message: string): TestCase {
  return { name, classname, ms: 0, problem: { tag: 'error', type, message, body: message }, stdout: '', stderr: '' }
}

function caseLines({ name, classname, ms, problem, stdout, stderr }: TestCase): string[] {
  return element('testcase', { name, classname, time: seconds(ms) }, [
    ...(problem === null ? [] : [problemLine(problem)]),
    ...textElement('system-out', stdout),
    ...textElement('system-err', stderr),
  ])
}

function problemLine({ tag, type, message, body }: NonNullable<TestCase['problem']>): string {
  return `<${opening(tag, tag === 'skipped' ? { message } : { type, message })}>${escapeMarkup(body)}</${tag}>`
}

function totals(cases: TestCase[]): Attributes {
  return { tests: cases.length, failures: count(cases, 'failure'), errors: count(cases, 'error') }
}

function count(cases: TestCase[], tag: string): number {
  return cases.filter(({ problem }) => problem?.tag === tag).length
}

function seconds(ms: number): string {
  return (ms / 1000).toFixed(3)
}

function element(tag: string, attributes: Attributes, children: string[]): string[] {
  const start = opening(tag, attributes)
  return children.length === 0 ? [`<${start}/>`] : [`<${start}>`, ...children.map((child) => `  ${child}`), `</${tag}>`]
}

function textElement(tag: string, text: string): string[] {
  return text === '' ? [] : [`<${tag}>${escapeMarkup(text)}</${tag}>`]
}

function opening(tag: string, attributes: Attributes): string {
  const pairs = Object.entries(attributes).map(([name, value]) => `${name}="${escapeMarkup(visible(String(value)))}"`)
  return [tag, ...pairs].join(' ')
}
