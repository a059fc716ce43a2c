import { inspect, types } from 'node:util'
import * as z from 'zod/mini'
import type { Config, ExpectationConfig, ResourcesConfig, WorkloadConfig } from '../../model/config.js'
import { UsageError } from '../../model/errors.js'
import { describeUnknown } from './names.js'

type Issue = z.core.$ZodIssue

// Each schema's error says what to give. Names, units and ranges are checked on resolving, as they are for flags.
const text = z.string('text').check(z.minLength(1, 'text that is not empty'))
const number = z.number('a number')
const flag = z.boolean('true or false')
const amount = z.union([z.string(), z.number()], 'text with a unit')
const list = (item: z.ZodMiniType, what: string) => z.array(item, what).check(z.minLength(1, `${what}, not empty`))
const names = z.union([text, list(text, 'a list of names')], 'a name or a list of names')
const packages = z.array(text, 'a list of package names')
const byName = (item: z.ZodMiniType) => z.record(z.string(), item, 'an object')

/** An object with these keys, and no others. The type makes the compiler report a key that is missing here. */
function object<T>(shape: Record<keyof T, z.ZodMiniType>, required: (keyof T)[] = []) {
  const entries = Object.entries<z.ZodMiniType>(shape).map(([key, schema]) => [
    key,
    required.includes(key as keyof T) ? schema : z.optional(schema),
  ])
  // For an unknown key, the message carries the known ones.
  const error = (issue: { code?: string }) =>
    issue.code === 'unrecognized_keys' ? Object.keys(shape).join() : 'an object'
  return z.strictObject(Object.fromEntries(entries), { error })
}

const range = (bound: z.ZodMiniType, what: string) =>
  z.union([bound, object({ min: bound, max: bound }, ['min', 'max'])], `${what}, or { min, max }`)

const expectationKeys: Record<keyof ExpectationConfig, z.ZodMiniType> = {
  outcome: names,
  signal: names,
  exitCode: z.int('a whole number'),
  phase: text,
  stderr: z.union([text, z.custom(types.isRegExp)], 'a regular expression, or its source as text'),
  in: text,
  sometimes: flag,
  reason: text,
}

const safety = z.union(
  [z.literal(true), object(expectationKeys, ['outcome'])],
  "true, or what happens when the rule is broken, such as { outcome: 'crashed' }",
)

const resources = object<ResourcesConfig>({
  cores: range(number, 'a number'),
  memory: range(amount, 'a size'),
  load: number,
})

const workload = z.union(
  [
    text,
    object<WorkloadConfig>(
      {
        file: text,
        runAs: text,
        compare: flag,
        tolerance: number.check(z.gte(0, 'a number from 0 up')),
        resources,
        group: text,
        after: z.union([text, z.array(text)], 'a name or a list of names'),
      },
      ['file'],
    ),
  ],
  'a path, or an object with "file"',
)

const config = object<Config>({
  $schema: text,
  workloads: z.union([text, z.array(workload), byName(workload)], 'a list of files or globs, or files by name'),
  commands: byName(
    list(z.string('text in quotes'), 'a list of a program and its arguments, such as ["mocha", "test/"]'),
  ),
  packages: byName(z.union([text, z.array(workload)], 'a file or glob, or a list of them')),
  backends: byName(
    object({
      layer: text,
      env: byName(z.string('text in quotes')),
      loads: packages,
      neverLoads: packages,
      threadSafe: safety,
      forkSafe: safety,
      skip: text,
    }),
  ),
  modes: list(text, 'a list of modes'),
  expect: z.array(
    object({ backend: names, mode: names, workload: names, ...expectationKeys }, ['outcome']),
    'a list of rules',
  ),
  workers: number,
  iterations: number,
  seed: z.union([number, z.literal('random')], 'a number or "random"'),
  timeout: amount,
  idleTimeout: amount,
  maxMemory: amount,
  coreDumps: flag,
  sanitizer: names,
  compare: flag,
  repeat: number,
  duration: amount,
  maxFailures: number,
  noSkips: flag,
  jobs: number,
  resources,
  reporters: z.array(text, 'a list of reporters'),
  out: text,
  resume: flag,
  keep: flag,
  runtimes: list(text, 'a list of paths to Node, Bun or Deno binaries'),
  shard: text,
  timings: text,
  hostProfile: text,
  executor: text,
  executorArgs: z.array(text, 'a list of arguments'),
  batchTime: amount,
  maxBatches: number,
  batchRetries: number,
})

/** Checks the shape of a config that a user wrote. `name` is what errors call it. */
export function validateConfig(value: unknown, name: string): Config {
  // A promise or a Map has no keys of its own, and would pass for an empty config.
  const isPlain = Object.prototype.toString.call(value) === '[object Object]'
  if (!isPlain)
    throw new UsageError(`Expected an object in ${name}, but found ${show(value)}. Give { workloads: […] }.`)
  const { error } = config.safeParse(value, { reportInput: true })
  if (error !== undefined) throw new UsageError(explain(mostTelling(error.issues), name))
  return value as Config
}

/** A misspelt key also shows as a missing one, and within a union only the choice that nearly fitted is of use. */
function mostTelling(issues: Issue[]): Issue {
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? (issues[0] as Issue)
  if (issue.code !== 'invalid_union') return issue
  const nearest = issue.errors.find((choice) =>
    choice.some(({ code, path }) => path.length > 0 || code === 'unrecognized_keys'),
  )
  if (nearest === undefined) return issue
  const inner = mostTelling(nearest)
  return { ...inner, path: [...issue.path, ...inner.path] }
}

function explain(issue: Issue, name: string): string {
  const path = issue.path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join('')
  const where = path === '' ? name : `"${path.slice(1)}" of ${name}`
  if (issue.code === 'unrecognized_keys') {
    return describeUnknown(issue.keys[0] ?? '', issue.message.split(','), 'key', where)
  }
  const problem = issue.input === undefined ? 'Missing value' : `Bad value ${show(issue.input)}`
  return `${problem} for ${where}. Give ${issue.message}.`
}

function show(value: unknown): string {
  return typeof value === 'string' ? JSON.stringify(value) : inspect(value, { depth: 0, breakLength: Infinity })
}
