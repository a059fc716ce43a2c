// Run records that releases wrote are reported whole, replayed, merged and resumed.
import { createHash } from 'node:crypto'
import { appendFileSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { describe, expect, test } from 'vitest'
import { FIELDS, missing, only, RESULT } from './fields.js'
import { outcomes, readJson, sample } from './support.js'

const [FIRST, LAST] = ['release-0.1', 'release-a7eba0c']

// The commands that made the samples, each with `--out`.
const SIZE = '--workers 2 --iterations 1 --repeat 2 --seed 7'
const CHECK = `check addon calls.cjs --mode serial,sequential ${SIZE}`
const SHARDS = `run sum.mjs throws.mjs --mode serial,threads ${SIZE}`
const RUN = `run --config matrix.json --mode serial ${SIZE}`

const sha256 = (data) => createHash('sha256').update(data).digest('hex')

/** Makes these records what the release would have written in this folder, on this Node and with this build. */
function asIfMadeHere(cwd, folders) {
  const replacements = []
  const targets = join(cwd, 'cache/targets')
  for (const old of readdirSync(targets)) {
    const [name] = readdirSync(join(targets, old))
    const text = readFileSync(join(targets, old, name), 'utf8').replaceAll('/sample/project', cwd)
    // The releases named the folder of a workload that they wrote after its text.
    const renamed = sha256(JSON.stringify({ [name]: text })).slice(0, 12)
    writeFileSync(join(targets, old, name), text)
    renameSync(join(targets, old), join(targets, renamed))
    replacements.push([old, renamed])
  }
  replacements.push(
    ['/sample/project', cwd],
    ['/sample/bin/node', process.execPath],
    ['20.20.2', process.versions.node],
  )
  const moved = (text) => replacements.reduce((changed, [from, to]) => changed.replaceAll(from, to), text)
  for (const folder of folders) {
    const { checksums } = readJson(join(cwd, folder, 'result.json')).provenance
    for (const [file, sum] of Object.entries(checksums)) replacements.push([sum, sha256(readFileSync(moved(file)))])
    for (const name of ['run.json', 'events.jsonl', 'result.json']) {
      const file = join(cwd, folder, name)
      writeFileSync(file, moved(readFileSync(file, 'utf8')))
    }
  }
}

/** Leaves a record as a kill just after its first cell would have. Gives that cell's result. */
function killAfterFirstCell(folder) {
  const lines = readFileSync(join(folder, 'events.jsonl'), 'utf8').trimEnd().split('\n')
  const kept = lines.slice(0, lines.findIndex((line) => JSON.parse(line).type === 'cell-end') + 1)
  writeFileSync(join(folder, 'events.jsonl'), `${kept.join('\n')}\n`)
  for (const name of ['result.json', 'reproductions']) rmSync(join(folder, name), { recursive: true, force: true })
  return JSON.parse(kept.at(-1)).result
}

test.for([
  [FIRST, 'check', 'sequential', 'unloaded-code'],
  [FIRST, 'shard-2', 'default/threads/throws', 'no luck'],
  [FIRST, 'merged', 'default/threads/throws', 'no luck'],
  [LAST, 'exec', 'SIGSEGV', 'write_to_nowhere'],
  [LAST, 'run', 'default/serial/crashes', 'write_to_nowhere'],
  [LAST, 'check', 'sequential', 'unloaded-code'],
  [LAST, 'scan', 'did not self-register', 'not-context-aware'],
])('the record %s/%s is reported whole, in every format', async ([release, folder, ...details]) => {
  const { cwd, json, recorded } = sample(release)
  const formats = ['pretty', 'junit', 'markdown', 'github', 'html']
  const { result, exitCode } = await json(
    `report ${folder} ${formats.map((f) => `--reporter ${f}=${f}.txt`).join(' ')}`,
  )
  expect(result).toMatchObject(only(FIELDS[folder] ?? RESULT, recorded(folder)))
  expect(exitCode).toBe(1)
  for (const format of formats) {
    const report = readFileSync(join(cwd, `${format}.txt`), 'utf8')
    for (const detail of details) expect(report, format).toContain(detail)
    // What a field that the release did not write would print as.
    expect(report.replace(/<script.*?<\/script>/gs, ''), format).not.toMatch(/\bundefined\b|\bNaN\b/)
  }
})

test.for([
  [FIRST, 'merged'],
  [LAST, 'exec'],
  [LAST, 'run'],
])('the events of %s/%s alone give its cells', async ([release, folder]) => {
  const { cwd, json, recorded } = sample(release)
  const { cells } = only(RESULT, recorded(folder))
  rmSync(join(cwd, folder, 'result.json'))
  expect((await json(`report ${folder}`)).result.cells).toMatchObject(cells)
})

test.for([
  ['exec', { 'default/command/node': 'crashed' }],
  ['run', { 'default/serial/throws': 'failed', 'default/serial/crashes': 'crashed' }],
  ['scan', { 'addon/sequential/load': 'crashed', 'once/main-first/load': 'failed' }],
])('the faults of a record of %s replay', async ([folder, faults]) => {
  const { cwd, text, recorded } = sample(LAST)
  asIfMadeHere(cwd, [folder])
  const { exitCode } = await text(`replay ${folder} --repeat 1 --out again`)
  expect([exitCode, outcomes(recorded('again'))]).toEqual([1, faults])
})

test('a killed run resumes', async () => {
  const { cwd, json, recorded } = sample(LAST)
  asIfMadeHere(cwd, ['run'])
  const before = recorded('run')
  killAfterFirstCell(join(cwd, 'run'))
  const { result } = await json(`${RUN} --out run --resume`)
  expect([result.startedAt, outcomes(result)]).toEqual([before.startedAt, outcomes(before)])
})

describe.for([FIRST, LAST])('the check record of %s', (release) => {
  test('shows its finding, and its reproduction still crashes', async () => {
    const { cwd, text } = sample(release)
    const { stdout } = await text('report check')
    for (const part of ['addon.node!release_scratch', 'unloaded-code.cjs', 'Vitest threads']) {
      expect(stdout).toContain(part)
    }
    expect((await text('report check --reporter markdown')).stdout).toContain('-z nodelete')
    const { signal } = await execa(process.execPath, ['check/reproductions/unloaded-code.cjs'], { cwd, reject: false })
    expect(signal).toBe('SIGSEGV')
  })

  test.for([
    ['unloaded-code', 'crashed', 1],
    ['unloaded-code-fixed', 'passed', 0],
  ])('replays against %s', async ([binary, outcome, code]) => {
    const { cwd, json } = sample(release, { addon: binary })
    asIfMadeHere(cwd, ['check'])
    const { result, exitCode } = await json('replay check --repeat 1')
    expect(outcomes(result)).toEqual({ 'default/sequential/load': outcome, 'default/sequential/calls': outcome })
    expect([exitCode, result.seed]).toEqual([code, 7])
  })

  test('resumes after a kill, and its finding is reproduced again', async () => {
    const { cwd, json, recorded } = sample(release)
    asIfMadeHere(cwd, ['check'])
    const before = recorded('check')
    const { id, startedAt } = killAfterFirstCell(join(cwd, 'check'))
    const { result, cells } = await json(`${CHECK} --out check --resume`)
    expect(cells[id].startedAt).toBe(startedAt)
    expect(outcomes(result)).toEqual(outcomes(before))
    expect(missing(RESULT, result)).toEqual([])
    expect(cells['default/sequential/load'].cause.code).toBe('unloaded-code')
    expect(readdirSync(join(cwd, 'check/reproductions'))).toEqual(['unloaded-code.cjs'])
    const uses = ({ check }) => check.uses.map(({ use }) => use)
    expect(uses(result)).toEqual(expect.arrayContaining(uses(before)))
  })
})

describe('the sharded record', () => {
  test('merges to what the release merged it to, artifacts included', async () => {
    const { cwd, json, recorded } = sample(FIRST)
    const { result, exitCode } = await json('merge shard-1 shard-2 --out whole')
    expect(result).toMatchObject({ ...only(RESULT, recorded('merged')), folder: join(cwd, 'whole') })
    expect(exitCode).toBe(1)
    const artifacts = result.cells.flatMap((cell) => cell.artifacts)
    expect(artifacts).toHaveLength(8)
    for (const artifact of artifacts)
      expect(sha256(readFileSync(join(cwd, 'whole', artifact.path)))).toBe(artifact.sha256)
  })

  test('replays in another folder, says what has changed, and gives estimates', async () => {
    const { cwd, json } = sample(FIRST)
    appendFileSync(join(cwd, 'throws.mjs'), '\n')
    const replayed = await json('replay merged default/threads/throws --repeat 1 --timeout 50s --jobs 1 --out again')
    expect(replayed.result.cells).toMatchObject([{ outcome: 'failed', message: expect.stringContaining('no luck') }])
    expect(replayed.result.notices).toContain(`${join(cwd, 'throws.mjs')} has changed since the recorded run.`)
    const listed = await json('list sum.mjs --mode serial --timings merged')
    expect(listed.result.cells[0].estimateMs).toBeGreaterThan(0)
  })

  test('resumes a killed shard, which then merges with the other', async () => {
    const { cwd, json, recorded } = sample(FIRST)
    asIfMadeHere(cwd, ['shard-1', 'shard-2'])
    const { id, startedAt } = killAfterFirstCell(join(cwd, 'shard-2'))
    const killed = await json('report shard-2')
    expect([killed.exitCode, killed.result.complete, Object.keys(killed.cells)]).toEqual([4, false, [id]])
    const resumed = await json(`${SHARDS} --shard 2/2 --out shard-2 --resume`)
    expect([resumed.result.complete, resumed.cells[id].startedAt]).toEqual([true, startedAt])
    expect(outcomes((await json('merge shard-1 shard-2')).result)).toEqual(outcomes(recorded('merged')))
  })
})
