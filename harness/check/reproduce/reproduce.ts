import { mkdir, writeFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import type { CheckSummary } from '../../model/result.js'
import { sanitizerEnv } from '../../trial/sanitizer.js'
import { threadsOf } from '../causes/evidence.js'
import type { Finding, Sighting } from '../findings.js'
import { type Lab, repeatUntil } from '../lab.js'
import { readManifest, type Target } from '../target.js'
import { type InlinedWorkload, inlineWorkload } from './inline.js'
import { runScript } from './run-script.js'
import { showsSameFault } from './same-fault.js'
import { reproductionScript } from './script.js'

type Reproduction = CheckSummary['findings'][number]['reproduction']

interface Attempt {
  script: string
  failures: number
  runs: number
}

export interface Bench {
  target: Target
  /** What the serial runs loaded. */
  binaries: string[]
  lab: Lab
  runFolder: string
}

const CELLS_TO_TRY = 3
/** A script that always fails needs few runs, and each hang costs a whole timeout. */
const RUNS = { always: 5, sometimes: 10, most: 20 }

/** Writes a standalone script for a finding, from the first of its cells whose script is seen to fail. */
export async function reproduce(finding: Finding, name: string, bench: Bench): Promise<Reproduction> {
  const attempts: Attempt[] = []
  for (const sighting of finding.sightings) {
    if (attempts.length === CELLS_TO_TRY || attempts.some(({ failures }) => failures > 0)) break
    const attempt = await tryCell(sighting, bench)
    if (attempt !== null) attempts.push(attempt)
  }
  const best = attempts.find(({ failures }) => failures > 0) ?? attempts[0]
  if (best === undefined) return null

  const { script, failures, runs } = best
  const file = `reproductions/${name}.cjs`
  await mkdir(dirname(join(bench.runFolder, file)), { recursive: true })
  await writeFile(join(bench.runFolder, file), `// Failed ${failures} of ${runs} runs when it was written.\n${script}`)
  return { file, failures, runs }
}

async function tryCell({ cell, trial, code }: Sighting, { target, binaries, lab }: Bench): Promise<Attempt | null> {
  const workload = await inlineWorkload(cell.workload, target)
  if (workload === null) return null
  const env = cell.sanitizer === null ? {} : await sanitizerEnv(cell.sanitizer, null, {})
  const ending = trial.signal === null ? trial.outcome : `${trial.outcome} (${trial.signal})`
  const script = reproductionScript({
    heading: [
      `Outcome: ${ending}. Cause: ${code}. Seen on ${cell.runtime.label}, ${process.platform}-${process.arch}.`,
      ...setUp(workload, env),
    ],
    mode: cell.mode,
    outcome: trial.outcome,
    workers: cell.workers,
    iterations: cell.iterations,
    workload: workload.body,
    binaries: binaries
      .filter((file) => threadsOf(trial).some((thread) => thread.calls > 0 && !thread.binaries.includes(file)))
      .map((file) => basename(file)),
  })
  if (script === null) return null

  const options = { node: cell.runtime.path, env, timeoutMs: cell.limits.timeoutMs, signal: lab.signal }
  const results = await repeatUntil(
    { most: RUNS.most, jobs: lab.jobs },
    async () => {
      const run = await runScript(script, workload.needs, options)
      return { same: showsSameFault(trial, run), slow: run.timedOut }
    },
    (all, started) => {
      const failures = all.filter(({ same }) => same).length
      if (all.some(({ slow }) => slow)) return true
      return failures > 0 && started >= (failures === all.length ? RUNS.always : RUNS.sometimes)
    },
  )
  return { script, failures: results.filter(({ same }) => same).length, runs: results.length }
}

function setUp({ needs }: InlinedWorkload, env: Record<string, string>): string[] {
  const links = Object.entries(needs).flatMap(([path, to]) => (typeof to === 'string' ? [] : [{ path, to: to.link }]))
  const packages = links.filter(({ path }) => path.startsWith('node_modules/'))
  const specs = packages.map(({ path, to }) =>
    [path.slice('node_modules/'.length), readManifest(to).version].filter(Boolean).join('@'),
  )
  const files = links.filter((link) => !packages.includes(link)).map(({ path }) => path)
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`)
  return [
    ...(specs.length > 0 ? [`In this file's folder: npm install ${specs.join(' ')}`] : []),
    ...(files.length > 0 ? [`Put ${files.join(', ')} beside this file.`] : []),
    ...(variables.length > 0 ? [`Set ${variables.join(' ')}`] : []),
  ]
}
