import fc from 'fast-check'
import { expect, test } from 'vitest'
import { runJobs } from '../../../harness/api/jobs/run-jobs.js'
import { Planner } from '../../../harness/run/scheduler/planner.js'

const MEMORY = 100
const range = (least, most) =>
  fc.tuple(fc.integer({ min: least, max: most }), fc.nat(most)).map(([min, more]) => ({ min, max: min + more }))

/** Jobs that fit, depend on each other without cycles, and come in any order. */
const scenarios = fc.integer({ min: 1, max: 6 }).chain((cores) =>
  fc.record({
    cores: fc.constant(cores),
    slots: fc.integer({ min: 1, max: cores }),
    lazy: fc.boolean(),
    specs: fc
      .array(
        fc.record({
          resources: fc.record(
            { cores: range(1, cores), memory: range(1, MEMORY), load: fc.nat(10).map((tenths) => tenths / 10) },
            { requiredKeys: [] },
          ),
          group: fc.constantFrom(undefined, undefined, 'a', 'b'),
          after: fc.array(fc.nat(), { maxLength: 2 }),
          fails: fc.nat(7).map((n) => n === 7),
          ticks: fc.nat(60),
        }),
        { maxLength: 40, size: 'max' },
      )
      .map((specs) =>
        specs.map((spec, n) => ({ ...spec, id: `j${n}`, after: n ? spec.after.map((any) => `j${any % n}`) : [] })),
      )
      .chain((specs) => fc.shuffledSubarray(specs, { minLength: specs.length })),
  }),
)

/** Runs a scenario, and gives every set of jobs that was running at the start of one. */
async function play({ cores, slots, lazy, specs }) {
  const running = new Set()
  const passed = new Set()
  const starts = []
  const reported = []
  const jobs = specs.map(({ fails, ticks, ...job }) => ({
    ...job,
    async run(got) {
      const self = { ...job, got }
      running.add(self)
      starts.push({ self, running: [...running], early: job.after.filter((id) => !passed.has(id)) })
      for (let tick = 0; tick < ticks; tick++) await null
      running.delete(self)
      if (fails) throw new Error(job.id)
      passed.add(job.id)
      return job.id
    },
  }))
  const source = lazy ? jobs.values() : jobs
  const options = { jobs: slots, capacity: { cores, memory: MEMORY }, onResult: ({ id }) => reported.push(id) }
  return { results: await runJobs(source, options), starts, reported }
}

const holds = (check) =>
  fc.assert(
    fc.asyncProperty(scenarios, async (scenario) => check(scenario, await play(scenario))),
    { seed: 6, numRuns: 150 },
  )
const sum = (items, amount) => items.reduce((total, item) => total + amount(item), 0)

test('running jobs never exceed the capacity, and each gets what it asked for', async () => {
  let most = 0
  await holds(({ cores, slots }, { starts }) => {
    for (const { self, running } of starts) {
      most = Math.max(most, running.length)
      expect(running.length).toBeLessThanOrEqual(slots)
      expect(sum(running, ({ got }) => got.cores)).toBeLessThanOrEqual(cores)
      expect(sum(running, ({ got }) => got.memory)).toBeLessThanOrEqual(MEMORY)
      expect(sum(running, ({ resources }) => Math.round((resources.load ?? 0) * 10))).toBeLessThanOrEqual(10)
      for (const [kind, usual] of Object.entries({ cores: 1, memory: 0 })) {
        expect(self.got[kind]).toBeGreaterThanOrEqual(self.resources[kind]?.min ?? usual)
        expect(self.got[kind]).toBeLessThanOrEqual(self.resources[kind]?.max ?? usual)
      }
    }
  })
  expect(most).toBeGreaterThan(2)
})

test('jobs of one group never overlap, and none starts before those it comes after have passed', () =>
  holds((_, { starts }) => {
    for (const { running, early } of starts) {
      const groups = running.flatMap(({ group }) => group ?? [])
      expect(new Set(groups).size).toBe(groups.length)
      expect(early).toEqual([])
    }
  }))

test('every job ends exactly once, with the outcome that it has in a serial run', () =>
  holds(async (scenario, { results, starts, reported }) => {
    const byId = new Map(scenario.specs.map((spec) => [spec.id, spec]))
    const outcomeOf = ({ after, fails }) => {
      if (after.some((id) => outcomeOf(byId.get(id)) !== 'passed')) return 'skipped'
      return fails ? 'failed' : 'passed'
    }
    const brief = ({ id, outcome, value }) => ({ id, outcome, value })
    expect(results.map(({ id, outcome }) => [id, outcome])).toEqual(scenario.specs.map((s) => [s.id, outcomeOf(s)]))
    expect(reported.toSorted()).toEqual([...byId.keys()].sort())
    const ran = results.filter(({ outcome }) => outcome !== 'skipped').map(({ id }) => id)
    expect(starts.map(({ self }) => self.id).sort()).toEqual(ran.sort())
    expect((await play({ ...scenario, slots: 1 })).results.map(brief)).toEqual(results.map(brief))
  }))

const job = (id, resources = {}) => ({ id, resources, group: null, after: [] })

test('a stream of small jobs fills the gap beside a large one, and cannot starve it', () => {
  const planner = new Planner({ cores: 4, memory: 0, jobs: 4 }, () => {})
  planner.add(job('first'))
  planner.add(job('large', { cores: { min: 4, max: 4 } }))
  for (let n = 0; n < 100; n++) planner.add(job(`small ${n}`))
  const running = []
  const order = []
  do {
    for (let next = planner.next(); next; next = planner.next()) {
      running.push(next)
      order.push(next.item.id)
    }
    planner.end(running.shift(), true)
  } while (planner.waiting > 0)
  expect(order.slice(0, 6)).toEqual(['first', 'small 0', 'small 1', 'small 2', 'small 3', 'large'])
})

test('jobs that do not compete with a waiting one keep passing it', () => {
  const planner = new Planner({ cores: 2, memory: 0, jobs: 2 }, () => {})
  for (const id of ['heavy 0', 'heavy 1']) planner.add(job(id, { load: 1 }))
  for (let n = 0; n < 20; n++) planner.add(job(`light ${n}`))
  const heavy = planner.next()
  for (let n = 0; n < 20; n++) {
    const light = planner.next()
    expect(light.item.id).toBe(`light ${n}`)
    planner.end(light, true)
  }
  expect(planner.next()).toBeNull()
  planner.end(heavy, true)
  expect(planner.next().item.id).toBe('heavy 1')
})

test.each([
  ['default jobs use every core', { cores: 2, jobs: 2 }, {}, 2],
  ['more jobs than cores share them', { cores: 2, jobs: 7 }, {}, 7],
  ['named cores are never shared', { cores: 2, jobs: 7 }, { cores: { min: 1, max: 1 } }, 2],
  ['ten loads of a tenth fit', { cores: 16, jobs: 16 }, { load: 0.1 }, 10],
  ['six loads of a sixth fit', { cores: 16, jobs: 16 }, { load: 1 / 6 }, 6],
])('%s', (_, capacity, resources, atOnce) => {
  const planner = new Planner({ memory: 0, ...capacity }, () => {})
  for (let n = 0; n < 20; n++) planner.add(job(`${n}`, resources))
  while (planner.next());
  expect(20 - planner.waiting).toBe(atOnce)
})
