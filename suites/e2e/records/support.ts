import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { onTestFinished } from 'vitest'
import { unrunTrial } from '../../../harness/record/trial-totals.js'
import { isomatrix } from '../../support/cli.js'

/** Makes a trial one process with one call. */
export const ONE_CALL = ['--mode', 'serial', '--workers', '1', '--iterations', '1', '--no-compare']

/** A workload that adds its name to `log` in the project, then does `body`. */
export const logging = (name, body = '') => `
import fs from 'node:fs'
const here = (file) => new URL(file, import.meta.url)
const waitWhile = async (file) => { while (fs.existsSync(here(file))) await new Promise((go) => setTimeout(go, 20)) }
export default async (ctx) => {
  fs.appendFileSync(here('log'), '${name}\\n')
  ${body}
}`

export function logOf(folder) {
  const file = join(folder, 'log')
  return existsSync(file) ? readFileSync(file, 'utf8').trimEnd().split('\n') : []
}

export const eventsOf = (folder) =>
  readFileSync(join(folder, 'events.jsonl'), 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))

/** Starts the command, and gives it back, wrapped, once the log is as `ready` wants it. */
export async function startUntil(args, cwd, ready) {
  const child = isomatrix(args, { cwd })
  onTestFinished(() => child.kill('SIGKILL'))
  while (!ready(logOf(cwd))) {
    if (child.exitCode !== null) throw new Error(`It ended too soon:\n${(await child).stderr}`)
    await setTimeout(20)
  }
  return { child }
}

export function cellOf(name, { workload, ...rest } = {}) {
  return {
    id: `default/serial/${name}`,
    backend: { name: 'default', layer: null, env: {} },
    mode: 'serial',
    workload: {
      name,
      file: `/absent/${name}.mjs`,
      compare: false,
      tolerance: null,
      resources: {},
      group: null,
      after: [],
      ...workload,
    },
    runtime: { path: process.execPath, label: `node ${process.versions.node}` },
    workers: 1,
    iterations: 1,
    seed: 1,
    plan: null,
    repeat: 1,
    expected: { outcome: 'passed' },
    limits: { timeoutMs: 60_000, idleTimeoutMs: null, maxMemoryBytes: null, coreDumps: false },
    sanitizer: null,
    skip: null,
    ...rest,
  }
}

export const trialOf = (trial, outcome = 'passed', rest = {}) => ({
  ...unrunTrial(trial, 'skipped', null),
  ok: outcome === 'passed' || outcome === 'skipped',
  outcome,
  ...rest,
})
