// The answer for each use, and which faults fail a check, as pure functions.
import { describe, expect, test } from 'vitest'
import { MODES } from '../../../harness/model/modes.js'
import { withNotices } from '../../../harness/model/notices.js'
import { USE_IDS, USES } from '../../../harness/model/uses.js'
import { CHECK_MODES, modesFor, withScope } from '../../../harness/packages/check/plan.js'
import { answerUses } from '../../../harness/packages/uses/answers.js'
import { withKnownFaults } from '../../../harness/record/known-faults.js'
import { useVerdict } from '../../../harness/reporters/view/check.js'
import { modesNeededBy } from '../../../harness/verdict/effect-on-use.js'
import { withExcuses } from '../../../harness/verdict/excuses.js'
import { judgeGrowth } from '../../../harness/verdict/growth.js'
import { PressureFacts } from '../../../harness/verdict/pressure-facts.js'
import { docText } from '../../support/docs.js'

const fault = (outcome, phase, more) => ({
  signature: outcome,
  outcome,
  phase,
  signal: null,
  message: `${outcome} in ${phase}`,
  ...more,
})
const IN_FLIGHT = fault('crashed', 'teardown', { condition: 'call-in-flight' })
const AFTER_STOP = fault('failed', 'call', { condition: 'call-in-flight', suspected: true })
const LOADING = fault('crashed', 'load', { condition: 'stopped-while-loading' })

/** Answers for a whole check. `given` has a fault or a cell's outcomes, by mode or `mode/workload`; the rest pass. */
function answers(given = {}, workloads = ['load', 'w'], noticesByMode = {}) {
  const cells = CHECK_MODES.flatMap((mode) =>
    workloads.map((workload) => {
      const one = given[`${mode}/${workload}`] ?? given[mode] ?? { passed: 2 }
      const outcomes = one.outcome ? { [one.outcome]: 2 } : one
      const notices = withNotices({ notices: [] }, noticesByMode[mode] ?? [])
      return { mode, workload, ...notices, trials: { total: 2, outcomes }, faults: one.outcome ? [one] : [] }
    }),
  )
  return Object.fromEntries(answerUses(cells, cells).map((answer) => [answer.id, answer]))
}
const withVerdict = (verdict, all) => USE_IDS.filter((id) => all[id].verdict === verdict)

describe('the answer for each use', () => {
  test.for([
    ['serial', fault('failed', 'call'), USE_IDS],
    ['realm', fault('failed', 'call'), ['vitest-vm', 'jest']],
    ['terminate-idle', fault('crashed', 'teardown'), ['vitest-threads', 'worker-pool']],
    ['terminate-idle', fault('lingered', 'teardown'), ['vitest-threads', 'worker-pool']],
    ['threads', fault('lingered', 'teardown'), []],
    ['exit-busy', IN_FLIGHT, ['worker-pool']],
    ['fork', fault('crashed', 'call'), ['vitest-forks', 'vitest-vm', 'jest', 'child-process']],
    ['fork', fault('crashed', 'exit'), ['jest', 'child-process']],
    ['serial', fault('lingered', 'exit'), ['jest', 'child-process']],
    ['terminate-idle', fault('lingered', 'exit', { inBaseline: true }), ['jest', 'child-process']],
  ])('a fault in %s, %o, counts against %s', ([mode, one, uses]) => {
    const all = answers({ [mode]: one })
    expect(withVerdict('faults', all)).toEqual(uses)
    expect(withVerdict('not-tested', all)).toEqual([])
  })

  test('a wrong value in calls that overlap counts against every use', () => {
    expect(withVerdict('faults', answers({ overlap: fault('wrong-result', 'call') }))).toEqual(USE_IDS)
  })

  test('an error after another worker was stopped counts against the uses that stop workers', () => {
    expect(withVerdict('faults', answers({ 'stop-sweep': AFTER_STOP }))).toEqual(['vitest-threads', 'worker-pool'])
  })

  test.for([3, 8])('growth over %i workers is too short to judge, and gives neither a fault nor a tick', (count) => {
    const facts = new PressureFacts()
    for (let descriptors = 0; descriptors <= count; descriptors++)
      facts.add({ type: 'usage', moment: 'after-worker', usage: { bytes: 1, threads: 1, descriptors } })
    const { notices } = judgeGrowth({ iterations: 10, sanitizer: null }, facts)
    expect(withVerdict('not-tested', answers({}, ['w'], { recycle: notices }))).toEqual(['worker-pool'])
  })

  test('a runner that hides a fault says so', () => {
    const all = answers({ fork: fault('crashed', 'exit') })
    expect(all['vitest-forks'].detail).toContain('a fault at exit (crashed) is hidden here')
    expect(all.jest.detail).toContain('in band')
  })

  test('a use takes the most easily met condition, and says it in words', () => {
    const threads = (given) => answers(given)['vitest-threads']
    expect(threads({ 'terminate/load': LOADING }).condition).toBe('stopped-while-loading')
    const inFlight = threads({ 'terminate/load': LOADING, 'terminate/w': IN_FLIGHT })
    expect(inFlight).toMatchObject({ verdict: 'faults', condition: 'call-in-flight' })
    expect(useVerdict(inFlight).label).toContain('only if a call is still running when a test file ends')
    expect(threads({ terminate: IN_FLIGHT, sequential: fault('crashed', 'teardown') }).condition).toBeNull()
  })

  test('loading alone earns no tick, but can show a fault', () => {
    const details = Object.values(answers({}, ['load'])).map(({ verdict, detail }) => `${verdict}: ${detail}`)
    expect(new Set(details)).toEqual(new Set(['not-tested: loads cleanly; calls not tested']))
    expect(answers({ terminate: LOADING }, ['load'])['worker-pool']).toMatchObject({
      verdict: 'faults',
      detail: 'terminate 2 of 2; calls not tested',
    })
  })

  test.for([{ skipped: 1 }, { 'harness-error': 1 }])('a mode with only %o earns no tick', (outcomes) => {
    for (const id of USE_IDS) {
      for (const mode of modesNeededBy(id)) expect(answers({ [`${mode}/w`]: outcomes })[id].verdict).toBe('not-tested')
    }
  })

  test('a mode that a use does not need is named if it was skipped, and withholds the tick if it broke', () => {
    expect(answers({ threads: { skipped: 1 } })['vitest-threads']).toMatchObject({
      verdict: 'no-faults-seen',
      detail: expect.stringMatching(/^0 of \d+ trials in (?!.*threads.*;).*; skipped: threads$/),
    })
    expect(answers({ threads: { 'harness-error': 1 } })['vitest-threads'].verdict).toBe('not-tested')
  })

  test('trials that only load are not counted among those that call', () => {
    expect(answers().jest.detail).toBe(answers({}, ['w']).jest.detail)
    const { detail } = answers({ fork: fault('crashed', 'call') })['child-process']
    expect(detail).toBe('fork 2 of 2, fork 2 of 2 (loading only)')
  })

  test.for(USE_IDS)('--for %s runs every mode that it needs, and docs/check.md lists them', (id) => {
    const needed = modesNeededBy(id)
    expect(modesFor({ uses: [id] })).toEqual(expect.arrayContaining(needed))
    const row = docText('check')
      .split('\n')
      .find((line) => line.startsWith(`| ${USES[id].title} | \`${id}\` |`))
    expect(row.split(' | ').at(-1)).toBe(`${needed.map((mode) => `\`${mode}\``).join(', ')} |`)
  })

  test('--for leaves out the modes of other uses', () => {
    expect(modesFor({ uses: ['jest'] }).filter((mode) => MODES[mode].interrupts)).toEqual([])
  })
})

describe('what fails a check', () => {
  const cellIn = (mode, scope) =>
    withScope(
      { id: `default/${mode}/w`, mode, workload: { name: 'w' }, expected: { outcome: 'passed' } },
      { uses: null, strict: false, ...scope },
    )
  const judged = (cell, ...faults) =>
    withExcuses(cell, { ok: false, stderr: '', stacks: [], workers: [], main: null, ...faults[0], faults })

  test('a fault while loading fails only with --strict, and hides no other', () => {
    expect(judged(cellIn('terminate'), LOADING)).toMatchObject({ ok: true, excused: expect.stringMatching('--strict') })
    expect(judged(cellIn('terminate', { strict: true }), LOADING).ok).toBe(false)
    expect(judged(cellIn('terminate'), LOADING, IN_FLIGHT)).toMatchObject({ ok: false, message: IN_FLIGHT.message })
  })

  test('a wrong value in overlap, and an error after a stop, fail without --strict', () => {
    expect(judged(cellIn('overlap'), fault('wrong-result', 'call')).ok).toBe(false)
    expect(judged(cellIn('stop-sweep'), AFTER_STOP).ok).toBe(false)
  })

  test('with --for, only a fault that counts against a chosen use fails', () => {
    const atExit = fault('crashed', 'exit')
    expect(judged(cellIn('fork', { uses: ['vitest-forks'] }), atExit).ok).toBe(true)
    expect(judged(cellIn('fork', { uses: ['vitest-forks', 'jest'] }), atExit).ok).toBe(false)
    expect(judged(cellIn('fork', { uses: ['vitest-forks'] }), fault('crashed', 'call')).ok).toBe(false)
  })

  test('a recorded fault while loading does not excuse the same crash in a call', () => {
    const known = { signature: 'crashed', needs: 'stopped-while-loading' }
    const cell = withKnownFaults(cellIn('terminate', { strict: true }), { faults: [known] })
    expect([judged(cell, LOADING).ok, judged(cell, IN_FLIGHT).ok]).toEqual([true, false])
  })

  test("a known fault excuses neither another fault, nor another package's", () => {
    const known = { faults: [{ signature: 'crashed', package: 'a', needs: 'nothing' }] }
    const okFor = (name, outcome) => judged(withKnownFaults(cellIn('realm'), known, name), fault(outcome, 'call')).ok
    expect([okFor('a', 'crashed'), okFor('a', 'failed'), okFor('b', 'crashed')]).toEqual([true, false, false])
  })
})
