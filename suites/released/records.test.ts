// The samples are what release 0.1.0 wrote for the commands below, with the paths and the host renamed.
import { createHash } from 'node:crypto'
import {
  copyFileSync,
  cpSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { describe, expect, test } from 'vitest'
import { fixture, isomatrix, isomatrixJson, project } from '../support/cli.js'
import { misfits, ofReleasedKinds, readJson, readJsonLines } from './support.js'

const SIZE = '--workers 2 --iterations 1 --repeat 2 --seed 7'
/** With `--out check --record known-faults.json`. */
const CHECK = `check addon calls.cjs --mode serial,sequential ${SIZE}`
/** With `--shard 1/2 --out shard-1` and the like; then `merge shard-1 shard-2 --out merged`. */
const RUN = `run sum.mjs throws.mjs --mode serial,threads ${SIZE}`

const sha256 = (data) => createHash('sha256').update(data).digest('hex')

/** A copy of the samples in a project that has the checked package, built from this fixture. */
function sample(binary = 'unloaded-code') {
  const cwd = realpathSync(
    project({
      'node_modules/addon/package.json': '{ "name": "addon", "version": "1.2.3" }',
      'node_modules/addon/index.js': "module.exports = require('./addon.node')\n",
    }),
  )
  cpSync(fixture('records/release-0.1'), cwd, { recursive: true })
  copyFileSync(fixture(`build/${binary}.node`), join(cwd, 'node_modules/addon/addon.node'))
  const options = { cwd, env: { ISOMATRIX_CACHE: join(cwd, 'cache') } }
  return {
    cwd,
    text: (line) => isomatrix(line.split(' '), options),
    json: (line) => isomatrixJson(line.split(' '), options),
    recorded: (folder) => readJson(join(cwd, folder, 'result.json')),
  }
}

/** Makes the samples what the release would have written in this folder, on this Node and with this build. */
function asIfMadeHere(cwd) {
  const [oldFolder] = readdirSync(join(cwd, 'cache/targets'))
  const load = readFileSync(join(cwd, 'cache/targets', oldFolder, 'load.cjs'), 'utf8').replace('/sample/project', cwd)
  // The release named the folder of `load` after its text.
  const newFolder = sha256(JSON.stringify({ 'load.cjs': load })).slice(0, 12)
  renameSync(join(cwd, 'cache/targets', oldFolder), join(cwd, 'cache/targets', newFolder))
  writeFileSync(join(cwd, 'cache/targets', newFolder, 'load.cjs'), load)
  const { checksums } = readJson(join(cwd, 'check/result.json')).provenance
  const addon = 'node_modules/addon/addon.node'
  const replacements = [
    [checksums[`/sample/project/cache/targets/${oldFolder}/load.cjs`], sha256(load)],
    [checksums[`/sample/project/${addon}`], sha256(readFileSync(join(cwd, addon)))],
    [oldFolder, newFolder],
    ['/sample/project', cwd],
    ['/sample/bin/node', process.execPath],
    ['20.20.2', process.versions.node],
  ]
  for (const folder of ['check', 'shard-1', 'shard-2']) {
    for (const name of ['run.json', 'events.jsonl', 'result.json']) {
      const file = join(cwd, folder, name)
      const text = readFileSync(file, 'utf8')
      writeFileSync(
        file,
        replacements.reduce((changed, [from, to]) => changed.replaceAll(from, to), text),
      )
    }
  }
}

/** Leaves a record as a kill just after its first cell would have. Gives that cell's result. */
function killAfterFirstCell(folder) {
  const lines = readJsonLines(join(folder, 'events.jsonl'))
  const kept = lines.slice(0, lines.findIndex(({ type }) => type === 'cell-end') + 1)
  writeFileSync(join(folder, 'events.jsonl'), kept.map((line) => `${JSON.stringify(line)}\n`).join(''))
  for (const name of ['result.json', 'reproductions']) rmSync(join(folder, name), { recursive: true, force: true })
  return kept.at(-1).result
}

const outcomes = ({ cells }) => Object.fromEntries(cells.map(({ id, outcome }) => [id, outcome]))

test.for([
  ['check', 'default/sequential/load', 'unloaded-code'],
  ['shard-2', 'default/threads/throws', 'no luck'],
  ['merged', 'default/threads/throws', 'no luck'],
])('the record %s is reported whole, in every format', async ([folder, id, detail]) => {
  const { cwd, json, recorded } = sample()
  const formats = ['pretty', 'junit', 'markdown', 'github', 'html']
  const { result, exitCode } = await json(
    `report ${folder} ${formats.map((f) => `--reporter ${f}=${f}.txt`).join(' ')}`,
  )
  expect(result).toMatchObject({ ...recorded(folder), folder: expect.any(String) })
  expect(exitCode).toBe(1)
  for (const format of formats) {
    const report = readFileSync(join(cwd, `${format}.txt`), 'utf8')
    expect(report, format).toContain(id)
    expect(report, format).toContain(detail)
    // What a field that the release did not write would print as.
    expect(report.replace(/<script.*?<\/script>/gs, ''), format).not.toMatch(/\bundefined\b|\bNaN\b/)
  }
})

describe('the check record', () => {
  test('shows its finding, and its reproduction still crashes', async () => {
    const { cwd, text } = sample()
    const { stdout } = await text('report check')
    for (const part of ['addon.node!release_scratch', '-z nodelete', 'unloaded-code.cjs', 'Vitest threads']) {
      expect(stdout).toContain(part)
    }
    const { signal } = await execa(process.execPath, ['check/reproductions/unloaded-code.cjs'], { cwd, reject: false })
    expect(signal).toBe('SIGSEGV')
  })

  test.for([
    ['unloaded-code', 'crashed', 1],
    ['unloaded-code-fixed', 'passed', 0],
  ])('replays against %s', async ([binary, outcome, code]) => {
    const { cwd, json } = sample(binary)
    asIfMadeHere(cwd)
    const { result, exitCode } = await json('replay check --repeat 1')
    expect(outcomes(result)).toEqual({ 'default/sequential/load': outcome, 'default/sequential/calls': outcome })
    expect([exitCode, result.seed]).toEqual([code, 7])
  })

  test('resumes after a kill, and the result has every released field', async () => {
    const { cwd, json, recorded } = sample()
    asIfMadeHere(cwd)
    const before = recorded('check')
    const { id, startedAt } = killAfterFirstCell(join(cwd, 'check'))
    const { result, cells } = await json(`${CHECK} --out check --resume`)
    expect(cells[id].startedAt).toBe(startedAt)
    expect(outcomes(result)).toEqual(outcomes(before))
    expect(misfits('RunResult', result)).toEqual([])
    const lines = ofReleasedKinds('RecordLine', readJsonLines(join(cwd, 'check/events.jsonl')))
    expect(lines.filter(({ type }) => type === 'cell-end')).toHaveLength(4)
    expect(lines.flatMap((line) => misfits('RecordLine', line))).toEqual([])
    expect(result.check).toMatchObject({
      target: 'addon',
      specifier: 'addon',
      version: '1.2.3',
      findings: [{ cause: { code: 'unloaded-code' }, reproduction: { file: 'reproductions/unloaded-code.cjs' } }],
    })
    const uses = ({ check }) => check.uses.map(({ use }) => use)
    expect(uses(result)).toEqual(expect.arrayContaining(uses(before)))
  })
})

describe('the sharded record', () => {
  test('merges to what the release merged it to, artifacts included', async () => {
    const { cwd, json, recorded } = sample()
    const { result, exitCode } = await json('merge shard-1 shard-2 --out whole')
    expect(result).toMatchObject({ ...recorded('merged'), folder: join(cwd, 'whole') })
    expect(exitCode).toBe(1)
    const artifacts = result.cells.flatMap((cell) => cell.artifacts)
    expect(artifacts).toHaveLength(8)
    for (const artifact of artifacts)
      expect(sha256(readFileSync(join(cwd, 'whole', artifact.path)))).toBe(artifact.sha256)
  })

  test('replays in another folder, and gives estimates', async () => {
    const { json } = sample()
    const replayed = await json('replay merged default/threads/throws --repeat 1 --timeout 50s --jobs 1 --out again')
    expect(replayed.result.cells).toMatchObject([{ outcome: 'failed', message: expect.stringContaining('no luck') }])
    const listed = await json('list sum.mjs --mode serial --timings merged')
    expect(listed.result.cells[0].estimateMs).toBeGreaterThan(0)
  })

  test('resumes a killed shard, which then merges with the other', async () => {
    const { cwd, json, recorded } = sample()
    asIfMadeHere(cwd)
    const { id, startedAt } = killAfterFirstCell(join(cwd, 'shard-2'))
    const killed = await json('report shard-2')
    expect([killed.exitCode, killed.result.complete, Object.keys(killed.cells)]).toEqual([4, false, [id]])
    const resumed = await json(`${RUN} --shard 2/2 --out shard-2 --resume`)
    expect([resumed.result.complete, resumed.cells[id].startedAt]).toEqual([true, startedAt])
    expect(outcomes((await json('merge shard-1 shard-2')).result)).toEqual(outcomes(recorded('merged')))
  })
})

describe('the known-faults file', () => {
  const ONCE = 'check addon calls.cjs --mode serial,sequential --workers 2 --iterations 1 --repeat 1'

  test('excuses its faults, and keeps them when it is recorded again', async () => {
    const { cwd, json } = sample()
    const before = readJson(join(cwd, 'known-faults.json'))
    const { exitCode, cells } = await json(`${ONCE} --expect known-faults.json --record known-faults.json`)
    expect(before.faults.map(({ cell }) => cells[cell])).toMatchObject(Array(2).fill({ ok: true, outcome: 'crashed' }))
    expect(exitCode).toBe(0)
    expect(readJson(join(cwd, 'known-faults.json'))).toMatchObject(before)
  })

  test('excuses no other fault', async () => {
    const { cwd, json } = sample()
    const file = join(cwd, 'known-faults.json')
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll('SIGSEGV', 'SIGABRT'))
    const { exitCode, cells } = await json(`${ONCE} --workload load --expect known-faults.json`)
    expect([exitCode, cells['default/sequential/load'].ok]).toEqual([1, false])
  })
})
