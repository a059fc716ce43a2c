import fc from 'fast-check'
import { expect, test } from 'vitest'
import { trialsToClear } from '../../../harness/diagnose/rates.js'
import { MOST_SAMPLES, nextVersion, turnsOf } from '../../../harness/packages/versions/search.js'
import { showsFault } from '../../../harness/packages/versions/trail.js'
import { versionBlocks } from '../../../harness/reporters/view/versions.js'

const VERDICTS = { F: 'faults', c: 'no-faults-seen', '?': 'not-tested' }

/** Searches a history with a letter for each version. A version's name is its place. */
function search(history) {
  const versions = [...history].map((_, index) => String(index))
  const tried = new Map()
  for (let version = nextVersion(versions, tried); version !== null; version = nextVersion(versions, tried)) {
    if (tried.has(version)) throw new Error(`${version} is tested twice`)
    tried.set(version, { version, verdict: VERDICTS[history[version]], detail: '' })
  }
  const tested = versions.flatMap((version) => tried.get(version) ?? [])
  return { tested, ...turnsOf(tested) }
}

test.for([
  ['FFFccc', '0', '3', 'upgrade to 3.'],
  ['FF??cc', '0', '4', 'upgrade to 4.'],
  ['F?c??c', '0', '2', 'upgrade to 2.'],
  ['??Fcc?', '2', '3', 'upgrade to 3.'],
  ['FFcccF', '0', '2', 'upgrade to 2, but not past 4: the fault is back in 5.'],
  ['cccFFF', '3', '0', 'go back to 2, or stay on it.'],
  ['FFFF', '0', null, 'no version in the range is clean. '],
  ['F'.repeat(40), '0', null, 'no version in the range is clean, of the 12 that were tested (28 were not).'],
  ['???', null, null, 'no version in the range could be tested.'],
])('%s', ([history, firstFaulty, firstClean, advice]) => {
  const { tested, lastClean, ...turns } = search(history)
  expect(turns).toEqual({ firstFaulty, firstClean })
  const isUpgrade = Number(firstClean) > Number(firstFaulty)
  const versionSearch = { range: '*', published: history.length, following: {}, lastClean, isUpgrade }
  const blocks = versionBlocks({ versions: tested, ...turns, versionSearch })
  expect(blocks.find(({ label }) => label === 'What to do').text).toContain(advice)
})

test('one fix is found exactly, by bisection', () => {
  const length = fc.integer({ min: 1, max: 300 })
  const property = fc.property(length, length, (faulty, clean) => {
    const { tested, firstClean } = search('F'.repeat(faulty) + 'c'.repeat(clean))
    expect(firstClean).toBe(String(faulty))
    expect(tested.length).toBeLessThanOrEqual(2 + Math.ceil(Math.log2(faulty + clean)))
  })
  fc.assert(property, { seed: 1 })
})

test('in any history the newest is tried, and only tested versions are claimed', () => {
  const property = fc.property(
    fc.array(fc.constantFrom('F', 'c', '?'), { minLength: 1, maxLength: 60, size: 'max' }),
    (history) => {
      const { tested, firstClean, lastClean, firstFaulty } = search(history)
      const having = (letter) =>
        tested.filter(({ verdict }) => verdict === VERDICTS[letter]).map(({ version }) => version)
      expect(tested.at(-1).version).toBe(String(history.length - 1))
      expect(firstFaulty).toBe(having('F')[0] ?? null)
      expect(lastClean).toBe(having('c').at(-1) ?? null)
      if (firstClean === null)
        return void expect(tested.length).toBeGreaterThanOrEqual(Math.min(history.length, MOST_SAMPLES))
      expect(having('c')).toContain(firstClean)
      expect(having('F').filter((version) => +version > +firstClean && +version < +lastClean)).toEqual([])
      if (firstClean !== '0') expect(tested.map(({ version }) => +version)).toContain(firstClean - 1)
    },
  )
  fc.assert(property, { seed: 1 })
})

test.for([
  [5, 5],
  [5, 20],
  [5, 100],
  [1, 100],
])('a fault seen %i times in %i trials is not missed by luck', ([faults, trials]) => {
  expect((1 - faults / trials) ** trialsToClear(faults, trials)).toBeLessThan(0.01)
})

test('a fault that is harder to meet, or is another finding, is not the one that is followed', () => {
  const trial = { faults: [{ outcome: 'crashed', signature: 'crash a!f', condition: 'call-in-flight' }] }
  const followed = [null, 'call-in-flight', 'stopped-while-loading']
  expect(followed.map((condition) => showsFault(trial, { condition, others: [] }))).toEqual([false, true, true])
  expect(showsFault(trial, { condition: 'call-in-flight', others: ['crash a!f'] })).toBe(false)
})
