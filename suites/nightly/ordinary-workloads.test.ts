// Seeded pairs of a correct addon and an ordinary workload, and the same workloads over the addon's faulty twin.
import { describe, expect, test } from 'vitest'
import { seededRandom } from '../../harness/model/random.js'
import { CALLS, freePort, HABITS, workloadOf } from '../e2e/check/ordinary.js'
import { addonProject, checkJson, verdicts } from '../e2e/check/support.js'

const PAIRS = 200
const seed = process.env.ISOMATRIX_SEED ?? '1'

/** Each habit leads some pairs. Up to two harmless ones join it, so that a pair has one flaw at most. */
function pairOf(number) {
  const random = seededRandom(seed, number)
  const pick = (list) => list[Math.floor(random() * list.length)]
  const names = Object.keys(HABITS)
  const habits = [names[number % names.length]]
  for (let more = pick([0, 1, 2]); more > 0; more--) {
    const fits = (name) => habits.every((other) => (HABITS[other].has ?? other) !== (HABITS[name].has ?? name))
    habits.push(pick(names.filter((name) => !HABITS[name].flaw && fits(name))))
  }
  return { number, call: pick(Object.keys(CALLS)), habits, flaw: HABITS[habits[0]].flaw }
}

const told = ({ findings, notices }) => JSON.stringify([findings.map(({ example }) => example.message), notices])

describe.for(Array.from({ length: PAIRS }, (_, number) => pairOf(number)))(
  `seed ${seed}, pair $number: $call with $habits`,
  ({ call, habits, flaw }) => {
    async function checked(binary, flags) {
      const { source, line } = workloadOf(call, habits, await freePort())
      const run = await checkJson(addonProject(binary, { 'w.cjs': source }), ['addon', 'w.cjs', ...flags])
      return { ...run, line }
    }

    test('the correct addon is not blamed', async () => {
      const { exitCode, result, line } = await checked('ordinary-fixed', [])
      const own = { blame: { on: 'your-code' }, cause: { code: flaw }, callSite: { file: 'w.cjs', line } }
      expect(result.findings, told(result)).toMatchObject(flaw ? [own] : [])
      expect(new Set(Object.values(verdicts(result)))).toEqual(new Set([flaw ? 'not-tested' : 'no-faults-seen']))
      expect(exitCode).toBe(flaw ? 3 : 0)
    })

    test('its faulty twin gets no tick', async () => {
      const modes = flaw ? [] : ['--mode', CALLS[call].mode, '--workload', 'w']
      const { exitCode, result } = await checked('ordinary', modes)
      if (flaw) expect(Object.values(verdicts(result)), told(result)).not.toContain('no-faults-seen')
      else expect(result.check.uses.find(({ id }) => id === 'worker-pool').verdict, told(result)).toBe('faults')
      expect(flaw ? [1, 3] : [1]).toContain(exitCode)
    })
  },
)
