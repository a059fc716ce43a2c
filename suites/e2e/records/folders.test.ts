import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs'
import { basename, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { KEPT_RUNS } from '../../../harness/record/folders.js'
import { artifactFolder } from '../../../harness/record/layout.js'
import { readRecord } from '../../../harness/record/read.js'
import { runCells } from '../../../harness/run/run-cells.js'
import { project } from '../../support/cli.js'
import { cellOf } from './support.js'

const record = async (options) => (await runCells([cellOf('a', { skip: 'Not here.' })], { seed: 1, ...options })).folder

function enter(folder) {
  const before = process.cwd()
  process.chdir(folder)
  onTestFinished(() => process.chdir(before))
  return join(realpathSync(folder), '.isomatrix/runs')
}

test('old default folders are pruned, except those that are in use or that someone has touched', async () => {
  const runs = enter(project({ '.isomatrix/runs/19990101-000000-000-abcdef/notes.txt': 'mine' }))
  const [plain, added, edited, renamed] = [await record(), await record(), await record(), await record()]
  writeFileSync(join(added, 'notes.txt'), 'mine')
  mkdirSync(join(edited, 'artifacts'))
  writeFileSync(join(edited, 'artifacts/notes.txt'), 'mine')
  utimesSync(join(edited, 'artifacts/notes.txt'), new Date(), new Date(Date.now() + 5000))
  renameSync(renamed, join(runs, '19990101-000000-000-mycopy'))
  const named = await record({ out: join(runs, '19990101-000000-000-myname') })

  const newer = []
  const whileInUse = async (result) => {
    for (let n = 0; n < KEPT_RUNS + 1; n++) newer.push(await record())
    return result
  }
  let seen = []
  const look = (result) => {
    seen = [existsSync(result.folder), existsSync(plain)]
    return result
  }
  await runCells([cellOf('a', { skip: 'Not here.' })], { seed: 1, steps: [whileInUse, look] })
  expect(seen).toEqual([true, false])

  const kept = [added, edited, named, ...newer.slice(1)].map((folder) => basename(folder))
  expect(readdirSync(runs).sort()).toEqual(
    [...kept, '19990101-000000-000-abcdef', '19990101-000000-000-mycopy', 'latest'].sort(),
  )
  expect(realpathSync(join(runs, 'latest'))).toBe(newer.at(-1))
})

test("a `latest` of the user's own is left alone", async () => {
  const runs = enter(project({ '.isomatrix/runs/latest': 'mine' }))
  await record()
  expect(readFileSync(join(runs, 'latest'), 'utf8')).toBe('mine')
})

test('--out may hold other files, but no earlier run', async () => {
  const out = project({ 'notes.txt': 'mine' })
  await record({ out })
  expect(readdirSync(out).sort()).toEqual(['events.jsonl', 'notes.txt', 'result.json', 'run.json'])
  await expect(record({ out })).rejects.toThrow('holds an earlier run. Add --resume')
})

test.each([
  ['result.json', '.', 'already has "result.json"'],
  ['artifacts/a', '.', 'already has "artifacts"'],
  ['file', 'file', 'is a file'],
  ['file', 'file/below', 'is a file'],
])('--out never overwrites %s, given %s', async (name, out, message) => {
  const folder = project({ [name]: 'mine' })
  await expect(record({ out: join(folder, out) })).rejects.toMatchObject({
    exitCode: 2,
    message: expect.stringContaining(message),
  })
  expect([readdirSync(folder).length, readFileSync(join(folder, name), 'utf8')]).toEqual([1, 'mine'])
})

test.each([
  ['a newer format', (file) => writeFileSync(file, '{"formatVersion":2}'), /run\.json has format version 2.*Upgrade/],
  ['a torn header', (file) => writeFileSync(file, '{"formatV'), /run\.json is missing, damaged/],
  ["another tool's file", (file) => writeFileSync(file, '{"formatVersion":1}'), /not from isomatrix/],
  ['no header', (file) => rmSync(file), /is not a run folder: it has no run\.json/],
])('a record with %s is refused by name', async (_, change, message) => {
  const folder = await record({ out: project() })
  change(join(folder, 'run.json'))
  expect(() => readRecord(folder)).toThrow(message)
})

test('a result without its exit code is refused, since report would exit with 0', async () => {
  const folder = await record({ out: project() })
  writeFileSync(join(folder, 'result.json'), JSON.stringify({ ...readRecord(folder).result, exitCode: undefined }))
  expect(() => readRecord(folder)).toThrow(/result\.json is missing, damaged/)
})

test("no name leads a trial's artifacts out of the run folder", () => {
  expect(artifactFolder('../serial/..', 3)).toBe('artifacts/%2e./serial/%2e./3')
})
